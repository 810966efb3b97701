"""`q-mimic`: approximate Q-learning from players' moves (Rodrigues et al.)."""

import numpy as np

from playmimic.agents.bots.moves.manifest import LinearQ
from playmimic.core.arrays import Floats, Ints
from playmimic.core.errors import BotError
from playmimic.training.moves.decisions import Decisions

_LEARNING_RATE, _SWEEPS = 0.02, 300


def initial(decisions: Decisions) -> LinearQ:
    """The paper's scale, unless the features are so large that an update would overshoot."""
    largest = 1 + np.square(decisions.features, dtype=float).sum(axis=1).max()
    scale = max(LinearQ(weights=()).scale, float(np.sqrt(largest)))
    return LinearQ(weights=(0.0,) * decisions.features.shape[1], scale=scale)


def learn(q: LinearQ, decisions: Decisions) -> LinearQ:
    """One update for each move, in the order of play."""
    features, weights = _with_bias(decisions, q), np.array([q.bias, *q.weights])
    for step in _usable(decisions):
        target = decisions.rewards[step]
        if not decisions.ends_level[step]:
            start = decisions.starts[step + 1]
            following = features[start : start + decisions.options[step + 1]]
            target += q.discount * (following @ weights).max()
        taken = features[decisions.taken_rows[step]]
        weights += _LEARNING_RATE * (target - taken @ weights) * taken
    return _with_weights(q, weights)


def converge(q: LinearQ, decisions: Decisions) -> LinearQ:
    """Where endless passes of `learn` would end up, by fitted Q-iteration."""
    features, steps = _with_bias(decisions, q), _usable(decisions)
    solver = np.linalg.pinv(features[decisions.taken_rows[steps]], rcond=1e-8)
    discounts = q.discount * ~decisions.ends_level[steps]
    following = np.minimum(steps + 1, len(decisions) - 1)
    # No true value lies outside these, and values that may leave them can grow without end.
    rewards = decisions.rewards[steps]
    limits = np.array([rewards.min(initial=0), rewards.max(initial=0)]) / (1 - q.discount)
    weights = np.zeros(features.shape[1])
    for _ in range(_SWEEPS):
        best = np.maximum.reduceat(features @ weights, decisions.starts).clip(*limits)
        weights = solver @ (rewards + discounts * best[following])
    return _with_weights(q, weights)


def accuracy(q: LinearQ, decisions: Decisions) -> float:
    """Moves of equal value share the hit."""
    values = decisions.features @ np.array(q.weights)
    is_best = values >= decisions.within_steps(np.maximum, values)
    return float((is_best / decisions.within_steps(np.add, is_best))[decisions.taken_rows].mean())


def _with_bias(decisions: Decisions, q: LinearQ) -> Floats:
    return np.column_stack([np.ones(len(decisions.features)), decisions.features]) / q.scale


def _usable(decisions: Decisions) -> Ints:
    """The steps whose move has features, and whose reward and next step are known."""
    goes_on = np.append(np.diff(decisions.match_of) == 0, False)
    is_known = np.isfinite(decisions.rewards) & (decisions.ends_level | goes_on)
    return np.flatnonzero(decisions.is_legal(decisions.taken) & is_known)


def _with_weights(q: LinearQ, weights: Floats) -> LinearQ:
    if not np.isfinite(weights).all():
        raise BotError("Q-learning broke down: its weights grew without end.")
    bias, *rest = weights.tolist()
    return LinearQ(bias=bias, weights=tuple(rest), scale=q.scale, discount=q.discount)
