"""Out-of-distribution scores of a player's states, and where more recordings would help most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.paths import DistanceScale, as_point
from playmimic.core.arrays import Floats, Values
from playmimic.core.cache import evenly_spaced
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.findings.places import spots
from playmimic.findings.trajectory import Trajectory, placed

POSITION = "the position"
_ROWS_OF_A_MATCH = 240
_MAX_VALUES = 128  # of one channel
_MAX_ROWS = 20_000
_DIMENSIONS = 12  # A tree is no quicker than a scan in more.
_USUAL = 0.99  # the share of the recordings' own states that count as in distribution
_FURTHEST = 20.0  # standard deviations
_MAX_GAPS = 5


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
            sample = table[:, :: table.shape[1] // _MAX_VALUES + 1].astype(float)
            tables[name] = np.nan_to_num(sample).clip(-1e30, 1e30)
        return cls(every, tables)


class DataGap(Stored):
    """A place where the player met states that the recordings lack."""

    position: Point
    level: str | None
    seconds: float
    matches: int
    strangeness: (
        float  # its score: 1 is as far as the recordings' own rarest states are from the rest
    )
    channel: str  # the one that is most out of the ordinary


class _Moment(NamedTuple):
    match: Trajectory
    step: int
    place: Point
    score: float


class OodScorer:
    """The distance from a state to the nearest recorded one, with every channel weighing alike."""

    def __init__(self, recorded: Sequence[States], names: Sequence[str]) -> None:
        self._names = names
        tables = [np.hstack([one.tables[name] for name in names]) for one in recorded]
        match_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        thinned = slice(None, None, len(match_of) // _MAX_ROWS + 1)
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
    def fit(cls, recorded: Sequence[States], tested: Sequence[States]) -> "OodScorer | None":
        """By the channels that all have alike. One recording cannot say what is usual."""
        recorded = [one for one in evenly_spaced(recorded) if any(map(len, one.tables.values()))]
        everyone = (one for one in chain(recorded, tested) if any(map(len, one.tables.values())))
        shapes = {frozenset((n, t.shape[1]) for n, t in one.tables.items()) for one in everyone}
        if len(recorded) < 2 or not (shared := frozenset.intersection(*shapes)):
            return None
        return cls(recorded, sorted(name for name, _ in shared))

    def scores(self, states: States, steps: int) -> Floats | None:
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


def data_gaps(
    states: Mapping[Trajectory, States], scorer: OodScorer, scale: DistanceScale
) -> list[DataGap]:
    """The places with the most time out of distribution, counting each visit once."""
    moments: list[_Moment] = []
    for match in placed(list(states)):
        if (scores := match.rows().ood_scores) is not None:
            is_out = (scores > 1) & match.inside
            for interval in match.stuck:
                is_out[interval.start + scale.steps(1) : interval.end + 1] = False
            every = states[match].every
            steps = (every * np.flatnonzero(is_out[::every])).tolist()
            moments += [_Moment(match, t, as_point(match.path[t]), scores[t]) for t in steps]
    thinned_by = len(moments) // _MAX_ROWS + 1
    moments, ranked = moments[::thinned_by], []
    by_level: dict[str | None, list[_Moment]] = {}
    for moment in moments:
        by_level.setdefault(moment.match.level_at(moment.step), []).append(moment)
    for here in (
        [alike[number] for number in spot]
        for alike in by_level.values()
        for spot in spots([one.place for one in alike], 2 * scale.near)
    ):
        seconds = thinned_by * sum(states[one.match].every for one in here) / scale.rate
        ranked.append((seconds, float(np.mean([one.score for one in here])), here))
    ranked.sort(key=lambda each: -each[0] * each[1])
    return [
        DataGap(
            position=as_point(np.median([one.place for one in here], axis=0)),
            level=here[0].match.level_at(here[0].step),
            seconds=seconds,
            matches=len({one.match for one in here}),
            strangeness=score,
            channel=scorer.oddest_channel([(states[one.match], one.step) for one in here[:200]]),
        )
        for seconds, score, here in ranked[:_MAX_GAPS]
        if seconds >= 1
    ]
