"""From what the network weighed to the position of each control."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from playmimic.agents.bots.manifest import Coding, Style
from playmimic.agents.bots.network import PolicyOutput
from playmimic.agents.bots.sampling import pick
from playmimic.core.arrays import Array, Floats, Ints
from playmimic.core.controls import Controls

_T = TypeVar("_T")


class Noise(NamedTuple, Generic[_T]):
    """The uniform random numbers that one decision takes."""

    candidates: _T  # The network draws them with it.
    axes: _T
    switches: list[_T]  # for each group of rivals


def noise_shapes(coding: Coding, noise_shape: tuple[int, ...]) -> Noise[tuple[int, ...]]:
    options = int(Controls(coding.spec).option_counts.max(initial=1))
    switches: list[tuple[int, ...]] = [(2, len(rivals) * options + 1) for rivals in coding.rivals]
    return Noise(noise_shape, (2, noise_shape[-2]), switches)


def sample_action(
    weighed: PolicyOutput[Array],
    levels: Floats,
    coding: Coding,
    style: Style,
    luck: Noise[Floats],
    warmest: float | None = None,
) -> tuple[Floats, Ints]:
    """One row of axes and one of switches.

    `warmest` is for a bot that is under way: a limit to the temperature of its axes. One that is
    waiting sets off by the temperature of whether to act at all, and is sharpened no further.
    """
    if not coding.axes.each:
        return np.empty(0), _switches(weighed.logits, coding, style, luck.switches)
    groups = _same_notches(weighed.notches)
    temperatures, logits = (style.rest_temperature, style.axis_temperature), weighed.logits
    if warmest is not None:
        logits = _with_surer_presses(logits, style)
        coolest = min(*temperatures, warmest)
        temperatures = coolest, coolest
    chosen = pick(weighed.log_p, weighed.log_q, groups, temperatures, luck.axes)
    axes = coding.axes.decode(weighed.offsets[chosen], weighed.notches[chosen], levels)
    return axes, _switches(logits + weighed.shifts[chosen], coding, style, luck.switches)


def _with_surer_presses(logits: Floats, style: Style) -> Floats:
    logits = logits.copy()
    for options, pivot in zip(logits, style.press_pivots, strict=False):
        if pivot is not None:
            odds = options[1] - options[0]
            options[1] = options[0] + pivot + (odds - pivot) / style.press_temperature
    return logits


def _switches(logits: Floats, coding: Coding, style: Style, lucks: list[Floats]) -> Ints:
    """Rivals are drawn as one choice. Drawn apart, a bot would walk off while it picks up."""
    taken = np.array([switch.rest for switch in coding.switches], int)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    chances /= chances.sum(axis=1, keepdims=True)
    temperatures = style.rest_temperature, style.choice_temperature
    for rivals, luck in zip(map(list, coding.rivals), lucks, strict=True):
        acting = chances[rivals]
        rests = np.arange(len(rivals)), taken[rivals]
        resting = acting[rests].sum() - (len(rivals) - 1)
        acting[rests] = 0
        with np.errstate(divide="ignore"):
            log_p = np.log(np.append(acting, max(resting, 0)))
        is_rest = np.arange(len(log_p)) == acting.size
        chosen = pick(log_p, np.zeros(len(log_p)), is_rest.astype(int), temperatures, luck)
        if not is_rest[chosen]:
            rival, option = divmod(chosen, acting.shape[1])
            taken[rivals[rival]] = option
    return taken


def _same_notches(notches: Ints) -> Ints:
    """A group number for each candidate, shared by those with every axis in the same notch."""
    slots, axes = int(notches.max()) + 1, notches.shape[1]
    if slots**axes <= len(notches):
        return np.asarray(notches @ slots ** np.arange(axes))
    rows = np.ascontiguousarray(notches, np.uint8).view(f"V{notches.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]
