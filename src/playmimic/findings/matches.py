"""Reading a run's matches, its reference and an earlier run, all by one standard."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, groupby
from typing import NamedTuple, TypeVar

import numpy as np

from playmimic.compare.controls import ControlSettings, ControlUse, control_use_of
from playmimic.compare.paths import usable_bounds, without_gaps
from playmimic.core.arrays import Floats
from playmimic.core.cache import DiskCache, LazyMap, evenly_spaced
from playmimic.core.game import HEIGHT, LEVEL
from playmimic.core.stored import Stored
from playmimic.core.words import natural_key, printable
from playmimic.findings.motion import (
    Motion,
    StillInterval,
    StuckInterval,
    StuckRule,
    is_inside,
    still_intervals,
    usual_overshoot,
)
from playmimic.findings.ood import OodScorer, States
from playmimic.findings.trajectory import FAILURES, Outcomes, Rows, Stay, Trajectory, placed
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Ending
from playmimic.recordings.signals import Signals

_MAX_SCORE = 1e150  # its square must stay finite
_T = TypeVar("_T")


class MatchResult(Stored):
    seed: int | None
    steps: int
    score: float | None
    won: bool | None
    time_alive: float | None
    ending: Ending
    events: dict[str, int]
    cause: str | None
    file: str

    @property
    def is_cut_short(self) -> bool:
        return self.ending in (*FAILURES, "interrupted", "bot-error")


class Extract(NamedTuple):
    """The little that is kept of a match's steps. The larger parts wait on disk."""

    match: Match
    score: float | None
    events: dict[str, int]
    control_use: ControlUse
    still: list[StillInterval]
    motion: Callable[[], Motion] | None
    states: Callable[[], States]
    stays: list[Stay]
    signals: Callable[[], Signals]
    signal_names: frozenset[str]
    outcomes: Callable[[], Outcomes]

    @classmethod
    def read(cls, match: Match, cache: DiskCache) -> "Extract":
        track, signals, motion = match.read_track(), match.read_signals(), None
        has_score = match.header.has_rewards and (np.abs(track.rewards) < _MAX_SCORE).all()
        if track.positions is not None and np.isfinite(track.positions).all(axis=1).any():
            controls = ControlSettings.read(match.spec.action, track.actions, track.positions)
            motion = Motion(track.positions, controls, _heights(signals))
        return cls(
            match,
            score=float(track.rewards.sum()) if has_score else None,
            events=dict(sorted(Counter(printable(name) for _, name in track.events).items())),
            control_use=control_use_of(match.spec, track.actions, track.positions),
            still=still_intervals(match, track),
            motion=cache.put(motion) if motion else None,
            states=cache.put(States.of(track.observations, motion.positions if motion else None)),
            stays=_stays(signals),
            signals=cache.put(signals),
            signal_names=_shared(frozenset(signals.names)),
            outcomes=cache.put(Outcomes(track.rewards, track.events)),
        )


_shared = lru_cache(maxsize=64)(lambda names: names)  # Thousands of matches have the same.


def _heights(signals: Signals) -> Floats | None:
    known = signals.numbers(HEIGHT)
    return np.interp(signals.rows, [*known], [*known.values()]) if known else None


def _stays(signals: Signals) -> list[Stay]:
    """A game may name its level only as it changes, or only after its reset."""
    named = [(rows.start, level) for rows, level in signals.spans(LEVEL)]
    entries = [next(alike) for _, alike in groupby(named, key=lambda each: each[1])]
    edges = [0, *(start for start, _ in entries[1:]), len(signals.rows)]
    return [Stay(level, range(*edges[at : at + 2])) for at, (_, level) in enumerate(entries)]


