"""Searching for a way into each area that the earlier build's exploration covered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from playmimic.core.arrays import Ints
from playmimic.explore.archive import Archive
from playmimic.explore.batch import Start
from playmimic.explore.exploration import WELL_VISITED, Exploration, Ground, Probe
from playmimic.explore.explorer import FIRST_LOOK, Explorer, Limit
from playmimic.explore.routes import RouteTree
from playmimic.explore.trail import Find

_MIN_SPOTS, _MIN_VISITS, _MAX_AREAS = 3, 60, 6
_ROUTES, _REACH = 8, 3  # to begin with, and cells from the area that count as its rim
_REOPENED = 0.25  # of its visits
_MOST_EFFORT, _MOST_SECONDS = 5, 40
_MAX_OUTLINE = 200


def probe_lost_ground(
    explorer: Explorer,
    earlier: Exploration,
    known: Sequence[Probe],
    limit: Limit,
    *,
    was_replayed: bool,
) -> Iterator[Probe]:
    """Of the areas still lost, the most doubtful first. A `known` search may stand for one."""
    grid = explorer.setup.grid
    if not (earlier.grid and (earlier.grid.basis, earlier.grid.cell) == ("position", grid.cell)):
        return
    for level, spots in _lost_areas(explorer, earlier)[:_MAX_AREAS]:
        points = {*map(tuple, grid.centres_of(spots).tolist())}
        settled = (one for one in known if one.result == "ran out" and one.level == level)
        probe = next((one for one in settled if not points.isdisjoint(one.outline)), None)
        own = explorer.share_of(limit, 0.7)
        if probe := probe or _probe(explorer, earlier, level, spots, own, was_replayed):
            yield probe


def _lost_areas(explorer: Explorer, earlier: Exploration) -> list[tuple[str | None, Ints]]:
    """Each has a row for each spot: x, y and its visits."""
    before = Counter({spot[:3]: spot.visits for spot in earlier.ground})

    def is_busy(spot: Ground) -> bool:
        """With the empty spots beside it, since a fast player leaps over most."""
        near = ((spot.level, spot.x + dx, spot.y + dy) for dx, dy in product((-1, 0, 1), repeat=2))
        visits = [before[each] for each in near if each not in explorer.coverage.ground]
        return spot.visits >= WELL_VISITED or (len(visits) == 9 and sum(visits) >= 2 * WELL_VISITED)

    lost: dict[str | None, list[tuple[int, ...]]] = {}
    for spot in earlier.ground:
        if spot[:3] not in explorer.coverage.ground and is_busy(spot):
            lost.setdefault(spot.level, []).append(spot[1:])
    areas = []
    for level, spots in lost.items():
        table = np.array(spots)
        pairs = KDTree(table[:, :2]).query_pairs(2.5, output_type="ndarray")
        links = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(len(table),) * 2)
        count, labels = sparse.csgraph.connected_components(links, directed=False)
        areas += [(level, table[labels == label]) for label in range(count)]

    def doubt(level: str | None, spots: Ints) -> int:
        """Ground that was busy, and is empty though this run has often been right beside it."""
        ground, around = explorer.coverage.ground, [*product((-2, -1, 0, 1, 2), repeat=2)]
        return sum(
            min(visits, max(ground[level, x + dx, y + dy] for dx, dy in around))
            for x, y, visits in spots.tolist()
        )

    wide = (each for each in areas if len(each[1]) >= _MIN_SPOTS)
    busy = (each for each in wide if each[1][:, 2].sum() >= _MIN_VISITS)
    return sorted(busy, key=lambda each: -doubt(*each))


def _probe(
    explorer: Explorer,
    earlier: Exploration,
    level: str | None,
    spots: Ints,
    limit: Limit,
    was_replayed: bool,
) -> Probe | None:
    """None where the area is open, or where this run has not come near it."""
    grid, coverage = explorer.setup.grid, explorer.coverage
    points = grid.centres_of(spots)
    area, finds = KDTree(points), (find for find, _ in coverage.finds.values())
    # At once for the thousands that are known, which is far quicker than one by one.
    known = [
        *filter(None, [*(f.position for f in finds), *(s.position for s in earlier.situations)])
    ]
    distances = np.asarray(area.query(np.reshape([each[:2] for each in known], (-1, 2)))[0])
    gaps = dict(zip(known, (distances / grid.side).tolist(), strict=True))

    def gap(where: str | None, position: tuple[float, ...] | None) -> float:
        """In cells."""
        if where != level or not position:
            return np.inf
        if position not in gaps:
            gaps[position] = float(area.query(position[:2])[0]) / grid.side
        return float(gaps[position])

    def nearness(find: Find) -> float:
        return 1 / (1 + min(gap(find.level, find.position), 30)) ** 3

    def is_open() -> bool:
        reached = sum(visits for x, y, visits in spots.tolist() if (level, x, y) in coverage.ground)
        return bool(reached >= _REOPENED * spots[:, 2].sum())

    rim = sorted(coverage.finds.values(), key=lambda each: -nearness(each[0]))[:_ROUTES]
    if is_open() or not rim or gap(rim[0][0].level, rim[0][0].position) > _REACH:
        return None
    inside = [one for one in earlier.situations if gap(one.level, one.position) < 0.5]
    routes = (RouteTree(earlier.tree).route_to(one.node) for one in inside[:_ROUTES])
    starts = [Start(node) for _, node in rim]
    starts += map(explorer.start_of, routes if was_replayed else ())
    archive = Archive(is_fine=True, bias=nearness)

    at_the_rim = partial(archive.has_run_out, among=1 / (1 + _REACH) ** 3)
    looks_closed = partial(at_the_rim, 2 * FIRST_LOOK, share=0.2, tries=0)
    has_run_out = partial(at_the_rim, explorer.determined_effort, share=0.05, tries=5)
    explorer.retrace(archive, starts, limit)
    if explorer.search(archive, limit, lambda: is_open() or looks_closed()):
        extra = explorer.on_top(_MOST_EFFORT, _MOST_SECONDS)
        explorer.search(archive, extra, lambda: is_open() or has_run_out())
    if is_open():
        return None
    # The way in is where the earlier run's routes first came to it.
    first = min(inside, key=lambda one: one.node.step).position if inside else None
    way_in = np.array(first[:2]) if first else np.median(points, axis=0)
    find, node = min(rim, key=lambda each: np.hypot(*(way_in - (each[0].position or ())[:2])))
    return Probe(
        goal="enter",
        result="ran out" if has_run_out() else "unsettled",
        route=explorer.tree.route_to(node),
        steps=archive.effort,
        situations=len(inside),
        level=find.level,
        position=points[area.query(way_in)[1]].tolist(),
        outline=points[:: len(points) // _MAX_OUTLINE + 1].tolist(),
        share=len(spots) / len(earlier.ground),
    )
