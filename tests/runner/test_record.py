import json
import subprocess
import sys
import tomllib

import pytest

import playmimic
from tests.command import TRACK, TRACK_FILE, refusal, run, start, wait_for
from tests.runner.test_executor import have_ended
from tests.runner.track import Track

pytestmark = pytest.mark.slow


def record(folder, *more):
    return "record", TRACK, "--player", "steady", "--out", folder, *more


def faults(**by_fault):
    return "--set", f"faults={json.dumps({str(seed): name for name, seed in by_fault.items()})}"


def seeds_and_lengths(folder):
    return [(match.seed, len(match)) for match in playmimic.load(folder)]


def test_each_call_adds_matches_with_new_seeds_unless_told_which(tmp_path):
    assert "own chatter" not in run(*record(tmp_path, "--matches", 2))
    run(*record(tmp_path, "--matches", 2, "--set", "steps=3"))
    run(*record(tmp_path, "--matches", 1, "--seed", 1))
    assert seeds_and_lengths(tmp_path) == [(0, 12), (1, 12), (2, 3), (3, 3), (1, 12)]


def test_two_recorders_share_a_folder(tmp_path):
    folder, gate = tmp_path / "demos", tmp_path / "gate"
    waiting = *faults(wait=1), "--set", f"gate={gate}"
    with start(*record(folder, "--matches", 3, "--workers", 1, *waiting)) as first:
        wait_for(gate.with_suffix(".reached").exists)
        assert "seeds 3 to 4" in run(*record(folder, "--matches", 2))
        assert "the seed 2" in run(*record(folder, "--matches", 1, "--seed", 2))
        again = record(folder, "--matches", 3, *waiting, "--seed", 0, "--resume")
        assert "still recording" in refusal(*again)
        gate.touch()
        first.communicate()
    assert first.returncode == 0
    assert sorted(seeds_and_lengths(folder)) == [(seed, 12) for seed in (0, 1, 2, 2, 3, 4)]
    assert {path.suffix for path in folder.iterdir()} == {".match"}


def test_recorders_that_start_together_share_no_seed(tmp_path):
    calls = [start(*record(tmp_path, "--matches", 2, "--workers", 1)) for _ in range(3)]
    assert [call.communicate() and call.returncode for call in calls] == [0, 0, 0]
    assert sorted(match.seed for match in playmimic.load(tmp_path)) == list(range(6))


def test_the_seed_that_a_recorder_in_python_is_playing_is_not_taken(tmp_path):
    with playmimic.Recorder(Track(), tmp_path) as env:
        env.reset(seed=0)
        env.step({"push": [0], "gear": 1})
        run(*record(tmp_path, "--matches", 1))
    assert seeds_and_lengths(tmp_path) == [(0, 1), (1, 12)]


def test_a_killed_call_holds_no_seeds_and_is_resumed_on_free_ones(tmp_path):
    folder, gate, pids = tmp_path / "demos", tmp_path / "gate", tmp_path / "pids"
    call = record(folder, "--matches", 3, "--workers", 1, *faults(wait=1))
    call += ("--set", f"gate={gate}", "--set", f"pids={pids}")
    with start(*call) as process:
        wait_for(gate.with_suffix(".reached").exists)
        process.kill()
    wait_for(lambda: have_ended(pids))
    assert "seeds 2 to 3" in run(*record(folder, "--matches", 2))
    gate.touch()
    assert "seeds 4 to 5" in run(*call, "--resume")
    assert "nothing to resume" in run(*call, "--resume")
    assert sorted(seeds_and_lengths(folder)) == [(seed, 12) for seed in (0, 2, 3, 4, 5)]
    assert {path.suffix for path in folder.iterdir()} == {".match"}


