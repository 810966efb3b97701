"""Gathering points into spots, and counting who came by."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from playmimic.compare.runs import runs_of
from playmimic.compare.yardstick import distances_from
from playmimic.core.arrays import Floats
from playmimic.core.spec import Point
from playmimic.findings.outings import Outing, placed

_MOST_LINKED, _CELLS_IN_A_LINK = 500, 8


class Visits(NamedTuple):
    passed: int  # times that a player came by and went on
    stuck: int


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
    if len(points) > _MOST_LINKED:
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


def within(path: Floats, points: Sequence[Point], radius: float) -> list[range]:
    """The stretches of a path that come within `radius` of any of the points."""
    return _within(path, KDTree(points), radius) if len(path) else []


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


def _within(path: Floats, points: KDTree, radius: float) -> list[range]:
    reach = radius * (1 + 1e-9) + 1e-300
    (left, bottom), (right, top) = points.mins - reach, points.maxes + reach
    x, y = path.T
    is_close = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    if not is_close.any():
        return []
    is_close[is_close] = np.isfinite(points.query(path[is_close], distance_upper_bound=reach)[0])
    return list(runs_of(is_close))


def visits_to(points: Sequence[Point], radius: float, outings: Sequence[Outing]) -> Visits:
    passed = stuck = 0
    tree = KDTree(points)
    for outing in placed(outings):
        stays = _within(outing.path, tree, radius)
        held = {
            spell
            for spell in outing.spells
            if any(spell.start < stay.stop and stay.start <= spell.end for stay in stays)
        }
        stuck += len(held)
        passed += sum(
            stay.stop < len(outing.path)
            and not any(spell.start < stay.stop and stay.start <= spell.end for spell in held)
            for stay in stays
        )
    return Visits(passed, stuck)
