"""Finding what a bot must remember, and the routes among which it must choose.

Both are answers to forks. If something seen earlier tells which way the players went, it is a fact
to remember. If only a place that they came to tells, the way was their own choice: a route.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from playmimic.agents.bots.manifest import Coding
from playmimic.agents.bots.memory import (
    CELL_SIGNALS,
    COLOUR_SIGNALS,
    VIEW_SIDE,
    Condition,
    Cue,
    Fact,
    Memory,
    Route,
    describe_picture,
    fact_inputs,
)
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.game import LEVEL
from playmimic.core.pictures import shrink_factor
from playmimic.core.spec import Channel
from playmimic.training.dataset import Dataset, subsample
from playmimic.training.forks import FOLDS, Outcomes, Situations, Split, Tests

_MAX_ANSWERS = 8
_MAX_DECISIONS, _MAX_PICTURES, _MAX_ROWS = 40_000, 12_000, 8_000
_MIN_MATCHES = 12
_MAX_CONTROLS, _MAX_THRESHOLDS = 32, 1_000
_THRESHOLDS_OF_NUMBER, _THRESHOLDS_OF_PICTURE = 16, 3
_CELLS_ACROSS = 16
_SECONDS_AHEAD, _SECONDS_OF_VISIT = 1.5, 10
# Nothing shorter, or a fact would give away the last action, which the bot would then copy.
_SECONDS_TO_LAST = (4, 16)
# A tie goes to the fact that depends least on the player's pace, and on the place in the picture.
_PRIOR_OF_RESET, _PRIOR_OF_TIMEOUT, _PRIOR_OF_COLOUR, _PRIOR_OF_CELL = 0.96, 0.93, 0.99, 0.98
_NEVER = 2**30


class Remembered(NamedTuple):
    """Each of the tables has a row for each of the dataset's."""

    memory: Memory
    facts: Floats
    route: Floats
    at_fact: Bools  # The step is at a fork that a fact explains,
    at_route: Bools  # or at one that the route does.


