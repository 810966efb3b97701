"""Flaws in the numbers and the pictures that a player saw, from a sample of them."""

from collections.abc import Iterator, Sequence

import numpy as np

from playmimic.compare.paths import runs_of
from playmimic.core.arrays import Floats, Ints
from playmimic.core.controls import MASK, Controls, stack_channels
from playmimic.core.moves import FEATURES, without_illegal_moves
from playmimic.core.pictures import shrink_factor
from playmimic.core.spec import Channel, Spec
from playmimic.core.words import count
from playmimic.recordings.checks.actions import ActionTrace
from playmimic.recordings.checks.flaw import TRIM_IT, Flaw
from playmimic.recordings.codec import number_channels
from playmimic.recordings.match import Match, Track

_LEAK = 0.995  # in correlation. A place that follows the mouse closely stays below it.
_MIN_STEPS, _MAX_CELLS = 200, 4_000_000
_FROZEN_STEPS, _CHANGES_WHILE_STANDING, _BLACK = 60, 5, 8 / 255
_MAX_STRIDE, _SMALLEST_SIDE = 20, 24
_MATCHES_FOR_LAG, _STEPS_FOR_LAG, _MAX_LAG, _MAX_OPTIONS = 4, 400, 12, 20
_MIN_R2, _CLEARLY, _USUAL_LATENCY = 0.2, 3, 0.1


def nans(match: Match, track: Track) -> Iterator[Flaw]:
    for name, rows in (track.observations | track.actions).items():
        # A sensor may well give infinity, but no control does.
        is_bad = np.isnan(rows) | (np.isinf(rows) & (rows is track.actions.get(name)))
        steps = np.flatnonzero(is_bad.reshape(len(rows), -1).any(axis=1))
        if len(steps) and (name != FEATURES or _has_nan_move(track, steps)):
            text = f'"{name}" holds {"NaN" if np.isnan(rows).any() else "infinity"}.'
            advice = "Training refuses it. Trim the match, or leave it or the channel out."
            yield Flaw("nan", text, advice, name).at(match, range(steps[0], steps[-1] + 1))


def _has_nan_move(track: Track, steps: Ints) -> bool:
    rows = ({name: values[step] for name, values in track.observations.items()} for step in steps)
    return any(np.isnan(without_illegal_moves(row)[FEATURES]).any() for row in rows)


class NumberSample:
    """Finds constant channels, and values that leak the action, over all the matches."""

    def __init__(self, spec: Spec, steps: int) -> None:
        self._controls = Controls(spec)
        # What describes the moves is meant to give them away.
        self._channels = tuple(c for c in number_channels(spec) if c.name not in (FEATURES, MASK))
        width = sum(each.size for each in self._channels)
        self._stride, self._steps = 1 + steps * width // _MAX_CELLS, steps
        self._firsts: dict[str, Floats] = {}
        self._varying: set[str] = set()
        self._samples: list[tuple[Floats, Floats, Floats]] = []

    def add(self, trace: ActionTrace, track: Track) -> None:
        for name, rows in track.observations.items():
            if (rows != self._firsts.setdefault(name, rows[0].copy())).any():
                self._varying.add(name)
        later = np.arange(1, len(trace.match), self._stride)
        rows_of = {each.name: track.observations[each.name][later] for each in self._channels}
        seen = stack_channels(self._channels, rows_of, len(later))
        done = np.hstack([trace.axes, trace.switches])
        self._samples.append((seen, done[later], done[later - 1]))

    def flaws(self) -> Iterator[Flaw]:
        if self._steps < _MIN_STEPS:
            return
        for name in (each.name for each in self._channels if each.name not in self._varying):
            advice = "A bot ignores it. If it matters, record play in which it changes."
            yield Flaw("constant channel", f'The channel "{name}" is constant.', advice, name)
        seen, now, before = map(np.concatenate, zip(*self._samples, strict=True))
        if len(seen) < _MIN_STEPS / 2:
            return
        values = [(each.name, label) for each in self._channels for label in each.labels]
        controls = [*self._controls.axis_labels, *self._controls.switch_labels]
        correlations = np.maximum(*(np.abs(_unit(seen).T @ _unit(done)) for done in (now, before)))
        for (name, label), own in zip(values, correlations, strict=True):
            if own.max(initial=0) >= _LEAK:
                yield Flaw(
                    "leak",
                    f'"{label}" leaks the action: it correlates {own.max():.3f} with the control '
                    f'"{controls[own.argmax()]}".',
                    "If it only echoes that control, a bot will copy it and never react. "
                    f'Then put without = ["{label}"] into edits.toml.',
                    name,
                )


def _unit(table: Floats) -> Floats:
    centred = np.nan_to_num(table, posinf=0, neginf=0)
    centred = centred - centred[:1]  # Exactly 0 for a constant, which its mean may not give.
    centred -= centred.mean(axis=0)
    return np.asarray(centred / (np.linalg.norm(centred, axis=0) + 1e-300))


