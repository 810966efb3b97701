"""Finding the axis that turns the view, from how the picture slides when it is used."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.ndimage import maximum_filter1d

from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.training.examples import Examples
from playmimic.training.rows import spread_rows

_PAIRS = 200
_FEWEST_PAIRS = 30
_LEAST_CORRELATION = 0.5
_DECISIONS_AT_REST = 9
_LEAST_REACH = 0.25  # of the picture's width, at the end of the axis's travel


class Pan(NamedTuple):
    """The player turns toward the column `centre + scale * offset`, in widths from the middle."""

    axis: int
    centre: float
    scale: float


def find_pan(examples: Examples, read: Callable[[Ints], Array]) -> Pan | None:
    if not examples.coding.axes.each:
        return None
    every = np.ones(len(examples.axes), bool)
    # A car that reverses turns the other way, and a camera that trails it turns late.
    tries = (every, 0), (_with_buttons_at_rest(examples), 1), (_with_buttons_at_rest(examples), 2)
    return next(filter(None, (_pan_at(examples, read, *each) for each in tries)), None)


def _with_buttons_at_rest(examples: Examples) -> Bools:
    rests = [switch.rest for switch in examples.coding.switches]
    is_used = (examples.switches != rests).any(axis=1)
    return ~maximum_filter1d(is_used, _DECISIONS_AT_REST * examples.coding.stride)


def _pan_at(
    examples: Examples, read: Callable[[Ints], Array], usable: Bools, delay: int
) -> Pan | None:
    """From the slide that comes `delay` decisions after each of some rows."""
    coding = examples.coding
    has_time = examples.recorded.steps_left >= (delay + 1) * coding.stride
    rows = spread_rows(np.flatnonzero(usable & has_time), _PAIRS)
    if len(rows) < _FEWEST_PAIRS:
        return None
    slides = _slides(read(rows + delay * coding.stride), read(rows + (delay + 1) * coding.stride))
    found = []
    for place, axis in enumerate(coding.axes.each):
        is_free = ~np.isin(examples.axes[rows, place], axis.notches)
        values, seen = examples.axes[rows[is_free], place], slides[is_free]
        if axis.anchor or len(values) < _FEWEST_PAIRS or not (np.ptp(values) and np.ptp(seen)):
            continue
        correlation = scipy.stats.spearmanr(values, seen).statistic
        if abs(correlation) >= _LEAST_CORRELATION:
            # Where one step turns the view only a little, the player still steers by the whole.
            least = _LEAST_REACH / max(axis.high - axis.rest, axis.rest - axis.low)
            pace = np.sign(correlation) * max(
                abs(scipy.stats.siegelslopes(seen, values).slope), least
            )
            pan = Pan(place, float(pace * (axis.centre - axis.rest)), float(pace * axis.scale))
            found.append((abs(correlation), pan))
    return max(found)[1] if found else None


def _slides(before: Array, after: Array) -> Floats:
    """How far the view moved to the right, in widths."""
    height, width = before.shape[1:3]
    # The middle rows: above and below them a game draws its gauges, which do not move.
    band = slice(height // 4, height // 2 + 1)
    first, second = (
        np.nan_to_num(frames[:, band].reshape(len(frames), -1, width, frames[0, 0, 0].size))
        .mean(axis=3, dtype=np.float32)
        .clip(-1e6, 1e6)
        for frames in (before, after)
    )
    shifts = sorted(range(-(width // 3), width // 3 + 1), key=abs)
    gaps = [
        np.abs(
            first[..., max(shift, 0) : width + min(shift, 0)]
            - second[..., max(-shift, 0) : width - max(shift, 0)]
        ).mean(axis=(1, 2))
        for shift in shifts
    ]
    return np.asarray(np.take(shifts, np.argmin(gaps, axis=0)) / width)
