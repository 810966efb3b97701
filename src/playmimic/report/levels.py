"""A run's counts, level by level, and the costs of its steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from playmimic.compare.verdict import OF_A_LEVEL, Samples
from playmimic.core.cache import evenly_spaced
from playmimic.core.words import level_in_words, printable
from playmimic.findings.matches import MatchSet, MatchSets
from playmimic.findings.trajectory import Trajectory, visiting
from playmimic.report.measures import Scale
from playmimic.report.model import LevelCounts, LevelSummary, StepCost
from playmimic.runner.monitors.cost import Costs

MAX_LEVELS = 12  # that are drawn, and tested
_MAX_SUMMARISED, _MAX_COSTED = 200, 40


class Visit(NamedTuple):
    """All of one match's time in one level."""

    steps: int
    score: float
    is_lost: bool
    events: Counter[str]


def is_lost(match: Trajectory, side: Sequence[Trajectory]) -> bool:
    """Many games say "won" only when it is true."""
    outcome = match.outcome
    if outcome.won is not None or outcome.ending != "finished":
        return outcome.won is False
    return any(one.outcome.won for one in side[:_MAX_SUMMARISED])


def visits_in(side: MatchSet, level: str) -> dict[int, Visit]:
    """By seed, or else by number, of the matches that came there."""
    visits = {}
    for number, match in enumerate(visiting(level, side.trajectories)):
        rewards, events = match.outcomes()
        # What a step brings is of the level in which its action was taken.
        is_here = np.roll(match.is_in(level, len(rewards)), 1)
        is_here[:1] = match.level_at(0) == level
        visits[~number if match.seed is None else match.seed] = Visit(
            steps=int(is_here[1:].sum()),
            score=float(rewards[is_here].sum()),
            is_lost=is_lost(match, side.trajectories) and match.level_at(len(rewards)) == level,
            events=Counter(printable(name) for step, name in events if is_here[step]),
        )
    return visits


def summarise_levels(sides: MatchSets) -> list[LevelSummary]:
    def counts(side: MatchSet, level: str) -> LevelCounts | None:
        visits = [*visits_in(side, level).values()]
        events = sum((visit.events for visit in visits), Counter[str]())
        if not side.trajectories:
            return None
        return LevelCounts(
            matches=len(visits),
            lost=sum(visit.is_lost for visit in visits),
            steps=fmean(visit.steps for visit in visits) if visits else None,
            score=fmean(visit.score for visit in visits) if visits else None,
            events={name: times / len(visits) for name, times in sorted(events.items())},
            step_cost=step_cost(side, level),
        )

    return [
        LevelSummary(
            name=level,
            bots=counts(sides.tested, level),
            reference=counts(sides.reference, level),
            earlier=counts(sides.earlier, level),
        )
        for level in sides.levels[:_MAX_SUMMARISED]
    ]


def level_samples(sides: MatchSets) -> Iterator[tuple[str, str, Scale, Samples | None]]:
    """For the verdict: each measure of each level, with its key, its title and its scale."""
    pair = sides.tested, sides.earlier
    whole = [{one.seed for one in side.results if not one.is_cut_short} for side in pair]
    for level in sides.levels[:MAX_LEVELS] if len(sides.levels) > 1 else ():
        key, name = f"{OF_A_LEVEL}{level}.", level_in_words(level)
        both = [
            {seed: visit for seed, visit in visits_in(side, level).items() if seed in seeds}
            for side, seeds in zip(pair, whole, strict=True)
        ]
        reached = (
            {seed: float(seed in visits) for seed in seeds if seed is not None}
            for visits, seeds in zip(both, whole, strict=True)
        )
        title = f"Matches that reached {name}"
        yield f"{key}reached", title, "yes or no", Samples.of(*reached, is_share=True)
        scores = ({seed: visit.score for seed, visit in visits.items()} for visits in both)
        yield f"{key}score", f"Score in {name}", "number", Samples.of(*scores)
        for event in sorted({e for visits in both for one in visits.values() for e in one.events}):
            times = ({s: float(one.events[event]) for s, one in visits.items()} for visits in both)
            yield f"{key}events.{event}", f'Event "{event}" in {name}', "count", Samples.of(*times)


def step_cost(side: MatchSet, level: str | None = None) -> StepCost | None:
    parts = []
    for match in evenly_spaced(visiting(level, side.trajectories), _MAX_COSTED):
        costs = Costs.read(match.signals()).of_each_step
        parts.append(costs[match.is_in(level, len(costs)) & ~np.isnan(costs)])
    if not len(known := np.concatenate([[], *parts])):
        return None
    median, p95, p99, most = np.quantile(known, [0.5, 0.95, 0.99, 1])
    return StepCost(median=median, p95=p95, p99=p99, max=most)
