"""The real command, with keys typed at a pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

import playmimic
from tests.command import REPOSITORY, wait_for

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")


def record(folder, script):
    """Types each key once the screen shows its words."""
    ours, theirs = pty.openpty()
    game = f"{REPOSITORY}/tests/agents/slates.py:Printed"
    options = "--terminal", "--matches", "2", "--set", "steps=2", "--set", f"log={folder / 'log'}"
    command = [sys.executable, "-m", "playmimic", "record", game, "--out", folder / "demos"]
    process = subprocess.Popen([*command, *options], stdin=theirs, stdout=theirs, stderr=theirs)
    screen = bytearray()

    def shows(words):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        assert process.poll() is None, screen.decode()
        # What is typed before the terminal is raw is thrown away.
        return words.encode() in screen and not termios.tcgetattr(ours)[3] & termios.ICANON

    try:
        for words, key in script:
            wait_for(lambda words=words: shows(words))
            screen.clear()
            os.write(ours, key.encode())
        assert process.wait(120) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    return [
        (m.seed, [m.action(t) for t in range(len(m))]) for m in playmimic.load(folder / "demos")
    ]


def test_a_person_plays_refused_discarded_and_kept_matches_in_one_game_process(tmp_path):
    script = [
        ("seed 0: 0 moves", "3"),
        ("action 3 is not allowed now.", "1"),
        ("tick 1", "\x7f"),
        ("seed 0: 0 moves", "2"),
        ("tick 1", "0"),
        ("Enter: keep it.", "\r"),
        ("seed 1: 0 moves", "1"),
        ("tick 1", "\x1b"),
    ]
    assert record(tmp_path, script) == [(0, [2, 0]), (1, [1])]
    assert len(set((tmp_path / "processes").read_text().split())) == 1
