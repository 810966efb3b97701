from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest
from gymnasium import spaces

from playmimic.compare.controls import ControlSettings
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.findings.motion import Motion, StuckRule

pytestmark = pytest.mark.filterwarnings("error")

STICK_AND_TRIGGER = spaces.Box(-1, 1, (2,))
RUN, WAIT, FIRE = (1, 0), (0, 0), (0, 1)
Stretch = tuple[int, Any, float]
"""A number of steps, the action held, and the speed that came of it."""
ROAMING: list[Stretch] = [(60, RUN, 1), (20, FIRE, 0), (40, (1, 1), 1), (20, WAIT, 0)] * 3


def motion(
    stretches: Sequence[Stretch], space: spaces.Space[Any] = STICK_AND_TRIGGER, unit: float = 1
) -> Motion:
    actions = np.array([action for steps, action, _ in stretches for _ in range(steps)])
    x = np.cumsum([0, *(speed for steps, _, speed in stretches for _ in range(steps))])
    controls = ControlSettings.read(channels_of(space, "action"), {"action": actions})
    return Motion(np.column_stack([x, np.zeros(len(x))]) * unit, controls)


def since(tested: Motion, *reference: Motion, rate: float = 10) -> int | None:
    spec = Spec(observation=(), action=(), rate=rate)
    return StuckRule.fit(reference, [tested], spec, len(tested.positions)).stuck_since(tested)


@pytest.mark.parametrize("unit", [1e-5, 1, 1e8])
@pytest.mark.parametrize("has_reference", [True, False])
def test_a_player_who_runs_at_a_wall_to_the_end_is_stuck(unit: float, has_reference: bool) -> None:
    tested = motion([(100, RUN, 1), (300, RUN, 0)], unit=unit)
    assert since(tested, *[motion(ROAMING, unit=unit)] * has_reference) == 100


def test_trembling_against_a_wall_is_not_getting_away() -> None:
    tested = motion([(30, RUN, 1), (970, RUN, 0)])
    tested.positions[30:] += np.random.default_rng(0).normal(0, 0.05, (971, 2))
    assert since(tested) == pytest.approx(30, abs=3)


def test_a_player_who_never_gets_going_is_stuck_from_the_start() -> None:
    assert since(motion([(200, RUN, 0)])) == 0


@pytest.mark.parametrize(
    "ending",
    [
        pytest.param([(300, WAIT, 0)], id="waits"),
        pytest.param([(300, (0.04, 0), 0)], id="waits with a drifting stick"),
        pytest.param([(300, FIRE, 0)], id="stands and fires"),
        pytest.param([(280, RUN, 1), (20, RUN, 0)], id="is held up for the last moment"),
        pytest.param([(300, RUN, 0.04)], id="creeps on"),
        pytest.param([(270, RUN, 0), (30, RUN, 1)], id="gets free"),
        pytest.param([(100, RUN, 0), (200, WAIT, 0)], id="stops trying"),
    ],
)
def test_a_player_is_not_stuck_who(ending: list[Stretch]) -> None:
    assert since(motion([(100, RUN, 1), *ending]), motion(ROAMING)) is None


def test_an_interval_after_a_wait_begins_with_the_trying() -> None:
    tested = motion([(100, RUN, 1), (150, WAIT, 0), (150, RUN, 0)])
    assert since(tested, motion(ROAMING)) == 250


def test_an_interval_is_measured_in_seconds() -> None:
    tested = motion([(900, RUN, 1), (100, RUN, 0)])
    assert since(tested, rate=10) == 900
    assert since(tested, rate=60) is None


@pytest.mark.parametrize("reference_waits", [True, False])
def test_the_choice_that_waits_is_learned_and_need_not_be_0(reference_waits: bool) -> None:
    left, wait, right, space = 0, 1, 2, spaces.Discrete(3)
    roaming = [(80, right, 1), (20 * reference_waits, wait, 0), (80, left, -1)]
    reference = motion(roaming * 2, space)
    assert since(motion([(50, right, 1), (200, wait, 0)], space), reference) is None
    assert since(motion([(50, left, -1), (200, left, 0)], space), reference) == 50


def test_coasting_does_not_make_waiting_a_move() -> None:
    space = spaces.Discrete(2)
    speeding = [(1, 1, 1 - 0.9**step) for step in range(1, 21)]
    coasting = [(1, 0, 0.88 * 0.9**step) for step in range(1, 16)]
    reference = motion((speeding + coasting) * 9, space)
    assert since(motion([*speeding, (200, 0, 0)], space), reference) is None
    assert since(motion([*speeding, (200, 1, 0)], space), reference) is not None


def test_lost_positions_are_not_standing_still() -> None:
    tested = motion([(400, RUN, 1)])
    tested.positions[100:] = np.nan
    assert since(tested) is None


def intervals(*stretches: Stretch) -> list[tuple[int, int, str]]:
    tested = motion([(100, RUN, 1), *stretches])
    rule = StuckRule.fit([motion(ROAMING)], [tested], Spec(observation=(), action=(), rate=10), 400)
    return [(interval.start, interval.end, interval.release) for interval in rule.intervals(tested)]


def test_each_interval_says_how_it_ended() -> None:
    held = 80, RUN, 0
    found = intervals(held, (50, RUN, 1), held, (1, RUN, 60), (50, RUN, 1), held)
    assert found == [(100, 180, "by itself"), (230, 310, "by a respawn"), (361, 441, "never")]


def test_a_pause_in_the_trying_does_not_split_an_interval_and_giving_up_does_not_undo_it() -> None:
    ((start, _, release),) = intervals((80, RUN, 0), (100, WAIT, 0), (80, RUN, 0), (200, WAIT, 0))
    assert (start, release) == (100, "never")


def test_waiting_in_cover_is_no_interval() -> None:
    assert intervals((200, WAIT, 0), (100, FIRE, 0), (50, RUN, 1)) == []


@pytest.mark.parametrize(("last_target", "stuck_since"), [(100, None), (160, 100)])
def test_a_player_who_waits_at_the_place_it_asked_for_is_not_stuck(last_target, stuck_since):
    x = np.minimum(np.arange(401), 100.0)
    positions = np.column_stack([x, np.full(401, 300)])
    targets = positions[:-1] + np.array([10, 0])
    targets[91:, 0] = last_target
    channels = channels_of(spaces.Box(0, 512, (2,)), "action")
    assert (
        since(Motion(positions, ControlSettings.read(channels, {"action": targets}, positions)))
        == stuck_since
    )
