"""How many steps the window drops while a person's keys play a game. Needs Xvfb and xdotool."""

import argparse
import itertools
import os
import sys
import tempfile
import time

import psutil
from common import ROOT

import playmimic

sys.path.insert(0, str(ROOT))
from tests.desk import Desk
from tests.display import xvfb

KEYS = ("Left", "space", "Right", "e")


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def drive(desk: Desk, seconds: float) -> None:
    end = time.monotonic() + seconds
    desk.do("keydown", "Up")
    for key in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(KEYS)):
        desk.do("keydown", key, "sleep", 0.5, "keyup", key)
    desk.do("keyup", "Up")


def measure(game: str, seconds: float, size: str | None) -> str:
    with (
        tempfile.TemporaryDirectory() as out,
        xvfb(1920, 1080) as display,
        Desk(display, "record", game, "--out", out) as desk,
    ):
        desk.see("ready")
        if size:
            desk.do("windowmove", desk.window, 0, 0, "windowsize", desk.window, *size.split("x"))
        ours = psutil.Process().children(recursive=True)  # the window, the game and Xvfb
        desk.start()
        began, used = time.monotonic(), cpu_seconds(ours)
        psutil.cpu_percent()
        drive(desk, seconds)
        cores = (cpu_seconds(ours) - used) / (time.monotonic() - began)
        busy = psutil.cpu_percent() / 100 * psutil.cpu_count()
        width, height = desk.screenshot().size
        desk.close_window()
        desk.end()
        (match,) = playmimic.load(out)
    dropped = match.outcome.handling.dropped_steps
    return (
        f"| {game} | {match.spec.rate:.3g} | {width} x {height} | {len(match):,} | {dropped:,} "
        f"| {cores:.2f} | {busy:.2f} of {psutil.cpu_count()} | {os.getloadavg()[0]:.1f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="arena")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--size", metavar="WxH", help="of the window, in place of its first")
    given = parser.parse_args()
    print("| Game | Hz | Window | Steps | Dropped | Cores used | Cores busy in all | Load |")
    print("|---" * 8 + "|")
    print(measure(given.game, given.seconds, given.size))
