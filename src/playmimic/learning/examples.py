"""What the network is shown and taught at each step, and which steps it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from playmimic.bots.axes import Axes
from playmimic.bots.features import Features
from playmimic.bots.manifest import Coding, Switch, seen_channels
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.core.pictures import shrink_factor
from playmimic.core.spec import Channel
from playmimic.learning.fit_controls import fit_axes, fit_rivals, fit_switches, runs
from playmimic.learning.fit_features import apply_features, fit_features, place_columns
from playmimic.learning.fit_recoveries import fit_recoveries
from playmimic.learning.recorded import Recorded
from playmimic.learning.settings import Settings

_HELD_OUT_SHARE = 0.08
_FEWEST_MATCHES_TO_SPARE_ONE = 5
_OPENING_DECISIONS = 3
_LEAST_DECISION_RATE = 15
_MOST_FORESIGHT_SECONDS = 0.17
_SLOW_THUMB = 0.5  # of an axis's variance: its mean squared move in that time
_MOST_RARITY = 4
_SHARP, _BLUNT = 192, 96  # pixels along the longer side of a picture, at least

_MOST_JITTER = 0.03  # of a standard deviation, and never more than a usual step
_JITTER_OF_CHANGES = 0.2


@dataclass(frozen=True)
class Examples:
    recorded: Recorded
    coding: Coding
    levels: Floats
    changes: Floats
    place: tuple[int, ...]  # the columns of `levels` that say where the player is
    jitter: tuple[Floats, Floats]  # standard deviations of noise, for levels and changes
    axes: Floats  # for the decision that starts at each row
    switches: Ints
    next_decision: Ints
    weights: Floats  # how often each row is drawn; 0 where it is held out
    held_out: Bools
    held_out_matches: int


def make_examples(recorded: Recorded, settings: Settings) -> Examples:
    spec, controls = recorded.spec, Controls(recorded.spec)
    stride = _stride(recorded, settings)
    before = recorded.numbers[recorded.shifted(-stride)]
    channels = seen_channels(spec, settings.without, frames=False)
    features = fit_features(channels, recorded.numbers, before)
    levels, changes = apply_features(features, recorded.numbers, before)
    fitted_axes = fit_axes(
        controls, recorded.axes, levels, _travels(recorded), anchors=settings.anchors
    )
    foresight = _foresight(recorded, fitted_axes) if settings.foresight else 0
    axes = recorded.axes[recorded.shifted(max(foresight, (stride - 1) // 2))]
    switches = fit_switches(controls, recorded.switches)
    taught = _with_taps_kept(recorded, switches, stride)
    coding = Coding(
        spec=spec,
        without=settings.without,
        stride=stride,
        features=features,
        shrink_by={
            channel.name: shrink_factor(
                channel, _SHARP if settings.is_pretrained(channel) else _BLUNT
            )
            for channel in seen_channels(spec, settings.without, frames=True)
        },
        axes=fitted_axes,
        switches=switches,
        rivals=fit_rivals(taught, switches),
    )
    place = place_columns(levels, recorded.positions) if settings.knows_places else ()
    # A cursor's old places mean nothing elsewhere, and an old move may not be legal now.
    if not (spec.turn_based or controls.is_masked or fitted_axes.any_anchored):
        recoveries = fit_recoveries(recorded, levels, place, coding.rests, stride)
        coding = coding.model_copy(update={"recoveries": recoveries})
    held_out, held_out_matches = _hold_out(recorded, settings.seed)
    weights = np.where(held_out, 0.0, 1.0)
    if settings.shorten_openings:
        weights *= _opening_weights(recorded, _OPENING_DECISIONS * stride)
    if settings.favour_rare and coding.frame_channels:
        weights *= _rarity_weights(levels)
    return Examples(
        recorded=recorded,
        coding=coding,
        levels=levels,
        changes=changes,
        place=place,
        jitter=_jitter(features, strength=float(settings.jitter)),
        axes=axes,
        switches=taught,
        next_decision=recorded.shifted(stride),
        weights=weights,
        held_out=held_out,
        held_out_matches=held_out_matches,
    )


def sharpened(examples: Examples, view: Channel) -> Examples:
    """With more pixels for a view, and for the pictures that are seen together with it."""
    coding = examples.coding
    alike = (each for each in coding.frame_channels if each.shape[:2] == view.shape[:2])
    shrink_by = coding.shrink_by | {each.name: shrink_factor(each, _SHARP) for each in alike}
    return replace(examples, coding=coding.model_copy(update={"shrink_by": shrink_by}))


def _travels(recorded: Recorded) -> Floats:
    changes = np.abs(recorded.axes[recorded.shifted(1)] - recorded.axes)
    return np.asarray(changes.sum(axis=0) / max(np.count_nonzero(recorded.steps_left), 1))


def _foresight(recorded: Recorded, axes: Axes) -> int:
    """How many steps ahead a stick's position shows what its player wants now.

    A thumb takes time, and so does a bot's steadied hand. Taught the present position, a bot that
    stands at a wall never reverses: by the time its players' throttle was back, they were moving.
    """
    if recorded.spec.turn_based or axes.any_anchored or not axes.each:
        return 0
    for steps in range(int(_MOST_FORESIGHT_SECONDS * (recorded.spec.rate or 0)), 0, -1):
        moves = np.square(recorded.axes[recorded.shifted(steps)] - recorded.axes).mean(axis=0)
        if (moves <= _SLOW_THUMB * recorded.axes.var(axis=0)).all():
            return steps
    return 0


def _rarity_weights(levels: Floats) -> Floats:
    """Pictures allow few passes, so the states in which a bot needs most help come up more often.

    The weight depends on the state alone, and so does not change which action is right in it.
    """
    weights = np.ones(len(levels))
    for column in levels.T:
        bins = np.floor(2 * column - (2 * column).min()).astype(int)  # half a deviation wide
        counts = np.bincount(bins)
        usual = len(column) / np.count_nonzero(counts)
        weights = np.maximum(weights, np.sqrt(usual / counts[bins]))
    weights = np.minimum(weights, _MOST_RARITY)
    return np.asarray(weights / weights.mean())


def _is_unhurried(recorded: Recorded, stride: int) -> bool:
    """Whether the controls mostly stay as they are for that many steps."""
    later = recorded.shifted(stride)
    moves = np.square(recorded.axes[later] - recorded.axes).mean(axis=0)
    switches = (recorded.switches[later] != recorded.switches).mean(axis=0)
    return bool((moves <= 0.4 * recorded.axes.var(axis=0)).all() and (switches <= 0.15).all())


def _stride(recorded: Recorded, settings: Settings) -> int:
    spec, decision_rate = recorded.spec, settings.decision_rate
    if decision_rate is None:
        # A look at a picture costs more than all else in a step, so it takes no more than it needs.
        sees = seen_channels(spec, settings.without, frames=True)
        if not (sees and settings.paces_itself and spec.rate) or spec.turn_based:
            return 1
        strides = range(int(spec.rate / _LEAST_DECISION_RATE), 1, -1)
        return next((stride for stride in strides if _is_unhurried(recorded, stride)), 1)
    if spec.rate is None or spec.turn_based:
        reason = "is turn-based" if spec.turn_based else "does not say its steps a second"
        raise InputError(f"--decision-rate cannot be used: the recorded game {reason}.")
    return max(1, round(spec.rate / decision_rate))


def _jitter(features: Features, strength: float) -> tuple[Floats, Floats]:
    """A bot drifts off its teachers' paths, so it is taught their actions beside the paths too."""
    level_gain, change_gain = np.array(features.levels.gain), np.array(features.changes.gain)
    # A column that changes at a fixed pace, or not at all within a match, is left exact.
    one_step = np.divide(level_gain, change_gain, out=0 * level_gain, where=change_gain > 0)
    levels = np.minimum(one_step, _MOST_JITTER)
    return strength * levels, strength * _JITTER_OF_CHANGES * (change_gain > 0)


