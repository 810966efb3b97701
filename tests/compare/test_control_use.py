import numpy as np
import pytest
from gymnasium import spaces

from playmimic.compare.controls import ControlUse, control_use_of
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec

CONTROLS = spaces.Dict(
    steer=spaces.Box(-1, 1, (1,)), fire=spaces.MultiBinary(2), gear=spaces.Discrete(3, start=1)
)
SPEC = Spec(
    observation=channels_of(spaces.Discrete(1), "observation"),
    action=channels_of(CONTROLS, "action"),
)
ACTIONS = {
    "steer": np.array([[0], [0.5], [0.5], [-0.5], [0], [0]]),
    "fire": np.array([[1, 0], [1, 0], [1, 0], [0, 0], [0, 0], [1, 0]]),
    "gear": np.array([1, 1, 2, 2, 2, 2]),
}


def test_movement_and_holds_are_counted_in_steps_and_an_unused_button_is_left_out():
    assert control_use_of(SPEC, ACTIONS, None) == ControlUse(
        movement={"steer": pytest.approx(0.4)}, holds={"fire[0]": 2, "gear": 3}, speed=None
    )


def test_a_respawn_and_a_missing_position_are_not_speed():
    xs = np.r_[np.arange(0, 40, 2), np.nan, 900, 5000, 5000]
    path = np.column_stack([xs, np.zeros(len(xs))])
    assert control_use_of(SPEC, ACTIONS, path).speed == pytest.approx(2 * 19 / 20)


def test_one_step_shows_nothing():
    first = {name: rows[:1] for name, rows in ACTIONS.items()}
    assert control_use_of(SPEC, first, np.zeros((2, 2))) == ControlUse({}, {}, None)
