import random
from collections import Counter
from functools import cache
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
import pytest
from numpy.typing import NDArray

from playmimic.findings.motion import StuckLimits, stuck_since
from playmimic.samples.arena.drivers import STYLES, ScriptedDriver, Sighting, SmoothNoise, mixed
from playmimic.samples.arena.game import Arena

AVENUE = """
#########################
#########...........#####
#S.............I.......A#
#########...........#####
#########################
"""


class Match(NamedTuple):
    path: NDArray[np.float64]
    actions: NDArray[np.float64]  # steering, throttle, primary, secondary
    events: Counter[str]


def play(game: Arena, name: str, seed: int, level: str | None = None) -> Match:
    game.draws_pictures = False
    driver = Arena.scripted_players[name](seed)
    observation, info = game.reset(seed=seed, options={"level": level})
    path, actions, events, over = [], [], Counter[str](), False
    while not over:
        action = driver({**observation, "rgb": None, "depth": None}, info)
        path.append(info["position"])
        actions.append([value[0] for value in action.values()])
        observation, _, _, over, info = game.step(action)
        events.update(info["events"])
    return Match(np.array(path), np.array(actions, float), events)


@cache
def matches(name: str) -> list[Match]:
    game = Arena(frames_per_step=4)
    return [play(game, name, seed) for seed in range(4)]


def position_map(played: list[Match]) -> NDArray[np.float64]:
    path = np.concatenate([match.path for match in played])
    return np.histogram2d(*path.T, bins=(8, 6), range=((0, 160), (0, 120)))[0] / len(path)


@pytest.mark.parametrize("name", STYLES)
@pytest.mark.slow
def test_a_driver_fights_fetches_and_is_not_stuck_for_long(name: str) -> None:
    events = sum((match.events for match in matches(name)), Counter[str]())
    assert min(events[kind] for kind in ("kill", "pickup", "rocket")) >= 8
    for path, _, _ in matches(name):
        assert stuck_since(path, np.ones(len(path), bool), StuckLimits(6, 150)) is None


@pytest.mark.parametrize("name", STYLES)
def test_sticks_and_buttons_move_like_a_persons(name: str) -> None:
    for _, actions, _ in matches(name):
        steering = actions[:, 0]
        assert min((steering == value).mean() for value in (-1, 0, 1)) > 0.01
        assert ((abs(steering) > 0) & (abs(steering) < 1)).mean() > 0.4
        assert abs(np.diff(actions[:, :2], axis=0)).max() < 1.25 * STYLES[name].stick_speed / 15
        for button in actions[:, 2:].T:
            spans = [len(list(span)) / 15 for _, span in groupby(button)]
            assert min(spans[1:-1]) > 0.1


def test_each_style_keeps_to_places_of_its_own() -> None:
    maps = [position_map(matches(name)) for name in STYLES]
    for shares in maps:
        assert np.sort(shares, axis=None)[-12:].sum() > 0.45  # in a quarter of the map
    for one, other in combinations(maps, 2):
        assert np.minimum(one, other).sum() < 0.7


def test_mixed_takes_every_style() -> None:
    assert [mixed(seed).style for seed in range(len(STYLES))] == list(STYLES.values())


@pytest.mark.parametrize("name", STYLES)
def test_a_driver_goes_either_side_of_an_obstacle(name: str) -> None:
    game = Arena(opponents=0, match_seconds=12, frames_per_step=4)
    paths = [play(game, name, seed, AVENUE).path for seed in range(16)]
    # The pillar stands at 62, 10. A driver bound for somewhere nearer may turn back before it.
    beyond = [path[path[:, 0] > 62] for path in paths]
    sides = Counter(path[0, 1] > 10 for path in beyond if len(path))
    assert sides.total() >= 14
    assert min(sides[True], sides[False]) >= 3


@pytest.mark.parametrize("frames_per_step", [1, 4])
@pytest.mark.parametrize("name", STYLES)
def test_a_driver_fires_only_after_its_reaction_time(name: str, frames_per_step: int) -> None:
    observation, info = Arena(opponents=0, frames_per_step=frames_per_step).reset(seed=0)
    info["sightings"] = [Sighting("opponent", *(info["position"] + 15 * observation["direction"]))]
    driver = ScriptedDriver(STYLES[name], seed=0)
    presses = [driver(observation, info)["primary"][0] for _ in range(60)]
    waited = presses.index(1) * info["step_seconds"]
    assert waited == pytest.approx(STYLES[name].reaction_seconds, abs=0.1)


@pytest.mark.parametrize("name", STYLES)
def test_a_driver_gets_a_wedged_car_free(name: str) -> None:
    game = Arena(opponents=0, frames_per_step=4)
    game.draws_pictures = False
    for seed in range(4):
        game.reset(seed=seed)
        for _ in range(450):
            careless = {"steering": [0], "throttle": [1], "primary": [0], "secondary": [0]}
            observation, _, _, _, info = game.step(careless)
        assert observation["speed"] == 0
        driver, wedged_at, farthest = ScriptedDriver(STYLES[name], seed), info["position"], 0.0
        for _ in range(150):
            observation, _, _, _, info = game.step(driver(observation, info))
            farthest = max(farthest, np.hypot(*np.subtract(info["position"], wedged_at)))
        assert farthest > 15


def test_a_driver_that_starts_walled_in_keeps_trying() -> None:
    match = play(Arena(match_seconds=20, frames_per_step=6), "racer", 0, "###\n#S#\n###")
    assert {-1, 1} <= set(match.actions[-50:, 1])
    assert 4 < match.path.min() < match.path.max() < 8


def test_a_tremor_is_the_same_at_any_rate() -> None:
    fine, coarse = (SmoothNoise(random.Random(0), 0.16) for _ in range(2))
    at_60_hz = [fine.at(frame / 60) for frame in range(600)]
    assert at_60_hz[::6] == [coarse.at(frame / 60) for frame in range(0, 600, 6)]
    assert np.ptp(at_60_hz) > 1.5
