"""The arena with its buttons declared as axes, so that one energy model learns every control."""

import numpy as np
from gymnasium import spaces

from playmimic.games.arena.game import Arena


def make() -> Arena:
    arena = Arena()
    as_axes = {name: spaces.Box(0, 1, (1,), np.int8) for name in ("primary", "secondary")}
    arena.action_space = spaces.Dict({**arena.action_space, **as_axes})
    return arena
