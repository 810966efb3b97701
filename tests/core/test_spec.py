from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from playmimic.core.differences import spec_difference
from playmimic.core.errors import InputError
from playmimic.core.game import read_reset, read_step
from playmimic.core.spaces import space_of, spec_of
from playmimic.core.spec import Spec, split

PAIR = spaces.Box(-np.inf, np.inf, (2,))
CHOICE = spaces.Discrete(5)


def spec(observation: Any = PAIR, action: Any = CHOICE, **metadata: Any) -> Spec:
    env = gymnasium.Env[Any, Any]()
    env.observation_space, env.action_space, env.metadata = observation, action, metadata
    return spec_of(env)


def test_a_spec_survives_json_with_its_order_and_its_infinities() -> None:
    controls = spaces.Dict([("steer", PAIR), ("accel", spaces.Tuple([CHOICE]))])
    original = spec(action=controls, render_fps=30, bounds=np.array([[0, 0], [4, 5]]))
    assert [control.name for control in original.action] == ["steer", "accel.0"]
    assert Spec.model_validate_json(original.model_dump_json()) == original


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"observation": spaces.Dict(chat=spaces.Sequence(spaces.Discrete(2)))},
            '"chat" is Sequence',
        ),
        ({"observation": spaces.Dict()}, "observation space is empty"),
        ({"action": None}, '"action" is None'),
        ({"action": spaces.Dict({1: CHOICE})}, "keys must be text"),
        ({"action": spaces.Dict({"a.b": CHOICE, "a": spaces.Dict(b=CHOICE)})}, 'both named "a.b"'),
        ({"render_fps": -5}, r'"render_fps"\] is -5'),
        ({"render_fps": "fast"}, "a number above 0"),
        ({"render_fps": np.inf}, "a number above 0"),
        ({"max_steps": 2.5}, r'"max_steps"\] is 2.5'),
        ({"bounds": [0, 0, 9, 9]}, r"\[\[x_min, y_min\]"),
        ({"bounds": [[0, 100], [0, 50]]}, r"\[\[x_min, y_min\]"),
    ],
)
def test_a_bad_declaration_is_named(given: dict[str, Any], message: str) -> None:
    with pytest.raises(InputError, match=message):
        spec(**given)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (({"dials": [0, 0]}, 0, False, {}), "must return .observation, reward, terminated"),
        (({"dials": [0, 0]}, 0, False, False, None), "info a dict"),
        (({}, 0, False, False, {}), '"dials" is missing'),
        (({"dials": [0, 0, 0]}, 0, False, False, {}), r"shape \(3,\), where \(2,\)"),
        (({"dials": ["a", "b"]}, 0, False, False, {}), "not numbers"),
        (({"dials": [0, 0]}, None, False, False, {}), "reward is None"),
        (({"dials": [0, 0]}, 0, False, False, {"position": (1, 2, 3, 4)}), r"must be \(x, y\)"),
        (({"dials": [0, 0]}, 0, False, False, {"events": 3}), "a list of names"),
    ],
)
def test_a_bad_step_is_named(result: Any, message: str) -> None:
    with pytest.raises(InputError, match=message):
        read_step(spec(spaces.Dict(dials=PAIR)), result)


def test_a_reset_without_info_is_named() -> None:
    with pytest.raises(InputError, match=r"reset\(\) must return"):
        read_reset(spec(), np.zeros(2))


def test_nan_is_never_turned_into_a_choice() -> None:
    with pytest.raises(InputError, match="NaN"):
        split(spec().action, np.nan)


@pytest.mark.parametrize(
    ("theirs", "difference"),
    [
        (spec(spaces.Dict([("sonar", PAIR), ("dials", PAIR)]), render_fps=30.3), None),
        (spec(spaces.Dict(dials=PAIR, radar=PAIR)), 'channel "sonar", which the game lacks'),
        (spec(spaces.Dict(dials=PAIR, sonar=PAIR, map=PAIR)), 'the game has the channel "map"'),
        (spec(spaces.Dict(dials=PAIR, sonar=spaces.Box(0, 1, (3,)))), "but 3 numbers in the game"),
        (spec(spaces.Dict(dials=PAIR, sonar=PAIR), spaces.Discrete(3)), 'control "action"'),
        (spec(spaces.Dict(dials=PAIR, sonar=PAIR), render_fps=60), "but the game at 60"),
    ],
)
def test_a_difference_between_specs_is_named(theirs: Spec, difference: str | None) -> None:
    ours = spec(spaces.Dict(dials=PAIR, sonar=PAIR), render_fps=30)
    found = spec_difference(ours, theirs, we="the bot", they="the game")
    assert found is None if difference is None else difference in str(found)


def test_a_time_limit_is_seen_without_a_registered_game():
    env = gymnasium.Env()
    env.observation_space, env.action_space = PAIR, CHOICE
    assert spec_of(gymnasium.Wrapper(gymnasium.wrappers.TimeLimit(env, 7))).max_steps == 7


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.int64, np.uint64])
def test_the_widest_box_of_whole_numbers_is_made_again(dtype):
    widest = np.iinfo(dtype)
    again = space_of(spec(spaces.Box(widest.min, widest.max, (1,), dtype)).observation, {})
    assert again.low[0] == widest.min
    assert again.high[0] == pytest.approx(widest.max, rel=1e-15)
