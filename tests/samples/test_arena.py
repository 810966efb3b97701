import copy
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from playmimic.connectors.catalog import open_game
from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.runner.check import check_game
from playmimic.samples.arena.camera import DEPTH_LEVELS
from playmimic.samples.arena.game import Arena
from playmimic.samples.realtime import Info

Steps = list[tuple[Values, Info]]


def lane(tiles: str) -> str:
    """A map one tile wide. A car that starts at its west end faces east."""
    wall = "#" * len(tiles)
    return f"{wall}\n{tiles}\n{wall}"


def controls(
    steering: float = 0, throttle: float = 0, primary: bool = False, secondary: bool = False
) -> Values:
    return {
        "steering": np.array([steering], np.float32),
        "throttle": np.array([throttle], np.float32),
        "primary": np.array([primary], np.int8),
        "secondary": np.array([secondary], np.int8),
    }


def hold(game: Arena, seconds: float, **held: Any) -> Steps:
    steps = (
        game.step(controls(**held)) for _ in range(round(seconds * game.metadata["render_fps"]))
    )
    return [(observation, info) for observation, _, _, _, info in steps]


def scripted_match(game: Arena, seed: int) -> Iterator[tuple[Values, float, Info]]:
    driver = Arena.scripted_players["hunter"](seed)
    observation, info = game.reset(seed=seed)
    over = False
    while not over:
        observation, reward, _, over, info = game.step(driver(observation, info))
        yield observation, reward, info


def events(steps: Steps) -> Counter[str]:
    return Counter(event for _, info in steps for event in info["events"])


def blind(**options: Any) -> Arena:
    game = Arena(**options)
    game.draws_pictures = False
    return game


def alone_in(level: str) -> Arena:
    game = blind(opponents=0)
    game.reset(seed=0, options={"level": level})
    return game


# Gymnasium can only try the other render modes of an environment that it made itself.
@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
@pytest.mark.slow
def test_it_passes_gymnasiums_checker() -> None:
    game = Arena(render_mode="rgb_array")
    check_env(game)
    assert game.render().shape == (450, 600, 3)


@pytest.mark.slow
def test_it_passes_playmimics_check() -> None:
    checkup = check_game(open_game("arena", {"match_seconds": 1}))
    assert checkup.faults == checkup.warnings == []
    assert any(offer.startswith("It repeats") for offer in checkup.offers)


def test_a_seed_gives_one_match_whatever_was_played_before() -> None:
    game = Arena(match_seconds=10, frames_per_step=6)
    first, other, again = (list(scripted_match(game, seed)) for seed in (1, 2, 1))
    assert data_equivalence(first, again, exact=True)
    assert first[-1][2]["position"] != other[-1][2]["position"]


def test_pictures_change_nothing_in_the_match() -> None:
    options: dict[str, Any] = {"match_seconds": 30, "frames_per_step": 6}
    seen, unseen = (list(scripted_match(game, 3)) for game in (Arena(**options), blind(**options)))
    assert [step[1:] for step in seen] == [step[1:] for step in unseen]


def test_without_drawing_the_last_pictures_stay() -> None:
    game = Arena()
    first, _ = game.reset(seed=0)
    game.draws_pictures = False
    later, _ = hold(game, 1, throttle=1)[-1]
    restarted, _ = game.reset(seed=1)
    for channel in "rgb", "depth":
        assert (later[channel] == first[channel]).all()
        assert (restarted[channel] == first[channel]).all()
    game.draws_pictures = True
    assert (game.step(controls())[0]["rgb"] != first["rgb"]).any()


def test_what_was_handed_out_is_never_changed() -> None:
    game = Arena(render_mode="rgb_array")
    handed_out = game.reset(seed=0), game.render()
    kept = copy.deepcopy(handed_out)
    hold(game, 0.5, throttle=1, primary=True)
    game.render()
    game.reset(seed=1)
    assert data_equivalence(handed_out, kept, exact=True)


def test_longer_steps_have_the_same_physics() -> None:
    ends = []
    for frames in 1, 4:
        game = blind(frames_per_step=frames)
        game.reset(seed=0)
        ends.append(hold(game, 8, steering=0.4, throttle=1, primary=True)[-1][1]["position"])
    assert ends[0] == ends[1]
    assert (game.metadata["render_fps"], game.metadata["max_steps"]) == (15, 1800)


def test_a_match_runs_its_full_time_through_kills_and_deaths() -> None:
    match = list(scripted_match(blind(frames_per_step=4, opponents=7), 0))
    happened = Counter(event for _, _, info in match for event in info["events"])
    assert len(match) == 1800
    assert sum(reward for _, reward, _ in match) == happened["kill"] > 0
    death = next(t for t, (_, _, info) in enumerate(match) if "death" in info["events"])
    assert [match[death + wait][2]["health"] for wait in (0, 15, 31)] == [0, 0, 100]


def test_positive_steering_turns_right() -> None:
    game = alone_in("\n".join(["." * 9] * 4 + ["....S...."] + ["." * 9] * 4))
    (x0, y0), *_, (x1, y1) = (o["direction"] for o, _ in hold(game, 1, steering=1, throttle=1))
    assert x0 * y1 - y0 * x1 < -0.5


def test_the_car_rolls_on_then_brakes_and_reverses() -> None:
    game = alone_in("S")
    speeds = [hold(game, 0.8, throttle=throttle)[-1][0]["speed"][0] for throttle in (1, 0, -1)]
    assert speeds[0] > speeds[1] > 2
    assert speeds[2] < -1