def _with_taps_kept(recorded: Recorded, switches: tuple[Switch, ...], stride: int) -> Ints:
    """A press too short to last until a decision counts for the decision before it."""
    labels = recorded.switches.copy()
    for place, switch in enumerate(switches):
        options = recorded.switches[:, place]
        lengths = runs(options)[1]
        is_tap = (np.repeat(lengths, lengths) < stride) & (options != switch.rest)
        for ahead in map(recorded.shifted, range(1, stride)):
            free = is_tap[ahead] & (labels[:, place] == switch.rest)
            labels[free, place] = options[ahead[free]]
    return labels


def _hold_out(recorded: Recorded, seed: int) -> tuple[Bools, int]:
    """Whole matches: a step's neighbours are near copies of it, and would give it away."""
    matches = len(recorded.matches)
    if matches < _FEWEST_MATCHES_TO_SPARE_ONE:
        lengths = recorded.step_of + recorded.steps_left + 1
        return recorded.steps_left < np.floor(_HELD_OUT_SHARE * lengths), 0
    spared = max(1, round(_HELD_OUT_SHARE * matches))
    chosen = np.random.default_rng(seed).choice(matches, spared, replace=False)
    return np.isin(recorded.match_of, chosen), spared


def _opening_weights(recorded: Recorded, worth_steps: int) -> Floats:
    """Count the wait before a player first touches the controls as a few steps only.

    Where the game shows why they wait, the bot still learns to. Where it does not, the bot starts.
    """
    weights = np.ones(len(recorded.step_of))
    actions = np.concatenate([recorded.axes, recorded.switches], axis=1)
    starts = np.flatnonzero(recorded.step_of == 0)
    # Untouched controls are at zero, or else where nearly every match starts with them.
    firsts = actions[starts]
    is_usual = (firsts == np.median(firsts, axis=0)).all(axis=1)
    untouched = ~firsts.any(axis=1) | (is_usual & (is_usual.mean() > 0.9))
    for start in starts[untouched]:
        match = actions[start : start + recorded.steps_left[start] + 1]
        wait = int((match != match[0]).any(axis=1).argmax())
        if wait > worth_steps:
            weights[start : start + wait] = worth_steps / wait
    return weights
