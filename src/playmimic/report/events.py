"""Where events happen and matches are lost, and which of them have changed most."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playmimic.compare.paths import as_point, distances_from
from playmimic.compare.verdict import Samples
from playmimic.core.cache import evenly_spaced
from playmimic.core.spec import Point
from playmimic.core.words import printable
from playmimic.findings.detector import Context
from playmimic.findings.places import most_central, spots
from playmimic.findings.trajectory import Trajectory, visiting
from playmimic.report.levels import is_lost
from playmimic.report.model import EventChange

LOST = None  # stands for an event's name
_MAX_NAMED, _MAX_PLACES = 3, 2000
_NOTABLE = 0.01  # Not corrected, since it only explains a verdict and decides none.


class Occurrence(NamedTuple):
    seed: int | None
    level: str | None
    place: Point | None


def occurrences(matches: Sequence[Trajectory]) -> dict[str | None, list[Occurrence]]:
    """By event, the most frequent first. Each is where its action was taken, before any respawn."""
    found: dict[str | None, list[Occurrence]] = {}
    for match in (sample := evenly_spaced(matches)):
        path, (rewards, events) = match.path, match.outcomes()
        ending = [(len(rewards) - 1, LOST)] * is_lost(match, sample)
        for step, name in *((t, printable(name)) for t, name in events), *ending:
            before = max(step - 1, 0)
            place = as_point(path[min(before, len(path) - 1)]) if len(path) else None
            found.setdefault(name, []).append(Occurrence(match.seed, match.level_at(before), place))
    return dict(sorted(found.items(), key=lambda each: -len(each[1])))


def event_changes(context: Context) -> list[EventChange]:
    """The largest first. Of a level, only the matches that came there count."""
    sides = [evenly_spaced(side) for side in (context.now, context.any_earlier)]
    now, before = map(occurrences, sides)
    ranked = []
    for level in (*context.levels,) or (None,):
        seeds = [[m.seed for m in visiting(level, side) if m.seed is not None] for side in sides]
        for name in {**now, **before}:
            ours, theirs = (
                [one for one in side.get(name, ()) if level in (None, one.level)]
                for side in (now, before)
            )
            samples = Samples.of(_by_seed(ours, seeds[0]), _by_seed(theirs, seeds[1]))
            if not (samples and samples.difference):
                continue
            has_risen = samples.difference > 0
            if samples.p_value("greater" if has_risen else "less") <= max(
                _NOTABLE, 0.5**samples.matches
            ):
                place, share = _place_of(
                    *((ours, theirs) if has_risen else (theirs, ours)), context
                )
                (mean, mean_before), size = samples.means, abs(samples.difference)
                change = EventChange(
                    event=name,
                    level=level,
                    before=mean_before,
                    now=mean,
                    position=place,
                    share_there=share,
                )
                ranked.append((size / (mean + mean_before), share, has_risen, size, change))
    ranked.sort(key=lambda each: (round(each[0], 1), each[2], each[1], each[3]), reverse=True)
    return [change for *_, change in ranked[:_MAX_NAMED]]


def _by_seed(found: Sequence[Occurrence], seeds: Sequence[int]) -> dict[int, float]:
    times = Counter(one.seed for one in found)
    return {seed: float(times[seed]) for seed in seeds}


def _place_of(
    more: Sequence[Occurrence], fewer: Sequence[Occurrence], context: Context
) -> tuple[Point | None, float]:
    """The spot that holds most of the difference, and its share of that."""
    every = len(more) // _MAX_PLACES + 1
    points, others = ([one.place for one in side[::every] if one.place] for side in (more, fewer))
    if not (points and context.scale):
        return None, 0
    near, gains = context.scale.near, dict[Point, int]()
    for spot in ([points[number] for number in spot] for spot in spots(points, near)):
        centre = spot[most_central(spot)]
        there = np.count_nonzero(distances_from(centre, np.reshape(others, (-1, 2))) <= near)
        gains[centre] = max(len(spot) - int(there), 0)
    best = max(gains, key=gains.__getitem__)
    return best, gains[best] / max(sum(gains.values()), 1)
