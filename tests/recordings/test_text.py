import csv
import json
import sqlite3
from contextlib import closing

import gymnasium
import minari
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FilterObservation, TransformObservation

import playmimic
from playmimic.cli.data import inspect_recordings
from playmimic.core.spaces import spec_of
from playmimic.recordings.exporters.exporting import export
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.command import refusal, run
from tests.recordings.signs import SIGNS, Signs

FETCH = "minigrid:MiniGrid-Fetch-5x5-N2-v0"


def record(game, folder, matches=1):
    with playmimic.Recorder(game, folder) as recorded:
        for seed in range(matches):
            recorded.reset(seed=seed)
            while not recorded.step(1)[2]:
                pass
    return playmimic.load(folder)[-1]


def signs_in(match):
    return [match.observation(t)["sign"] for t in range(len(match) + 1)]


def only_the_sign(game):
    return TransformObservation(game, lambda seen: seen["sign"], game.observation_space["sign"])


@pytest.mark.slow
def test_minigrid_is_recorded_learned_and_playtested_as_it_is(tmp_path):
    game, demos, bot = f"gym:{FETCH}", tmp_path / "demos", tmp_path / "fetch.bot"
    few = "--matches", 2, "--max-steps", 30, "--workers", 1
    assert '"mission" is recorded, and no bot reads it' in run("check", game)
    run("record", game, "--player", "random", *few, "--out", demos)
    assert 'text in "mission" unread' in run("train", demos, "--updates", 2, "--out", bot)
    run("playtest", game, "--bot", bot, "--reference", demos, *few, "--out", tmp_path / "run")
    with gymnasium.make(FETCH) as real:
        for match in (*playmimic.load(demos), *playmimic.load(tmp_path / "run/matches")):
            seen, _ = real.reset(seed=match.seed)
            assert match.observation(0)["mission"] == seen["mission"]
            assert match.outcome.ending == "finished"
        assert playmimic.load_bot(bot).act(seen) in real.action_space


def test_any_text_comes_back_exactly(tmp_path):
    signs = [*SIGNS, "\0a\0", "\ud83d", "\ufeffmark"]
    assert signs_in(record(Signs(signs), tmp_path)) == signs
    assert record(only_the_sign(Signs()), tmp_path).observation(2) == SIGNS[2]


def test_only_a_recording_with_text_has_the_newer_format(tmp_path):
    def version(game):
        with closing(sqlite3.connect(record(game, tmp_path).path)) as database:
            return database.execute("PRAGMA user_version").fetchone()[0]

    assert (version(Signs()), version(FilterObservation(Signs(), ["place"]))) == (2, 1)


def test_inspect_quotes_text_in_whole_words_that_cannot_steer_a_terminal(tmp_path):
    record(Signs(["\x1b[2J", "corridor " * 20, "corridor " * 20, "corridor " * 20]), tmp_path)
    record(FilterObservation(Signs(), ["place"]), tmp_path)
    said = inspect_recordings(tmp_path, None, as_json=False)
    assert 'corridor corridor..." in 75.0% of steps' in said and "\x1b" not in said
    (group,) = json.loads(inspect_recordings(tmp_path, None, as_json=True))["groups"]
    assert group["channels"][-1]["commonest"]["\x1b[2J"] == 1


def test_edits_trim_text_and_leave_it_out(tmp_path):
    name = record(Signs(), tmp_path).path.name
    (tmp_path / "edits.toml").write_text(f'[keep]\n"{name}" = [2, 4]')
    assert signs_in(playmimic.load(tmp_path)[0]) == SIGNS[2:5]
    (tmp_path / "edits.toml").write_text('without = ["sign"]')
    assert [*playmimic.load(tmp_path)[0].observation(0)] == ["place"]


def test_a_lost_text_is_damage(tmp_path):
    with closing(sqlite3.connect(record(Signs(), tmp_path).path)) as database, database:
        database.execute("DELETE FROM frames WHERE step = 3")
    with pytest.raises(playmimic.InputError, match="the text of step 3 is missing"):
        playmimic.load(tmp_path)[0].observation(3)


def test_text_goes_through_minari_and_back(tmp_path):
    record(Signs(), tmp_path / "demos")
    export(tmp_path / "demos", "minari", out := tmp_path / "signs-v0")
    data_set = minari.MinariDataset(out / "data")
    assert data_set[0].observations["sign"] == SIGNS
    assert all(sign in data_set.observation_space["sign"] for sign in SIGNS)
    for number, spec in enumerate([None, spec_of(Signs())]):
        import_files(out, again := tmp_path / f"again-{number}", ImportOptions(spec=spec))
        assert signs_in(playmimic.load(again)[0]) == SIGNS
    record(Signs(["\0", ""]), tmp_path / "demos")
    with pytest.raises(playmimic.InputError, match=r"'\\x00', which Minari cannot keep"):
        export(tmp_path / "demos", "minari", tmp_path / "nul-v0")


def test_a_csv_holds_text_as_text_and_fills_a_game_with_or_without_it(tmp_path):
    record(Signs(), tmp_path / "demos")
    export(tmp_path / "demos", "csv", table := tmp_path / "signs.csv")
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert [row["sign"] for row in csv.DictReader(file)] == [*SIGNS[:3], "'=1+1", SIGNS[4]]
    for columns, last in (("place,sign", {"sign": SIGNS[4]}), ("place", {})):
        options = ImportOptions(observation=columns, action="action", spec=spec_of(Signs()))
        import_files(table, tmp_path / columns, options)
        assert playmimic.load(tmp_path / columns)[0].observation(4) == {"place": [4], **last}


@pytest.mark.slow
def test_a_bot_that_weighs_moves_leaves_text_unread_too(tmp_path):
    record(game := Signs(has_moves=True), tmp_path / "demos", matches=5)
    said = run("train", tmp_path / "demos", "--out", tmp_path / "x.bot")
    assert 'text in "sign" unread' in said
    assert playmimic.load_bot(tmp_path / "x.bot").act(game.reset()[0]) in game.action_space


@pytest.mark.slow
def test_text_alone_teaches_no_bot(tmp_path):
    record(only_the_sign(Signs()), tmp_path)
    assert "only text" in refusal("train", tmp_path, "--out", tmp_path / "x.bot")


def test_a_refusal_names_a_space_and_a_value_in_whole_words(tmp_path):
    game = Signs([["corridor"] * 9, ""])
    with pytest.raises(playmimic.InputError, match=r"'corridor'\.\.\., not text"):
        record(game, tmp_path)
    game.action_space = spaces.Text(5)
    with pytest.raises(playmimic.InputError, match='"action" is Text'):
        spec_of(game)
