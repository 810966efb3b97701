"""Flaws in a match's controls and its timing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playmimic.compare.controls import ControlSettings
from playmimic.compare.paths import runs_of, strides_of, without_gaps
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.controls import Controls
from playmimic.core.words import count
from playmimic.recordings.health.flaw import CUT_IT_OUT, Flaw
from playmimic.recordings.match import Match, Track

_BLANK_STEPS, _BLANK_SECONDS, _IDLE_STEPS, _IDLE_SECONDS = 100, 3, 150, 10
_STUCK_STEPS, _STUCK_SECONDS = 50, 20
_DRIFT_FROM, _DRIFT_TO, _STEADY, _OFTEN = 0.01, 0.2, 0.01, 0.15
_MOST_LATE, _GAP = 0.02, 1.75


@dataclass(frozen=True, eq=False)
class Hands:
    """What a player did in one match, without what it saw."""

    match: Match
    axes: Floats
    switches: Ints
    is_at_rest: Bools
    strides: Floats | None
    clock: Floats
    event_steps: Ints

    @classmethod
    def of(cls, match: Match, track: Track) -> "Hands":
        axes, switches = Controls(match.spec).flatten(track.actions)
        settings = ControlSettings.read(match.spec.action, track.actions).settings
        path = None if track.positions is None else without_gaps(track.positions)
        strides = None if path is None else strides_of(path)
        is_at_rest = np.asarray(~settings.any(axis=1))
        event_steps = np.array([step for step, _ in track.events], int)
        return cls(match, axes, switches, is_at_rest, strides, track.clock, event_steps)

    @cached_property
    def changes(self) -> Bools:
        """Whether each action differs from the one before."""
        both = np.hstack([self.axes, self.switches])
        return np.asarray(np.diff(both, axis=0, prepend=both[:1]).any(axis=1))

    def steps(self, least: int, seconds: float) -> float:
        return max(least, seconds * self.match.spec.nominal_rate)


def rests(every: Sequence[Hands]) -> Iterator[Flaw]:
    """Long ones, beside the rests that this game usually has."""
    found = [(hands, run) for hands in every for run in runs_of(hands.is_at_rest)]
    lengths = [len(run) for _, run in found]
    unusual = 4 * np.quantile(lengths, 0.8) if len(lengths) >= 20 else 0
    strides = np.concatenate([[], *(hands.strides for hands in every if hands.strides is not None)])
    pace = np.median(strides[strides > 0]) if strides.any() else np.inf
    for hands, run in found:
        # A choice's first option may be a move like any other, and a turn may take any time.
        is_too_short = len(run) < max(unusual, hands.steps(_BLANK_STEPS, _BLANK_SECONDS))
        if is_too_short or hands.changes[run][1:].mean() > 0.5:
            continue
        own = np.empty(0) if hands.strides is None else hands.strides
        after_coasting = own[run.start + len(run) // 2 : run.stop]
        if len(after_coasting) and np.median(after_coasting) > pace / 2:
            yield Flaw(
                kind="blank input",
                text=f"The player moves while the input is blank, for {count(len(run), 'step')}.",
                advice=f"A control may be missing from the recording. {CUT_IT_OUT}",
            ).at(hands.match, run)
        elif len(run) >= hands.steps(_IDLE_STEPS, _IDLE_SECONDS):
            text = f"The player is idle for {count(len(run), 'step')}."
            advice = f"A bot learns to wait as long. If that is not wanted: {CUT_IT_OUT}"
            yield Flaw(kind="idle", text=text, advice=advice).at(hands.match, run)


def buttons(every: Sequence[Hands]) -> Iterator[Flaw]:
    controls = Controls(every[0].match.spec)
    steps = sum(len(hands.switches) for hands in every)
    for place in np.flatnonzero(controls.option_counts == 2):
        label = controls.switch_labels[place]
        presses = [(hands, run) for hands in every for run in runs_of(hands.switches[:, place] > 0)]
        lengths = [len(run) for _, run in presses]
        unusual = 20 * np.quantile(lengths, 0.8) if len(lengths) >= 10 else np.inf
        for hands, run in presses if controls.is_button[place] else ():
            is_whole = len(run) == len(hands.switches) >= _STUCK_STEPS
            if is_whole or len(run) >= max(unusual, hands.steps(_STUCK_STEPS, _STUCK_SECONDS)):
                how_long = "from the first step to the last" if is_whole else "for very long"
                text = f'The button "{label}" seems stuck: it is down {how_long}.'
                advice = f"If the player did not hold it: {CUT_IT_OUT}"
                yield Flaw(kind="stuck button", text=text, advice=advice).at(hands.match, run)
        if len(lengths) < 5 and steps >= every[0].steps(1000, 120) and sum(lengths) < steps / 100:
            flaw = Flaw(
                kind="rare button",
                text=f'The button "{label}" is rare: {count(len(lengths), "press")} in all.',
                advice="A bot will hardly use it. If it matters, record play that needs it.",
            )
            yield flaw.at(presses[0][0].match, presses[0][1]) if presses else flaw


def drift(hands: Hands) -> Iterator[Flaw]:
    """A stick that is often still near its centre, and never at it."""
    controls = Controls(hands.match.spec)
    for label, values, low, high in zip(
        controls.axis_labels, hands.axes.T, controls.axis_low, controls.axis_high, strict=True
    ):
        travel = max(-low, high) if np.isfinite(high - low) else np.abs(values).max()
        if not (low <= 0 <= high and 0 < travel < np.inf and len(values) >= _STUCK_STEPS):
            continue
        shares = values / travel
        is_still = np.abs(np.diff(shares, prepend=np.inf)) <= _STEADY
        near = shares[is_still & (np.abs(shares) < _DRIFT_TO)]
        rest = float(np.median(near)) if len(near) else 0
        there = np.sum(np.abs(near - rest) <= _STEADY)
        at_centre = np.sum(np.abs(shares) < _DRIFT_FROM / 2)
        if abs(rest) > _DRIFT_FROM and there > max(
            _OFTEN * len(values), len(near) / 2, 10 * at_centre
        ):
            yield Flaw(
                kind="stick drift",
                text=f'The stick "{label}" drifts: it rests at {rest * travel:.2g}, and not at 0.',
                advice="A bot learns that too. Record with a wider dead zone, or another gamepad.",
            ).at(hands.match, range(len(values)))


def dropped_steps(hands: Hands) -> Iterator[Flaw]:
    outcome, gaps = hands.match.outcome, np.diff(hands.clock[np.isfinite(hands.clock)])
    usual = np.median(gaps) if len(gaps) else 0
    is_steady = usual > 0 and not hands.match.spec.turn_based
    holes = np.flatnonzero((gaps > _GAP * usual) & is_steady)
    missing = round(float(np.sum(gaps[holes] / usual - 1))) if len(holes) else 0
    dropped = max(
        missing, outcome.late_steps or 0, outcome.handling.dropped_steps if outcome.handling else 0
    )
    if dropped > max(_MOST_LATE * outcome.steps, 2):
        yield Flaw(
            kind="dropped steps",
            text=f"{dropped:,} steps were dropped or late, and {outcome.steps:,} were kept.",
            advice="Record at a lower rate, or on a machine that does less else.",
        ).at(hands.match, range(holes[0], holes[-1] + 1) if len(holes) else None)
