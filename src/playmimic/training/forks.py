"""Forks: situations that look alike, from which the players went on in different ways.

A regression tree sorts the steps into situations by what the bot sees in them. Whatever else is to
explain a fork must then do so in matches that had no part in choosing it (cross-validation).
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.training.dataset import subsample

FOLDS = 4
_MAX_SPLITS = 64
_ROWS_TO_SPLIT, _ROWS_TO_EXPLAIN = 1500, 400
_MIN_VISITS, _MIN_STANDARD_ERRORS = 8, 2.5
_MIN_VARIANCE = 0.05  # of a control's in all
_MIN_GAIN = 0.008  # of that in all situations
_RIVAL_SHARE = 0.5


class Tests(NamedTuple):
    """Yes-or-no questions about a step."""

    answers: Callable[[Ints], Bools]  # rows x tests
    prior: Floats  # by which each one's merit is multiplied

    @classmethod
    def of(cls, answers: Bools) -> Self:
        return cls(answers.__getitem__, np.ones(answers.shape[1]))


class Split(NamedTuple):
    rows: Ints
    test: int
    control: int
    gain: float  # in one control's squared error, over all those rows
    explains: float  # of that control's variance, in held-out matches; 0 if it may be luck


@dataclass(frozen=True)
class Outcomes:
    """A row for each step that is looked at."""

    controls: Floats  # what the player did next, standardised
    fold: Ints  # the same throughout a match
    visit: Ints  # the same for a few seconds, whose steps are no separate evidence

    def best_split(self, rows: Ints, tests: Tests, most: int = _ROWS_TO_EXPLAIN) -> Split | None:
        """By the test that tells most about any one control."""
        some = subsample(rows, most)
        _, visit = np.unique(self.visit[some], return_inverse=True)
        varying = np.flatnonzero(self.controls[some].var(axis=0) > _MIN_VARIANCE)
        values = self.controls[np.ix_(some, varying)]
        if visit.max(initial=0) + 1 < _MIN_VISITS or not (values.size and len(tests.prior)):
            return None
        answers = tests.answers(some).astype(np.float32)
        test, control = _best_test(answers, values, tests.prior)
        truth, saved = values[:, control], np.zeros(len(some))
        for is_held_out in (self.fold[some] == fold for fold in range(FOLDS)):
            if (is_known := ~is_held_out).any():
                chosen, _ = _best_test(answers[is_known], truth[is_known, None], tests.prior)
                saved[is_held_out] = _error_saved(answers[:, chosen], truth, is_known)[is_held_out]
        each = np.bincount(visit, saved)
        is_sure = each.mean() > _MIN_STANDARD_ERRORS * each.std() / np.sqrt(len(each))
        gain = len(rows) * _error_saved(answers[:, test], truth, np.ones(len(some), bool)).mean()
        return Split(rows, test, int(varying[control]), gain, is_sure * saved.mean() / truth.var())


def _best_test(answers: Floats, values: Floats, prior: Floats) -> tuple[int, int]:
    """With the column of `values` whose variance it explains best."""
    centred, sizes = values - values.mean(axis=0), answers.sum(axis=0)
    scaled = (centred / (centred.std(axis=0) + 1e-6)).astype(np.float32)
    merits = np.square(scaled.T @ answers) * (prior / (sizes * (len(answers) - sizes) + 1))
    control = int(merits.max(axis=1).argmax())
    # Of thresholds that do equally well, the middle one leaves the most room on both sides.
    ties = np.flatnonzero(merits[control] >= 0.999 * merits[control].max())
    return int(ties[len(ties) // 2]), control


def _error_saved(answers: Floats, truth: Floats, is_known: Bools) -> Floats:
    """In each row, by guessing the mean of the known rows with its answer, and not that of all."""
    side, mean = answers.astype(int), truth[is_known].mean()
    sums, sizes = (np.bincount(side[is_known], each, 2) for each in (truth[is_known], None))
    guesses = ((sums + mean) / (sizes + 1))[side]
    return np.asarray(np.square(truth - mean) - np.square(truth - guesses))


class Situations:
    """The nodes of a tree that is grown best split first, and what it leaves unexplained."""

    def __init__(self, outcomes: Outcomes, seen: Bools, others: Sequence[Ints]) -> None:
        """`others` are situations too: the tree may spend all its splits on busier play."""
        self._seen, order = Tests.of(seen), count()
        controls, residuals = outcomes.controls, outcomes.controls.copy()
        new: list[Ints] = [np.arange(len(seen))]
        self._nodes = new.copy()
        waiting: list[tuple[float, int, Split]] = []
        for _ in range(_MAX_SPLITS):
            for rows in new:
                split = outcomes.best_split(rows, self._seen, _ROWS_TO_SPLIT)
                if split and 0 < seen[rows, split.test].sum() < len(rows):
                    heapq.heappush(waiting, (-split.gain, next(order), split))
            if not waiting:
                break
            rows, test, *_, explains = heapq.heappop(waiting)[-1]
            new = [rows[seen[rows, test]], rows[~seen[rows, test]]]
            self._nodes += new
            # A split that may be luck explains nothing, but it can still close in on a fork.
            for child in new if explains else ():
                residuals[child] -= controls[child].mean(axis=0) - controls[rows].mean(axis=0)
        self.residuals = replace(outcomes, controls=residuals)
        self._nodes += others

    def best_fork(self, residuals: Outcomes, tests: Tests, explains: float) -> Split | None:
        """The greatest that one of the tests explains, and that nothing seen explains as well."""
        splits = filter(None, (residuals.best_split(rows, tests) for rows in self._nodes))
        for fork in sorted(splits, key=lambda split: -split.gain * split.explains):
            if fork.explains >= explains and fork.gain >= _MIN_GAIN * len(self._nodes[0]):
                alone = replace(residuals, controls=residuals.controls[:, [fork.control]])
                rival = alone.best_split(fork.rows, self._seen)
                if rival is None or (
                    rival.gain < 0.9 * fork.gain and rival.explains < _RIVAL_SHARE * fork.explains
                ):
                    return fork
        return None
