import random
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import numpy as np
from gymnasium import spaces

from playmimic.core.pointer import Target, pointer_space
from playmimic.core.spaces import spec_of
from playmimic.explore.moves import Moves
from playmimic.explore.routes import Actions


def moves_for(action_space, **given):
    seen, metadata = spaces.Discrete(2), {"render_fps": 10, "click": 0}
    env = SimpleNamespace(action_space=action_space, observation_space=seen, metadata=metadata)
    env.spec = env.unwrapped = None
    return Moves(spec := spec_of(env), Actions(spec), random.Random(0), **given)


def test_some_rollouts_never_press_a_key_and_none_is_left_out_for_good():
    moves = moves_for(spaces.MultiBinary(9))
    rollouts = [[hold.row for hold in islice(moves.of("tapped", None), 200)] for _ in range(100)]
    shares_used = np.any(rollouts, axis=1).mean(axis=0)
    assert shares_used.min() > 0.4
    assert shares_used.max() < 0.8


def test_a_button_that_was_never_clicked_comes_first():
    targets = [
        Target(row / 10, 0, 0.1, 0.1, f"button {name}") for row, name in enumerate("abcdefgh")
    ]
    space = spaces.Dict(keys=spaces.MultiBinary(1), pointer=pointer_space())
    clicks = Counter({target.label: 20 for target in targets[1:]})
    moves = moves_for(space, targets=lambda: targets, clicks=clicks)
    rows = (hold.row for hold in islice(moves.of("clicked", None), 16))
    places = [x for x, y, is_down in rows if is_down and y < 0.1]
    assert max(places[:2]) < 0.1
