import math
from dataclasses import astuple

import numpy as np
import pytest

from playmimic.compare.likeness import Density, ReferenceMap, similarity
from playmimic.core.arrays import Floats

pytestmark = pytest.mark.filterwarnings("error")


def laps(matches: int, seed: int = 0, arc: float = 2 * np.pi) -> list[Floats]:
    """Laps of a ring, slower on one side, each on a line of its own."""
    chance = np.random.default_rng(seed)
    paths = []
    for _ in range(matches):
        angle = np.linspace(0, 3 * arc, 600) % arc
        angle += 0.6 * np.sin(angle)
        radius = 10 + chance.normal(0, 0.5) + 0.3 * np.sin(5 * angle + chance.uniform(0, 7))
        paths.append(np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]))
    return paths


def test_the_three_measures_follow_their_equations() -> None:
    p, q = np.array([[0.5, 0.3, 0.2]]), np.array([[0.2, 0.2, 0.6]])
    found = similarity(Density(p, 0), Density(q, 0))
    assert found.kl == pytest.approx(
        0.2 * math.log(0.2 / 0.5) + 0.2 * math.log(0.2 / 0.3) + 0.6 * math.log(0.6 / 0.2)
    )
    assert found.cc == pytest.approx(-0.755929)
    assert found.sim == pytest.approx(0.6)


def test_the_reference_is_perfectly_like_itself() -> None:
    found = ReferenceMap(laps(4), None).compare(laps(4))
    assert astuple(found) == pytest.approx((0, 1, 1), abs=1e-4)


def test_a_mimic_reaches_the_ceiling_and_half_the_map_falls_below_the_floor() -> None:
    reference = ReferenceMap(laps(20), None)
    mimic, half = reference.compare(laps(20, 1)), reference.compare(laps(20, 1, np.pi))
    ceiling, floor = reference.ceiling, reference.floor
    assert ceiling is not None
    assert mimic.sim > ceiling.sim - 0.02
    assert half.sim < floor.sim < ceiling.sim
    assert half.cc < floor.cc < ceiling.cc
    assert half.kl > floor.kl > ceiling.kl
    assert ReferenceMap(laps(20), None).ceiling == ceiling


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1e7), (1e100, 0)])
def test_the_games_units_do_not_matter(scale: float, shift: float) -> None:
    plain = ReferenceMap(laps(4), None).compare(laps(3, 1))
    moved = ReferenceMap([path * scale + shift for path in laps(4)], None).compare(
        [path * scale + shift for path in laps(3, 1)]
    )
    assert astuple(moved) == pytest.approx(astuple(plain), abs=1e-3)


def test_more_steps_on_the_same_tracks_do_not_narrow_the_kernel() -> None:
    dense = [np.repeat(path, 10, axis=0) for path in laps(3)]
    assert ReferenceMap(dense, None).grid.bandwidth == ReferenceMap(laps(3), None).grid.bandwidth


@pytest.mark.parametrize("far", [1e3, 1e308, np.inf])
def test_time_far_off_the_map_counts_against_the_bot(far: float) -> None:
    found = ReferenceMap(laps(2), None).compare([*laps(2), np.full((1200, 2), far)])
    assert astuple(found) == pytest.approx((math.log(2), 0.5, 0.5), abs=1e-3)


def test_one_glitch_in_the_reference_does_not_blur_the_map() -> None:
    glitched = ReferenceMap([*laps(3), np.array([[1e12, 0]])], None)
    assert glitched.grid.bandwidth == ReferenceMap(laps(3), None).grid.bandwidth


def test_the_axes_share_a_scale_unless_the_area_is_a_sliver() -> None:
    oval = ReferenceMap([path * (3, 1) for path in laps(2)], None)
    assert oval.grid.bandwidth[0] == oval.grid.bandwidth[1]
    along = np.linspace(0, 1000, 500)
    low_road, high_road = (np.column_stack([along, np.full(500, y)]) for y in (0, 5))
    assert ReferenceMap([low_road, high_road], None).compare([low_road]).sim < 0.55


def test_half_of_a_line_is_half_alike() -> None:
    line = np.column_stack([np.linspace(0, 50, 1000), np.full(1000, 3)])
    assert ReferenceMap([line], None).compare([line[:500]]).sim == pytest.approx(0.5, abs=0.04)


def test_rows_without_a_position_are_passed_over() -> None:
    holed = [np.vstack([path, [[np.nan, 1]]]) for path in laps(2)]
    reference = ReferenceMap([*holed, np.full((5, 2), np.nan)], None)
    assert reference.matches == 2
    assert reference.compare(holed).sim == pytest.approx(1)


def test_one_match_has_a_floor_but_no_ceiling() -> None:
    reference = ReferenceMap(laps(1), None)
    assert reference.ceiling is None
    assert 0 < reference.floor.sim < 1


ODD_PATHS = {
    "none": [],
    "empty": [np.empty((0, 2))],
    "unknown": [np.full((9, 2), np.nan)],
    "still": [np.zeros((9, 2))] * 2,
    "still and far": [np.full((9, 2), 1e30)] * 2,
    "two points": [np.array([[0.0, 0]]), np.array([[1.0, 1]])],
    "huge": [np.array([[-1e308, 1e308], [np.inf, 0]])] * 2,
    "tiny": [np.array([[0, 1e-320], [1e-320, 0]])] * 2,
}


@pytest.mark.parametrize("name", ODD_PATHS)
@pytest.mark.parametrize("edge", [None, 0, 5, np.inf, np.nan])
def test_odd_input_gives_finite_numbers(name: str, edge: float | None) -> None:
    bounds = None if edge is None else ((-edge, -edge), (edge, edge))
    reference = ReferenceMap(ODD_PATHS[name], bounds)
    results = [reference.floor, reference.ceiling, *map(reference.compare, ODD_PATHS.values())]
    for found in filter(None, results):
        assert 0 <= found.kl < 25
        assert -1 <= found.cc <= 1
        assert 0 <= found.sim <= 1
