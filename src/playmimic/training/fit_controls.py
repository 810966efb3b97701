"""Statistics of how the players used each control, which the bot's file keeps."""

import math

import numpy as np
from scipy.ndimage import median_filter

from playmimic.agents.bots.encoding import Axes, Axis
from playmimic.agents.bots.manifest import Coding, Recoveries, Switch
from playmimic.agents.bots.policy import is_trying_to_move
from playmimic.compare.controls import DEAD_ZONE, MAX_SETTINGS, ControlSettings, fit_motion_model
from playmimic.core.arrays import Array, Floats, Ints
from playmimic.core.errors import InputError
from playmimic.training.dataset import Dataset, subsample
from playmimic.training.fit_features import ridge
from playmimic.training.settings import Settings

_MIN_DECISION_RATE = 15
_MAX_NOTCHES, _MIN_NOTCH_VISITS = 12, 3
_MIN_NOTCH_SHARE, _MIN_END_SHARE = 0.04, 0.005  # of the steps
_ANCHOR_EXPLAINS = 0.75  # of an axis's variance
_CRAWL, _LEAP = 0.1, 10.0  # times the players' usual speed
_SHORTEST_STUCK_SECONDS, _MIN_PATIENCE_SECONDS = 0.4, 0.8
_SECONDS_BEFORE, _SECONDS_AFTER = 0.2, 1.3  # of a recovery, from the moment that it works
_SECONDS_OF_PLAY = 0.4
_MIN_RECOVERIES, _MAX_RECOVERIES = 5, 24


def _runs(values: Array) -> tuple[Ints, Ints]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return starts, np.diff(starts, append=len(values))


def fit_switches(dataset: Dataset) -> tuple[Switch, ...]:
    fitted = []
    for options, is_button in zip(dataset.switches.T, dataset.controls.is_button, strict=True):
        rest = 0 if is_button else int(np.bincount(options).argmax())
        starts, lengths = _runs(options)
        presses = lengths[options[starts] != rest]
        presses = presses if presses.size else np.ones(1, int)
        usual, long = map(int, np.quantile(presses, [0.5, 0.9]))
        travel = (len(starts) - 1) / len(options)
        held = {"press": usual, "long_press": long, "mean_press": presses.mean()}
        fitted.append(Switch(rest=rest, travel=travel, **held))
    return tuple(fitted)


def fit_stride(dataset: Dataset, switches: tuple[Switch, ...], settings: Settings) -> int:
    """The frame skip: steps from one decision to the next."""
    spec, is_masked = dataset.spec, dataset.controls.is_masked
    if settings.decision_rate is not None:
        if spec.rate is None or spec.turn_based:
            reason = "is turn-based" if spec.turn_based else "does not say its steps a second"
            raise InputError(f"--decision-rate cannot be used: the recorded game {reason}.")
        if (stride := max(1, round(spec.rate / settings.decision_rate))) > 1 and is_masked:
            raise InputError(
                "--decision-rate cannot be used: the recorded game has an action mask, and a move "
                "that is held may stop being legal."
            )
        return stride
    # A picture costs more than all else in a step, so skip as many as the controls allow.
    if not (dataset.frame_channels and settings.frame_skip and spec.rate):
        return 1
    presses = [switch.press for switch in switches if switch.travel]
    longest = min([int(spec.rate / _MIN_DECISION_RATE), *presses])
    for stride in range(1 if spec.turn_based or is_masked else longest, 1, -1):
        later = dataset.shifted(stride)
        moved = np.square(dataset.axes[later] - dataset.axes).mean(axis=0)
        switched = (dataset.switches[later] != dataset.switches).mean(axis=0)
        if (moved <= 0.4 * dataset.axes.var(axis=0)).all() and (switched <= 0.15).all():
            return stride
    return 1


