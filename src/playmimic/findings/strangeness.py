"""How unlike the recordings a player's states are, and where more recordings would help most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.yardstick import Yardstick
from playmimic.core.arrays import Floats, Values
from playmimic.core.cache import evenly_spaced
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.findings.outings import Outing, as_point, placed
from playmimic.findings.places import spots

POSITION = "the position"
_ROWS_OF_A_MATCH = 240
_MOST_VALUES = 128  # of one channel
_MOST_ROWS = 20_000
_DIMENSIONS = 12  # A tree is no quicker than a scan in more.
_USUAL = 0.99  # the share of the recordings' own states that count as familiar
_FURTHEST = 20.0  # standard deviations
_MOST_BLANKS = 5


@dataclass(frozen=True)
class States:
    """A few of a match's observations, evenly spread."""

    every: int  # steps
    tables: Mapping[str, Floats]  # by channel

    @classmethod
    def of(cls, observations: Values, positions: Floats | None) -> "States":
        given = {**observations, **({} if positions is None else {POSITION: positions})}
        every = max((len(rows) for rows in given.values()), default=0) // _ROWS_OF_A_MATCH + 1
        tables = {}
        for name, rows in given.items():
            table = rows[::every].reshape(len(rows[::every]), -1 if len(rows) else 0)
            evenly_spaced = table[:, :: table.shape[1] // _MOST_VALUES + 1].astype(float)
            tables[name] = np.nan_to_num(evenly_spaced).clip(-1e30, 1e30)
        return cls(every, tables)


class Blank(Stored):
    """A place where the player met states that the recordings lack."""

    position: Point
    seconds: float
    matches: int
    strangeness: float  # 1 is as far as the recordings' own rarest states are from the rest
    channel: str  # the one that is most out of the ordinary


class Familiarity:
    """The distance from a state to the nearest recorded one, with every channel weighing alike."""

    def __init__(self, recorded: Sequence[States], names: Sequence[str]) -> None:
        self._names = names
        tables = [np.hstack([one.tables[name] for name in names]) for one in recorded]
        match_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        thinned = slice(None, None, len(match_of) // _MOST_ROWS + 1)
        table, match_of = np.vstack(tables)[thinned], match_of[thinned]
        widths = [recorded[0].tables[name].shape[1] for name in names]
        self._channel_of = np.repeat(np.arange(len(names)), widths)
        self._centre, spread = table.mean(axis=0), table.std(axis=0)
        # A bot ignores a value that never varied.
        varies = spread > 1e-9 * np.abs(self._centre)
        live = np.maximum(np.bincount(self._channel_of, varies)[self._channel_of], 1)
        self._gain = np.divide(1, spread * np.sqrt(live), out=0 * spread, where=varies)
        self._known = self._scaled(table)
        directions = np.linalg.eigh(self._known.T @ self._known)[1]
        self._directions = directions[:, -_DIMENSIONS:]
        points = self._known @ self._directions
        self._tree = KDTree(points)
        # Whole matches are set apart, since a step's neighbours are near copies of it.
        apart = match_of % 5 == 0
        own = KDTree(points[~apart]).query(points[apart])[0]
        # Where states come from a short list, the recordings' own distances are all 0.
        self._usual = max(float(np.quantile(own, _USUAL)), 0.1)

    @classmethod
    def fit(cls, recorded: Sequence[States], tested: Sequence[States]) -> "Familiarity | None":
        """By the channels that all have alike. One recording cannot say what is usual."""
        recorded = [one for one in evenly_spaced(recorded) if any(map(len, one.tables.values()))]
        everyone = (one for one in chain(recorded, tested) if any(map(len, one.tables.values())))
        shapes = {frozenset((n, t.shape[1]) for n, t in one.tables.items()) for one in everyone}
        if len(recorded) < 2 or not (shared := frozenset.intersection(*shapes)):
            return None
        return cls(recorded, sorted(name for name, _ in shared))

    def strangeness(self, states: States, steps: int) -> Floats | None:
        """For each of a match's steps."""
        if not all(len(states.tables.get(name, ())) for name in self._names):
            return None
        distances = np.asarray(self._tree.query(self._rows(states) @ self._directions)[0])
        rows = np.minimum(np.arange(steps) // states.every, len(distances) - 1)
        return np.asarray(distances[rows] / self._usual, np.float32)

    def oddest_channel(self, moments: Sequence[tuple[States, int]]) -> str:
        rows = np.array([self._rows(states, step // states.every)[0] for states, step in moments])
        nearest = self._known[self._tree.query(rows @ self._directions)[1]]
        misses = np.bincount(self._channel_of, np.square(rows - nearest).sum(axis=0))
        return self._names[int(misses.argmax())]

    def _rows(self, states: States, only: int | None = None) -> Floats:
        rows = slice(None) if only is None else slice(only, only + 1)
        return self._scaled(np.hstack([states.tables[name][rows] for name in self._names]))

    def _scaled(self, table: Floats) -> Floats:
        return np.asarray(((table - self._centre) * self._gain).clip(-_FURTHEST, _FURTHEST))


def blanks_in_recordings(
    states: Mapping[Outing, States], familiarity: Familiarity, yardstick: Yardstick
) -> list[Blank]:
    """The places with the most time in strange states, counting each visit once."""
    moments = []
    for outing in placed(list(states)):
        if outing.strangeness is not None:
            is_strange = (outing.strangeness > 1) & outing.inside
            for spell in outing.spells:
                is_strange[spell.start + yardstick.steps(1) : spell.end + 1] = False
            every = states[outing].every
            moments += [(outing, every * int(row)) for row in np.flatnonzero(is_strange[::every])]
    share = len(moments) // _MOST_ROWS + 1
    moments = moments[::share]
    blanks = []
    for group in spots([as_point(o.path[step]) for o, step in moments], 2 * yardstick.near):
        here = [moments[number] for number in group]
        steps = share * sum(states[outing].every for outing, _ in here)
        levels = [o.strangeness[step] for o, step in here if o.strangeness is not None]
        blanks.append((steps * float(np.mean(levels)), steps, float(np.mean(levels)), here))
    return [
        Blank(
            position=as_point(np.median([outing.path[step] for outing, step in here], axis=0)),
            seconds=steps / yardstick.rate,
            matches=len({outing for outing, _ in here}),
            strangeness=level,
            channel=familiarity.oddest_channel([(states[o], step) for o, step in here[:200]]),
        )
        for _, steps, level, here in sorted(blanks, key=lambda blank: -blank[0])[:_MOST_BLANKS]
        if steps >= yardstick.rate
    ]
