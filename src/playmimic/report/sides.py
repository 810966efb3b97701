"""Reading the matches of a run and of its reference into results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playmimic.analysis.control_use import ControlUse, control_use_of
from playmimic.analysis.controls import Controls
from playmimic.analysis.grid import known_rows, usable_bounds
from playmimic.analysis.stuck import Motion, StuckRule
from playmimic.core.arrays import Floats
from playmimic.core.spec import Point
from playmimic.recordings.match import Match
from playmimic.report.model import MatchResult

_LARGEST_SCORE = 1e150  # its square must stay finite


@dataclass(frozen=True)
class Played:
    """The little that a report keeps of a match."""

    match: Match
    score: float | None
    events: dict[str, int]
    motion: Motion | None
    control_use: ControlUse

    @classmethod
    def read(cls, match: Match) -> "Played":
        track = match.read_track()
        has_score = match.header.has_rewards and (np.abs(track.rewards) < _LARGEST_SCORE).all()
        motion = None
        if track.positions is not None and np.isfinite(track.positions).all(axis=1).any():
            motion = Motion(track.positions, Controls.read(match.spec.action, track.actions))
        return cls(
            match,
            score=float(track.rewards.sum()) if has_score else None,
            events=dict(sorted(Counter(printable(name) for _, name in track.events).items())),
            motion=motion,
            control_use=control_use_of(match.spec, track.actions, track.positions),
        )

    @property
    def last_position(self) -> Point | None:
        """The last one inside the map."""
        if self.motion is None:
            return None
        rows = self.motion.positions[np.isfinite(self.motion.positions).all(axis=1)]
        if (corners := usable_bounds(self.match.spec.bounds)) is not None:
            inside = ((rows >= corners[0]) & (rows <= corners[1])).all(axis=1)
            rows = rows[inside] if inside.any() else rows
        return float(rows[-1, 0]), float(rows[-1, 1])


@dataclass(frozen=True)
class Side:
    """The matches of the player under test, or those of the reference."""

    played: list[Played]
    results: list[MatchResult]

    @property
    def averaged(self) -> list[MatchResult]:
        """A match that was cut short would drag totals down, so it counts only if all were."""
        whole = [result for result in self.results if not result.is_cut_short]
        return whole or [result for result in self.results if result.steps]

    @property
    def paths(self) -> list[Floats]:
        return [known_rows(motion.positions) for motion in _motions(self.played)]

    @property
    def players(self) -> list[str]:
        return sorted({name for one in self.played if (name := one.match.header.player)})


def printable(text: str) -> str:
    """A game's text, without what cannot be written as UTF-8 or would steer a terminal."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def time_limit(played: Sequence[Played]) -> int | None:
    """The step at which time was seen to run out."""
    return max((len(one.match) for one in played if one.match.outcome.out_of_time), default=None)


def read_sides(
    tested: Sequence[Match], reference: Sequence[Match], step_limit: int | None
) -> tuple[Side, Side]:
    """Both are judged by one rule for being stuck."""
    ours, theirs = ([Played.read(match) for match in side] for side in (tested, reference))
    rule = None
    if placed := [one for one in (*ours, *theirs) if one.motion]:
        longest = max(len(one.match) for one in placed)
        rule = StuckRule.fit(_motions(theirs), _motions(ours), placed[0].match.spec, longest)
    return _side(ours, rule, step_limit), _side(theirs, rule, step_limit=None)


def _motions(played: Sequence[Played]) -> list[Motion]:
    return [one.motion for one in played if one.motion]


def _side(played: list[Played], rule: StuckRule | None, step_limit: int | None) -> Side:
    lengths = [len(one.match) for one in played]
    longest = max(lengths, default=0)
    # Some games end by their own clock without saying so, and their longest matches then tie.
    undeclared = time_limit(played) or (longest if lengths.count(longest) > 1 else step_limit)
    results = []
    for one in played:
        match = one.match
        limit = match.spec.max_steps or undeclared
        if match.outcome.out_of_time and len(match) == step_limit:
            limit = step_limit  # The playtest's own limit came before the game's.
        results.append(_result(one, rule, limit))
    return Side(played, results)


def _result(played: Played, rule: StuckRule | None, limit: int | None) -> MatchResult:
    match, outcome = played.match, played.match.outcome
    ending, time_alive = outcome.ending, None
    if rule and played.motion:
        time_alive = 1.0
        # Only a match that ran out of time shows that the player never got free.
        ran_out = outcome.out_of_time or (limit is not None and len(match) >= limit)
        if ending == "stuck" or (ending == "finished" and ran_out and not outcome.won):
            since = rule.stuck_since(played.motion)
            if since is not None:
                ending, time_alive = "stuck", since / max(limit or 0, len(match))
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
