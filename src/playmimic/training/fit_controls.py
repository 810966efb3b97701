"""Working out from the recordings how each control is used."""

import numpy as np
from scipy.ndimage import median_filter

from playmimic.agents.bots.encoding import Axes, Axis
from playmimic.agents.bots.manifest import Switch
from playmimic.core.arrays import Array, Floats, Ints
from playmimic.core.controls import Controls
from playmimic.training.fit_features import linear_fit

_MOST_NOTCHES = 12
_LEAST_NOTCH_SHARE = 0.04
_LEAST_END_SHARE = 0.005
_LEAST_NOTCH_VISITS = 3
_ANCHOR_EXPLAINS = 0.75
_FEWEST_BY_CHANCE = 8
_RARELY = 0.03


def runs(values: Array) -> tuple[Ints, Ints]:
    """Where each stretch of equal values starts, and its length."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return starts, np.diff(starts, append=len(values))


def fit_switches(controls: Controls, switches: Ints) -> tuple[Switch, ...]:
    fitted = []
    for options, is_button in zip(switches.T, controls.is_button, strict=True):
        rest = 0 if is_button else int(np.bincount(options).argmax())
        starts, lengths = runs(options)
        presses = lengths[options[starts] != rest]
        usual, long = map(int, np.quantile(presses, [0.5, 0.9])) if presses.size else (1, 1)
        travel = (len(starts) - 1) / len(options)
        fitted.append(Switch(rest=rest, press=usual, long_press=long, travel=travel))
    return tuple(fitted)


def fit_rivals(values: Ints, switches: tuple[Switch, ...]) -> tuple[tuple[int, ...], ...]:
    """Group the switches that are used together far more seldom than chance would have it."""
    in_use = (values != [switch.rest for switch in switches]).astype(np.float32)
    by_chance = np.outer(in_use.sum(axis=0), in_use.mean(axis=0))
    are_rivals = (by_chance >= _FEWEST_BY_CHANCE) & (in_use.T @ in_use <= _RARELY * by_chance)
    groups: list[list[int]] = []
    for place in range(len(switches)):
        if home := next((group for group in groups if are_rivals[place, group].all()), None):
            home.append(place)
        else:
            groups.append([place])
    return tuple(map(tuple, groups))


def fit_axes(
    controls: Controls, values: Floats, levels: Floats, travels: Floats, *, anchors: bool
) -> Axes:
    weights, explained = linear_fit(levels, values)
    return Axes(
        each=tuple(
            _fit_axis(
                values[:, place],
                (controls.axis_low[place], controls.axis_high[place]),
                levels,
                weights[:, place] if anchors and explained[place] > _ANCHOR_EXPLAINS else None,
            ).model_copy(update={"travel": float(travels[place])})
            for place in range(values.shape[1])
        )
    )


def _fit_axis(
    values: Floats, allowed: tuple[float, float], levels: Floats, anchor: Floats | None
) -> Axis:
    # A scripted player may ask for more than the game allows; a bot does not.
    low, high = np.clip([values.min(), values.max()], *allowed).tolist()
    notches = _notches(values)
    remainder = values
    # An axis that names a place, such as a cursor, is learned as a step from where things are.
    if anchor is not None and np.isin(values, notches).mean() < 0.05:
        remainder, notches = values - levels @ anchor, ()
    else:
        anchor = None
    return Axis(
        low=low,
        high=high,
        rest=0.0 if low <= 0 <= high else next(iter(notches), float(np.median(values))),
        centre=float(remainder.mean()),
        scale=float(max(remainder.std(), 1e-3 * values.std())) if low < high else 1.0,
        anchor=() if anchor is None else tuple(anchor.tolist()),
        notches=notches,
        is_key=bool(np.isin(values, notches).all()),
    )


def _notches(values: Floats) -> tuple[float, ...]:
    """The values that players keep coming back to exactly, commonest first."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > _MOST_NOTCHES:
        visits = np.unique(values[runs(values)[0]], return_counts=True)[1]
        # On a pixel grid every value repeats, so a notch must stand out from its neighbours.
        stands_out = counts > 4 * median_filter(counts, size=9, mode="mirror")
        is_notch = np.where(
            np.isin(distinct, [0, distinct[0], distinct[-1]]),
            counts >= _LEAST_END_SHARE * len(values),
            stands_out & (counts >= _LEAST_NOTCH_SHARE * len(values)),
        ) & (visits >= _LEAST_NOTCH_VISITS)
        distinct, counts = distinct[is_notch], counts[is_notch]
    return tuple(distinct[np.argsort(-counts, kind="stable")[:_MOST_NOTCHES]].tolist())
