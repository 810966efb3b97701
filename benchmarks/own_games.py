"""Late steps while Chocolate Doom is recorded, and how fast Godot runs in lock-step."""

import os
import sys
import tempfile
import time

import numpy as np
from common import ROOT

import playmimic
from playmimic.connectors.catalog import open_game

sys.path.insert(0, str(ROOT))
from tests.command import start
from tests.connectors.doom_player import play_until
from tests.display import xvfb

MATCHES, STEPS = 2, 2000


def doom() -> None:
    with tempfile.TemporaryDirectory() as out, xvfb() as display:
        os.environ.update(DISPLAY=display, XDG_DATA_HOME=out)
        game = ROOT / "examples/chocolate-doom.toml"
        with start("record", game, "--matches", MATCHES, "--out", out) as recorder:
            play_until(lambda: recorder.poll() is not None)
            print(recorder.stdout.read().splitlines()[-1])
        gaps = 1000 * np.concatenate([np.diff(m.read_track().clock) for m in playmimic.load(out)])
    del os.environ["DISPLAY"]
    print(f"From one picture to the next: {gaps.mean():.1f} ms, and at most {gaps.max():.0f}.")


def godot(file: str) -> None:
    game = open_game(str(ROOT / "engines/godot4" / file), {})
    game.reset(0)
    began = time.perf_counter()
    for _ in range(STEPS):
        game.step(game.env.action_space.sample())
    speed = STEPS / (time.perf_counter() - began)
    game.close()
    print(f"{file}: {speed:,.0f} steps a second, or {speed / game.spec.rate:.0f} times real time.")


if __name__ == "__main__":
    doom()
    godot("headless.toml")
    godot("yard.toml")
