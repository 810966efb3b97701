"""`q-mimic`: approximate Q-learning from players' moves (Rodrigues et al.)."""

import numpy as np

from playmimic.agents.bots.moves.manifest import Values
from playmimic.core.arrays import Floats, Ints
from playmimic.core.errors import BotError
from playmimic.training.moves.decisions import Decisions

LEARNING_RATE = 0.02
_SWEEPS = 300


def untaught(decisions: Decisions) -> Values:
    """The paper's scale, unless the features are so large that an update would overshoot."""
    largest = 1 + np.square(decisions.features, dtype=float).sum(axis=1).max()
    scale = max(Values(weights=()).scale, float(np.sqrt(largest)))
    return Values(weights=(0.0,) * decisions.features.shape[1], scale=scale)


def learn(values: Values, decisions: Decisions) -> Values:
    """One update for each move, in the order of play."""
    features, weights = _with_bias(decisions, values), np.array([values.bias, *values.weights])
    for step in _usable(decisions):
        target = decisions.rewards[step]
        if not decisions.ends_level[step]:
            start = decisions.starts[step + 1]
            following = features[start : start + decisions.options[step + 1]]
            target += values.discount * (following @ weights).max()
        taken = features[decisions.taken_rows[step]]
        weights += LEARNING_RATE * (target - taken @ weights) * taken
    return _with_weights(values, weights)


def converge(values: Values, decisions: Decisions) -> Values:
    """Where endless passes of `learn` would end up, by least squares."""
    features, steps = _with_bias(decisions, values), _usable(decisions)
    solver = np.linalg.pinv(features[decisions.taken_rows[steps]], rcond=1e-8)
    onward = values.discount * ~decisions.ends_level[steps]
    following = np.minimum(steps + 1, len(decisions) - 1)
    # No true value lies outside these, and values that may leave them can grow without end.
    rewards = decisions.rewards[steps]
    limits = np.array([rewards.min(initial=0), rewards.max(initial=0)]) / (1 - values.discount)
    weights = np.zeros(features.shape[1])
    for _ in range(_SWEEPS):
        best = np.maximum.reduceat(features @ weights, decisions.starts).clip(*limits)
        weights = solver @ (rewards + onward * best[following])
    return _with_weights(values, weights)


def accuracy_of(values: Values, decisions: Decisions) -> float:
    worth = decisions.features @ np.array(values.weights)
    is_best = worth >= np.maximum.reduceat(worth, decisions.starts).repeat(decisions.options)
    shares = is_best[decisions.taken_rows] / np.add.reduceat(is_best, decisions.starts, dtype=int)
    return float(shares.mean())


def _with_bias(decisions: Decisions, values: Values) -> Floats:
    return np.column_stack([np.ones(len(decisions.features)), decisions.features]) / values.scale


def _usable(decisions: Decisions) -> Ints:
    """The steps whose move has features, and whose reward and sequel are known."""
    goes_on = np.append(np.diff(decisions.match_of) == 0, False)
    is_known = np.isfinite(decisions.rewards) & (decisions.ends_level | goes_on)
    return np.flatnonzero(decisions.was_legal & is_known)


def _with_weights(values: Values, weights: Floats) -> Values:
    if not np.isfinite(weights).all():
        raise BotError("Q-learning broke down: its weights grew without end.")
    return values.model_copy(
        update={"bias": float(weights[0]), "weights": tuple(weights[1:].tolist())}
    )
