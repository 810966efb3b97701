import json
from contextlib import suppress

import psutil
import pytest

import playmimic
from tests.command import REPOSITORY, has_ended, run, start, wait_for
from tests.connectors.doom_player import play_until
from tests.display import need, xvfb

pytestmark = pytest.mark.slow

DOOM = REPOSITORY / "examples/chocolate-doom.toml"


@pytest.fixture(autouse=True)
def doom_with_settings_of_its_own(tmp_path, monkeypatch):
    need("chocolate-doom")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def doom_in_its_match(process, run_folder, number):
    def has_played():
        logs = (run_folder / "matches").glob(f"*-{number:06d}.recording-wal")
        with suppress(FileNotFoundError):
            return any(log.stat().st_size > 1_000_000 for log in logs)

    wait_for(has_played)
    family = psutil.Process(process.pid).children(recursive=True)
    return next(member for member in family if member.name() == "chocolate-doom")


def test_doom_is_recorded_and_playtested_and_a_kill_is_told_from_a_freeze(tmp_path, monkeypatch):
    demos, bot, out = tmp_path / "demos", tmp_path / "doom.bot", tmp_path / "run"
    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        call = "record", DOOM, "--set", "match_seconds=6", "--matches", 1, "--out", demos
        with start(*call) as recorder:
            play_until(lambda: recorder.poll() is not None)
            assert recorder.returncode == 0, recorder.stderr.read()
    monkeypatch.delenv("DISPLAY")
    (match,) = playmimic.load(demos)
    actions = match.read_track().actions
    assert actions["keys"][:, 0].mean() > 0.1
    assert actions["mouse"].any()
    first, last = (match.observation(step)["rgb"].astype(int) for step in (0, len(match)))
    assert abs(first - last).mean() > 3

    run("train", demos, "--updates", 10, "--out", bot)
    options = "--set", "match_seconds=8", "--hang-seconds", 4, "--matches", 2, "--workers", 1
    with start("playtest", DOOM, "--bot", bot, *options, "--out", out) as playtest:
        doom_in_its_match(playtest, out, 0).kill()
        (frozen := doom_in_its_match(playtest, out, 1)).suspend()
        errors = playtest.communicate()[1]
    assert playtest.returncode == 1, errors
    report = json.loads((out / "report.json").read_text())
    assert [match["ending"] for match in report["matches"]] == ["crash", "hang"]
    assert {(each["kind"], each["blame"]) for each in report["findings"]} == {
        ("crash", "game"),
        ("hang", "game"),
    }
    assert has_ended(frozen)
