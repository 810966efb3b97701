"""Reaching situations, by whichever way back a game allows."""

import json

import pytest

import playmimic
from playmimic.core.errors import InputError
from playmimic.explore.exploration import Exploration
from playmimic.runner.worker import GameConfig
from tests import command
from tests.explore.runs import FILE, dungeon, explored, kinds

pytestmark = pytest.mark.slow


def test_a_game_is_won_with_no_recording_and_no_bot_within_its_steps(tmp_path):
    tally = tmp_path / "tally"
    report = explored(tmp_path / "run", dungeon(tally=str(tally)), workers=2)
    coverage = report["coverage"]
    assert (coverage["won"], coverage["events"], coverage["way_back"]) == (True, ["key"], "copy")
    assert coverage["places"] > 100
    assert report["findings"] == []
    assert 17_000 < tally.stat().st_size <= 20_000
    assert any(match.outcome.won for match in playmimic.load(tmp_path / "run" / "matches"))


def test_one_worker_explores_the_same_way_each_time(tmp_path):
    for run in "ab":
        explored(tmp_path / run, steps=5000)
    first, second = (Exploration.read(tmp_path / run) for run in "ab")
    assert first.situations == second.situations


@pytest.mark.parametrize(
    ("game", "way_back", "basis"),
    [
        (dungeon("Saving"), "own", "position"),
        (dungeon("Native"), "replay", "position"),
        (dungeon(global_key=True), "replay", "position"),
        (dungeon(unplaced=True), "copy", "numbers"),
        (dungeon("Painted"), "copy", "picture"),
    ],
)
def test_each_kind_of_game_is_won_by_the_cheapest_way_that_is_faithful(
    tmp_path, game, way_back, basis
):
    report = explored(tmp_path, game, steps=40_000)
    coverage = report["coverage"]
    assert (coverage["way_back"], coverage["told_apart_by"]) == (way_back, basis)
    assert coverage["won"]
    assert report["findings"] == []


def test_a_game_that_does_not_repeat_is_explored_by_whole_matches(tmp_path):
    report = explored(tmp_path, dungeon(draught=True, crash=[5, 3]), steps=8000)
    assert report["coverage"]["way_back"] == "none"
    assert report["coverage"]["places"] > 40
    assert kinds(report) == ["crash"]


def test_recordings_are_where_the_search_starts(tmp_path, demos):
    game = dungeon(crash=[13, 3])
    assert kinds(explored(tmp_path / "with", game, steps=8000, reference=demos)) == ["crash"]
    assert kinds(explored(tmp_path / "without", game, steps=800)) == []


def test_the_next_night_starts_where_the_last_stopped(tmp_path, healthy):
    report = explored(tmp_path, steps=3000, against=healthy)
    assert report["coverage"]["won"]
    assert report["coverage"]["places"] > 0.9 * len(Exploration.read(healthy).situations)
    assert report["verdict"] == "same"


def test_a_killed_exploration_carries_on(tmp_path):
    call = "explore", f"{FILE}:Dungeon", "--out", tmp_path, "--workers", 1, "--minutes"
    with command.start(*call, 10) as process:
        command.wait_for(lambda: Exploration.read(tmp_path).situations)
        process.kill()
    before = Exploration.read(tmp_path)
    with command.start(*call, before.seconds / 60 + 0.03) as process:
        assert "Keeping the search" in process.communicate()[1]
    after = json.loads((tmp_path / "report.json").read_text())["coverage"]
    assert after["steps"] > before.steps
    assert after["places"] >= len(before.situations)


def test_a_run_of_another_game_or_kind_is_not_replaced(healthy):
    with pytest.raises(InputError, match="an exploration with other --set options"):
        explored(healthy, dungeon(crash=[1, 2]))
    game = f"{FILE}:Dungeon"
    assert "holds an exploration" in command.refusal(
        "playtest", game, "--player", "hero", "--out", healthy
    )
    assert "not both" in command.refusal(
        "explore", game, "--minutes", 1, "--steps", 9, "--out", healthy
    )


def test_a_bots_moves_are_among_those_tried(tmp_path):
    command.run("record", command.THIN_ICE, "--player", "random", "--out", tmp_path / "demos")
    command.run("train", tmp_path / "demos", "--out", bot := tmp_path / "skater.bot")
    report = explored(tmp_path / "run", GameConfig(command.THIN_ICE), steps=4000, bot=bot)
    assert report["coverage"]["found_by"]["bot"] > 0
    assert report["findings"] == []


def test_a_cutscene_is_sometimes_watched_to_its_end(tmp_path):
    game = GameConfig(f"{FILE.with_name('theatre.py')}:Theatre", {}, 10)
    (crash,) = explored(tmp_path, game, steps=3000)["findings"]
    assert "curtain" in crash["cause"]
