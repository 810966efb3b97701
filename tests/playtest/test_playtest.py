import json
import signal

import pytest

import playmimic
from tests.command import COURIER, TRACK, TRACK_FILE, refusal, run, start, wait_for
from tests.runner.test_record import faults

pytestmark = pytest.mark.slow


def playtest(folder, *more):
    return "playtest", TRACK, "--player", "steady", "--out", folder, *more


def report(folder):
    return json.loads((folder / "report.json").read_text())


def endings(folder):
    return [(match["seed"], match["ending"]) for match in report(folder)["matches"]]


def test_an_exit_and_a_hang_are_two_findings_and_the_run_goes_on(tmp_path):
    run(*playtest(tmp_path, "--matches", 3, "--hang-seconds", 2, *faults(exit=0, hang=1)), status=1)
    assert endings(tmp_path) == [(0, "crash"), (1, "hang"), (2, "finished")]
    assert {finding["kind"] for finding in report(tmp_path)["findings"]} == {"crash", "hang"}
    first = report(tmp_path)
    (tmp_path / "report.json").unlink()
    run("report", tmp_path, status=1)
    assert report(tmp_path) == first


def test_a_player_is_as_like_its_own_recordings_as_they_are_like_each_other(tmp_path):
    run("record", COURIER, "--player", "dawdler", "--out", tmp_path / "demos")
    likeness = {}
    for player in ("dawdler", "random"):
        call = "playtest", COURIER, "--player", player, "--seed", 500, "--out", tmp_path / player
        run(*call, "--reference", tmp_path / "demos")
        likeness[player] = report(tmp_path / player)["likeness"]
    ceiling = likeness["dawdler"]["between_references"]["sim"]
    assert likeness["dawdler"]["sim"] > 0.95 * ceiling
    assert likeness["random"]["sim"] < 0.8 * ceiling


def test_ctrl_c_leaves_a_report_and_the_same_call_carries_on(tmp_path):
    folder, gate = tmp_path / "run", tmp_path / "gate"
    call = playtest(
        folder, "--matches", 3, "--workers", 1, *faults(wait=1), "--set", f"gate={gate}"
    )
    with start(*call) as process:
        wait_for(gate.with_suffix(".reached").exists)
        assert "Another playtest is under way" in refusal(*call)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert endings(folder) == [(0, "finished"), (1, "interrupted")]
    first = playmimic.load(folder / "matches")[0].path
    written = first.stat().st_mtime_ns
    gate.touch()
    run(*call)
    assert endings(folder) == [(seed, "finished") for seed in range(3)]
    assert first.stat().st_mtime_ns == written


def test_another_playtest_is_refused_unless_it_may_overwrite(tmp_path):
    run(*playtest(tmp_path, "--matches", 2))
    (tmp_path / "notes.txt").write_text("mine")
    assert "another --seed" in refusal(*playtest(tmp_path, "--seed", 9))
    assert "other --set options" in refusal(*playtest(tmp_path, "--set", "steps=3"))
    assert "with 2 matches" in refusal(*playtest(tmp_path, "--matches", 1))
    run(*playtest(tmp_path, "--matches", 1, "--seed", 9, "--overwrite"))
    assert endings(tmp_path) == [(9, "finished")]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_folder_with_the_users_own_matches_is_never_taken_over(tmp_path):
    (tmp_path / "matches").mkdir()
    assert "is not part of a playtest" in refusal(*playtest(tmp_path, "--overwrite"))
    (tmp_path / "run.json").write_text('{"mine": true}')
    assert "is not part of a playtest" in refusal(*playtest(tmp_path, "--overwrite"))


def test_a_failing_player_gives_status_3_and_no_finding(tmp_path):
    call = "playtest", TRACK, "--player", f"{TRACK_FILE}:failing", "--out", tmp_path
    assert "KeyError" in refusal(*call, "--matches", 1, status=3)
    assert report(tmp_path)["findings"] == []


def test_a_missing_reference_is_refused_before_anything_is_played(tmp_path):
    said = refusal(*playtest(tmp_path / "run", "--reference", tmp_path / "nowhere"))
    assert "nowhere does not exist" in said
    assert not (tmp_path / "run").exists()


def test_a_game_that_changes_its_working_folder_leaves_its_matches_in_the_run(tmp_path):
    (tmp_path / "assets").mkdir()
    call = "playtest", f"{TRACK_FILE}:moves_house", "--player", "steady", "--matches", 1
    run(*call, "--out", "run", cwd=tmp_path)
    assert endings(tmp_path / "run") == [(0, "finished")]


def test_a_game_that_runs_only_once_at_a_time_gets_one_worker(tmp_path):
    call = "playtest", f"{TRACK_FILE}:only_one", "--player", "steady", "--matches", 3
    run(*call, "--workers", 3, "--out", "run", cwd=tmp_path)
    assert endings(tmp_path / "run") == [(seed, "finished") for seed in range(3)]


def test_a_crash_is_reported_even_if_the_game_never_starts_again(tmp_path):
    call = "playtest", f"{TRACK_FILE}:only_one", "--player", "steady", *faults(exit=0)
    assert "failed to start" in refusal(*call, "--workers", 1, "--out", "run", cwd=tmp_path)
    assert endings(tmp_path / "run") == [(0, "crash")]


def test_an_edited_game_does_not_get_the_old_results(tmp_path):
    call = "playtest", "game.py:Track", "--player", "steady", "--matches", 1, "--out", "run"
    (tmp_path / "game.py").write_text(TRACK_FILE.read_text())
    run(*call, cwd=tmp_path)
    (tmp_path / "game.py").write_text(TRACK_FILE.read_text().replace("steps=12", "steps=3"))
    run(*call, cwd=tmp_path)
    assert [match["steps"] for match in report(tmp_path / "run")["matches"]] == [3]


def test_a_crash_on_starting_is_not_taken_for_a_game_that_runs_only_once(tmp_path):
    call = "playtest", f"{TRACK_FILE}:segfaults_at_its_second_start", "--player", "steady"
    run(*call, "--matches", 3, "--workers", 2, "--out", "run", cwd=tmp_path, status=2)


def test_a_run_whose_matches_were_stopped_from_outside_does_not_pass(tmp_path):
    call = "playtest", TRACK, "--player", f"{TRACK_FILE}:stopping", "--matches", 3
    assert "2 matches could not be played to the end" in refusal(*call, "--out", tmp_path)
