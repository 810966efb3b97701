"""Averages over matches, with how far they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import scipy  # Its `stats` takes a second to load, and so is left until it is used.

CONFIDENCE = 0.95
Gap: TypeAlias = Literal["higher", "lower", "unclear"]


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: tuple[float, float] | None  # None for the mean of one match
    matches: int


def mean_of(values: Sequence[float], low: float = -np.inf, high: float = np.inf) -> Estimate | None:
    """With Student's interval, cut to the values that are possible."""
    if not values:
        return None
    mean = float(np.mean(values))
    if len(values) == 1:
        return Estimate(mean, None, 1)
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    reach = float(scipy.special.stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * error)
    return Estimate(mean, (max(mean - reach, low), min(mean + reach, high)), len(values))


def share_of(outcomes: Sequence[float]) -> Estimate | None:
    """Of outcomes that are 0 or 1, with Wilson's interval, which holds at none and at all too."""
    if not outcomes:
        return None
    ones, tries = round(sum(outcomes)), len(outcomes)
    return Estimate(ones / tries, wilson_interval(ones, tries), tries)


def wilson_interval(ones: int, tries: int) -> tuple[float, float]:
    low, high = scipy.stats.binomtest(ones, tries).proportion_ci(CONFIDENCE, method="wilson")
    return float(low), float(high)


def gap_in_means(ours: Sequence[float], theirs: Sequence[float]) -> Gap:
    """Where our mean lies beside theirs, by Welch's test."""
    if min(len(ours), len(theirs)) < 2:
        return "unclear"
    if not (np.ptp(ours) or np.ptp(theirs)):
        # With no spread to go by, only enough matches can rule chance out.
        p_value = scipy.stats.mannwhitneyu(ours, theirs).pvalue if ours[0] != theirs[0] else 1
        return _gap(ours, theirs, float(p_value))
    moments = [(np.mean(side), np.std(side, ddof=1), len(side)) for side in (ours, theirs)]
    test = scipy.stats.ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False)
    return _gap(ours, theirs, float(test.pvalue))


def gap_in_shares(ours: Sequence[float], theirs: Sequence[float]) -> Gap:
    """Where our share lies beside theirs, by Fisher's exact test."""
    table = [[round(sum(side)), len(side) - round(sum(side))] for side in (ours, theirs)]
    return _gap(ours, theirs, float(scipy.stats.fisher_exact(np.array(table)).pvalue))


def p_of_rise(struck: int, tries: int, struck_before: int, tries_before: int) -> float:
    """Of a share this much higher than before, if nothing had changed. Fisher's exact test."""
    table = [[struck, tries - struck], [struck_before, tries_before - struck_before]]
    return float(scipy.stats.fisher_exact(np.maximum(table, 0), alternative="greater").pvalue)


def holm(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Holm's correction with weights: each p-value allows for all the other tests."""
    result, left, highest = [1.0] * len(p_values), sum(weights), 0.0
    for test in sorted(range(len(p_values)), key=lambda test: p_values[test] / weights[test]):
        highest = max(highest, min(1.0, p_values[test] * left / weights[test]))
        result[test], left = highest, left - weights[test]
    return result


def _gap(ours: Sequence[float], theirs: Sequence[float], p_value: float) -> Gap:
    if not p_value < 1 - CONFIDENCE or np.isclose(np.mean(ours), np.mean(theirs), 1e-9, 0):
        return "unclear"
    return "higher" if np.mean(ours) > np.mean(theirs) else "lower"