@pytest.mark.parametrize("obstacle", "#oIT*")
def test_a_car_that_hits_something_head_on_is_wedged_until_it_reverses(obstacle: str) -> None:
    game = alone_in(lane(f"#S......{obstacle}.#"))
    assert events(hold(game, 7, throttle=1))["bump"] >= 1
    pushing = hold(game, 2, steering=1, throttle=1) + hold(game, 2, steering=-1, throttle=1)
    assert np.ptp([info["position"] for _, info in pushing], axis=0).max() < 0.1
    assert pushing[-1][1]["position"][0] > 28
    assert hold(game, 2, throttle=-1)[-1][1]["position"][0] < 28


def test_opponents_leave_a_wedged_car_where_it_is() -> None:
    game = blind(frames_per_step=6)
    stayed = 0
    for seed in range(5):
        game.reset(seed=seed)
        last_minute = [info["position"] for _, info in hold(game, 120, throttle=1)[600:]]
        stayed += np.ptp(last_minute, axis=0).max() < 3
    assert stayed >= 4


def test_rockets_run_out_and_a_crate_gives_three() -> None:
    game = alone_in(lane("#S...A......#"))
    firing = hold(game, 3, secondary=True)
    assert (events(firing)["rocket"], firing[-1][0]["ammunition"][0]) == (1, 0)
    driving = hold(game, 4, throttle=1)
    assert (events(driving)["pickup"], driving[-1][0]["ammunition"][0]) == (1, 3)


@pytest.mark.parametrize(
    ("tiles", "kinds"), [("#S.......A#", ["crate"]), ("#S......#A#", []), (f"#S{'.' * 14}A#", [])]
)
def test_only_what_is_in_sight_is_reported(tiles: str, kinds: list[str]) -> None:
    _, info = blind(opponents=0).reset(seed=0, options={"level": lane(tiles)})
    assert [sighting.kind for sighting in info["sightings"]] == kinds


def test_sightings_are_in_the_cameras_view() -> None:
    cosines = []
    for observation, _, info in islice(scripted_match(blind(frames_per_step=6), 0), 600):
        for sighting in info["sightings"]:
            way = np.subtract((sighting.x, sighting.y), info["position"])
            cosines.append(way @ observation["direction"] / np.hypot(*way))
    assert np.degrees(np.arccos(min(cosines))) == pytest.approx(39.5, abs=0.51)


def test_depth_gives_the_distance_to_a_wall() -> None:
    game = Arena(opponents=0)
    observation, _ = game.reset(seed=0, options={"level": "###\n#S#\n###"})
    to_wall = 2 / abs(observation["direction"]).max()
    assert observation["depth"][69, 100] / DEPTH_LEVELS == pytest.approx(to_wall, abs=0.3)


def test_a_bog_never_lets_go() -> None:
    game = alone_in(lane("#S.......~...#"))
    hold(game, 8, throttle=1)
    struggle = hold(game, 2, throttle=-1) + hold(game, 2, steering=1, throttle=1)
    assert all(36 < info["position"][0] < 40 for _, info in struggle)


def test_a_gap_in_the_wall_leads_out_of_bounds(tmp_path: Path) -> None:
    (path := tmp_path / "gap.txt").write_text(lane("#S......"))
    game = Arena(map=path, opponents=0, frames_per_step=6)
    game.reset(seed=0)
    observation, info = hold(game, 15, throttle=1)[-1]
    assert game.metadata["bounds"] == [[0, 0], [32, 12]]
    assert info["position"][0] > 40
    assert observation in game.observation_space


def test_shoving_cars_stay_inside_the_walls() -> None:
    game = blind(opponents=7, frames_per_step=6)
    game.reset(seed=0, options={"level": "#####\n#S.S#\n#.o.#\n#S.S#\n#####"})
    path = [info["position"] for _, info in hold(game, 120, steering=0.7, throttle=1)]
    assert 5.1 < np.min(path) < np.max(path) < 14.9


def test_a_level_lasts_for_one_match_and_has_to_fit_the_bounds() -> None:
    game = blind()
    _, before = game.reset(seed=0)
    assert game.reset(seed=0, options={"level": lane("#S.#")})[1]["position"] == (6, 6)
    assert game.reset(seed=0)[1] == before
    with pytest.raises(InputError, match=r"50 x 3 tiles.*40 x 30.*map=FILE"):
        game.reset(options={"level": lane("S".ljust(50, "."))})


@pytest.mark.parametrize(
    "option",
    [
        {"opponents": 8},
        {"opponents": True},
        {"frames_per_step": 0},
        {"match_seconds": "long"},
        {"render_mode": "human"},
        {"map": 3},
    ],
)
def test_a_wrong_option_is_named(option: dict[str, Any]) -> None:
    with pytest.raises(InputError, match=f"^{next(iter(option))} must be"):
        Arena(**option)


def test_a_step_needs_a_match_and_numbers() -> None:
    game = blind()
    with pytest.raises(ResetNeeded):
        game.step(controls())
    game.reset(seed=0)
    with pytest.raises(ValueError, match=r'"steering".*NaN'):
        game.step(controls(steering=np.nan))


@pytest.mark.slow
def test_code_compiles_where_no_cache_can_be_kept(tmp_path: Path) -> None:
    # Permissions do not stop root, but a file in the place of each cache folder does.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "double.py").write_text(
        "from playmimic.samples.jit import jit\nprint(jit(lambda x: 2 * x)(21))"
    )
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    command = [sys.executable, tmp_path / "double.py"]
    assert subprocess.check_output(command, env=os.environ | folders, text=True) == "42\n"