@dataclass(frozen=True)
class MatchSet:
    """The matches of a run, or those of its reference. Each list has an item for each match."""

    extracts: list[Extract]
    trajectories: list[Trajectory]
    results: list[MatchResult]

    @property
    def matches(self) -> list[Match]:
        return [one.match for one in self.extracts]

    @property
    def averaged(self) -> list[MatchResult]:
        """A match that was cut short would drag totals down, so it counts only if all were."""
        whole = [result for result in self.results if not result.is_cut_short]
        return whole or [result for result in self.results if result.steps]

    @property
    def paths(self) -> Sequence[Floats]:
        """Of the positions that the game gave."""
        return LazyMap(lambda one: one.path[one.rows().is_given], placed(self.trajectories))

    @property
    def bounds(self) -> Floats | None:
        return usable_bounds(self.extracts[0].match.spec.bounds) if self.extracts else None


class MatchSets(NamedTuple):
    tested: MatchSet
    reference: MatchSet
    earlier: MatchSet
    rule: StuckRule | None
    ood: OodScorer | None

    @property
    def levels(self) -> list[str]:
        """In the order of play. None where one side names none, and so cannot be told apart."""
        sides = [
            side.trajectories
            for side in (self.tested, self.reference, self.earlier)
            if any(map(len, side.matches))
        ]
        if not all(any(match.stays for match in side) for side in sides):
            return []
        stays = (enumerate(match.stays) for side in sides for match in side)
        ranked = sorted(
            {(rank, stay.level) for each in stays for rank, stay in each},
            key=lambda each: (each[0], natural_key(each[1])),
        )
        return list(dict.fromkeys(level for _, level in ranked))


def time_limit(matches: Sequence[Match]) -> int | None:
    """The step at which time was seen to run out."""
    return max((len(match) for match in matches if match.outcome.out_of_time), default=None)


def trajectory_of(match: Match) -> Trajectory:
    """Judged by itself, where no other match is at hand."""
    return read_matches([match]).tested.trajectories[0]


def read_matches(
    tested: Sequence[Match],
    reference: Sequence[Match] = (),
    earlier: Sequence[Match] = (),
    step_limits: tuple[int | None, int | None] = (None, None),
    advance: Callable[[float], None] = lambda share: None,
) -> MatchSets:
    """`step_limits` are the `--max-steps` of the run and of the earlier one."""
    cache, done, total = DiskCache(), count(1), 2 * (len(tested) + len(reference) + len(earlier))

    def counted(items: Sequence[_T]) -> Iterator[_T]:
        for item in items:
            yield item
            advance(next(done) / total)

    ours, theirs, before = (
        [Extract.read(match, cache) for match in counted(side)]
        for side in (tested, reference, earlier)
    )
    rule = _fit_rule(ours, theirs, before)
    hold = (
        _usual_hold([rule.intervals(one) for one in evenly_spaced(_motions(theirs))]) if rule else 0
    )
    ood = OodScorer.fit(*(LazyMap(lambda one: one.states(), side) for side in (theirs, ours)))
    paths = [
        LazyMap(lambda motion: without_gaps(motion.positions), _motions(side))
        for side in (theirs, [*ours, *before])
    ]

    def match_set(side: list[Extract], step_limit: int | None) -> MatchSet:
        bounds = usable_bounds(side[0].match.spec.bounds) if side else None
        overshoot = usual_overshoot(bounds, paths[0], paths[1], rule.scale) if rule and side else 0
        sampled, trajectories = {one.match for one in evenly_spaced(side)}, []
        for one in counted(side):
            positions = one.motion().positions if one.motion else np.empty((0, 2))
            path = without_gaps(positions)
            is_given = np.asarray(~np.isnan(positions).any(axis=1))
            stuck, scores = _stuck_intervals(one, rule, hold), None
            # It is slow, and is needed only for blame and for what to record next.
            if ood and side is ours and (stuck or one.match in sampled):
                scores = ood.scores(one.states(), len(path))
            rows = Rows(path, is_inside(path, bounds, overshoot), is_given[: len(path)], scores)
            share = is_given.mean() if len(path) else 0
            trajectories.append(
                Trajectory(
                    one.match,
                    cache.put(rows),
                    share,
                    stuck,
                    one.still,
                    one.stays,
                    one.signals,
                    one.outcomes,
                )
            )
        limits = _allowed_steps([one.match for one in side], step_limit)
        results = [_result(*each, rule) for each in zip(side, trajectories, limits, strict=True)]
        return MatchSet(side, trajectories, results)

    sets = map(match_set, (ours, theirs, before), (step_limits[0], None, step_limits[1]))
    return MatchSets(next(sets), next(sets), next(sets), rule, ood)


