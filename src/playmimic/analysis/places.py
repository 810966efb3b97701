"""Gathering points into spots, and counting who came by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from playmimic.analysis.outings import Outing
from playmimic.analysis.yardstick import distances_from
from playmimic.core.arrays import Floats
from playmimic.core.spec import Point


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
    tree = KDTree(points)
    pairs = tree.query_pairs(link, output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(len(points),) * 2)
    groups, labels = sparse.csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(labels == group).tolist() for group in range(groups)]


def most_central(points: Sequence[Point]) -> int:
    table = np.array(points)
    return int(distances_from(np.median(table, axis=0), table).argmin())


def within(path: Floats, points: Sequence[Point], radius: float) -> list[slice]:
    """The stretches of a path that come within `radius` of any of the points."""
    if not len(path):
        return []
    distances = KDTree(points).query(path, distance_upper_bound=radius * (1 + 1e-9) + 1e-300)[0]
    return [run for (run,) in ndimage.find_objects(ndimage.label(np.isfinite(distances))[0])]


def visits_to(points: Sequence[Point], radius: float, outings: Sequence[Outing]) -> Visits:
    passed = stuck = 0
    for outing in outings:
        stays = within(outing.path, points, radius)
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
