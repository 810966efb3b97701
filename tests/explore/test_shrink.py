"""Shrinking an input, and writing it out."""

import random

import gymnasium
from gymnasium import spaces

from playmimic.core.spaces import spec_of
from playmimic.explore.instructions import instructions
from playmimic.explore.routes import Actions, Route
from playmimic.explore.shrink import Outcome, shrunk


class Pad(gymnasium.Env):
    metadata = {"render_fps": 10}
    observation_space = spaces.Discrete(2)
    action_space = spaces.Dict(run=spaces.Box(-1, 1, (1,)), buttons=spaces.MultiBinary(2))


def jumps_beyond_thirty(rows):
    x = 0
    for step, (run, jump, _) in enumerate(rows, start=1):
        if jump and x >= 30:
            return Outcome(step, [])
        x += run
    return Outcome(None, [])


def test_random_input_is_shrunk_to_what_a_tester_would_write():
    spec, dice = spec_of(Pad()), random.Random(0)
    rows = [(dice.uniform(-0.4, 1), dice.randrange(2), dice.randrange(2)) for _ in range(200)]
    route = Route(0).with_rows(shrunk(rows, jumps_beyond_thirty, Actions(spec)))
    assert instructions(route, spec, ["jump", "fire"]) in (
        ["hold run at +1 for 3 s (30 steps)", "press jump"],
        ["hold run at +1 + jump for 3.1 s (31 steps)"],
    )


def test_an_input_that_does_not_bring_it_about_is_left_alone():
    rows = [(0.5, 1.0, 1.0)] * 5
    assert shrunk(rows, jumps_beyond_thirty, Actions(spec_of(Pad()))) == rows
