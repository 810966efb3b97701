"""Reading the matches of a run, of its reference and of an earlier run into results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import numpy as np

from playmimic.compare.control_use import ControlUse, control_use_of
from playmimic.compare.controls import InUse
from playmimic.compare.grid import known_rows, usable_bounds
from playmimic.compare.yardstick import without_gaps
from playmimic.core.arrays import Floats
from playmimic.core.cache import DiskCache, LazyMap, evenly_spaced
from playmimic.core.words import printable
from playmimic.findings.exits import is_inside, usual_overshoot
from playmimic.findings.outings import Outing, StillSpell, Trail
from playmimic.findings.still_views import still_spells_of
from playmimic.findings.strangeness import Familiarity, States
from playmimic.findings.stuck import Motion, Spell, StuckRule
from playmimic.recordings.match import Match
from playmimic.report.model import MatchResult

_LARGEST_SCORE = 1e150  # its square must stay finite
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Played:
    """The little that a report keeps of a match."""

    match: Match
    score: float | None
    events: dict[str, int]
    motion: Callable[[], Motion] | None
    control_use: ControlUse
    states: Callable[[], States]
    still_spells: list[StillSpell]

    @classmethod
    def read(cls, match: Match, shelf: DiskCache) -> "Played":
        track = match.read_track()
        has_score = match.header.has_rewards and (np.abs(track.rewards) < _LARGEST_SCORE).all()
        motion = None
        if track.positions is not None and np.isfinite(track.positions).all(axis=1).any():
            motion = Motion(
                track.positions, InUse.read(match.spec.action, track.actions, track.positions)
            )
        return cls(
            match,
            score=float(track.rewards.sum()) if has_score else None,
            events=dict(sorted(Counter(printable(name) for _, name in track.events).items())),
            motion=shelf.put(motion) if motion else None,
            control_use=control_use_of(match.spec, track.actions, track.positions),
            states=shelf.put(States.of(track.observations, motion.positions if motion else None)),
            still_spells=still_spells_of(match, track),
        )


@dataclass(frozen=True)
class Side:
    """The matches of a run, or those of its reference."""

    played: list[Played]
    results: list[MatchResult]
    outings: list[Outing]

    @property
    def averaged(self) -> list[MatchResult]:
        """A match that was cut short would drag totals down, so it counts only if all were."""
        whole = [result for result in self.results if not result.is_cut_short]
        return whole or [result for result in self.results if result.steps]

    @property
    def paths(self) -> Sequence[Floats]:
        return LazyMap(lambda motion: known_rows(motion.positions), _motions(self.played))

    @property
    def players(self) -> list[str]:
        return sorted({name for one in self.played if (name := one.match.header.player)})


def time_limit(played: Sequence[Played]) -> int | None:
    """The step at which time was seen to run out."""
    return max((len(one.match) for one in played if one.match.outcome.out_of_time), default=None)


@dataclass(frozen=True)
class Sides:
    """All are judged by one rule for being stuck, and by the same bounds."""

    tested: Side
    reference: Side
    earlier: Side
    rule: StuckRule | None
    familiarity: Familiarity | None


def read_sides(
    tested: Sequence[Match],
    reference: Sequence[Match],
    earlier: Sequence[Match],
    step_limits: tuple[int | None, int | None],
    advance: Callable[[float], None] = lambda share: None,
) -> Sides:
    """`step_limits` are the `--max-steps` of the run and of the earlier one."""
    shelf, done, total = DiskCache(), count(1), 2 * (len(tested) + len(reference) + len(earlier))

    def counted(items: Sequence[_T]) -> Iterator[_T]:
        for item in items:
            yield item
            advance(next(done) / total)

    ours, theirs, before = (
        [Played.read(match, shelf) for match in counted(side)]
        for side in (tested, reference, earlier)
    )
    rule, usual_hold = None, 0.0
    if placed := [one for one in (*ours, *theirs, *before) if one.motion]:
        longest = max(len(one.match) for one in placed)
        # A build in which nothing moves must not set its own pace.
        usual, others = (theirs, [*ours, *before]) if _motions(theirs) else (before, ours)
        rule = StuckRule.fit(
            evenly_spaced(_motions(usual)),
            evenly_spaced(_motions(others)),
            placed[0].match.spec,
            longest,
        )
        usual_hold = _usual_hold(
            [rule.spells(motion) for motion in evenly_spaced(_motions(theirs))]
        )

    familiarity = Familiarity.fit(_states(theirs), _states(ours))

    def outings(side: list[Played], familiarity: Familiarity | None = None) -> list[Outing]:
        bounds = usable_bounds(side[0].match.spec.bounds) if side else None
        overshoot = 0.0
        if rule and side:
            recorded, played = (
                LazyMap(lambda motion: without_gaps(motion.positions), _motions(each))
                for each in (theirs, [*ours, *before])
            )
            overshoot = usual_overshoot(bounds, recorded, played, rule.yardstick)
        sampled, made = {one.match for one in evenly_spaced(side)}, []
        for one in counted(side):
            match, spells = one.match, _spells(one, rule, usual_hold)
            path = without_gaps(one.motion().positions) if one.motion else np.empty((0, 2))
            trail = Trail(path, is_inside(path, bounds, overshoot))
            # It is slow, and is needed only for blame and for what to record next.
            if familiarity and (spells or match in sampled):
                trail = trail._replace(strangeness=familiarity.strangeness(one.states(), len(path)))
            known = match.path.name, match.seed, match.outcome
            made.append(Outing(*known, shelf.put(trail), len(path) > 0, spells, one.still_spells))
        return made

    return Sides(
        tested=_side(ours, outings(ours, familiarity), rule, step_limits[0]),
        reference=_side(theirs, outings(theirs), rule, None),
        earlier=_side(before, outings(before), rule, step_limits[1]),
        rule=rule,
        familiarity=familiarity,
    )


def _usual_hold(recorded: Sequence[Sequence[Spell]]) -> float:
    """Steps for which the game holds its players as a matter of course: a stun, a heavy door."""
    lengths = [[s.end - s.start for s in spells if s.release != "never"] for spells in recorded]
    if sum(map(bool, lengths)) < max(2, len(lengths) / 4):
        return 0.0
    return 1.25 * float(np.quantile(np.concatenate(lengths), 0.9))


def _spells(played: Played, rule: StuckRule | None, hold: float) -> list[Spell]:
    match, motion = played.match, played.motion
    return [
        spell
        for spell in (rule.spells(motion()) if rule and motion else [])
        # A winner may be parked until the end.
        if spell.end - spell.start > hold and not (match.outcome.won and spell.release == "never")
    ]


def _motions(played: Sequence[Played]) -> Sequence[Motion]:
    return LazyMap(lambda fetch: fetch(), [one.motion for one in played if one.motion])


def _states(played: Sequence[Played]) -> Sequence[States]:
    return LazyMap(lambda one: one.states(), played)


def _side(
    played: list[Played], outings: list[Outing], rule: StuckRule | None, step_limit: int | None
) -> Side:
    lengths = [len(one.match) for one in played]
    longest = max(lengths, default=0)
    # Some games end by their own clock without saying so, and their longest matches then tie.
    undeclared = time_limit(played) or (longest if lengths.count(longest) > 1 else step_limit)
    results = []
    for one, outing in zip(played, outings, strict=True):
        match = one.match
        limit = match.spec.max_steps or undeclared
        if match.outcome.out_of_time and len(match) == step_limit:
            limit = step_limit  # The playtest's own limit came before the game's.
        results.append(_result(one, outing, rule, limit))
    return Side(played, results, outings)


def _result(
    played: Played, outing: Outing, rule: StuckRule | None, limit: int | None
) -> MatchResult:
    match, outcome = played.match, played.match.outcome
    ending, time_alive = outcome.ending, None
    if rule and played.motion:
        time_alive = 1.0
        # Only a match that ran out of time shows that the player never got free.
        ran_out = outcome.out_of_time or (limit is not None and len(match) >= limit)
        if ending == "stuck" or (ending == "finished" and ran_out and not outcome.won):
            since = rule.stuck_since(played.motion())
            if since is not None:
                ending, time_alive = "stuck", since / max(limit or 0, len(match))
    elif match.spec.watches_view:
        time_alive = 1.0
        if ending == "finished" and played.still_spells and not played.still_spells[-1].was_freed:
            ending, time_alive = (
                "stuck",
                played.still_spells[-1].start / max(limit or 0, len(match)),
            )
    if outing.exits and ending in ("finished", "stuck"):
        ending = "out-of-bounds"
    return MatchResult(
        seed=match.seed,
        steps=len(match),
        score=played.score,
        won=outcome.won,
        time_alive=time_alive,
        ending=ending,
        events=played.events,
        cause=outcome.cause,
        file=match.path.name,
    )
