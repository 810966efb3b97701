"""What the network is shown and taught at each step, and which steps it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from playmimic.agents.bots.encoding import Features
from playmimic.agents.bots.manifest import Coding, seen_channels
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.controls import Controls
from playmimic.core.pictures import shrink_factor
from playmimic.core.spec import Channel
from playmimic.training.fit_controls import fit_axes, fit_rivals, fit_switches
from playmimic.training.fit_features import apply_features, fit_features, place_columns
from playmimic.training.fit_recoveries import fit_recoveries
from playmimic.training.fit_timing import fit_stride, travels, usual_wait, with_taps_kept
from playmimic.training.recorded import Recorded, text_names
from playmimic.training.settings import Settings
from playmimic.training.weights import (
    change_weights,
    correction_weights,
    opening_weights,
    rarity_weights,
    switch_weights,
)

_HELD_OUT_SHARE = 0.08
_FEWEST_MATCHES_TO_SPARE_ONE = 5
_OPENING_DECISIONS = 3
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
    switch_weights: Floats  # how much each switch counts in the loss
    held_out: Bools
    held_out_matches: int


def make_examples(recorded: Recorded, settings: Settings) -> Examples:
    spec, controls = recorded.spec, Controls(recorded.spec)
    switches = fit_switches(controls, recorded.switches)
    stride = fit_stride(recorded, switches, settings)
    before = recorded.numbers[recorded.shifted(-stride)]
    channels = seen_channels(spec, settings.without, frames=False)
    features = fit_features(channels, recorded.numbers, before)
    levels, changes = apply_features(features, recorded.numbers, before)
    axes = recorded.axes[recorded.shifted((stride - 1) // 2)]
    taught = with_taps_kept(recorded, switches, stride)
    coding = Coding(
        spec=spec,
        without=tuple(dict.fromkeys(settings.without + text_names(recorded.matches))),
        stride=stride,
        features=features,
        shrink_by={
            channel.name: shrink_factor(
                channel, _SHARP if settings.is_pretrained(channel) else _BLUNT
            )
            for channel in seen_channels(spec, settings.without, frames=True)
        },
        axes=fit_axes(controls, axes, levels, travels(recorded), anchors=settings.anchors),
        switches=switches,
        rivals=fit_rivals(taught, switches),
    )
    coding = coding.model_copy(update={"usual_wait": usual_wait(recorded, coding.rests)})
    place = place_columns(levels, recorded.positions) if settings.knows_places else ()
    # A cursor's old places mean nothing elsewhere, and an old move may not be legal now.
    if not (spec.turn_based or controls.is_masked or coding.axes.any_anchored):
        recoveries = fit_recoveries(recorded, levels, place, coding)
        coding = coding.model_copy(update={"recoveries": recoveries})
    held_out, held_out_matches = _hold_out(recorded, settings.seed)
    held_out &= ~recorded.by_bot
    if (held_out | recorded.by_bot).all():
        held_out[:], held_out_matches = False, 0
    weights = np.where(held_out, 0.0, correction_weights(recorded))
    if settings.shorten_openings:
        weights *= opening_weights(recorded, _OPENING_DECISIONS * stride)
    if settings.favour_rare and coding.frame_channels:
        weights *= rarity_weights(levels)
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
        switch_weights=np.ones(len(switches)),
        held_out=held_out,
        held_out_matches=held_out_matches,
    )


def sharpened(examples: Examples, view: Channel) -> Examples:
    """With more pixels for a view, and for the pictures that are seen together with it."""
    coding = examples.coding
    alike = (each for each in coding.frame_channels if each.shape[:2] == view.shape[:2])
    shrink_by = coding.shrink_by | {each.name: shrink_factor(each, _SHARP) for each in alike}
    return replace(examples, coding=coding.model_copy(update={"shrink_by": shrink_by}))


def made_watchful(examples: Examples, *, lead: bool) -> Examples:
    """Weighted toward a player's reactions to the view: changes of the axes, and rare presses."""
    recorded, coding = examples.recorded, examples.coding
    earlier = recorded.shifted(-coding.stride)
    is_used = np.concatenate([examples.axes, examples.switches], axis=1) != coding.rests
    # Stopping and setting off keep their weight, so that waits and moves keep their lengths.
    is_under_way = is_used.any(axis=1) & ~recorded.by_bot
    counts = is_under_way & is_under_way[earlier]
    reactions = change_weights(examples.axes, examples.axes[earlier], counts)
    return replace(
        examples,
        weights=examples.weights * (reactions[examples.next_decision] if lead else reactions),
        switch_weights=switch_weights(is_used[~recorded.by_bot, len(coding.axes.each) :]),
    )


def _jitter(features: Features, strength: float) -> tuple[Floats, Floats]:
    """A bot drifts off its teachers' paths, so it is taught their actions beside the paths too."""
    level_gain, change_gain = np.array(features.levels.gain), np.array(features.changes.gain)
    # A column that changes at a fixed pace, or not at all within a match, is left exact.
    one_step = np.divide(level_gain, change_gain, out=0 * level_gain, where=change_gain > 0)
    levels = np.minimum(one_step, _MOST_JITTER)
    return strength * levels, strength * _JITTER_OF_CHANGES * (change_gain > 0)


def _hold_out(recorded: Recorded, seed: int) -> tuple[Bools, int]:
    """Whole matches: a step's neighbours are near copies of it, and would give it away."""
    matches = len(recorded.matches)
    if matches < _FEWEST_MATCHES_TO_SPARE_ONE:
        lengths = recorded.step_of + recorded.steps_left + 1
        return recorded.steps_left < np.floor(_HELD_OUT_SHARE * lengths), 0
    spared = max(1, round(_HELD_OUT_SHARE * matches))
    chosen = np.random.default_rng(seed).choice(matches, spared, replace=False)
    return np.isin(recorded.match_of, chosen), spared
