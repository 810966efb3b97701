"""Which steps and switches count for more in training, or for less."""

import numpy as np

from playmimic.core.arrays import Bools, Floats
from playmimic.training.recorded import Recorded

_MOST_RARITY = 4
_CHANGE_GAIN, _LARGEST_CHANGE = 1.5, 4  # times the mean change
_RARE_USE, _RARE_SWITCH_WEIGHT = 0.03, 4.0
_SHARE_OF_CORRECTIONS, _MOST_FOR_A_CORRECTION = 1 / 3, 5


def opening_weights(recorded: Recorded, worth_steps: int) -> Floats:
    """Count the wait before a player first touches the controls as a few steps only.

    Where the game shows why they wait, the bot still learns to. Where it does not, the bot starts.
    """
    weights = np.ones(len(recorded.step_of))
    actions = recorded.actions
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


def correction_weights(recorded: Recorded) -> Floats:
    """Nothing for an assisted bot's own actions, and more for the few that put it right."""
    is_assisted = np.array([match.header.assisted_by is not None for match in recorded.matches])
    is_correction = is_assisted[recorded.match_of] & ~recorded.by_bot
    ordinary = np.count_nonzero(~is_assisted[recorded.match_of])
    due = ordinary * _SHARE_OF_CORRECTIONS / (1 - _SHARE_OF_CORRECTIONS)
    each = np.clip(due / max(is_correction.sum(), 1), 1, _MOST_FOR_A_CORRECTION)
    return np.asarray(np.where(is_correction, each, 1.0) * ~recorded.by_bot)


def rarity_weights(levels: Floats) -> Floats:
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


def change_weights(axes: Floats, before: Floats, counts: Bools) -> Floats:
    """A view shows how the player is already turning, and going on with that is mostly right.

    Only the steps in which the axes change teach a bot to react.
    """
    changes = np.square((axes - before) / (axes.std(axis=0) + 1e-12)).sum(axis=1) * counts
    weights = 1 + _CHANGE_GAIN * np.minimum(changes / (changes.mean() + 1e-12), _LARGEST_CHANGE)
    return np.asarray(weights / weights.mean())


def switch_weights(is_used: Bools) -> Floats:
    """For each switch, in the loss. A rare one would have no say in what the eyes look for."""
    return np.where(is_used.mean(axis=0) < _RARE_USE, _RARE_SWITCH_WEIGHT, 1.0)
