"""Several tastes at once, where each match was played by one of them and nobody says which."""

import time
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import logsumexp, softmax

from playmimic.core.arrays import Floats
from playmimic.training.moves.decisions import Decisions
from playmimic.training.moves.logit import ROUNDS, Fit, Logit, Shape

_STARTS, _ROUNDS, _ROUNDS_OF_A_FIT = 3, 12, 20
_SETTLED = 0.02  # the most that any match's membership still changes


@dataclass(frozen=True)
class Mixture:
    fits: list[Fit]
    shares: Floats

    def evidence(self, logit: Logit, decisions: Decisions) -> Floats:
        """Matches x tastes: the log chance that this taste was drawn, and played these moves."""
        each = (logit.chances(fit, decisions)[decisions.taken_rows] for fit in self.fits)
        sums = [np.bincount(decisions.match_places, np.log(chances + 1e-300)) for chances in each]
        return np.asarray(np.column_stack(sums) + np.log(self.shares + 1e-300))

    def log_chances(self, logit: Logit, decisions: Decisions) -> Floats:
        return np.asarray(logsumexp(self.evidence(logit, decisions), axis=1))

    def memberships(self, logit: Logit, decisions: Decisions) -> Floats:
        return np.asarray(softmax(self.evidence(logit, decisions), axis=1))

    def refitted(self, logit: Logit, decisions: Decisions, shape: Shape) -> "Mixture":
        return _step(logit, decisions, shape, self.fits, self.memberships(logit, decisions), ROUNDS)


def split_into(styles: int, logit: Logit, decisions: Decisions, one: Fit, seed: int) -> Mixture:
    """By expectation and maximisation, from a few first guesses."""
    mixtures, rng = [], np.random.default_rng(seed)
    habits = _habits(logit, decisions, one, styles)
    for _ in range(_STARTS):
        memberships = _first_guess(habits, styles, rng)
        mixture = Mixture([one] * styles, memberships.mean(axis=0))
        for _ in range(_ROUNDS):
            mixture = _step(logit, decisions, one.shape, mixture.fits, memberships)
            before, memberships = memberships, mixture.memberships(logit, decisions)
            if np.abs(memberships - before).max() < _SETTLED or time.monotonic() > logit.deadline:
                break
        mixtures.append(mixture)
    return max(mixtures, key=lambda mixture: mixture.log_chances(logit, decisions).sum())


def _step(
    logit: Logit,
    decisions: Decisions,
    shape: Shape,
    fits: list[Fit],
    memberships: Floats,
    rounds: int = _ROUNDS_OF_A_FIT,
) -> Mixture:
    of_steps = memberships[decisions.match_places]
    better = []
    for fit, counts in zip(fits, of_steps.T, strict=True):
        own = counts >= min(1e-3, counts.max())
        better.append(logit.fit(decisions.where(own), shape, fit, counts[own], rounds))
    return Mixture(better, memberships.mean(axis=0))


def _habits(logit: Logit, decisions: Decisions, one: Fit, styles: int) -> Floats:
    """The main ways in which each match departs from the common taste."""
    chances = logit.chances(one, decisions)
    expected = np.add.reduceat(decisions.features * chances[:, None], decisions.starts)
    gaps = decisions.features[decisions.taken_rows] - expected
    gaps = np.column_stack([gaps, np.log(chances[decisions.taken_rows] + 1e-9)])
    match_of = decisions.match_places
    sums = np.column_stack([np.bincount(match_of, gap) for gap in gaps.T])
    habits = sums / np.bincount(match_of)[:, None]
    habits = (habits - habits.mean(axis=0)) / (gaps.std(axis=0) + 1e-12)
    directions = np.linalg.svd(habits, full_matrices=False)[2]
    return np.asarray(habits @ directions[:styles].T)


def _first_guess(habits: Floats, styles: int, rng: np.random.Generator) -> Floats:
    # Equal matches would leave a group empty.
    jittered = habits + rng.normal(0, 1e-6, habits.shape)
    groups = kmeans2(jittered, styles, minit="++", seed=rng)[1]
    return 0.9 * np.eye(styles)[groups] + 0.1 / styles