def fit_memory(
    dataset: Dataset,
    coding: Coding,
    levels: Floats,
    changes: Floats | None,
    position: tuple[int, ...],
    *,
    facts: bool,
    routes: bool,
) -> Remembered:
    """`changes` are given if the bot sees them. `position` names two columns of `levels`."""
    view = next((each for each in coding.frame_channels if _is_view(each)), None)
    search = _Search(dataset, coding, levels, changes, position, view)
    for _ in range(_MAX_ANSWERS):
        if not ((facts or routes) and search.answer_a_fork(facts=facts, routes=routes)):
            break

    found = tuple(search.facts)
    cues = (cue for fact in found for cue in (fact.cue, fact.reset) if cue)
    if all(each.signal < levels.shape[1] for cue in cues for each in cue.conditions):
        view = None
    is_decision = dataset.step_of % coding.stride == 0
    decisions, latest = np.flatnonzero(is_decision), np.cumsum(is_decision) - 1
    signals = _signals(dataset, levels, view, decisions)
    inputs = _fact_inputs(found, signals, dataset.step_of[decisions] // coding.stride)

    visits = search.visited[:, search.places]
    taken = Counter(map(tuple, visits.tolist())) if search.places else Counter()
    memory = Memory(
        facts=found,
        view=view and view.name,
        routes=tuple(Route(visits=own, matches=matches) for own, matches in taken.most_common()),
    )
    route = np.where(visits, 1.0, -1.0)[dataset.match_of]
    return Remembered(memory, inputs[latest], route, search.at_fact, search.at_route)


class _Search:
    """Forward selection, on a sample of the matches. Each answer is seen in the next round."""

    def __init__(
        self,
        dataset: Dataset,
        coding: Coding,
        levels: Floats,
        changes: Floats | None,
        position: tuple[int, ...],
        view: Channel | None,
    ) -> None:
        self.facts: list[Fact] = []
        self.places: list[int] = []
        self.visited = _places_visited(dataset)
        self.at_fact, self.at_route = np.zeros((2, len(levels)), bool)

        rate = coding.spec.nominal_rate
        decisions = _some_decisions(dataset, coding.stride, _MAX_PICTURES if view else _MAX_DECISIONS)
        signals = _signals(dataset, levels, view, decisions)
        self._cues, self._prior = _candidate_cues(signals, levels.shape[1], position)
        looked_at = subsample(np.flatnonzero(~dataset.by_bot[decisions]), _MAX_ROWS)
        numbers = dataset.step_of[decisions] // coding.stride
        self._ages = np.empty((len(looked_at), len(self._cues)), np.int32)
        for ages, cue in zip(self._ages.T, self._cues, strict=True):
            ages[:] = _ages(cue.is_in(signals), numbers)[looked_at]
        self._lasts = [_NEVER, *(max(round(s * rate / coding.stride), 1) for s in _SECONDS_TO_LAST)]

        self._dataset, self._rows = dataset, decisions[looked_at]
        self._seen = self._ages == 0
        if changes is not None:
            own = changes[self._rows]
            tests = [cue.is_in(own) for cue in _candidate_cues(own, own.shape[1], ())[0]]
            self._seen = np.column_stack([self._seen, *tests])
        self._ahead = max(round(_SECONDS_AHEAD * rate), 1)
        match, step = dataset.match_of[self._rows], dataset.step_of[self._rows]
        self._outcomes = Outcomes(
            controls=_next_controls(dataset, levels, coding, self._rows, self._ahead),
            fold=np.random.default_rng(0).permutation(len(dataset.matches))[match] % FOLDS,
            visit=self._rows - step % max(round(_SECONDS_OF_VISIT * rate), 1),
        )

    def answer_a_fork(self, *, facts: bool, routes: bool) -> bool:
        situations = Situations(self._outcomes, self._seen)
        match = self._dataset.match_of[self._rows]
        visited = self.visited[match]
        prior = np.outer([1, *[_PRIOR_OF_TIMEOUT] * len(_SECONDS_TO_LAST)], self._prior).ravel()
        if facts and (fork := situations.best_fork(Tests(self._was_seen, prior))):
            fact, answer = self._refined(fork, situations.residuals)
            self.facts.append(fact)
            self._mark(self.at_fact, fork)
        elif routes and (fork := situations.best_fork(Tests.of(visited), visit=match)):
            answer = visited[:, fork.test]
            self.places.append(fork.test)
            self._mark(self.at_route, fork)
        else:
            return False
        self._seen = np.column_stack([self._seen, answer])
        return True

    def _was_seen(self, rows: Ints) -> Bools:
        ages = self._ages[rows]
        return np.hstack([ages < lasts for lasts in self._lasts])

    def _refined(self, fork: Split, residuals: Outcomes) -> tuple[Fact, Bools]:
        """A cue's fact may end better at another cue, such as the next sign, than by the clock."""
        lasts, index = divmod(fork.test, len(self._cues))
        ages = self._ages[:, [index]]
        holds = np.hstack([ages < self._lasts[lasts], (ages < _NEVER) & (ages <= self._ages)])
        prior = np.r_[_PRIOR_OF_TIMEOUT if lasts else 1, _PRIOR_OF_RESET * self._prior]
        split = residuals.best_split(fork.rows, Tests(holds.__getitem__, prior))
        if split and split.test:
            reset = self._cues[split.test - 1]
            return Fact(cue=self._cues[index], reset=reset), holds[:, split.test]
        return Fact(cue=self._cues[index], lasts=self._lasts[lasts] if lasts else None), holds[:, 0]

    def _mark(self, is_at_fork: Bools, fork: Split) -> None:
        """A fork is known by what follows it, so the decision itself may come a little later."""
        rows = self._rows[fork.rows, None]
        is_at_fork[rows + np.minimum(np.arange(self._ahead), self._dataset.steps_left[rows])] = True


def _is_view(channel: Channel) -> bool:
    return channel.role == "rgb" and len(channel.shape) <= 3


def _some_decisions(dataset: Dataset, stride: int, most: int) -> Ints:
    """Of whole matches, in order. Long ones are cut short, so that there are several."""
    is_early = dataset.step_of < stride * most // min(len(dataset.matches), _MIN_MATCHES)
    decisions = np.flatnonzero((dataset.step_of % stride == 0) & is_early)
    order = np.random.default_rng(0).permutation(len(dataset.matches))
    sizes = np.bincount(dataset.match_of[decisions])[order]
    return decisions[np.isin(dataset.match_of[decisions], order[np.cumsum(sizes) <= most])]


def _signals(dataset: Dataset, levels: Floats, view: Channel | None, rows: Ints) -> Floats:
    """By column in memory, as cues read them."""
    width = levels.shape[1] + (COLOUR_SIGNALS + CELL_SIGNALS if view else 0)
    signals = np.empty((len(rows), width), np.float32, order="F")
    signals[:, : levels.shape[1]] = levels[rows]
    for first in range(0, len(rows) if view else 0, 256):
        assert view
        frames = dataset.read_frames(view, shrink_factor(view, VIEW_SIDE), rows[first:][:256])
        signals[first : first + 256, levels.shape[1] :] = [*map(describe_picture, frames)]
    return signals


def _candidate_cues(
    signals: Floats, numbers: int, position: tuple[int, ...]
) -> tuple[list[Cue], Floats]:
    """With the prior of each. The first `numbers` signals are not of a picture."""
    cues, prior = [], []
    for signal, values in enumerate(signals.T):
        if signal < numbers:
            most, own = min(_THRESHOLDS_OF_NUMBER, 1 + _MAX_THRESHOLDS // numbers), 1.0
        else:
            most = _THRESHOLDS_OF_PICTURE
            own = _PRIOR_OF_COLOUR if signal < numbers + COLOUR_SIGNALS else _PRIOR_OF_CELL
        for threshold, share_below in _thresholds(values, most, by_quantile=signal < numbers):
            rarer_side = {"up_to" if share_below < 0.5 else "above": threshold}
            cues.append(Cue(conditions=(Condition(signal=signal, **rarer_side),)))
            prior.append(own)
    if position:
        for cell in product(*(_intervals(signals, column) for column in position)):
            if (cue := Cue(conditions=cell)).is_in(signals).any():
                cues.append(cue)
                prior.append(_PRIOR_OF_COLOUR)
    return cues, np.array(prior)


def _thresholds(values: Floats, most: int, *, by_quantile: bool) -> list[tuple[float, float]]:
    """Each lies midway between two values. With each, the share of the values that are below it."""
    ordered = np.sort(values)
    wanted = np.linspace(ordered[0], ordered[-1], most + 2)[1:-1]
    if by_quantile:
        wanted = np.r_[wanted, ordered[:: -(-len(ordered) // most)], np.nextafter(ordered[-1], -9)]
    below = np.unique(np.searchsorted(ordered, wanted, side="right"))
    return [
        (float(ordered[n - 1] + ordered[n]) / 2, n / len(ordered))
        for n in below[(below > 0) & (below < len(ordered))]
    ]


def _intervals(signals: Floats, column: int) -> Iterator[Condition]:
    edges = np.linspace(signals[:, column].min(), signals[:, column].max(), _CELLS_ACROSS + 1)
    edges[[0, -1]] = -np.inf, np.inf
    for above, up_to in zip(edges, edges[1:], strict=False):
        yield Condition(signal=column, above=above, up_to=up_to)


def _ages(is_seen: Bools, numbers: Ints) -> Ints:
    """Decisions since it was last seen in the same match. `numbers` count from each one's start."""
    rows = np.arange(len(is_seen))
    ages = rows - np.maximum.accumulate(np.where(is_seen, rows, -_NEVER))
    return np.where(ages <= numbers, ages, _NEVER)


def _fact_inputs(facts: tuple[Fact, ...], signals: Floats, numbers: Ints) -> Floats:
    """What `Recall` gives, for all decisions at once."""
    holds, values = np.zeros((len(signals), len(facts)), bool), np.zeros((len(signals), len(facts)))
    for index, fact in enumerate(facts):
        ages = _ages(fact.cue.is_in(signals), numbers)
        holds[:, index] = ages < (fact.lasts or _NEVER)
        if fact.reset:
            holds[:, index] &= ages <= _ages(fact.reset.is_in(signals), numbers)
        values[:, index] = signals[np.maximum(np.arange(len(ages)) - ages, 0), fact.signal]
    return fact_inputs(holds, values).astype(np.float32)


def _next_controls(
    dataset: Dataset, levels: Floats, coding: Coding, rows: Ints, ahead: int
) -> Floats:
    """Each axis and each option, now and on average over the steps ahead."""
    columns: list[Array] = [*coding.axes.encode(dataset.axes, levels)[0].T]
    for options, is_button in zip(dataset.switches.T, dataset.controls.is_button, strict=True):
        columns += [options == each for each in ([1] if is_button else np.unique(options))]
    columns = sorted(columns, key=lambda column: -column.var())[:_MAX_CONTROLS]
    steps = np.minimum(dataset.steps_left[rows] + 1, ahead)
    sums = np.pad(np.cumsum(columns, axis=1, dtype=float), [(0, 0), (1, 0)])
    table = np.vstack([sums[:, rows + 1] - sums[:, rows], (sums[:, rows + steps] - sums[:, rows]) / steps]).T
    return np.asarray((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-6))


def _places_visited(dataset: Dataset) -> Bools:
    """By match and by cell of a level's map, for the cells that some matches came to and not all."""
    rows = np.flatnonzero(np.isfinite(dataset.positions).all(axis=1))
    if not len(rows):
        return np.zeros((len(dataset.matches), 0), bool)
    names = []
    for match in dataset.matches:
        known = match.read_signals().texts(LEVEL)
        names += [known.get(step, "") for step in range(len(match))]
    _, level = np.unique(np.array(names)[rows], return_inverse=True)
    cells = level * _CELLS_ACROSS**2
    for own in (level == each for each in range(level.max() + 1)):
        at = dataset.positions[rows[own]]
        shares = (at - at.min(axis=0)) / (np.ptp(at, axis=0) * 1.001 + 1e-9)
        cells[own] += (shares * _CELLS_ACROSS).astype(int) @ [_CELLS_ACROSS, 1]
    _, cells = np.unique(cells, return_inverse=True)
    visited = np.zeros((len(dataset.matches), cells.max() + 1), bool)
    visited[dataset.match_of[rows], cells] = True
    return np.unique(visited[:, ~visited.all(axis=0)], axis=1)
