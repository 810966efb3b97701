"""tests/kept holds files of each format version. They never change, and must always open."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest

import playmimic
from playmimic.agents.bots import manifest
from playmimic.recordings import run, schema
from playmimic.report.write import write_report
from tests.command import REPOSITORY

KEPT = REPOSITORY / "tests/kept"


@pytest.fixture(
    params=sorted(run.parent for run in KEPT.glob("*/run")), ids=lambda folder: folder.name
)
def kept(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "kept")


def expected(kept, name):
    return json.loads((kept / "expected.json").read_text())[name]


def flat(whole):
    return np.concatenate([np.ravel(whole[name]) for name in sorted(whole)]).tolist()


def test_the_present_versions_have_their_files():
    for version in {schema.VERSION, manifest.VERSION, run.VERSION}:
        assert (KEPT / str(version) / "expected.json").exists()


def test_a_recording_gives_the_steps_that_it_was_made_of(kept):
    (match,) = playmimic.load(kept / "recordings")
    steps = range(len(match))
    assert [flat(match.action(t)) for t in steps] == expected(kept, "actions")
    means = {name: float(np.mean(values)) for name, values in match.observation(-1).items()}
    assert means == pytest.approx(expected(kept, "means of the last observation"), rel=0.01)


def test_a_recording_with_text_gives_that_text():
    (match,) = playmimic.load(KEPT / "2/text")
    said = [match.observation(t)["sign"] for t in range(len(match) + 1)]
    assert said == expected(KEPT / "2", "signs")


def test_a_bot_plays_as_it_did(kept):
    (match,), bot = playmimic.load(kept / "recordings"), playmimic.load_bot(kept / "driver.bot")
    bot.reset(seed=0)
    actions = [flat(bot.act(match.observation(t))) for t in range(len(match))]
    assert np.array(actions) == pytest.approx(np.array(expected(kept, "the bot's")), abs=0.05)


def test_a_bot_with_a_memory_plays_as_it_did():
    bot = playmimic.load_bot(KEPT / "2/memory/climber.bot")
    for match in json.loads((KEPT / "2/memory/played.json").read_text()):
        bot.reset(match["seed"])
        seen, taken = zip(*match["steps"], strict=True)
        assert tuple(map(bot.act, seen)) == taken


def test_a_bot_that_weighs_moves_chooses_as_it_did(kept):
    (match,), bot = playmimic.load(kept / "turns"), playmimic.load_bot(kept / "skater.bot")
    bot.reset(seed=0)
    moves = [int(bot.act(match.observation(t))) for t in range(len(match))]
    assert moves == expected(kept, "the skater's")


def test_a_run_gives_the_report_that_it_had(kept):
    def told():
        report = json.loads((kept / "run/report.json").read_text())
        findings = [(one["id"], one["blame"], one["replays"]) for one in report["findings"]]
        return report["matches"], findings

    before = told()
    write_report(kept / "run")
    assert told() == before
    assert before[1]


def test_a_newer_version_of_each_gets_a_clear_message(kept):
    newer = "format version 999, and this playmimic reads up to"
    with closing(sqlite3.connect(next(kept.glob("recordings/*.match")))) as database:
        database.execute("PRAGMA user_version = 999")
    with zipfile.ZipFile(kept / "driver.bot", "w") as archive:
        archive.writestr("manifest.json", '{"version": 999}')
    (kept / "run/run.json").write_text('{"version": 999}')
    for read, name in (
        (playmimic.load, "recordings"),
        (playmimic.load_bot, "driver.bot"),
        (write_report, "run"),
    ):
        with pytest.raises(playmimic.InputError, match=newer):
            read(kept / name)
