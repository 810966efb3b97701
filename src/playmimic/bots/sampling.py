"""Picking one action from those that the network weighed."""

import numpy as np

from playmimic.core.arrays import Array, Floats


def pick(
    log_p: Floats,
    log_q: Floats,
    groups: Array,
    temperatures: tuple[float, float],
    rng: np.random.Generator,
) -> int:
    """Draw a candidate by the model's density p, where the candidates came from the density q.

    It takes two steps, a group and then a member, each with its own temperature. Resting and
    acting are different groups: a player who moves off once in 60 steps must not be sharpened
    into one who moves off once in 3,600.
    """
    between, within = temperatures
    if between == within == 0:
        return int(log_p.argmax())
    weights = log_p - log_q
    masses = np.bincount(groups, np.exp(weights - weights.max()))
    with np.errstate(divide="ignore"):
        group = _draw(np.log(masses), 0.0, between, rng)
    return _draw(np.where(groups == group, log_p, -np.inf), log_q, within, rng)


def _draw(
    log_p: Floats, log_q: Floats | float, temperature: float, rng: np.random.Generator
) -> int:
    # The Gumbel-max draw from p^(1/T) / q, multiplied through by T so that 0 is allowed.
    return int((log_p + temperature * (rng.gumbel(size=len(log_p)) - log_q)).argmax())