def dead_pictures(trace: ActionTrace) -> Iterator[Flaw]:
    """Black ones, and frozen ones."""
    match, rate = trace.match, trace.match.spec.nominal_rate
    stride = int(np.clip(rate / 2, 1, _MAX_STRIDE))
    thumbnails = _thumbnails(match, range(0, len(match), stride))
    if len(thumbnails) < 2:
        return
    is_black, name = thumbnails.max(axis=1) <= _BLACK, _cameras(match)[0].name
    for run in runs_of(is_black):
        if len(steps := range(run.start * stride, run[-1] * stride + 1)) > rate:
            text = f"The pictures are black for about {count(len(steps), 'step')}."
            advice = f"The capture may have failed, or this is a loading screen. {TRIM_IT}"
            yield Flaw("black pictures", text, advice, name).at(match, steps)
    for run in runs_of(~np.diff(thumbnails, axis=0).any(axis=1) & ~is_black[1:]):
        steps = range(run.start * stride, run.stop * stride + 1)
        stands = _stands(trace.speeds, steps)
        if stands and (np.abs(trace.event_steps - steps.start) <= rate).any():
            continue  # The game holds its player, as after a death.
        # A player who stands still may well press a button or two that shows nothing.
        least = _CHANGES_WHILE_STANDING if stands else 1
        if len(steps) >= _FROZEN_STEPS and trace.changes[steps][1:].sum() >= least:
            text = f"The picture is frozen for about {len(steps):,} steps, while the input changes."
            advice = f"The capture may have stalled. {TRIM_IT}"
            yield Flaw("frozen pictures", text, advice, name).at(match, steps)


def _stands(speeds: Floats | None, steps: range) -> bool:
    """Less than one brisk step in all may not move a pixel."""
    if speeds is None:
        return False
    return bool(np.nansum(speeds[steps.start : steps[-1]]) <= np.nanquantile(speeds, 0.9))


def lag(traces: Sequence[ActionTrace]) -> Iterator[Flaw]:
    """The picture should start and stop moving in the step in which the controls do."""
    first, lags = traces[0].match, range(-_MAX_LAG, _MAX_LAG + 1)
    causes, effects = [], []
    for trace in sorted(traces, key=lambda each: -len(each.match))[:_MATCHES_FOR_LAG]:
        thumbnails = _thumbnails(trace.match, range(min(len(trace.match), _STEPS_FOR_LAG)))
        if len(thumbnails) > 4 * _MAX_LAG:
            motion = np.abs(np.diff(thumbnails, axis=0)).mean(axis=1)
            options = [each[:, None] == np.arange(1, _MAX_OPTIONS) for each in trace.switches.T]
            use = np.hstack([np.abs(np.nan_to_num(trace.axes)), *options])
            change = np.diff(use[: len(motion)], axis=0)
            inner = np.arange(_MAX_LAG, len(change) - _MAX_LAG)
            effects.append(np.diff(motion)[inner])
            causes.append(np.stack([change[inner - each] for each in lags]))
    if not effects:
        return
    effect = np.concatenate(effects)
    # A cut to another scene would outweigh all else.
    effect = effect.clip(*np.quantile(effect, [0.01, 0.99]))
    fits = {each: _r2(cause, effect) for each, cause in zip(lags, np.hstack(causes), strict=True)}
    best = max(fits, key=fits.__getitem__)
    usual = range(max(round(_USUAL_LATENCY * first.spec.nominal_rate), 1) + 1)
    if fits[best] > max(_MIN_R2, _CLEARLY * max(fits[each] for each in usual if each in fits)):
        when = f"{count(abs(best), 'step')} {'after' if best > 0 else 'before'}"
        fix = first.edit.action_lag - best  # What was measured is after any edit.
        text = f"There is likely a lag: the picture moves {when} the controls do."
        advice = f"Unless the game itself is so slow, put action-lag = {fix} into edits.toml."
        yield Flaw("lag", text, advice, _cameras(first)[0].name)


def _r2(causes: Floats, effect: Floats) -> float:
    """The R squared of a linear fit, less what so many causes would explain by chance."""
    causes = causes[:, causes.any(axis=0)]
    if not (causes.size and effect.any()):
        return 0
    left = effect - causes @ np.linalg.lstsq(causes, effect, rcond=1e-8)[0]
    return float(1 - (left**2).sum() / (effect**2).sum() - 2 * causes.shape[1] / len(effect))


def _cameras(match: Match) -> list[Channel]:
    return [channel for channel in match.spec.observation if channel.role == "rgb"]


def _thumbnails(match: Match, steps: range) -> Floats:
    """A row of a few pixels for each step, from 0 to 1. No row at all where some were not kept."""
    rows = [
        frame.ravel() / np.float32(1 if frame.dtype.kind == "f" else 255)
        for camera in _cameras(match)[:1]
        for frame in match.read_frames(camera.name, steps, shrink_factor(camera, _SMALLEST_SIDE))
    ]
    return np.array(rows if len(rows) == len(steps) else [], np.float32)
