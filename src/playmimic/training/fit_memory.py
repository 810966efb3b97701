"""Finding what a bot must remember, and the routes among which it must choose.

Both explain forks. If something seen earlier tells which way the players went, it is a fact to
remember. If only a place that they came to tells, the way was their own choice: a route.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from playmimic.agents.bots.manifest import Coding
from playmimic.agents.bots.memory import Cue, Fact, Memory, Route
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.game import LEVEL
from playmimic.training.cues import (
    CELLS_ACROSS,
    NEVER,
    ages_of,
    candidate_cues,
    read_signals,
    slices_of,
    tighter_cues,
)
from playmimic.training.dataset import Dataset
from playmimic.training.forks import FOLDS, Outcomes, Situations, Split, Tests
from playmimic.training.settings import Settings

_MAX_FACTS, _MAX_PLACES = 6, 4
_MAX_NUMBERS, _MIN_DECISIONS, _MAX_PICTURES = 1_000_000, 20_000, 12_000  # that are read
_MAX_ROWS, _MAX_CONTROLS = 12_000, 32  # that are compared
_MIN_MATCHES, _MIN_VISITORS = 24, 3
_FACT_EXPLAINS, _ROUTE_EXPLAINS = 0.4, 0.55  # of a control's variance at the fork
_SECONDS_AHEAD, _SECONDS_OF_VISIT = 1.5, 10
# Nothing shorter, or a fact would give away the last action, which the bot would then copy.
_SECONDS_TO_LAST = (4, 16)
# A fact that ends must explain clearly more, since it depends on more, such as the player's pace.
_PRIOR_OF_RESET, _PRIOR_OF_TIMEOUT, _PRIOR_OF_NARROWING = 0.75, 0.68, 0.99
_BINS_A_DEVIATION = 4


class MemorySearch:
    """Forward selection on a sample of the matches: each round sees what the earlier ones found."""

    def __init__(
        self,
        dataset: Dataset,
        coding: Coding,
        levels: Floats,
        changes: Floats | None,
        position: tuple[int, ...],
        settings: Settings,
    ) -> None:
        """`changes` are given if the bot sees them. `position` names two columns of `levels`."""
        self._dataset, self._numbers, stride = dataset, levels.shape[1], coding.stride
        self._settings = settings
        views = (c for c in coding.frame_channels if c.role == "rgb" and len(c.shape) <= 3)
        self._view = next(views, None) if settings.memory else None
        most = max(_MAX_NUMBERS // max(self._numbers, 1), _MIN_DECISIONS)
        decisions = _some_decisions(dataset, stride, _MAX_PICTURES if self._view else most)
        self._levels, self._decision_of = levels[decisions], dataset.step_of[decisions] // stride
        looked_at = _spread_out(self._levels, ~dataset.by_bot[decisions])
        self._looked_at, self._rows = looked_at, (rows := decisions[looked_at])
        self._slices = slices_of(levels[rows]) if len(rows) else []

        signals = read_signals(dataset, levels, self._view, decisions)
        priors = candidate_cues(signals, self._numbers, position)
        self._cues, self._prior = list(priors), np.array([*priors.values()])
        self._ages: Ints = np.empty((len(rows), len(priors)), np.int32)
        for ages, cue in zip(self._ages.T, priors, strict=True):
            ages[:] = self._ages_of(cue, signals)
        self._seen = self._ages == 0
        if changes is not None and len(rows):
            cues = candidate_cues(own := changes[rows], self._numbers, ())
            self._seen = np.column_stack([self._seen, *(cue.is_in(own) for cue in cues)])

        def steps(seconds: float) -> int:
            return max(round(seconds * coding.spec.nominal_rate), 1)

        self._lasts = [NEVER, *(-(-steps(seconds) // stride) for seconds in _SECONDS_TO_LAST)]
        self._ahead, self._match = steps(_SECONDS_AHEAD), dataset.match_of[rows]
        order = np.random.default_rng(1).permutation(len(dataset.matches))  # Testers take turns.
        self._outcomes = Outcomes(
            controls=_next_controls(dataset, coding, levels, self._ahead)[rows],
            fold=np.unique(order[self._match], return_inverse=True)[1] % FOLDS,
            visit=rows - dataset.step_of[rows] % steps(_SECONDS_OF_VISIT),
        )
        nowhere = np.zeros((len(dataset.matches), 0), bool)
        self._visited = _places_visited(dataset) if settings.routes else nowhere
        self._facts: list[Fact] = []
        self._places: list[int] = []
        # Whether each of the dataset's rows is at a fork that a fact explains, or the route.
        self.at_fact, self.at_route = np.zeros((2, len(levels)), bool)

    def run(self) -> Memory:
        facts, routes = self._settings.memory, self._settings.routes
        timeouts = [_PRIOR_OF_TIMEOUT] * len(_SECONDS_TO_LAST)
        past = Tests(self._was_seen, np.outer([1, *timeouts], self._prior).ravel())
        places = Tests.of(visited := self._visited[self._match])
        while facts or routes:
            situations = Situations(self._outcomes, self._seen, self._slices)
            residuals = situations.residuals
            # A route shows in more than one step, and a match is one piece of evidence for it.
            ahead = np.hsplit(residuals.controls, 2)[1]
            of_matches = replace(residuals, controls=ahead, visit=self._match)
            if facts and (fork := situations.best_fork(residuals, past, _FACT_EXPLAINS)):
                answers = self._add_fact(fork, residuals)
                self._mark(self.at_fact, fork)
            elif routes and (fork := situations.best_fork(of_matches, places, _ROUTE_EXPLAINS)):
                answers = visited[:, fork.test]
                self._places.append(fork.test)
                self._mark(self.at_route, fork)
            else:
                break
            self._seen = np.column_stack([self._seen, answers])
            facts &= len(self._facts) < _MAX_FACTS
            routes &= len(self._places) < _MAX_PLACES

        uses_view = any(signal >= self._numbers for f in self._facts for signal in f.signals)
        taken = Counter(map(tuple, self.visits.tolist() if self._places else ()))
        return Memory(
            facts=tuple(self._facts),
            view=self._view.name if self._view and uses_view else None,
            routes=tuple(Route(visits=own, matches=number) for own, number in taken.most_common()),
        )

    @property
    def visits(self) -> Bools:
        """For each match, its route."""
        return self._visited[:, self._places]

    def _was_seen(self, rows: Ints) -> Bools:
        ages = self._ages[rows]
        return np.hstack([ages < lasts for lasts in self._lasts])

    def _ages_of(self, cue: Cue, signals: Floats) -> Ints:
        return ages_of(cue.is_in(signals), self._decision_of)[self._looked_at]

    def _add_fact(self, fork: Split, residuals: Outcomes) -> Bools:
        """It may end better at another cue, such as the next sign. Gives where it holds."""
        timeout, index = divmod(fork.test, len(self._cues))
        ages, cue, lasts = self._ages[:, index], self._cues[index], self._lasts[timeout]
        ends = np.column_stack([np.full(len(ages), lasts - 1), self._ages.clip(max=NEVER - 1)])
        prior = np.r_[_PRIOR_OF_TIMEOUT if timeout else 1, _PRIOR_OF_RESET * self._prior]
        tests = Tests(lambda rows: ages[rows, None] <= ends[rows], prior)
        end = split.test if (split := residuals.best_split(fork.rows, tests)) else 0
        if cue.conditions[0].signal < self._numbers:
            cue = self._narrowed(cue, ends[:, end])
            ages = self._ages_of(cue, self._levels)
        reset = self._cues[end - 1] if end else None
        self._facts.append(Fact(cue=cue, reset=reset, lasts=lasts if timeout and not end else None))
        return ages <= ends[:, end]

    def _narrowed(self, cue: Cue, ends: Ints) -> Cue:
        """Coming near a key explains a fork as well as taking it, but a bot would turn too soon."""
        at_once = np.hsplit(self._outcomes.controls, 2)[0]
        own = self._levels[self._looked_at][:, [each.signal for each in cue.conditions]]
        _, alike = np.unique((own * _BINS_A_DEVIATION).round(), axis=0, return_inverse=True)

        def explained(groups: Ints) -> float:
            sums = np.array([np.bincount(groups, column) for column in at_once.T])
            return float((np.square(sums) / (np.bincount(groups) + 1)).sum())

        without = explained(alike)

        def merit(each: Cue) -> float:
            holds = self._ages_of(each, self._levels) <= ends
            gain = explained(2 * alike + holds) - without
            return gain * (1 if each is cue else _PRIOR_OF_NARROWING)

        for place in range(len(cue.conditions)):
            cue = max([cue, *tighter_cues(cue, place, self._levels)], key=merit)
        return cue

    def _mark(self, is_at_fork: Bools, fork: Split) -> None:
        """A fork is known by what follows it, so the decision itself may come a little later."""
        rows = self._rows[fork.rows, None]
        is_at_fork[rows + np.minimum(np.arange(self._ahead), self._dataset.steps_left[rows])] = True


def _some_decisions(dataset: Dataset, stride: int, most: int) -> Ints:
    """Of some matches from their starts, in order. Long ones are cut, so that there are several."""
    is_early = dataset.step_of < stride * (most // min(len(dataset.matches), _MIN_MATCHES))
    decisions = np.flatnonzero((dataset.step_of % stride == 0) & is_early)
    order = np.random.default_rng(0).permutation(len(dataset.matches))
    sizes = np.bincount(dataset.match_of[decisions])[order]
    return decisions[np.isin(dataset.match_of[decisions], order[np.cumsum(sizes) <= most])]


def _spread_out(levels: Floats, is_usable: Bools) -> Ints:
    """A sample that favours rare states: a fork is a few steps of a match, however long that is."""
    weights = np.full(len(levels), 1 / len(levels))
    for rows in slices_of(levels):
        weights[rows] = np.maximum(weights[rows], 1 / len(rows))
    order = np.argsort(np.random.default_rng(0).exponential(size=len(levels)) / weights)
    return np.sort(order[is_usable[order]][:_MAX_ROWS])


def _next_controls(dataset: Dataset, coding: Coding, levels: Floats, ahead: int) -> Floats:
    """Each axis and each option, now and on average over the steps ahead, standardised."""
    columns: list[Array] = [*coding.axes.encode(dataset.axes, levels)[0].T]
    for options, is_button in zip(dataset.switches.T, dataset.controls.is_button, strict=True):
        columns += [options == each for each in ([1] if is_button else np.unique(options))]
    now = np.column_stack(sorted(columns, key=lambda column: -column.var())[:_MAX_CONTROLS])
    sums, ends = np.cumsum(now, axis=0, dtype=float), dataset.shifted(ahead - 1)
    steps = ends - np.arange(len(now)) + 1
    table = np.hstack([now, (sums[ends] - sums + now) / steps[:, None]], dtype=np.float32)
    return np.asarray((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-6))


def _places_visited(dataset: Dataset) -> Bools:
    """By match and by cell of a level's map. Of cells with the same visitors, only one is kept."""
    rows = np.flatnonzero(np.isfinite(dataset.positions).all(axis=1))
    if not len(rows):
        return np.zeros((len(dataset.matches), 0), bool)
    names: list[str] = []
    for match in dataset.matches:
        known = match.read_signals().texts(LEVEL)
        names += [known.get(step, "") for step in range(len(match))]
    _, level = np.unique(np.array(names)[rows], return_inverse=True)
    cells = level * CELLS_ACROSS**2
    for is_own in (level == each for each in range(level.max() + 1)):
        at = dataset.positions[rows[is_own]]
        low, high = np.quantile(at, [0.005, 0.995], axis=0)  # One fall must not stretch the map.
        at = at.clip(low - (high - low) / 4, high + (high - low) / 4)
        shares = (at - at.min(axis=0)) / (1.001 * np.ptp(at, axis=0) + 1e-9)
        cells[is_own] += (shares * CELLS_ACROSS).astype(int) @ [CELLS_ACROSS, 1]
    _, cells = np.unique(cells, return_inverse=True)
    visited = np.zeros((len(dataset.matches), cells.max() + 1), bool)
    visited[dataset.match_of[rows], cells] = True
    is_optional = np.minimum(visited.sum(axis=0), (~visited).sum(axis=0)) >= _MIN_VISITORS
    return np.unique(visited[:, is_optional], axis=1)