def _motions(side: Sequence[Extract]) -> Sequence[Motion]:
    return LazyMap(lambda load: load(), [one.motion for one in side if one.motion])


def _fit_rule(
    ours: list[Extract], theirs: list[Extract], before: list[Extract]
) -> StuckRule | None:
    matches = [one.match for one in (*ours, *theirs, *before) if one.motion]
    if not matches:
        return None
    # A build in which nothing moves must not set its own pace.
    usual, others = (theirs, [*ours, *before]) if _motions(theirs) else (before, ours)
    longest = max(map(len, matches))
    return StuckRule.fit(
        evenly_spaced(_motions(usual)), evenly_spaced(_motions(others)), matches[0].spec, longest
    )


def _usual_hold(recorded: Sequence[Sequence[StuckInterval]]) -> float:
    """Steps for which the game holds its players as a matter of course: a stun, a heavy door."""
    lengths = [[s.end - s.start for s in stuck if s.release != "never"] for stuck in recorded]
    if sum(map(bool, lengths)) < max(2, len(lengths) / 4):
        return 0.0
    return 1.25 * float(np.quantile(np.concatenate(lengths), 0.9))


def _stuck_intervals(extract: Extract, rule: StuckRule | None, hold: float) -> list[StuckInterval]:
    has_won = extract.match.outcome.won  # A winner may be parked until the end.
    return [
        one
        for one in (rule.intervals(extract.motion()) if rule and extract.motion else [])
        if one.end - one.start > hold and not (has_won and one.release == "never")
    ]


def _allowed_steps(matches: Sequence[Match], step_limit: int | None) -> Iterator[int | None]:
    lengths = list(map(len, matches))
    longest = max(lengths, default=0)
    # Some games end by their own clock without saying so, and their longest matches then tie.
    undeclared = time_limit(matches) or (longest if lengths.count(longest) > 1 else step_limit)
    for match in matches:
        is_cut_by_playtest = match.outcome.out_of_time and len(match) == step_limit
        yield step_limit if is_cut_by_playtest else match.spec.max_steps or undeclared


def _result(
    extract: Extract, trajectory: Trajectory, limit: int | None, rule: StuckRule | None
) -> MatchResult:
    match, outcome, still = extract.match, extract.match.outcome, extract.still
    ending, stuck_since = outcome.ending, None
    if rule and extract.motion:
        # Only a match that ran out of time shows that the player never got free.
        ran_out = outcome.out_of_time or (limit is not None and len(match) >= limit)
        if ending == "stuck" or (ending == "finished" and ran_out and not outcome.won):
            stuck_since = rule.stuck_since(extract.motion())
    elif ending == "finished" and still and not still[-1].was_freed:
        stuck_since = still[-1].start
    time_alive = 1.0 if extract.motion or match.spec.watches_view else None
    if stuck_since is not None:
        ending, time_alive = "stuck", stuck_since / max(limit or 0, len(match))
    if trajectory.exits and ending in ("finished", "stuck"):
        ending = "out-of-bounds"
    return MatchResult(
        seed=match.seed,
        steps=len(match),
        score=extract.score,
        won=outcome.won,
        time_alive=time_alive,
        ending=ending,
        events=extract.events,
        cause=outcome.cause,
        file=match.path.name,
    )
