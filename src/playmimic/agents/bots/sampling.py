"""Picking one action from those that the network weighed."""

import numpy as np

from playmimic.core.arrays import Array, Floats


def pick(
    log_p: Floats,
    log_q: Floats,
    groups: Array,
    temperatures: tuple[float, float],
    luck: Floats,
) -> int:
    """Draw a candidate by the model's density p, where the candidates came from the density q.

    It takes two steps, a group and then a member, each with its own temperature. Resting and
    acting are different groups: a player who moves off once in 60 steps must not be sharpened
    into one who moves off once in 3,600.

    `luck` has two rows of uniform numbers. The same luck and a like p give a like candidate.
    """
    between, within = temperatures
    if between == within == 0:
        return int(log_p.argmax())
    first, second = -np.log(-np.log(np.maximum(luck[:, : len(log_p)], 1e-12)))
    weights = log_p - log_q
    weights = weights - weights.max()
    masses = np.bincount(groups, np.exp(weights, dtype=np.float64))[groups]
    log_masses = np.log(masses + 1e-300)
    # Gumbel-max draws, multiplied through by the temperature so that 0 is allowed. The best of a
    # group's members, less its mass, is itself a Gumbel number: the group's own.
    scores = log_masses + between * (np.maximum(weights, -1e30) - log_masses + first)
    is_member = groups == groups[scores.argmax()]
    return int(np.where(is_member, log_p + within * (second - log_q), -np.inf).argmax())
