import json
import subprocess
import sys

import psutil
import pytest
import win32api
import win32con
import win32gui

import playmimic
from playmimic.core.files import write_text
from tests.command import COURIER, refusal, run, wait_for
from tests.test_kept_files import expected
from tests.windows.runs import FOLDER, log_of, playtest, report_in, running, tap
from tests.windows.signpost import Signpost

GAME = f"{FOLDER / 'signpost.py'}:Signpost"
FAULTS = [None, "access", "raise", "overflow", "hang"]


def with_faults(*faults):
    return "--player", "random", "--set", f"faults={json.dumps(faults)}", "--matches", len(faults)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "für → später"
    call = *with_faults(*FAULTS), "--workers", 1, "--hang-seconds", 3
    return out, *playtest(GAME, out, *call)


def finding_with(report, words):
    (finding,) = (one for one in report["findings"] if words in one["cause"])
    return finding


def test_a_built_in_game_passes_the_check():
    assert "No fault" in run("check", "rogue")


def test_two_workers_record_what_can_be_inspected_and_exported(tmp_path):
    call = "--player", "random", "--matches", 4, "--max-steps", 50, "--workers", 2
    run("record", COURIER, *call, "--out", tmp_path / "demos")
    assert [each.outcome.ending for each in playmimic.load(tmp_path / "demos")] == ["finished"] * 4
    assert "4 matches" in run("inspect", tmp_path / "demos")
    run("export", tmp_path / "demos", "--to", "csv", "--out", tmp_path / "table")


def test_a_person_plays_in_playmimics_own_window(tmp_path):
    def see(state):
        wait_for(lambda: f": {state} - " in win32gui.GetWindowText(win32gui.GetForegroundWindow()))

    game = f"{FOLDER / 'signpost.py'}:Painted"
    with running("record", game, "--matches", 1, "--out", tmp_path) as call:
        see("ready")
        win32api.keybd_event(ord("D"), 0x20, 0, 0)
        tap(win32con.VK_RETURN, 0x1C)
        see("over")
        win32api.keybd_event(ord("D"), 0x20, win32con.KEYEVENTF_KEYUP, 0)
        tap(win32con.VK_RETURN, 0x1C)
        assert call.wait(120) == 0
    assert playmimic.load(tmp_path)[0].read_track().positions[-1].tolist() == [20, 0]


def test_a_bot_that_was_trained_on_linux_makes_the_same_moves():
    kept = FOLDER.parent / "kept/1"
    (match,), bot = playmimic.load(kept / "turns"), playmimic.load_bot(kept / "skater.bot")
    bot.reset(seed=0)
    moves = [int(bot.act(match.observation(step))) for step in range(len(match))]
    assert moves == expected(kept, "the skater's")


def test_a_game_may_print_an_arrow(faulty):
    _, report, matches = faulty
    assert [one["ending"] for one in report["matches"]] == ["finished", *["crash"] * 3, "hang"]
    assert log_of(matches[0]).splitlines() == ["onward →"] * 20


def test_the_crash_log_of_a_workers_second_match_holds_only_its_own_lines(faulty):
    log = faulty[2][1].outcome.log
    assert log.startswith("onward →\n")
    assert (log.count("onward"), log.count("\0")) == (5, 0)


def test_an_exception_of_windows_is_named_and_has_its_stack(faulty):
    _, report, matches = faulty
    assert matches[1].outcome.cause == "The game was ended by an access violation (0xC0000005)."
    assert "as_strided" in matches[1].outcome.log
    assert finding_with(report, "access violation")["id"] != finding_with(report, "overflow")["id"]


def test_a_hang_comes_with_its_line(faulty):
    assert "time.sleep(300)" in faulty[2][4].outcome.log


def test_a_crash_is_replayed_and_is_gone_once_fixed(faulty):
    call = "replay", faulty[0], finding_with(faulty[1], "access violation")["id"]
    assert "Reproduced" in run(*call, status=1)
    assert "not reproduced" in run(*call, "--set", "faults=[]")


def test_the_report_is_made_again_with_the_games_own_words(faulty):
    out, report, _ = faulty
    (out / "report.html").unlink()
    assert "physics → gave up" in run("report", out, status=1)
    assert [one["id"] for one in report_in(out)["findings"]] == [
        one["id"] for one in report["findings"]
    ]
    for name in ("report.html", "junit.xml"):
        assert "physics → gave up" in (out / name).read_text(encoding="utf-8")


def test_an_error_keeps_its_letters_in_a_pipe():
    assert "→.py does not exist" in refusal("check", "→.py:Game")


def test_the_explorer_finds_a_crash(tmp_path):
    call = "--set", "cliff=6", "--steps", 3000, "--workers", 1
    run("explore", GAME, *call, "--out", tmp_path, status=1)
    assert finding_with(report_in(tmp_path), "walked off → the cliff")["kind"] == "crash"


def processes_in(file):
    wait_for(lambda: file.exists() and file.read_text().endswith("\n"))
    return [int(pid) for pid in file.read_text().split()]


def are_gone(pids):
    return not {*pids} & {*psutil.pids()}


def test_what_a_crashed_game_had_started_is_ended_and_its_scratch_removed(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    call = *with_faults("access"), "--set", f"pids={tmp_path / 'pids'}"
    run("record", GAME, *call, "--out", tmp_path / "demos", status=2)
    wait_for(lambda: are_gone(processes_in(tmp_path / "pids")))
    assert not [*scratch.glob("playmimic-worker-*")]


def test_a_hung_game_does_not_outlive_a_kill(tmp_path):
    call = *with_faults("hang"), "--set", f"pids={tmp_path / 'pids'}", "--hang-seconds", 300
    with running("record", GAME, *call, "--out", tmp_path / "demos") as process:
        pids = processes_in(tmp_path / "pids")
        process.kill()
    wait_for(lambda: are_gone(pids))


def test_ctrl_c_is_no_crash_of_the_game(tmp_path):
    call = *with_faults("hang"), "--set", f"pids={tmp_path / 'pids'}", "--hang-seconds", 300
    command = [FOLDER / "console.py", tmp_path / "pids", "record", GAME, *call, "--out", tmp_path]
    own_console = subprocess.CREATE_NEW_CONSOLE
    status = subprocess.call([sys.executable, *map(str, command)], creationflags=own_console)
    assert status == 130
    assert [match.outcome.ending for match in playmimic.load(tmp_path)] == ["interrupted"]


def test_a_file_that_is_open_for_a_moment_is_replaced_all_the_same(tmp_path, monkeypatch):
    (path := tmp_path / "report.json").write_text("old")
    with path.open() as reader:
        monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
        write_text(path, "new")
    assert path.read_text() == "new"


def test_quick_moves_have_their_thinking_time_and_quick_matches_their_order(tmp_path):
    game = Signpost()
    game.metadata = {"turn_based": True}
    with playmimic.Recorder(game, tmp_path) as recorder:
        for seed in range(10):
            recorder.reset(seed=seed)
            recorder.step(0)
    matches = playmimic.load(tmp_path)
    assert [match.header.seed for match in matches] == [*range(10)]
    assert all(match.read_track().seconds[0] > 0 for match in matches)