def switch_targets(dataset: Dataset, switches: tuple[Switch, ...], stride: int) -> Ints:
    """A press too short to last until a decision counts for the decision before it."""
    targets: Ints = dataset.switches.copy()
    for target, options, switch in zip(targets.T, dataset.switches.T, switches, strict=True):
        _, lengths = _runs(options)
        is_tap = (np.repeat(lengths, lengths) < stride) & (options != switch.rest)
        for ahead in map(dataset.shifted, range(1, stride)):
            np.copyto(target, options[ahead], where=is_tap[ahead] & (target == switch.rest))
    return targets


def group_switches(targets: Ints, switches: tuple[Switch, ...]) -> tuple[tuple[int, ...], ...]:
    """Group the switches that are used together far more seldom than chance would have it."""
    in_use = (targets != [switch.rest for switch in switches]).astype(np.float32)
    by_chance = np.outer(in_use.sum(axis=0), in_use.mean(axis=0))
    are_exclusive = (by_chance >= 8) & (in_use.T @ in_use <= 0.03 * by_chance)
    groups: list[list[int]] = []
    for index in range(len(switches)):
        if group := next((each for each in groups if are_exclusive[index, each].all()), None):
            group.append(index)
        else:
            groups.append([index])
    return tuple(map(tuple, groups))


def fit_axes(dataset: Dataset, targets: Floats, levels: Floats, *, anchors: bool) -> Axes:
    weights, explained = ridge(levels, targets)
    travels = np.abs(dataset.axes[dataset.shifted(1)] - dataset.axes).sum(axis=0)
    travels /= max(np.count_nonzero(dataset.steps_left), 1)
    fitted = []
    for index, values in enumerate(targets.T):
        low, high, notches = float(values.min()), float(values.max()), _notches(values)
        if index in dataset.controls.pointer:  # A target may lie where none did before.
            low, high, notches = 0.0, 1.0, ()
        # An axis that names a place, such as a cursor, is learned as a step from where things are.
        anchor, residual, in_notches = (), values, np.isin(values, notches).mean()
        if anchors and explained[index] > _ANCHOR_EXPLAINS and in_notches < 0.05:
            anchor, notches = weights[:, index].tolist(), ()
            residual = values - levels @ weights[:, index]
        axis = Axis(
            low=low,
            high=high,
            rest=0.0 if low <= 0 <= high else next(iter(notches), float(np.median(values))),
            centre=residual.mean(),
            scale=max(residual.std(), 1e-3 * values.std()) if np.ptp(values) else 1.0,
            anchor=anchor,
            notches=notches,
            is_key=bool(np.isin(values, notches).all()),
            travel=travels[index],
        )
        fitted.append(axis)
    return Axes(each=tuple(fitted))


