"""Finding the axis that turns the view, from the optical flow when it is used."""

from copy import copy

import numpy as np
import scipy

from playmimic.core.arrays import Array, Bools, Floats
from playmimic.core.pictures import shrink_factor
from playmimic.training.dataset import subsample
from playmimic.training.examples import HIGH_RESOLUTION, Examples, Pan
from playmimic.training.settings import SMALL_CNN, Settings

_LOWEST_VIEW = 24  # pixels; the middle of a lower one has too few rows to find anything in
_MIN_PAIRS, _MAX_PAIRS = 30, 200  # of frames
_MIN_CORRELATION = 0.5
_DECISIONS_AT_REST = 9
_MIN_REACH = 0.25  # of the picture's width, at the end of the axis's travel
_CHANGE_GAIN, _MAX_CHANGE = 1.5, 4  # times the mean change
_RARE_USE, _RARE_SWITCH_WEIGHT = 0.03, 4.0


def with_pan(examples: Examples, settings: Settings) -> Examples:
    """Where an axis turns the view: with that pan, more pixels, and more weight on reactions."""
    coding, channels = examples.coding, examples.coding.frame_channels
    views = [
        index
        for index, channel in enumerate(channels)
        if channel.role == "rgb" and channel.shape[2:] <= (4,)  # colours last
        if channel.shape[0] >= max(_LOWEST_VIEW, channel.shape[1] / 5)
    ]
    if not (views and coding.axes.each and settings.pointer and settings.encoder == SMALL_CNN):
        return examples
    if examples.pointed_at is not None:
        return examples
    # Pictures of the view's size, such as its depth, are encoded together with it.
    alike = (each for each in channels if each.shape[:2] == channels[views[0]].shape[:2])
    shrink_by = coding.shrink_by | {
        each.name: shrink_factor(each, HIGH_RESOLUTION) for each in alike
    }
    high_res = copy(examples)
    high_res.coding = coding.model_copy(update={"shrink_by": shrink_by})

    is_pressed = (examples.switches != [switch.rest for switch in coding.switches]).any(axis=1)
    at_rest = ~scipy.ndimage.maximum_filter1d(is_pressed, _DECISIONS_AT_REST * coding.stride)
    # A car that reverses turns the other way, and a camera that trails it turns late.
    for usable, delay in (np.ones_like(at_rest), 0), (at_rest, 1), (at_rest, 2):
        if pan := _fit_pan(high_res, views[0], usable, delay):
            gains, high_res.switch_weights = reaction_weights(high_res, lead=bool(settings.lead))
            high_res.pan, high_res.weights = pan, examples.weights * gains
            return high_res
    return examples


def _fit_pan(examples: Examples, view: int, usable: Bools, delay: int) -> Pan | None:
    """From the flow that comes `delay` decisions after each of some rows."""
    stride = examples.coding.stride
    has_time = examples.dataset.steps_left >= (delay + 1) * stride
    rows = subsample(np.flatnonzero(usable & has_time), _MAX_PAIRS)
    if len(rows) < _MIN_PAIRS:
        return None
    flows = _flows(*(examples.frames(view, rows + n * stride) for n in (delay, delay + 1)))
    found = []
    for index, axis in enumerate(examples.coding.axes.each):
        is_free = ~np.isin(examples.axes[rows, index], axis.notches)
        values, seen = examples.axes[rows[is_free], index], flows[is_free]
        if axis.anchor or len(values) < _MIN_PAIRS or not (np.ptp(values) and np.ptp(seen)):
            continue
        correlation = scipy.stats.spearmanr(values, seen).statistic
        if abs(correlation) >= _MIN_CORRELATION:
            # Where one step turns the view only a little, the player still steers by the whole.
            least = _MIN_REACH / max(axis.high - axis.rest, axis.rest - axis.low)
            slope = max(abs(scipy.stats.siegelslopes(seen, values).slope), least)
            slope = float(np.copysign(slope, correlation))
            pan = Pan(view, index, slope * (axis.centre - axis.rest), slope * axis.scale)
            found.append((abs(correlation), pan))
    return max(found)[1] if found else None


def _flows(before: Array, after: Array) -> Floats:
    """Optical flow: how far the view moved to the right, in widths."""
    height, width = before.shape[1:3]
    # The middle rows: above and below them a game draws its gauges, which do not move.
    bands = np.nan_to_num([frames[:, height // 4 : height // 2 + 1] for frames in (before, after)])
    first, second = bands.reshape(*bands.shape[:4], -1).mean(-1, dtype=np.float32).clip(-1e6, 1e6)

    def overlap(grey: Floats, shift: int) -> Floats:
        return grey[..., max(shift, 0) : width + min(shift, 0)]

    shifts = sorted(range(-(width // 3), width // 3 + 1), key=abs)
    gaps = [np.abs(overlap(first, by) - overlap(second, -by)).mean(axis=(1, 2)) for by in shifts]
    return np.asarray(np.take(shifts, np.argmin(gaps, axis=0)) / width)


def reaction_weights(examples: Examples, *, lead: bool) -> tuple[Floats, Floats]:
    """For each row and each switch. Only the steps in which the axes change teach a bot to react.

    A view shows how the player is already turning, and going on with that is mostly right.
    """
    axes, by_player = examples.axes, ~examples.dataset.by_bot
    earlier = examples.dataset.shifted(-examples.coding.stride)
    is_used = np.hstack([axes, examples.switches]) != examples.coding.rests
    changes = np.square((axes - axes[earlier]) / (axes.std(axis=0) + 1e-12)).sum(axis=1)
    # Stopping and setting off keep their weight, so that waits and moves keep their lengths.
    is_under_way = is_used.any(axis=1) & by_player
    changes *= is_under_way & is_under_way[earlier]
    gains = 1 + _CHANGE_GAIN * np.minimum(changes / (changes.mean() + 1e-12), _MAX_CHANGE)
    gains /= gains.mean()
    # A rare switch would have no say in what the encoder looks for.
    is_rare = is_used[by_player, axes.shape[1] :].mean(axis=0) < _RARE_USE
    gains = gains[examples.next_decision] if lead else gains
    return gains, np.where(is_rare, _RARE_SWITCH_WEIGHT, 1.0)
