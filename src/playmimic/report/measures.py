"""The numbers that are taken from each match, and their averages on each side."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from playmimic.compare.estimates import (
    Estimate,
    Gap,
    gap_in_means,
    gap_in_shares,
    mean_of,
    share_of,
)
from playmimic.report.model import KILL, MatchResult, Summary
from playmimic.report.sides import Played, Side

Scale: TypeAlias = Literal["number", "count", "fraction", "yes or no"]
_Reader: TypeAlias = Callable[[MatchResult], float | None]
_Told: TypeAlias = Callable[[Side], bool] | None
_EVENT = "events."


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


def take_measures(tested: Side, reference: Side) -> list[Measure]:
    """Those that at least one side has, in the order of the page."""
    results = [*tested.results, *reference.results]
    events = Counter(name for result in results for name in result.events)
    measures: list[Measure] = []

    def take(key: str, title: str, scale: Scale, read: _Reader, *, told: _Told = None) -> None:
        ours, theirs = (
            _sample(side, scale, read) if not told or told(side) else None
            for side in (tested, reference)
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


def summarise(side: Side, measures: list[Measure], *, is_reference: bool) -> Summary:
    samples = [(one, one.reference if is_reference else one.tested) for one in measures]
    estimates = {measure.key: sample.estimate for measure, sample in samples if sample}
    events = {one.event: sample.estimate for one, sample in samples if sample and one.event}
    if "kills" in estimates:
        events[KILL] = estimates["kills"]
    return Summary(
        players=side.players,
        matches=len(side.results),
        averaged=len(side.averaged),
        endings=Counter(result.ending for result in side.results),
        score=estimates.get("score"),
        win_rate=estimates.get("win_rate"),
        time_alive=estimates.get("time_alive"),
        steps=estimates.get("steps"),
        kills=estimates.get("kills"),
        share_with_kill=estimates.get("share_with_kill"),
        events=events,
    )


def _times(event: str) -> _Reader:
    return lambda result: result.events.get(event, 0)


def _has_kill(result: MatchResult) -> bool:
    return KILL in result.events


def _tells_events(side: Side) -> bool:
    """An imported table with no events says nothing of them, which is not the same as none."""
    return any(one.events or not _is_imported(one) for one in side.played)


def _tells_wins(side: Side) -> bool:
    return any(one.match.outcome.won is not None or not _is_imported(one) for one in side.played)


def _is_imported(played: Played) -> bool:
    return played.match.header.source is not None or not played.match.header.has_rewards


def _sample(side: Side, scale: Scale, read: _Reader) -> Sample | None:
    known = [(one.seed, value) for one in side.averaged if (value := read(one)) is not None]
    values = [float(value) for _, value in known]
    match scale:
        case "yes or no":
            estimate = share_of(values)
        case "fraction":
            estimate = mean_of(values, low=0, high=1)
        case "count":
            estimate = mean_of(values, low=0)
        case "number":
            estimate = mean_of(values)
    return Sample(values, estimate, tuple(seed for seed, _ in known)) if estimate else None
