"""Whether the trips that players made through a place are still made, by any lane."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from playmimic.compare.runs import runs_of
from playmimic.compare.yardstick import Yardstick, distances_from, strides_of
from playmimic.core.arrays import Bools, Floats

_MOST_TRIPS, _MOST_PATHS = 40, 60
_DETOUR = 2  # A way that is this many times as long is another way.


class Trips(NamedTuple):
    made: int  # before
    lost: int  # of those, the ones that no path makes now


class _Trip(NamedTuple):
    start: Floats
    end: Floats
    length: float


def trips_through(
    holds: Callable[[Floats], Bools],
    before: Sequence[Floats],
    now: Sequence[Floats],
    yardstick: Yardstick,
) -> Trips:
    """`holds` says which rows of a path are in the place. A match counts with four at most."""
    trips = [t for path in before for t in list(_trips(path, holds(path), yardstick.near))[:4]]
    trips = trips[:: len(trips) // _MOST_TRIPS + 1]
    ways = [(path, _way_along(path)) for path in now[:_MOST_PATHS]]
    lost = sum(not any(_makes(*way, trip, yardstick.near / 2) for way in ways) for trip in trips)
    return Trips(len(trips), lost)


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
