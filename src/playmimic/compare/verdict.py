"""Whether a build is worse than the earlier one, by tests on each measure and on the map."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy

from playmimic.compare.estimates import CONFIDENCE, holm, wilson_interval
from playmimic.compare.likeness import ReferenceMap
from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point
from playmimic.core.stored import Stored

Verdict: TypeAlias = Literal["worse", "changed", "same", "undecided"]
Direction: TypeAlias = Literal["lower", "higher"]
Side: TypeAlias = Literal["less", "greater"]
PathsBySeed: TypeAlias = Mapping[int, Callable[[], Floats]]  # Each is loaded when it is needed.

FALSE_ALARMS = 0.02
"""The chance that any test of a harmless build comes out significant."""

# The tests share that chance, and those that can fail a run get the most.
_FALLS = {"score": 6.0, "win_rate": 3.0, "time_alive": 1.5}
MAIN_MEASURES = (*_FALLS,)
_RISE, _MAP, _ALL_EVENTS, _ALL_LEVELS = 0.5, 1.0, 1.5, 1.0
OF_A_LEVEL = "levels."  # begins the name of a measure that is taken in one level
_MIN_TO_SETTLE = 7  # With fewer pairs, even a fall in every one could be chance.
_POWER = 0.8
# With fewer matches, and values that repeat, a permutation test is used.
_MIN_FOR_STUDENT, _MIN_DISTINCT = 10, 5
_MAX_MAPS = 200
_PERMUTATIONS = 4096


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
    def of(
        cls, now: Mapping[int, float], before: Mapping[int, float], *, is_share: bool = False
    ) -> "Samples | None":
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
        """The matches that count: a tie says nothing either way."""
        if self.is_paired:
            return int(np.count_nonzero(self._differences))
        return self.matches if np.ptp(np.r_[self.now, self.before]) else 0

    @property
    def least_p_value(self) -> float:
        """No result of these matches could have a lower one."""
        return 0.0 if self._is_smooth or not self.is_paired else 0.5**self.differing

    def p_value(self, side: Side) -> float:
        """Of a difference at least this far to that side, if the builds were alike."""
        if self.differing < 2:
            return 1.0
        if self.differing >= _MIN_FOR_STUDENT or self._is_smooth:
            toward = self.difference if side == "greater" else -self.difference
            if not self.error:
                return 0.5**self.differing if toward > 0 else 1.0
            return float(scipy.stats.t.sf(toward / self.error, self._freedom))
        moved = self._differences != 0 if self.is_paired else slice(None)
        result = scipy.stats.permutation_test(
            (self.now[moved], self.before[moved]),
            lambda ours, theirs, axis: ours.mean(axis) - theirs.mean(axis),
            permutation_type="samples" if self.is_paired else "independent",
            n_resamples=_PERMUTATIONS,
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
        return len(set(sizes.tolist()) - {0}) >= _MIN_DISTINCT

    @property
    def _freedom(self) -> int:
        return self.matches - 1 if self.is_paired else 2 * self.matches - 2


def _reaches(outcomes: Floats) -> tuple[float, float]:
    low, high = wilson_interval(round(outcomes.sum()), len(outcomes))
    return float(outcomes.mean() - low), float(high - outcomes.mean())


class MapChange(Stored):
    moved: float  # the share of time that is spent in other places than before
    by_chance: tuple[float, float]  # what 95% of permutations of the same matches give
    p_value: float

    @property
    def is_significant(self) -> bool:
        return self.p_value < FALSE_ALARMS


def map_change(
    now: PathsBySeed, before: PathsBySeed, bounds: tuple[Point, Point] | None, layers: int = 1
) -> MapChange | None:
    """A permutation test on whole matches, since the steps of one are not independent."""
    seeds = pairs_of(now, before)
    ours, theirs = (
        [side[seed]() for seed in [*(seeds or side)][:_MAX_MAPS]] for side in (now, before)
    )
    if min(len(ours), len(theirs)) < 2:
        return None
    both = ReferenceMap([*ours, *theirs], bounds, layers)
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

    def permuted(statistic: Any, permutations: int) -> Any:
        return scipy.stats.permutation_test(
            np.split(np.arange(len(shares)), [len(ours)]),
            statistic,
            permutation_type="samples" if seeds else "independent",
            n_resamples=permutations,
            alternative="greater",
            random_state=0,
        )

    size = permuted(moved, _PERMUTATIONS // 16)
    low, high = np.quantile(size.null_distribution, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    p_value = permuted(distance, _PERMUTATIONS).pvalue
    return MapChange(moved=size.statistic, by_chance=(low, high), p_value=p_value)


class Change(Stored):
    measure: str
    before: float  # as each run's own report has it
    now: float
    difference: float  # in the matches that are compared
    interval: tuple[float, float] | None  # of the difference
    effect_size: float | None  # the difference, in standard deviations between matches
    p_value: float  # corrected for the number of tests
    direction: Direction | None  # where it is significant
    matches: int
    is_worse: bool


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    changes: list[Change]
    map: MapChange | None
    more_matches: int | None  # for each build, where the verdict is undecided


def judge(
    measures: Mapping[str, Samples],
    shift: MapChange | None,
    *,
    has_failed: bool,
    played_alike: bool,
    failing_rise: str | None = None,
) -> Judgement:
    """`has_failed` is for reasons beside the measures, such as a new fault.

    `played_alike` says that every seed gave the very same match in both builds. `failing_rise`
    names a measure of which more is worse.
    """
    p_values = _p_values(measures, shift)
    changes = [_change(key, samples, p_values, failing_rise) for key, samples in measures.items()]
    moved = shift and shift.model_copy(update={"p_value": p_values.get(("map", "greater"), 1.0)})
    if has_failed or any(change.is_worse for change in changes):
        return Judgement("worse", changes, moved, None)
    if any(change.direction for change in changes) or (moved and moved.is_significant):
        return Judgement("changed", changes, moved, None)
    main = {key: measures[key] for key in _FALLS if key in measures}
    more = max(map(_more_to_settle, main, main.values()), default=_MIN_TO_SETTLE)
    if played_alike or not more:
        return Judgement("same", changes, moved, None)
    return Judgement("undecided", changes, moved, more)


def margin_of(measure: str, samples: Samples) -> float:
    """A difference below this counts as none."""
    if measure == "score":
        return max(abs(float(samples.before.mean())) / 5, samples.spread / 2)
    return 0.2 if measure == "win_rate" else 0.1


def _p_values(
    measures: Mapping[str, Samples], shift: MapChange | None
) -> dict[tuple[str, Side], float]:
    # A measure that hardly differs in any match can never be significant, and so takes no share.
    live = {k: s for k, s in measures.items() if s.differing and s.least_p_value < FALSE_ALARMS}
    by_level = {key for key in live if key.startswith(OF_A_LEVEL)}
    of_an_event = _ALL_EVENTS / 2 / max(len(live.keys() - _FALLS.keys() - by_level), 1)
    tests: dict[tuple[str, Side], tuple[float, float]] = {}
    for key, samples in live.items():
        event = _ALL_LEVELS / 2 / len(by_level) if key in by_level else of_an_event
        tests[key, "less"] = samples.p_value("less"), _FALLS.get(key, event)
        tests[key, "greater"] = samples.p_value("greater"), _RISE if key in _FALLS else event
    if shift and shift.by_chance[1] > 1e-9:
        tests["map", "greater"] = shift.p_value, _MAP
    raw, weights = ([test[part] for test in tests.values()] for part in (0, 1))
    return dict(zip(tests, holm(raw, weights), strict=True))


def _change(
    key: str, samples: Samples, p_values: Mapping[tuple[str, Side], float], failing_rise: str | None
) -> Change:
    is_lower = samples.difference < 0
    p_value = p_values.get((key, "less" if is_lower else "greater"), 1.0)
    return Change(
        measure=key,
        before=samples.means[1],
        now=samples.means[0],
        difference=samples.difference,
        interval=samples.interval,
        effect_size=samples.difference / samples.spread if samples.spread else None,
        p_value=p_value,
        direction=("lower" if is_lower else "higher") if p_value < FALSE_ALARMS else None,
        matches=samples.matches,
        is_worse=p_value < FALSE_ALARMS and (key in _FALLS if is_lower else key == failing_rise),
    )


def _more_to_settle(measure: str, samples: Samples) -> int:
    """Until the difference, if it stays as it is, is significant or surely within the margin."""
    short = max(_MIN_TO_SETTLE - samples.matches, 0)
    if samples.matches < 2:
        return short
    size, room = abs(samples.difference), margin_of(measure, samples) - abs(samples.difference)
    if (
        not samples.error
        or scipy.stats.t.ppf(CONFIDENCE, samples.matches - 1) * samples.error < room
    ):
        return short if room >= 0 else max(short, 1)
    share = (_FALLS[measure] if samples.difference < 0 else _RISE) / sum(_FALLS.values())
    student = scipy.stats.t(max(samples.matches, _MIN_TO_SETTLE) - 1)
    times = min(
        (float(student.ppf(sure) + student.ppf(_POWER)) * samples.error / gap) ** 2
        for gap, sure in ((size, 1 - FALSE_ALARMS * share), (room, CONFIDENCE))
        if gap > 0
    )
    return max(math.ceil((times - 1) * samples.matches), short, 2)
