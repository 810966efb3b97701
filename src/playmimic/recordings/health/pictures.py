"""Flaws in a match's pictures, from a sample of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from playmimic.compare.paths import runs_of
from playmimic.core.arrays import Array, Floats
from playmimic.core.pictures import shrink_factor
from playmimic.core.words import count
from playmimic.recordings.health.flaw import CUT_IT_OUT, Flaw
from playmimic.recordings.health.hands import Hands
from playmimic.recordings.match import Match

_FROZEN_STEPS, _CHANGES_WHILE_STANDING, _BLACK = 60, 5, 8 / 255
_LONGEST_STRIDE, _SMALLEST_SIDE = 20, 24
_MATCHES_FOR_LAG, _STEPS_FOR_LAG, _LONGEST_LAG = 4, 400, 12
_MOST_OPTIONS = 20
_LEAST_FIT, _CLEARLY, _USUAL_LATENCY = 0.2, 3, 0.1


def blind_spells(hands: Hands) -> Iterator[Flaw]:
    match = hands.match
    stride = int(np.clip(match.spec.nominal_rate / 2, 1, _LONGEST_STRIDE))
    views = _views(match, range(0, len(match), stride))
    if len(views) < 2:
        return
    is_black = views.max(axis=1) <= _BLACK
    for run in runs_of(is_black):
        if len(steps := _steps(run, stride)) > match.spec.nominal_rate:
            text = f"The pictures are black for about {count(len(steps), 'step')}."
            advice = f"The capture may have failed, or this is a loading screen. {CUT_IT_OUT}"
            yield Flaw(kind="black pictures", channel=_view_of(match), text=text, advice=advice).at(
                match, steps
            )
    for run in runs_of(~np.diff(views, axis=0).any(axis=1) & ~is_black[1:]):
        steps = range(run.start * stride, run.stop * stride + 1)
        stands = _stands(hands, steps)
        if stands and (np.abs(hands.event_steps - steps.start) <= match.spec.nominal_rate).any():
            continue  # The game holds its player, as after a death.
        # A player who stands still may well press a button or two that shows nothing.
        least = _CHANGES_WHILE_STANDING if stands else 1
        if len(steps) >= _FROZEN_STEPS and hands.changes[steps][1:].sum() >= least:
            yield Flaw(
                kind="frozen pictures",
                channel=_view_of(match),
                text=f"The picture is frozen for about {count(len(steps), 'step')}, while the "
                "input changes.",
                advice=f"The capture may have stalled. {CUT_IT_OUT}",
            ).at(match, steps)


def _stands(hands: Hands, steps: range) -> bool:
    """Less than one brisk step in all may not move a pixel."""
    if (strides := hands.strides) is None:
        return False
    return bool(np.nansum(strides[steps.start : steps[-1]]) <= np.nanquantile(strides, 0.9))


def lag(every: Sequence[Hands]) -> Iterator[Flaw]:
    """The picture should start and stop moving in the step in which the controls do."""
    lags = range(-_LONGEST_LAG, _LONGEST_LAG + 1)
    causes, effects = [], []
    for hands in sorted(every, key=lambda each: -len(each.match))[:_MATCHES_FOR_LAG]:
        views = _views(hands.match, range(min(len(hands.match), _STEPS_FOR_LAG)))
        if len(views) > 4 * _LONGEST_LAG:
            motion = np.abs(np.diff(views, axis=0)).mean(axis=1)
            use = np.diff(_use_of_controls(hands)[: len(motion)], axis=0)
            inner = np.arange(_LONGEST_LAG, len(use) - _LONGEST_LAG)
            effects.append(np.diff(motion)[inner])
            causes.append(np.stack([use[inner - each] for each in lags]))
    if not effects:
        return
    effect = np.concatenate(effects)
    # A cut to another scene would outweigh all else.
    effect = effect.clip(*np.quantile(effect, [0.01, 0.99]))
    fits = {each: _fit(cause, effect) for each, cause in zip(lags, np.hstack(causes), strict=True)}
    best = max(fits, key=fits.__getitem__)
    usual = range(max(round(_USUAL_LATENCY * every[0].match.spec.nominal_rate), 1) + 1)
    if fits[best] > max(_LEAST_FIT, _CLEARLY * max(fits[each] for each in usual if each in fits)):
        order = "after" if best > 0 else "before"
        mend = every[0].match.edit.action_lag - best  # What was measured is after any edit.
        yield Flaw(
            kind="lag",
            channel=_view_of(every[0].match),
            text=f"There is likely a lag: the picture moves {count(abs(best), 'step')} {order} the "
            "controls do.",
            advice=f"Unless the game itself is so slow, put action-lag = {mend} into edits.toml.",
        )


def _view_of(match: Match) -> str:
    return next(each.name for each in match.spec.observation if each.role == "rgb")


def _steps(samples: range, stride: int) -> range:
    return range(samples.start * stride, (samples.stop - 1) * stride + 1)


def _views(match: Match, steps: range) -> Floats:
    """A row of a few pixels for each step, from 0 to 1. None at all where some were not kept."""
    views: list[Array] = []
    channels = [each for each in enumerate(match.spec.observation) if each[1].role == "rgb"]
    for place, channel in channels[:1]:
        shrink_by = shrink_factor(channel, _SMALLEST_SIDE)
        with closing(match.connect()) as database:
            for step in steps:
                if (frame := match.read_frame(database, place, step, shrink_by)) is None:
                    return np.empty((0, 0))
                views.append(frame.ravel() / np.float32(255 if frame.dtype.kind != "f" else 1))
    return np.array(views, np.float32)


def _use_of_controls(hands: Hands) -> Floats:
    options = [column[:, None] == np.arange(1, _MOST_OPTIONS) for column in hands.switches.T]
    return np.hstack([np.abs(np.nan_to_num(hands.axes)), *options])


def _fit(causes: Floats, effect: Floats) -> float:
    """The share of the effect that a line explains, less what so many causes would by chance."""
    causes = causes[:, causes.any(axis=0)]
    if not (causes.size and effect.any()):
        return 0
    left = effect - causes @ np.linalg.lstsq(causes, effect, rcond=1e-8)[0]
    return float(1 - (left**2).sum() / (effect**2).sum() - 2 * causes.shape[1] / len(effect))
