"""The example games as GAME, with `--set changes=[...]` and `--set stream=N`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))

from changes import Changed
from museum import Museum
from platformer import Platformer


def platformer(changes=(), stream=0):
    return Changed(Platformer(stream=stream), changes)


def museum(changes=(), stream=0, render_mode=None):
    game = Museum(stream=stream, render_mode=render_mode)
    game.metadata = game.metadata | {"max_steps": 400}
    return Changed(game, changes)
