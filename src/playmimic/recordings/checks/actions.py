"""Flaws in a match's controls and its timing."""

from collections.abc import Iterator, Sequence

import numpy as np

from playmimic.compare.controls import ControlSettings
from playmimic.compare.paths import runs_of, strides_of, without_gaps
from playmimic.core.arrays import Bools
from playmimic.core.controls import Controls
from playmimic.core.words import count
from playmimic.recordings.checks.flaw import TRIM_IT, Flaw
from playmimic.recordings.match import Match, Track

_BLANK_STEPS, _BLANK_SECONDS, _IDLE_STEPS, _IDLE_SECONDS = 100, 3, 150, 10
_STUCK_STEPS, _STUCK_SECONDS = 50, 20
_DRIFT_FROM, _DRIFT_TO, _STEADY, _OFTEN = 0.01, 0.2, 0.01, 0.15
_MAX_LATE, _GAP = 0.02, 1.75


class ActionTrace:
    """What a player did in one match, without what it saw."""

    def __init__(self, match: Match, track: Track) -> None:
        self.match, self.clock = match, track.clock
        self.axes, self.switches = Controls(match.spec).flatten(track.actions)
        self.is_at_rest = np.asarray(
            ~ControlSettings.read(match.spec.action, track.actions).settings.any(1)
        )
        places = track.positions
        self.speeds = None if places is None else strides_of(without_gaps(places))
        self.event_steps = np.array([step for step, _ in track.events], int)
        both = np.hstack([self.axes, self.switches])
        self.changes: Bools = np.asarray(np.diff(both, axis=0, prepend=both[:1]).any(axis=1))

    def steps(self, least: int, seconds: float) -> float:
        return max(least, seconds * self.match.spec.nominal_rate)


def pauses(traces: Sequence[ActionTrace]) -> Iterator[Flaw]:
    """Long ones, beside the pauses that this game usually has."""
    found = [(trace, run) for trace in traces for run in runs_of(trace.is_at_rest)]
    lengths = [len(run) for _, run in found]
    unusual = 4 * np.quantile(lengths, 0.8) if len(lengths) >= 20 else 0
    speeds = np.concatenate([[], *(trace.speeds for trace in traces if trace.speeds is not None)])
    pace = np.median(speeds[speeds > 0]) if speeds.any() else np.inf
    for trace, run in found:
        # A choice's first option may be a move like any other, and a turn may take any time.
        is_too_short = len(run) < max(unusual, trace.steps(_BLANK_STEPS, _BLANK_SECONDS))
        if is_too_short or trace.changes[run][1:].mean() > 0.5:
            continue
        own = np.empty(0) if trace.speeds is None else trace.speeds
        after_coasting = own[run.start + len(run) // 2 : run.stop]
        if len(after_coasting) and np.median(after_coasting) > pace / 2:
            text = f"The player moves while the input is blank, for {count(len(run), 'step')}."
            advice = f"A control may be missing from the recording. {TRIM_IT}"
            yield Flaw("blank input", text, advice).at(trace.match, run)
        elif len(run) >= trace.steps(_IDLE_STEPS, _IDLE_SECONDS):
            text = f"The player is idle for {count(len(run), 'step')}."
            advice = f"A bot learns to wait as long. If that is not wanted: {TRIM_IT}"
            yield Flaw("idle", text, advice).at(trace.match, run)


def buttons(traces: Sequence[ActionTrace]) -> Iterator[Flaw]:
    controls = Controls(traces[0].match.spec)
    steps = sum(len(trace.switches) for trace in traces)
    for place in np.flatnonzero(controls.option_counts == 2):
        label = controls.switch_labels[place]
        presses = [(each, run) for each in traces for run in runs_of(each.switches[:, place] > 0)]
        lengths = [len(run) for _, run in presses]
        unusual = 20 * np.quantile(lengths, 0.8) if len(lengths) >= 10 else np.inf
        for trace, run in presses if controls.is_button[place] else ():
            is_whole = len(run) == len(trace.switches) >= _STUCK_STEPS
            if is_whole or len(run) >= max(unusual, trace.steps(_STUCK_STEPS, _STUCK_SECONDS)):
                how_long = "from the first step to the last" if is_whole else "for very long"
                text = f'The button "{label}" seems stuck: it is down {how_long}.'
                advice = f"If the player did not hold it: {TRIM_IT}"
                yield Flaw("stuck button", text, advice).at(trace.match, run)
        if len(lengths) < 5 and steps >= traces[0].steps(1000, 120) and sum(lengths) < steps / 100:
            text = f'The button "{label}" is rare: {count(len(lengths), "press")} in all.'
            advice = "A bot will hardly use it. If it matters, record play that needs it."
            flaw = Flaw("rare button", text, advice)
            yield flaw.at(presses[0][0].match, presses[0][1]) if presses else flaw


def drift(trace: ActionTrace) -> Iterator[Flaw]:
    """A stick that is often still near its centre, and never at it."""
    controls = Controls(trace.match.spec)
    for label, values, low, high in zip(
        controls.axis_labels, trace.axes.T, controls.axis_low, controls.axis_high, strict=True
    ):
        travel = max(-low, high) if np.isfinite(high - low) else np.abs(values).max()
        if not (low <= 0 <= high and 0 < travel < np.inf and len(values) >= _STUCK_STEPS):
            continue
        shares = values / travel
        is_still = np.abs(np.diff(shares, prepend=np.inf)) <= _STEADY
        near = shares[is_still & (np.abs(shares) < _DRIFT_TO)]
        rest = float(np.median(near)) if len(near) else 0
        at_centre = np.sum(np.abs(shares) < _DRIFT_FROM / 2)
        often = max(_OFTEN * len(values), len(near) / 2, 10 * at_centre)
        if abs(rest) > _DRIFT_FROM and np.sum(np.abs(near - rest) <= _STEADY) > often:
            text = f'The stick "{label}" drifts: it rests at {rest * travel:.2g}, and not at 0.'
            advice = "A bot learns that too. Record with a wider dead zone, or another gamepad."
            yield Flaw("stick drift", text, advice).at(trace.match, range(len(values)))


def dropped_steps(trace: ActionTrace) -> Iterator[Flaw]:
    outcome, gaps = trace.match.outcome, np.diff(trace.clock[np.isfinite(trace.clock)])
    usual = np.median(gaps) if len(gaps) else 0
    is_steady = usual > 0 and not trace.match.spec.turn_based
    holes = np.flatnonzero((gaps > _GAP * usual) & is_steady)
    missing = round(float(np.sum(gaps[holes] / usual - 1))) if len(holes) else 0
    in_window = outcome.handling.dropped_steps if outcome.handling else 0
    dropped = max(missing, outcome.late_steps or 0, in_window)
    if dropped > max(_MAX_LATE * outcome.steps, 2):
        text = f"{dropped:,} steps were dropped or late, and {outcome.steps:,} were kept."
        advice = "Record at a lower rate, or on a machine that does less else."
        steps = range(holes[0], holes[-1] + 1) if len(holes) else None
        yield Flaw("dropped steps", text, advice).at(trace.match, steps)
