"""What the tests of Windows share."""

import json
from contextlib import contextmanager
from pathlib import Path

import win32api
import win32con

import playmimic
from tests.command import run, start

FOLDER = Path(__file__).parent


@contextmanager
def running(*arguments):
    """A call that a failed test does not wait for."""
    with start(*arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def tap(virtual, scan, flags=0):
    """As a person would, since it lacks playmimic's mark."""
    for way in (0, win32con.KEYEVENTF_KEYUP):
        win32api.keybd_event(virtual, scan, flags | way, 0)


def playtest(game, out, *call, status=1):
    """The report, and the matches by their seeds."""
    run("playtest", game, *call, "--out", out, status=status)
    matches = sorted(playmimic.load(out / "matches"), key=lambda match: match.header.seed)
    return report_in(out), matches


def report_in(folder):
    return json.loads((folder / "report.json").read_bytes())


def log_of(match):
    return "\n".join(match.read_signals().texts("log").values())
