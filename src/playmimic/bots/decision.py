"""From what the network weighed to the position of each control."""

import numpy as np

from playmimic.bots.manifest import Coding, Style
from playmimic.bots.network import Weighed
from playmimic.bots.sampling import pick
from playmimic.core.arrays import Array, Floats, Ints


def decide(
    weighed: Weighed[Array], levels: Floats, coding: Coding, style: Style, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """One row of axes and one of switches."""
    switches = _switches(weighed.logits, coding, style, rng)
    if not coding.axes.each:
        return np.empty(0), switches
    groups = _same_notches(weighed.notches)
    temperatures = style.rest_temperature, style.axis_temperature
    chosen = pick(weighed.log_p, weighed.log_q, groups, temperatures, rng)
    return coding.axes.decode(weighed.offsets[chosen], weighed.notches[chosen], levels), switches


def _switches(logits: Floats, coding: Coding, style: Style, rng: np.random.Generator) -> Ints:
    """Rivals are drawn as one choice. Drawn apart, a bot would walk off while it picks up."""
    taken = np.array([switch.rest for switch in coding.switches], int)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    chances /= chances.sum(axis=1, keepdims=True)
    temperatures = style.rest_temperature, style.choice_temperature
    for rivals in map(list, coding.rivals):
        acting = chances[rivals]
        rests = np.arange(len(rivals)), taken[rivals]
        resting = acting[rests].sum() - (len(rivals) - 1)
        acting[rests] = 0
        with np.errstate(divide="ignore"):
            log_p = np.log(np.append(acting, max(resting, 0)))
        is_rest = np.arange(len(log_p)) == acting.size
        chosen = pick(log_p, np.zeros(len(log_p)), is_rest, temperatures, rng)
        if not is_rest[chosen]:
            rival, option = divmod(chosen, acting.shape[1])
            taken[rivals[rival]] = option
    return taken


def _same_notches(notches: Ints) -> Ints:
    """A group number for each candidate, shared by those with every axis in the same notch."""
    rows = np.ascontiguousarray(notches, np.uint8).view(f"V{notches.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]