def test_nothing_is_recorded_into_a_playtest(tmp_path):
    run("playtest", TRACK, "--player", "steady", "--matches", 1, "--out", tmp_path / "run")
    (tmp_path / "link").symlink_to(tmp_path / "run/matches")
    (table := tmp_path / "log.csv").write_text("x,push\n0,1\n1,0\n")
    importing = "import", table, "--observation", "x", "--action", "push", "--out"
    before = set(tmp_path.rglob("*"))
    for folder in ("run", "run/matches", "link"):
        assert "belongs to a playtest" in refusal(*record(tmp_path / folder))
        assert "belongs to a playtest" in refusal(*importing, tmp_path / folder)
        with pytest.raises(playmimic.InputError, match="belongs to a playtest"):
            playmimic.Recorder(Track(), tmp_path / folder)
    assert set(tmp_path.rglob("*")) == before


def test_a_kill_in_match_3_leaves_no_process_and_resume_finishes_the_call(tmp_path):
    folder, gate, pids = tmp_path / "demos", tmp_path / "gate", tmp_path / "pids"
    call = record(folder, "--matches", 4, "--workers", 1, *faults(wait=2))
    call += ("--set", f"gate={gate}", "--set", f"pids={pids}")
    with start(*call) as process:
        wait_for(gate.with_suffix(".reached").exists)
        process.kill()
    wait_for(lambda: have_ended(pids))
    assert seeds_and_lengths(folder) == [(0, 12), (1, 12), (2, 5)]
    gate.touch()
    assert "after the 2 that were there" in run(*call, "--resume")
    assert seeds_and_lengths(folder) == [(seed, 12) for seed in range(4)]


def test_nan_from_the_game_is_named_and_harms_no_recording(tmp_path):
    said = refusal(*record(tmp_path, "--matches", 3, "--workers", 1, *faults(nan=1)))
    assert "seed 1" in said
    assert 'NaN or infinity in the channel "place" at step 5' in said
    assert seeds_and_lengths(tmp_path) == [(0, 12), (1, 5)]
    assert json.loads(run("inspect", tmp_path, "--json"))["matches_with_nan"] == 0


def test_a_crash_costs_one_match(tmp_path):
    run(*record(tmp_path, "--matches", 3, *faults(exit=1)))
    assert seeds_and_lengths(tmp_path) == [(0, 12), (1, 5), (2, 12)]


def test_a_failing_player_stops_the_call(tmp_path):
    call = "record", TRACK, "--player", f"{TRACK_FILE}:failing", "--out", tmp_path
    assert "KeyError: 'speed'" in refusal(*call, "--workers", 1, status=3)
    assert playmimic.load(tmp_path) == []


def test_a_misspelt_player_makes_no_folder(tmp_path):
    said = refusal("record", TRACK, "--player", "stedy", "--out", tmp_path / "demos")
    assert 'Did you mean "steady"?' in said
    assert list(tmp_path.iterdir()) == []


def test_the_default_bindings_are_printed_without_a_window_or_pygame():
    program = "import sys; sys.modules['pygame'] = None; import playmimic.__main__"
    call = [sys.executable, "-c", program, "record", TRACK, "--print-bindings"]
    printed = tomllib.loads(subprocess.run(call, capture_output=True, text=True, check=True).stdout)
    assert printed["controls"]["push"]["low"][0] == "left"
    assert list(printed["controls"]["gear"]) == ["1", "2", "3", "rest"]


def test_a_match_that_crashes_before_its_first_step_is_not_counted(tmp_path):
    said = run(*record(tmp_path, "--matches", 2, "--workers", 1, *faults(**{"bad start": 0})))
    assert "Recorded 1 match " in said
    assert seeds_and_lengths(tmp_path) == [(1, 12)]


def test_resume_does_not_take_an_assisted_call_for_a_plain_one(tmp_path):
    call = "record", "rogue", "--player", "random", "--matches", 1, "--max-steps", 3
    run(*call, "--out", "demos", "--learn", "q.bot", cwd=tmp_path)
    run(*call, "--out", "demos", "--assist", "q.bot", "--resume", cwd=tmp_path)
    bots = [match.header.assisted_by for match in playmimic.load(tmp_path / "demos")]
    assert bots == [None, "q.bot"]
