"""Testing whether a measure, or the map, differs between two builds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy

from playmimic.compare.estimates import CONFIDENCE, wilson_interval
from playmimic.compare.likeness import ReferenceMap
from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point
from playmimic.findings.outings import Outing

BySeed: TypeAlias = Mapping[int, float]
Side: TypeAlias = Literal["less", "greater"]

# With fewer matches, and values that repeat, every way to deal the matches out is counted.
_FEWEST_FOR_STUDENT, _FEWEST_DISTINCT = 10, 5
_MOST_MAPS = 200
_DEALS = 4096


def pairs_of(now: Mapping[int, Any], before: Mapping[int, Any]) -> list[int] | None:
    """The seeds that both played, or None where pairing would waste most of the matches."""
    seeds = sorted(now.keys() & before.keys())
    return seeds if seeds and 3 * len(seeds) >= 2 * min(len(now), len(before)) else None


@dataclass(frozen=True)
class Samples:
    """One measure in both builds. Where they are paired, the same row is the same seed."""

    now: Floats
    before: Floats
    is_paired: bool
    means: tuple[float, float]  # of all matches, now and before
    is_share: bool = False  # Every value lies from 0 to 1.

    @classmethod
    def of(cls, now: BySeed, before: BySeed, *, is_share: bool = False) -> "Samples | None":
        seeds = pairs_of(now, before)
        ours, theirs = (np.array([side[seed] for seed in seeds or side]) for side in (now, before))
        if not (len(ours) and len(theirs)):
            return None
        means = fmean(now.values()), fmean(before.values())
        return cls(ours, theirs, seeds is not None, means, is_share)

    @property
    def matches(self) -> int:
        return min(len(self.now), len(self.before))

    @property
    def difference(self) -> float:
        return float(self.now.mean() - self.before.mean())

    @cached_property
    def spread(self) -> float:
        """The standard deviation between matches of one build."""
        if self.matches < 2:
            return 0.0
        return float(np.sqrt((self.now.var(ddof=1) + self.before.var(ddof=1)) / 2))

    @cached_property
    def error(self) -> float:
        """The standard error of the difference."""
        if self.matches < 2:
            return np.inf
        if self.is_paired:
            return float(scipy.stats.sem(self._differences))
        return float(np.hypot(scipy.stats.sem(self.now), scipy.stats.sem(self.before)))

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.matches < 2:
            return None
        reach = float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, self._freedom)) * self.error
        down = up = reach
        if not self.is_share:
            return self.difference - down, self.difference + up
        if np.isin(np.r_[self.now, self.before], (0, 1)).all() and self.differing:
            # Newcombe's, since Student's has no width where every match has changed.
            (now_down, now_up), (then_down, then_up) = map(_reaches, (self.now, self.before))
            down, up = math.hypot(now_down, then_up), math.hypot(now_up, then_down)
        before = float(self.before.mean())
        return max(self.difference - down, -before), min(self.difference + up, 1 - before)

    @cached_property
    def differing(self) -> int:
        """The matches that can bear witness: a tie says nothing either way."""
        if self.is_paired:
            return int(np.count_nonzero(self._differences))
        return self.matches if np.ptp(np.r_[self.now, self.before]) else 0

    @property
    def least_chance(self) -> float:
        """No result of these matches could have a lower one."""
        return 0.0 if self._is_smooth or not self.is_paired else 0.5**self.differing

    def chance(self, side: Side) -> float:
        """Of a difference at least this far to that side, if the builds were alike."""
        if self.differing < 2:
            return 1.0
        if self.differing >= _FEWEST_FOR_STUDENT or self._is_smooth:
            toward = self.difference if side == "greater" else -self.difference
            if not self.error:
                return 0.5**self.differing if toward > 0 else 1.0
            return float(scipy.stats.t.sf(toward / self.error, self._freedom))
        moved = self._differences != 0 if self.is_paired else slice(None)
        result = scipy.stats.permutation_test(
            (self.now[moved], self.before[moved]),
            lambda ours, theirs, axis: ours.mean(axis) - theirs.mean(axis),
            permutation_type="samples" if self.is_paired else "independent",
            n_resamples=_DEALS,
            alternative=side,
            random_state=0,
        )
        return float(result.pvalue)

    @cached_property
    def _differences(self) -> Floats:
        is_rounding = np.isclose(self.now, self.before, rtol=1e-9, atol=0)
        return np.where(is_rounding, 0, self.now - self.before)

    @property
    def _is_smooth(self) -> bool:
        sizes = np.abs(self._differences) if self.is_paired else self.now
        return len(set(sizes.tolist()) - {0}) >= _FEWEST_DISTINCT

    @property
    def _freedom(self) -> int:
        return self.matches - 1 if self.is_paired else 2 * self.matches - 2


def _reaches(outcomes: Floats) -> tuple[float, float]:
    low, high = wilson_interval(round(outcomes.sum()), len(outcomes))
    return float(outcomes.mean() - low), float(high - outcomes.mean())


@dataclass(frozen=True)
class MapShift:
    moved: float  # the share of time that is spent in other places than before
    by_chance: tuple[float, float]  # what 95% of deals of the same matches give
    chance: float


def map_shift(
    now: Mapping[int, Outing], before: Mapping[int, Outing], bounds: tuple[Point, Point] | None
) -> MapShift | None:
    """Whole matches are dealt out anew between the builds, since their steps hang together."""
    seeds = pairs_of(now, before)
    ours, theirs = (
        [side[seed].path for seed in islice(seeds or side, _MOST_MAPS)] for side in (now, before)
    )
    if min(len(ours), len(theirs)) < 2:
        return None
    both = ReferenceMap([*ours, *theirs], bounds)
    shares = np.array(
        [both.density_of([path]).cells[::3, ::3].ravel() for path in (*ours, *theirs)]
    )
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    # By its root, one match that is spent in one spot does not outweigh the routes of all others.
    roots = np.sqrt(shares)
    products = roots @ roots.T

    def weights(first: Ints) -> Floats:
        signed = np.full((*first.shape[:-1], len(shares)), -1 / len(theirs))
        np.put_along_axis(signed, first, 1 / len(ours), axis=-1)
        return signed

    def distance(first: Ints, second: Ints, axis: int) -> Floats:
        signed = weights(first)
        return np.asarray(((signed @ products) * signed).sum(axis=-1).round(12))

    def moved(first: Ints, second: Ints, axis: int) -> Floats:
        return np.asarray(np.abs(weights(first) @ shares).sum(axis=-1) / 2)

    def dealt(statistic: Any, deals: int) -> Any:
        return scipy.stats.permutation_test(
            np.split(np.arange(len(shares)), [len(ours)]),
            statistic,
            permutation_type="samples" if seeds else "independent",
            n_resamples=deals,
            alternative="greater",
            random_state=0,
        )

    size = dealt(moved, _DEALS // 16)
    low, high = np.quantile(size.null_distribution, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return MapShift(float(size.statistic), (low, high), float(dealt(distance, _DEALS).pvalue))


def corrected(chances: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Holm's correction with weights: the chance that any test at all would come out so."""
    result, left, highest = [1.0] * len(chances), sum(weights), 0.0
    for test in sorted(range(len(chances)), key=lambda test: chances[test] / weights[test]):
        highest = max(highest, min(1.0, chances[test] * left / weights[test]))
        result[test], left = highest, left - weights[test]
    return result
