"""Looking for regions with no way out, and searching each for one."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from playmimic.explore.archive import Archive, Entry
from playmimic.explore.batch import Start
from playmimic.explore.exploration import Probe
from playmimic.explore.explorer import FIRST_LOOK, Explorer, Limit
from playmimic.explore.graph import Reach
from playmimic.explore.routes import Actions, Hold, Route
from playmimic.explore.shrink import Shrink, shrink_all

_MIN_TRIES, _TRIES_TO_DOUBT = 2, 5
_SAFE_SPOTS = 8  # Fewer may lie in a cell that reaches into the region.
_SECONDS_TO_WAIT, _SECONDS_TO_GET_OUT = 60, 20
_MOST_EFFORT, _MOST_SECONDS = 10, 60  # times a determined search's least, and in all
_MAX_OUTLINE = 200


def probe_traps(
    explorer: Explorer, archive: Archive, share: Limit, limit: Limit, known: Sequence[Probe]
) -> Iterator[Probe]:
    """Where the archive knows no way on. One that begins in `share` may last to `limit`."""
    settled, tried = [*known], set[int]()
    while True:
        reach = archive.graph.reach(is_endless=not explorer.coverage.wins)
        suspects = (
            e for e in _suspects(explorer, archive, reach, settled) if e.find.key not in tried
        )
        if not (origin := next(suspects, None)):
            return
        route, find = explorer.tree.route_to(origin.node), origin.find
        if not explorer.is_within(share):
            if origin.attention >= _TRIES_TO_DOUBT and find.place not in reach.safe_places:
                where = {"level": find.level, "position": find.on_the_map}
                yield Probe(goal="escape", result="unsettled", route=route).model_copy(update=where)
            return
        probe = search_for_escape(explorer, route, limit, reach)
        if probe.result == "found":
            archive.graph.mark_ending(find.vertex)
            explorer.retrace(archive, [explorer.start_of(probe.route)], limit)
            continue
        if probe.result == "ran out":
            probe = _with_a_short_route(explorer, probe, reach)
        settled.append(probe)
        tried.add(find.key)
        if probe.steps >= 2 * FIRST_LOOK:  # Less shows nothing, not even a doubt.
            yield probe


def _suspects(
    explorer: Explorer, archive: Archive, reach: Reach, settled: Sequence[Probe]
) -> Iterator[Entry]:
    """The most visited first, and before all those at a place that no other events lead on from."""
    side, limit = explorer.setup.grid.side, archive.graph.time_limit
    unsafe = (e for e in archive.situations if e.find.position and e.find.vertex not in reach.safe)
    for entry in sorted(unsafe, key=lambda e: (e.find.place in reach.safe_places, -e.visits)):
        find = entry.find
        fewest = _TRIES_TO_DOUBT if find.place in reach.safe_places else _MIN_TRIES
        is_worth_it = entry.attention >= fewest and _has_time_left(explorer, limit, entry.node.step)
        if is_worth_it and not any(one.holds(find.level, find.on_the_map, side) for one in settled):
            yield entry


def retry_trap(explorer: Explorer, trap: Probe, limit: Limit) -> Probe:
    """In another build. It is free once it has been to more places than the trap held."""
    reach = Reach(set(), set(), set(), places=2 * (trap.situations + _SAFE_SPOTS), is_endless=True)
    probe = search_for_escape(explorer, trap.route, limit, reach)
    if probe.result == "ran out":
        return probe.model_copy(update={"share": trap.share})
    was_replayed = trap.holds(probe.level, probe.position, explorer.setup.grid.side)
    return trap.model_copy(update={"result": probe.result, "was_replayed": was_replayed})


def search_for_escape(
    explorer: Explorer,
    route: Route,
    limit: Limit,
    reach: Reach,
    share_of_effort: float = 1,
) -> Probe:
    """From the end of the route. Once it looks like a trap, the search may outlast the limit."""
    region = Archive(is_fine=True)
    region.graph.longest = explorer.coverage.longest
    effort = round(share_of_effort * explorer.determined_effort)

    def is_free() -> bool:
        finds = [entry.find for entry in region.entries.values()]
        is_most = 2 * len({find.place for find in finds}) >= reach.places
        return bool(
            region.graph.endings()
            or any(find.place in reach.homes for find in finds)
            or len({find.vertex for find in finds} & reach.safe) >= _SAFE_SPOTS
            or (is_most and reach.is_endless)
        )

    begin_at(explorer, region, route, limit)
    looks_closed = partial(region.has_run_out, FIRST_LOOK, share=0.2, tries=0)
    has_run_out = partial(region.has_run_out, effort, tries=5)
    if explorer.search(region, limit, lambda: is_free() or looks_closed()):
        extra = explorer.on_top(_MOST_EFFORT, _MOST_SECONDS)
        if region.entries and not is_free():
            explorer.retrace(region, explorer.long_holds(region.situations[0].node), extra)
        explorer.search(region, extra, lambda: is_free() or has_run_out())
    if not (entries := region.situations):
        return Probe(goal="escape", result="unsettled", route=route)
    if is_free():
        last = max(entries, key=lambda entry: entry.node.step)
        way_out = explorer.tree.route_to(last.node)
        level, place = entries[0].find.level, entries[0].find.on_the_map
        return Probe(goal="escape", result="found", route=way_out, level=level, position=place)
    centre = _landing(explorer, region)
    # With the match all but over, a way out may only have been too long.
    steps = sorted(entry.node.step for entry in entries)
    has_time = _has_time_left(explorer, region.graph.time_limit, steps[len(steps) * 9 // 10], 0.1)
    places = [entry.find.on_the_map for entry in entries if entry.find.level == centre.find.level]
    finds = explorer.coverage.finds.values()
    in_its_level = {find.place for find, _ in finds if find.level == centre.find.level}
    return Probe(
        goal="escape",
        result="ran out" if has_run_out() and has_time else "unsettled",
        route=explorer.tree.route_to(centre.node),
        steps=region.effort,
        situations=len(entries),
        level=centre.find.level,
        position=centre.find.on_the_map,
        outline=tuple(filter(None, places[:: len(places) // _MAX_OUTLINE + 1])),
        share=len({entry.find.place for entry in entries}) / max(len(in_its_level), 1),
    )


def begin_at(explorer: Explorer, archive: Archive, route: Route, limit: Limit) -> None:
    """With nothing of the way there in the archive, and with a long wait as the first try."""
    node = explorer.tree.add(route, explorer.start_of(route).node)
    wait = Hold(explorer.rest, round(_SECONDS_TO_WAIT * explorer.spec.nominal_rate))
    explorer.retrace(archive, [Start(node, holds=(wait,))], limit)


def _landing(explorer: Explorer, region: Archive) -> Entry:
    """Of the places where a trapped player mostly is, the one that matches get to soonest."""
    soonest: dict[int, int] = {}
    for find, _ in explorer.coverage.finds.values():
        soonest[find.place] = min(soonest.get(find.place, find.step), find.step)
    most = max(region.ends[entry.find.place] for entry in region.situations)
    often = (entry for entry in region.situations if region.ends[entry.find.place] >= most / 3)
    return min(often, key=lambda entry: soonest.get(entry.find.place, math.inf))


def _with_a_short_route(explorer: Explorer, probe: Probe, reach: Reach) -> Probe:
    """Another way to the same spot may leave the player free, so that is tried again."""
    task = Shrink(explorer.setup, probe.route, patience=explorer.patience)
    ((_, route),) = shrink_all([task], explorer.executor, Actions(explorer.spec))
    if route != probe.route:
        extra = explorer.on_top(_MOST_EFFORT, _MOST_SECONDS)
        again = search_for_escape(explorer, route, extra, reach, share_of_effort=0.25)
        if again.result == "ran out":
            return probe.model_copy(update={"route": route})
    return probe


def _has_time_left(explorer: Explorer, time_limit: float, step: int, share: float = 1) -> bool:
    limit = min(explorer.setup.limit, time_limit)
    return limit - step >= share * min(limit / 3, _SECONDS_TO_GET_OUT * explorer.spec.nominal_rate)
