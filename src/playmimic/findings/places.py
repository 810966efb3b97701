"""Gathering points into spots, and telling which paths come by them or go through."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from playmimic.compare.paths import DistanceScale, distances_from, runs_of, strides_of
from playmimic.core.arrays import Bools, Floats
from playmimic.core.spec import Point

MIN_AT_A_PLACE = 3  # incidents, to show that a fault is bound to it
_MAX_LINKED, _CELLS_IN_A_LINK = 500, 8
_MAX_TRIPS, _MAX_PATHS = 40, 60
_DETOUR = 2  # A way that is this many times as long is another way.


def spots(points: Sequence[Point], radius: float) -> list[list[int]]:
    """The points by number, in groups that each lie round one of them, the fullest first."""
    if not points:
        return []
    tree, groups = KDTree(points), []
    is_free = np.ones(len(points), bool)
    crowds = tree.query_ball_point(points, radius, return_length=True)
    for leader in np.argsort(-crowds, kind="stable"):
        if is_free[leader]:
            near = tree.query_ball_point(points[leader], radius, return_sorted=True)
            groups.append([number for number in near if is_free[number]])
            is_free[near] = False
    return groups


def chains(points: Sequence[Point], link: float) -> list[list[int]]:
    """The points by number, in groups that no gap wider than `link` divides."""
    if not points:
        return []
    table, stand_in = np.array(points), np.arange(len(points))
    if len(points) > _MAX_LINKED:
        # Their pairs would grow by the square, so one point stands for all in its cell.
        cells = np.rint(table / (link / _CELLS_IN_A_LINK))
        _, kept, stand_in = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        table = table[kept]
    pairs = KDTree(table).query_pairs(link, output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(len(table),) * 2)
    groups, labels = sparse.csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(labels[stand_in.ravel()] == group).tolist() for group in range(groups)]


def most_central(points: Sequence[Point]) -> int:
    table = np.array(points)
    return int(distances_from(np.median(table, axis=0), table).argmin())


def within(path: Floats, points: Sequence[Point] | KDTree, radius: float) -> list[range]:
    """The stretches of a path that come within `radius` of any of the points."""
    tree = points if isinstance(points, KDTree) else KDTree(points)
    reach = radius * (1 + 1e-9) + 1e-300
    (x, y), (left, bottom), (right, top) = path.T, tree.mins - reach, tree.maxes + reach
    is_close = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    if not is_close.any():
        return []
    is_close[is_close] = np.isfinite(tree.query(path[is_close], distance_upper_bound=reach)[0])
    return list(runs_of(is_close))


def is_near(points: Sequence[Point], others: Sequence[Point], radius: float) -> bool:
    return bool(points and others and within(np.array(points), others, radius))


def gaps_between(points: Sequence[Point], paths: Iterable[Floats]) -> Floats:
    """From each point to the nearest of the paths."""
    gaps, table = np.full(len(points), np.inf), np.array(points)
    for path in filter(len, paths):
        # A tree that is used once is not worth balancing.
        tree = KDTree(path, balanced_tree=False, compact_nodes=False)
        gaps = np.minimum(gaps, tree.query(table, distance_upper_bound=gaps.max())[0])
    return gaps


def new_places(now: Sequence[Point], before: Sequence[Point], near: float) -> list[Point]:
    """A fault that kept to its place has not moved by itself."""
    if len(before) < 2 or len(spots(before, near)) > 1:
        return []
    elsewhere = [place for place in now if not is_near([place], before, 2 * near)]
    has_spot = any(len(spot) >= MIN_AT_A_PLACE for spot in spots(elsewhere, near))
    return elsewhere if has_spot else []


class _Trip(NamedTuple):
    start: Floats
    end: Floats
    length: float


def trips_through(
    holds: Callable[[Floats], Bools],
    before: Sequence[Floats],
    now: Sequence[Floats],
    scale: DistanceScale,
) -> tuple[int, int]:
    """The trips that were made through a place, and how many of them no path makes now.

    `holds` says which rows of a path are in the place. A match counts with four at most.
    """
    trips = [t for path in before for t in list(_trips(path, holds(path), scale.near))[:4]]
    trips = trips[:: len(trips) // _MAX_TRIPS + 1]
    ways = [(path, _way_along(path)) for path in now[:_MAX_PATHS]]
    lost = sum(not any(_makes(*way, trip, scale.near / 2) for way in ways) for trip in trips)
    return len(trips), lost


def _way_along(path: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(strides_of(path))])


def _trips(path: Floats, inside: Bools, run_up: float) -> Iterator[_Trip]:
    way = _way_along(path)
    for stay in runs_of(inside):
        first, last = np.searchsorted(way, [way[stay.start] - run_up, way[stay.stop - 1] + run_up])
        # One that turns back where it came from has not gone through.
        if last < len(path) and np.hypot(*(path[last] - path[first])) > 1.5 * run_up:
            yield _Trip(path[first], path[last], way[last] - way[first])


def _makes(path: Floats, way: Floats, trip: _Trip, leeway: float) -> bool:
    starts, ends = (way[distances_from(end, path) <= leeway] for end in (trip.start, trip.end))
    if not (len(starts) and len(ends)):
        return False
    after = np.searchsorted(ends, starts).clip(0, len(ends) - 1)
    shortest = np.abs(ends[[after, (after - 1).clip(0)]] - starts).min()
    return bool(shortest <= _DETOUR * trip.length)
