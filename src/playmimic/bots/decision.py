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
    options = np.arange(weighed.logits.shape[1])
    evenly = np.zeros(len(options))
    switches = [
        pick(logits, evenly, options != switch.rest, style, rng)
        for logits, switch in zip(weighed.logits, coding.switches, strict=False)
    ]
    if not coding.axes.each:
        return np.empty(0), np.array(switches, int)
    chosen = pick(weighed.log_p, weighed.log_q, _same_notches(weighed.notches), style, rng)
    axes = coding.axes.decode(weighed.offsets[chosen], weighed.notches[chosen], levels)
    return axes, np.array(switches, int)


def _same_notches(notches: Ints) -> Ints:
    """A group number for each candidate, shared by those with every axis in the same notch."""
    rows = np.ascontiguousarray(notches, np.uint8).view(f"V{notches.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]
