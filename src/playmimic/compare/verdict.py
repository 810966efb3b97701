"""Whether a build is worse than the earlier one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import scipy

from playmimic.compare.changes import MapShift, Samples, Side, corrected
from playmimic.compare.estimates import CONFIDENCE
from playmimic.core.stored import Stored

Verdict: TypeAlias = Literal["worse", "changed", "same", "undecided"]
Direction: TypeAlias = Literal["lower", "higher"]

FALSE_ALARMS = 0.02
"""The chance that any test of a harmless build comes out significant."""

# The tests share that chance, and those that can fail a run get the most.
_FALLS = {"score": 6.0, "win_rate": 3.0, "time_alive": 1.5}
_RISE, _MAP, _ALL_EVENTS = 0.5, 1.0, 1.5
_FEWEST_TO_SETTLE = 7  # With fewer pairs, even a fall in every one could be chance.
_POWER = 0.8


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


class MapChange(Stored):
    moved: float
    by_chance: tuple[float, float]
    p_value: float

    @property
    def is_significant(self) -> bool:
        return self.p_value < FALSE_ALARMS


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    changes: list[Change]
    map: MapChange | None
    more_matches: int | None  # for each build, where the verdict is undecided


def judge(
    measures: Mapping[str, Samples],
    shift: MapShift | None,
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
    moved = None
    if shift:
        p_value = p_values.get(("map", "greater"), 1.0)
        moved = MapChange(moved=shift.moved, by_chance=shift.by_chance, p_value=p_value)
    if has_failed or any(change.is_worse for change in changes):
        return Judgement("worse", changes, moved, None)
    if any(change.direction for change in changes) or (moved and moved.is_significant):
        return Judgement("changed", changes, moved, None)
    main = {key: measures[key] for key in _FALLS if key in measures}
    more = max(map(_more_to_settle, main, main.values()), default=_FEWEST_TO_SETTLE)
    if played_alike or not more:
        return Judgement("same", changes, moved, None)
    return Judgement("undecided", changes, moved, more)


def margin_of(measure: str, samples: Samples) -> float:
    """A difference below this counts as none."""
    if measure == "score":
        return max(abs(float(samples.before.mean())) / 5, samples.spread / 2)
    return 0.2 if measure == "win_rate" else 0.1


def _p_values(
    measures: Mapping[str, Samples], shift: MapShift | None
) -> dict[tuple[str, Side], float]:
    # A measure that hardly differs in any match can never be significant, and so takes no share.
    live = {k: s for k, s in measures.items() if s.differing and s.least_chance < FALSE_ALARMS}
    event = _ALL_EVENTS / 2 / max(len(live.keys() - _FALLS.keys()), 1)
    tests: dict[tuple[str, Side], tuple[float, float]] = {}
    for key, samples in live.items():
        tests[key, "less"] = samples.chance("less"), _FALLS.get(key, event)
        tests[key, "greater"] = samples.chance("greater"), _RISE if key in _FALLS else event
    if shift and shift.by_chance[1] > 1e-9:
        tests["map", "greater"] = shift.chance, _MAP
    chances, weights = ([test[part] for test in tests.values()] for part in (0, 1))
    return dict(zip(tests, corrected(chances, weights), strict=True))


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
    short = max(_FEWEST_TO_SETTLE - samples.matches, 0)
    if samples.matches < 2:
        return short
    size, room = abs(samples.difference), margin_of(measure, samples) - abs(samples.difference)
    if (
        not samples.error
        or scipy.stats.t.ppf(CONFIDENCE, samples.matches - 1) * samples.error < room
    ):
        return short if room >= 0 else max(short, 1)
    share = (_FALLS[measure] if samples.difference < 0 else _RISE) / sum(_FALLS.values())
    student = scipy.stats.t(max(samples.matches, _FEWEST_TO_SETTLE) - 1)
    times = min(
        (float(student.ppf(sure) + student.ppf(_POWER)) * samples.error / gap) ** 2
        for gap, sure in ((size, 1 - FALSE_ALARMS * share), (room, CONFIDENCE))
        if gap > 0
    )
    return max(math.ceil((times - 1) * samples.matches), short, 2)
