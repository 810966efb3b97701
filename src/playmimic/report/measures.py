"""The numbers that are taken from each match, and their averages on each side."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from playmimic.compare.controls import ControlUse
from playmimic.compare.estimates import (
    Estimate,
    Gap,
    gap_in_means,
    gap_in_shares,
    mean_of,
    share_of,
)
from playmimic.core.words import printable
from playmimic.findings.matches import MatchResult, MatchSet
from playmimic.recordings.match import Match
from playmimic.report.model import KILL, ControlMeasure, ControlRow, ControlStats, Summary

Scale: TypeAlias = Literal["number", "count", "fraction", "yes or no"]
_Reader: TypeAlias = Callable[[MatchResult], float | None]
_EVENT = "events."
_SUMMARISED = "score", "win_rate", "time_alive", "steps", "kills", "share_with_kill"
_RANGES = {"fraction": (0, 1), "count": (0, math.inf), "number": (-math.inf, math.inf)}


@dataclass(frozen=True)
class Sample:
    values: list[float]
    estimate: Estimate
    seeds: tuple[int | None, ...] = ()  # of each value


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    scale: Scale
    tested: Sample | None
    reference: Sample | None

    @property
    def event(self) -> str | None:
        return self.key.removeprefix(_EVENT) if self.key.startswith(_EVENT) else None

    @property
    def ratio(self) -> float | None:
        if not (self.tested and self.reference and self.reference.estimate.mean):
            return None
        return self.tested.estimate.mean / self.reference.estimate.mean

    @cached_property
    def gap(self) -> Gap | None:
        if not (self.tested and self.reference):
            return None
        test = gap_in_shares if self.scale == "yes or no" else gap_in_means
        return test(self.tested.values, self.reference.values)


def take_measures(tested: MatchSet, reference: MatchSet) -> list[Measure]:
    """Those that at least one side has, in the order of the page."""
    results = [*tested.results, *reference.results]
    events = Counter(name for result in results for name in result.events)
    measures: list[Measure] = []

    def take(
        key: str,
        title: str,
        scale: Scale,
        read: _Reader,
        *,
        told: Callable[[MatchSet], bool] = bool,
    ) -> None:
        ours, theirs = (
            _sample(side, scale, read) if told(side) else None for side in (tested, reference)
        )
        if ours or theirs:
            measures.append(Measure(key, title, scale, ours, theirs))

    take("score", "Score", "number", lambda result: result.score)
    if any(result.won is not None for result in results):
        # Many games say "won" only when it is true.
        take("win_rate", "Matches won", "yes or no", lambda r: bool(r.won), told=_tells_wins)
    take("time_alive", "Time alive", "fraction", lambda result: result.time_alive)
    if KILL in events:
        take("kills", "Kills", "count", _times(KILL), told=_tells_events)
        take("share_with_kill", "Matches with a kill", "yes or no", _has_kill, told=_tells_events)
    for name in sorted(events.keys() - {KILL}, key=lambda name: (-events[name], name)):
        take(_EVENT + name, f'Event "{name}"', "count", _times(name), told=_tells_events)
    take("steps", "Steps", "count", lambda result: result.steps)
    return measures


def summarise(side: MatchSet, measures: list[Measure], *, is_reference: bool) -> Summary:
    samples = [(one, one.reference if is_reference else one.tested) for one in measures]
    estimates = {measure.key: sample.estimate for measure, sample in samples if sample}
    events = {one.event: sample.estimate for one, sample in samples if sample and one.event}
    if "kills" in estimates:
        events[KILL] = estimates["kills"]
    return Summary(
        players=sorted({name for match in side.matches if (name := match.header.player)}),
        matches=len(side.results),
        averaged=len(side.averaged),
        endings=Counter(result.ending for result in side.results),
        events=events,
        **{key: estimates.get(key) for key in _SUMMARISED},
    )


def control_measures(tested: MatchSet, reference: MatchSet) -> tuple[list[Measure], ControlStats]:
    """Stick movement, hold times and speed on both sides, in one unit of time."""
    everyone = [*tested.extracts, *reference.extracts]
    # An imported table may not give its rate, and is then taken to have the game's.
    rate = next((one.match.spec.rate for one in everyone if one.match.spec.rate), None)
    if any(one.match.spec.turn_based for one in everyone):
        rate = None

    def sample(side: MatchSet, kind: ControlMeasure, control: str | None) -> Sample | None:
        values = []
        for one in side.extracts:
            steps = (one.match.spec.rate or rate) if rate else 1.0
            if (value := _control_use(one.control_use, kind, control)) is not None:
                values.append(value / steps if kind == "hold" else value * steps)
        estimate = mean_of(values, low=0)
        return Sample(values, estimate) if estimate else None

    keys: list[tuple[ControlMeasure, str | None]] = []
    keys += [("movement", axis) for one in tested.extracts for axis in one.control_use.movement]
    # A button that only the recordings press is worth showing.
    keys += [("hold", switch) for one in everyone for switch in one.control_use.holds]
    keys.append(("speed", None))
    measures, rows = [], []
    for kind, control in dict.fromkeys(keys):
        ours, theirs = sample(tested, kind, control), sample(reference, kind, control)
        if ours or theirs:
            name = control and printable(control)
            title = kind.capitalize() + ("" if name is None else f' of "{name}"')
            measures.append(measure := Measure(kind, title, "count", ours, theirs))
            bots, recorded = (one.estimate if one else None for one in (ours, theirs))
            rows.append(
                ControlRow(
                    kind=kind, control=name, bots=bots, reference=recorded, ratio=measure.ratio
                )
            )
    return measures, ControlStats(unit="second" if rate else "step", rows=rows)


def _control_use(use: ControlUse, kind: ControlMeasure, control: str | None) -> float | None:
    if control is None:
        return use.speed
    return (use.holds if kind == "hold" else use.movement).get(control)


def _times(event: str) -> _Reader:
    return lambda result: result.events.get(event, 0)


def _has_kill(result: MatchResult) -> bool:
    return KILL in result.events


def _tells_events(side: MatchSet) -> bool:
    """An imported table with no events says nothing of them, which is not the same as none."""
    return any(one.events or not _is_imported(one.match) for one in side.extracts)


def _tells_wins(side: MatchSet) -> bool:
    return any(one.outcome.won is not None or not _is_imported(one) for one in side.matches)


def _is_imported(match: Match) -> bool:
    return match.header.source is not None or not match.header.has_rewards


def _sample(side: MatchSet, scale: Scale, read: _Reader) -> Sample | None:
    known = [(one.seed, value) for one in side.averaged if (value := read(one)) is not None]
    values = [float(value) for _, value in known]
    estimate = share_of(values) if scale == "yes or no" else mean_of(values, *_RANGES[scale])
    return Sample(values, estimate, tuple(seed for seed, _ in known)) if estimate else None
