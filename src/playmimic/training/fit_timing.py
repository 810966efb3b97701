"""Working out from the recordings how often a bot decides, and how its players paced themselves."""

import numpy as np

from playmimic.agents.bots.manifest import Switch, seen_channels
from playmimic.core.arrays import Floats, Ints
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.training.fit_controls import runs
from playmimic.training.recorded import Recorded
from playmimic.training.settings import Settings

_LEAST_DECISION_RATE = 15


def fit_stride(recorded: Recorded, switches: tuple[Switch, ...], settings: Settings) -> int:
    spec, decision_rate = recorded.spec, settings.decision_rate
    if decision_rate is None:
        # A look at a picture costs more than all else in a step, so it takes no more than it needs.
        sees = seen_channels(spec, settings.without, frames=True)
        must_look = spec.turn_based or Controls(spec).is_masked
        if must_look or not (sees and settings.paces_itself and spec.rate):
            return 1
        presses = [switch.press for switch in switches if switch.travel]
        strides = range(min([int(spec.rate / _LEAST_DECISION_RATE), *presses]), 1, -1)
        return next((stride for stride in strides if _is_unhurried(recorded, stride)), 1)
    if spec.rate is None or spec.turn_based:
        reason = "is turn-based" if spec.turn_based else "does not say its steps a second"
        raise InputError(f"--decision-rate cannot be used: the recorded game {reason}.")
    stride = max(1, round(spec.rate / decision_rate))
    if stride > 1 and Controls(spec).is_masked:
        raise InputError(
            "--decision-rate cannot be used: the recorded game has an action mask, and a move "
            "that is held may stop being legal."
        )
    return stride


def _is_unhurried(recorded: Recorded, stride: int) -> bool:
    """Whether the controls mostly stay as they are for that many steps."""
    later = recorded.shifted(stride)
    moves = np.square(recorded.axes[later] - recorded.axes).mean(axis=0)
    switches = (recorded.switches[later] != recorded.switches).mean(axis=0)
    return bool((moves <= 0.4 * recorded.axes.var(axis=0)).all() and (switches <= 0.15).all())


def usual_wait(recorded: Recorded, rests: Floats) -> int:
    waits = (recorded.actions == rests).all(axis=1)
    starts, lengths = runs(waits)
    is_mid_match = (recorded.step_of[starts] > 0) & (recorded.steps_left[starts] >= lengths)
    lengths = lengths[waits[starts] & is_mid_match]
    return int(np.median(lengths)) if len(lengths) else 0


def travels(recorded: Recorded) -> Floats:
    changes = np.abs(recorded.axes[recorded.shifted(1)] - recorded.axes)
    return np.asarray(changes.sum(axis=0) / max(np.count_nonzero(recorded.steps_left), 1))


def with_taps_kept(recorded: Recorded, switches: tuple[Switch, ...], stride: int) -> Ints:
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