def _notches(values: Floats) -> tuple[float, ...]:
    """The values that players keep coming back to exactly, commonest first."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > _MAX_NOTCHES:
        _, visits = np.unique(values[_runs(values)[0]], return_counts=True)
        # On a pixel grid every value repeats, so a notch must stand out from its neighbours.
        stands_out = counts > 4 * median_filter(counts, size=9, mode="mirror")
        is_notch = np.where(
            np.isin(distinct, [0, distinct[0], distinct[-1]]),
            counts >= _MIN_END_SHARE * len(values),
            stands_out & (counts >= _MIN_NOTCH_SHARE * len(values)),
        ) & (visits >= _MIN_NOTCH_VISITS)
        distinct, counts = distinct[is_notch], counts[is_notch]
    return tuple(distinct[np.argsort(-counts, kind="stable")[:_MAX_NOTCHES]].tolist())


def usual_wait(dataset: Dataset, coding: Coding) -> int:
    """The median number of steps for which every control stayed at rest, in mid-match."""
    waits = (dataset.actions == coding.rests).all(axis=1)
    starts, lengths = _runs(waits)
    is_mid_match = (dataset.step_of[starts] > 0) & (dataset.steps_left[starts] >= lengths)
    lengths = lengths[waits[starts] & is_mid_match]
    return int(np.median(lengths)) if len(lengths) else 0


def fit_recoveries(
    dataset: Dataset, coding: Coding, levels: Floats, columns: tuple[int, ...]
) -> Recoveries | None:
    """What the players did where they had tried to move, could not, and then got free."""
    rate, stride, actions = dataset.spec.rate, coding.stride, dataset.actions
    # A cursor's old places mean nothing elsewhere, and an old move may not be legal any more.
    if dataset.spec.turn_based or dataset.controls.is_masked or coding.axes.any_anchored:
        return None
    # In a log with seconds between its steps, a whole recovery falls between two of them.
    if not (columns and rate and round(_SECONDS_AFTER * rate)):
        return None
    units = dataset.positions[np.isfinite(dataset.positions).all(axis=1)].std(axis=0)
    at = levels[:, list(columns)] * units
    speeds, moved = (np.linalg.norm(at[dataset.shifted(n)] - at, axis=1) for n in (1, stride))
    if not moved.any():
        return None
    usual = float(np.median(moved[moved > 0]))
    crawl, leap = _CRAWL * usual, _LEAP * usual
    pushes = _moving_ranges(dataset, coding, np.where(speeds < leap, speeds, 0))
    stuck = (moved < crawl) & is_trying_to_move(pushes, actions) & (dataset.steps_left > 0)
    starts, lengths = _runs(stuck)
    is_long = stuck[starts] & (lengths >= _SHORTEST_STUCK_SECONDS * rate)
    ends, lengths = (starts + lengths)[is_long], lengths[is_long]

    window = np.arange(-round(_SECONDS_BEFORE * rate), round(_SECONDS_AFTER * rate), stride)
    is_whole = dataset.steps_left[ends] > _SECONDS_AFTER * rate
    rows, lengths = ends[is_whole, None] + window, lengths[is_whole]
    freed = np.flatnonzero((moved[rows].max(axis=1) < leap) & (moved[rows].mean(axis=1) > crawl))
    longest = np.quantile(lengths, 0.9) if len(lengths) else 0
    if len(freed) >= _MIN_RECOVERIES:
        rows, longest = rows[freed], np.quantile(lengths[freed], 0.9)
    else:  # They were hardly ever stuck. Any moment of their play beats pushing at a wall for ever.
        window = np.arange(0, math.ceil(_SECONDS_OF_PLAY * rate), stride)
        rows = np.flatnonzero((dataset.steps_left > window[-1]) & (moved > crawl))[:, None] + window
    if not len(rows):
        return None
    patience = max(longest, _MIN_PATIENCE_SECONDS * rate)
    return Recoveries(
        place=columns,
        units=units.tolist(),
        crawl=crawl,
        leap=leap,
        pushes=pushes,
        patience=int(np.ceil(patience / stride)),
        moves=actions[rows[subsample(np.arange(len(rows)), _MAX_RECOVERIES)]].tolist(),
    )


def _moving_ranges(
    dataset: Dataset, coding: Coding, speeds: Floats
) -> tuple[tuple[int, float, float], ...]:
    """The ranges of each control that move the player, as the report finds them."""
    axes, controls = coding.axes.each, dataset.controls
    dead_zones = [DEAD_ZONE * max(axis.high - axis.rest, axis.rest - axis.low) for axis in axes]
    off_rest = np.abs(dataset.axes - coding.rests[: len(axes)]) > dead_zones
    settings = np.hstack([off_rest, dataset.switches.clip(0, MAX_SETTINGS)])
    is_choice = (False,) * len(axes) + tuple((~controls.is_button).tolist())
    moves = fit_motion_model([(ControlSettings(settings, is_choice), speeds)]).moves
    ranges = []
    for index, (axis, dead) in enumerate(zip(axes, dead_zones, strict=True)):
        if dead and moves[index, 1]:
            ranges += [(index, axis.low, axis.rest - dead), (index, axis.rest + dead, axis.high)]
    for index, options in enumerate(controls.option_counts, len(axes)):
        ranges += [(index, each, each) for each in np.flatnonzero(moves[index, :options]).tolist()]
    return tuple(ranges)
