import subprocess
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

import playmimic
from playmimic.recordings.folder import recover_folder
from tests.recordings.toys import pairs, record, ticks

REPOSITORY = Path(__file__).parents[2]
OPENING = """
import os, sys, playmimic
from tests.recordings.toys import Clock, play
env = playmimic.Recorder(Clock(), sys.argv[1])
"""
PAUSE_IN_MATCH_3 = """
    play(env, 4)
    play(env, 6)
    play(env, 9, stop_after=7)
    print("ready", flush=True)
    input()
    env.step(1)
    env.step(2)
"""

pytestmark = pytest.mark.filterwarnings("error")


@contextmanager
def recording(folder: Path, code: str) -> Iterator[subprocess.Popen[bytes]]:
    """Another process that runs `code`, from its first line of output until it is killed."""
    command = [sys.executable, "-c", OPENING + textwrap.dedent(code), str(folder)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=REPOSITORY, stdin=pipe, stdout=pipe) as process:
        try:
            assert process.stdout and process.stdout.readline().strip() == b"ready"
            yield process
        finally:
            process.kill()


def test_a_kill_in_match_3_loses_nothing_and_recording_goes_on(tmp_path: Path) -> None:
    with recording(tmp_path, PAUSE_IN_MATCH_3):
        pass
    matches = record(tmp_path, 2)
    assert [pairs(match) for match in matches] == [ticks(4), ticks(6), ticks(7), ticks(2)]
    assert matches[2].outcome.ending == "interrupted"
    assert {path.suffix for path in tmp_path.iterdir()} == {".match"}


def test_the_action_that_takes_the_process_down_is_on_disk(tmp_path: Path) -> None:
    code = """
        play(env, 9, stop_after=2)
        env.unwrapped.step = lambda action: os._exit(7)
        print("ready", flush=True)
        env.step(2)
    """
    with recording(tmp_path, code) as process:
        assert process.wait() == 7
    assert [pairs(match) for match in playmimic.load(tmp_path)] == [ticks(3)]


def test_a_program_that_ends_without_closing_seals_its_match(tmp_path: Path) -> None:
    with recording(tmp_path, "play(env, 9, stop_after=2); print('ready', flush=True)") as process:
        assert process.wait() == 0
    assert [path.suffix for path in tmp_path.iterdir()] == [".match"]


def test_reading_leaves_a_match_in_progress_alone(tmp_path: Path) -> None:
    with recording(tmp_path, PAUSE_IN_MATCH_3) as process:
        assert [len(match) for match in playmimic.load(tmp_path)] == [4, 6]
        process.communicate(b"\n")
        assert process.returncode == 0
    last = playmimic.load(tmp_path)[2]
    assert (pairs(last), last.outcome.ending) == (ticks(9), "finished")


@pytest.mark.slow
def test_reading_all_the_while_harms_neither_side(tmp_path: Path) -> None:
    code = """
        print("ready", flush=True)
        for _ in range(300):
            play(env, 3)
    """
    with recording(tmp_path, code) as process:
        while process.poll() is None:
            assert {len(match) for match in playmimic.load(tmp_path)} <= {3}
            for _ in range(200):  # the part of `load` that races with a match being sealed
                recover_folder(tmp_path)
        assert process.returncode == 0
    matches = playmimic.load(tmp_path)
    assert [pairs(match) for match in matches] == [ticks(3)] * 300
    assert {match.outcome.ending for match in matches} == {"finished"}
    assert {path.suffix for path in tmp_path.iterdir()} == {".match"}


def test_reading_in_the_recorders_own_process_keeps_its_lock(tmp_path: Path) -> None:
    code = PAUSE_IN_MATCH_3.replace("print(", "playmimic.load(sys.argv[1]); print(")
    with recording(tmp_path, code):
        assert len(playmimic.load(tmp_path)) == 2


def test_an_unsealed_file_without_its_log_is_noticed(tmp_path: Path) -> None:
    with recording(tmp_path, PAUSE_IN_MATCH_3):
        pass
    (log,) = tmp_path.glob("*-wal")
    log.unlink()
    with pytest.warns(UserWarning, match="never sealed.*-wal is missing"):
        assert [len(match) for match in playmimic.load(tmp_path)] == [4, 6]
