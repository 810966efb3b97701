import numpy as np
import pytest

import playmimic
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.recordings.importers.demos import (
    NEW_BRAIN,
    demo,
    floats,
    new_record,
    part,
    sensor,
    varint,
)

BUTTON_BRAIN = part(9, part(1, 1) + part(3, varint(1)))
FOUR_MOVES_BRAIN = part(3, varint(4))  # as versions without an action spec declare it
GAMES = [[2, 3, 1], [3, 1, 2], [1, 2, 3]]


def one_match(choices, brain=NEW_BRAIN, **more):
    records = [
        new_record(sensor([t]), 0, choice % 2**64, is_done=t == len(choices))
        for t, choice in enumerate([0, *choices])
    ]
    return demo(brain, records, **more)


def bring(folder, **files):
    (folder / "in").mkdir()
    for name, data in files.items():
        (folder / f"in/{name}.demo").write_bytes(data)
    return import_files(folder / "in", folder / "out", ImportOptions()), playmimic.load(
        folder / "out"
    )


def choices_in(match):
    return [match.action(t)["discrete"][0] for t in range(len(match))]


@pytest.mark.parametrize("brain", [NEW_BRAIN, FOUR_MOVES_BRAIN, b""])
def test_a_demonstration_with_no_step_is_passed_over_as_empty(tmp_path, brain):
    said, (match,) = bring(tmp_path, a=one_match([1, 2]), b=demo(brain, []))
    assert "b.demo is empty" in said and "damaged" not in said
    assert choices_in(match) == [1, 2]


def test_a_recorder_that_was_killed_loses_only_its_last_record(tmp_path):
    whole = one_match([1, 2, 1], was_closed=False)
    said, (match,) = bring(tmp_path, a=whole[:-3], b=whole[:50])
    assert (choices_in(match), match.outcome.ending) == ([1, 2], "interrupted")
    assert "a.demo is damaged at record 4" in said and "b.demo is damaged at record 1" in said


@pytest.mark.parametrize("choices", [[1, 0, 0, 1], [-1, 0, 1], [4, 0]])
def test_a_branch_is_widened_to_its_choices_in_every_file_of_a_folder(tmp_path, choices):
    files = {"a": one_match([0, 0], BUTTON_BRAIN), "b": one_match(choices, BUTTON_BRAIN)}
    said, (idle, busy) = bring(tmp_path, **files)
    assert (choices_in(idle), choices_in(busy)) == ([0, 0], choices)
    assert idle.spec == busy.spec
    assert f"size 1, and was widened to the choices {min(choices)} to {max(choices)}" in said


def test_a_choice_that_no_game_would_make_is_still_damage(tmp_path):
    said, (match,) = bring(tmp_path, a=one_match([1, 10**6]))
    assert "damaged at record 3" in said and "widened" not in said
    assert choices_in(match) == [1]


def record(board, move, is_done=False):
    return part(1, sensor(board) + part(8, int(is_done))) + part(2, part(1, floats([move])))


def turns(games, ending):
    """The records of a board game, whose ends are written as one version or another does."""
    records, move = [], 0
    for moves in games:
        board = np.zeros(4)
        records.append(record(board, move, is_done=ending == "resets first" and bool(records)))
        for turn, move in enumerate(moves, 1):
            stale = record(board, moves[turn - 2], is_done=True)
            board[move] = turn
            if turn < len(moves) or ending == "repeats the finished board":
                records.append(record(board, move))
        if ending == "is stale":
            records.append(stale)
        elif ending != "resets first":
            records.append(record(board, move, is_done=True))
    return [*records, record(np.zeros(4), move, is_done=ending == "resets first")]


@pytest.mark.parametrize(
    "ending", ["repeats the finished board", "shows the finished board", "is stale", "resets first"]
)
@pytest.mark.parametrize("games", [GAMES, GAMES[:2], [[1, 2, 0], *GAMES]])
def test_every_match_of_a_turn_based_game_begins_with_its_own_board(tmp_path, ending, games):
    _, matches = bring(tmp_path, a=demo(FOUR_MOVES_BRAIN, turns(games, ending)))
    assert [match.observation(0).tolist() for match in matches] == [[0] * 4] * len(games)
    assert [[match.action(t)[0] for t in range(3)] for match in matches] == games
