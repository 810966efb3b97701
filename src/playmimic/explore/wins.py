"""Searching for a win where the recordings or the earlier build had one, and no replay does."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from playmimic.core.game import LEVEL
from playmimic.explore.archive import Archive, Entry
from playmimic.explore.batch import Start
from playmimic.explore.exploration import Probe
from playmimic.explore.explorer import Explorer, Limit
from playmimic.explore.routes import Hold, Route
from playmimic.explore.trail import Find
from playmimic.recordings.match import Match

_MOST_EFFORT, _MOST_SECONDS = 15, 120  # times a determined search's least, and in all
_FEW = 0.03  # of the situations
_USUAL_ROWS, _WAITS, _LONGEST_WAIT = 4, 30, 15  # The last is in seconds.
_NEAR = 1.5  # cells


class Goal(NamedTuple):
    """A win, or in a game that nobody has won, a later level."""

    match: Match  # that got there
    route: Route
    level: str | None = None

    def is_met(self, explorer: Explorer, *, on_any_seed: bool = False) -> bool:
        coverage = explorer.coverage
        seeds = coverage.levels if on_any_seed or self.match.seed is None else [self.route.seed]
        if self.level is None:
            return not coverage.wins.isdisjoint(seeds)
        return any(self.level in coverage.levels.get(seed, ()) for seed in seeds)


def required_events(matches: Sequence[Match]) -> list[str]:
    """Those that every win had, in the order of the first."""
    wins = [[name for _, name in one.read_track().events] for one in matches if one.outcome.won]
    return (
        [name for name in dict.fromkeys(*wins[:1]) if all(name in w for w in wins)] if wins else []
    )


def goals_of(older: Sequence[tuple[Match, Route]]) -> list[Goal]:
    """One for each seed."""
    goals = [Goal(match, route) for match, route in older if match.outcome.won]
    if not goals:
        levels = ((match, route, _levels_of(match)) for match, route in older)
        furthest = max(levels, key=lambda each: len({*each[2]}), default=None)
        if furthest and len(names := [*dict.fromkeys(furthest[2])]) > 1:
            goals = [Goal(furthest[0], furthest[1], names[-1])]
    return [*{goal.route.seed: goal for goal in reversed(goals)}.values()][::-1]


def search_for_win(
    explorer: Explorer,
    goal: Goal,
    limit: Limit,
    required: Sequence[str],
    optional: frozenset[str] = frozenset(),
) -> Probe:
    """On its seed alone. Once little more is being found, the search may outlast the limit."""
    archive, effort = Archive(), explorer.determined_effort
    archive.known.optional, side = optional, explorer.setup.grid.side

    def is_met() -> bool:
        return goal.is_met(explorer)

    explorer.retrace(archive, [explorer.start_of(goal.route)], limit, is_persons=True)
    looks_closed = partial(archive.has_run_out, effort // 8, share=0.15, tries=0)
    has_run_out = False
    if explorer.search(archive, limit, lambda: is_met() or looks_closed()):
        extra = explorer.on_top(_MOST_EFFORT + 4 * archive.effort / effort, _MOST_SECONDS)
        if not is_met() and archive.entries:
            stop = _where_progress_stops(archive, goal.match, required, side)
            explorer.retrace(archive, _patient_tries(explorer, stop, goal.route), extra)
        archive.known.is_fine, least = True, max(effort, round(1.7 * archive.effort))
        is_spent = partial(archive.has_run_out, least, share=_FEW)
        has_run_out = explorer.search(archive, extra, lambda: is_met() or is_spent())
    if has_run_out and not is_met():
        # Last, hard at the very place, where a new way is likeliest to begin.
        stop = _where_progress_stops(archive, goal.match, required, side)
        archive.bias, least = partial(_nearness, stop.find, side), archive.effort + effort
        extra = explorer.on_top(_MOST_EFFORT, _MOST_SECONDS)
        known = len(archive.situations)
        has_run_out = explorer.search(archive, extra, lambda: is_met() or archive.effort >= least)
        has_run_out &= len(archive.situations) <= (1 + _FEW) * known
    if is_met() or not archive.entries:
        deepest = max(archive.situations, key=lambda entry: entry.node.step, default=None)
        route = explorer.tree.route_to(deepest.node) if deepest else goal.route
        return Probe(goal="win", result="found" if is_met() else "unsettled", route=route)
    stop = _where_progress_stops(archive, goal.match, required, side)
    if has_run_out and explorer.setup.grid.refinements:
        explorer.refine()
        return search_for_win(explorer, goal, limit, required, optional)
    return Probe(
        goal="win",
        result="ran out" if has_run_out else "unsettled",
        route=explorer.tree.route_to(stop.node),
        steps=archive.effort,
        situations=len(archive.situations),
        level=stop.find.level,
        position=stop.find.on_the_map,
        wanted=goal.level,
    )


def _patient_tries(explorer: Explorer, stop: Entry, older: Route) -> Iterator[Start]:
    """The archive keeps only the quickest arrival, and a gate or a lift may come later."""
    usual = Counter(older.rows).most_common(_USUAL_ROWS)
    yield from explorer.long_holds(stop.node, [row for row, _ in usual])
    second = explorer.spec.nominal_rate
    for _ in range(_WAITS if explorer.people else 0):
        wait = Hold(explorer.rest, 1 + int(explorer.dice.uniform(0, _LONGEST_WAIT) * second))
        stretch = explorer.people.stretch_near(stop.find.position, explorer.dice)
        yield Start(stop.node, holds=(wait, *stretch))


def _nearness(stop: Find, side: float, find: Find) -> float:
    is_alike = find.level == stop.level and len(find.events) >= len(stop.events)
    gap = math.dist(find.position, stop.position) / side if find.position and stop.position else 0
    return (1 if is_alike else 0.01) / (1 + gap / 2) ** 2


def _levels_of(match: Match) -> list[str]:
    return [name for _, name in match.read_signals().spans(LEVEL)]


def _where_progress_stops(
    archive: Archive, match: Match, required: Sequence[str], side: float
) -> Entry:
    """The last point of the older match that the search got to, with what it had done by then."""
    entries = archive.situations
    for level, place, events in _backward(match, required):
        there = [
            (math.dist(entry.find.position[:2], place), entry.node.step, row)
            for row, entry in enumerate(entries)
            if entry.find.position and level in (None, entry.find.level)
            if events <= {*entry.find.events}
        ]
        if there and min(there)[0] <= _NEAR * side:
            return entries[min(there)[2]]
    return max(entries, key=lambda entry: (len(entry.find.events), entry.node.step))


def _backward(
    match: Match, required: Sequence[str]
) -> Iterator[tuple[str | None, Sequence[float], set[str]]]:
    track, levels = match.read_track(), match.read_signals().texts(LEVEL)
    positions = [] if track.positions is None else track.positions.tolist()
    for step in range(len(positions) - 1, -1, -1 - len(positions) // 500):
        events = {name for t, name in track.events if t <= step and name in required}
        if not math.isnan(positions[step][0]):
            yield levels.get(step), positions[step], events
