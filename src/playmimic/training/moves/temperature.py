"""Whether a bot's results are its players', and at which temperature they would be."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import isotonic_regression

from playmimic.compare.estimates import CONFIDENCE
from playmimic.core.arrays import Floats

_DRAWS = 2000


def clearly_differ(ours: Floats, theirs: Floats) -> bool:
    """Whether the bot would seldom get so different a mean over as many matches as theirs.

    Its own results stand for the spread, since two or three recordings show none.
    """
    rng = np.random.default_rng(0)
    as_theirs, as_ours = (
        rng.choice(ours, (_DRAWS, len(side))).mean(axis=1) for side in (theirs, ours)
    )
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(as_theirs - as_ours, [tail, 1 - tail])
    # Plays that all ended alike leave room for one that does not.
    slack = 3 * np.ptp([*ours, *theirs]) / len(ours) if low == high else 0
    return not low - slack <= theirs.mean() - ours.mean() <= high + slack


def temperature_for(wanted: float, results: Mapping[float, Floats], *, rises: bool) -> float:
    """Read off a curve through the mean results at each temperature, which `rises` or falls."""
    temperatures = sorted(results)
    means = np.array([results[each].mean() for each in temperatures])
    weights = [len(results[each]) for each in temperatures]
    curve = isotonic_regression(means, weights=weights, increasing=rises).x
    if min(curve.min(), wanted) > 0:  # Where one slip ends a match, scores grow by factors.
        curve, wanted = np.log(curve), np.log(wanted)
    # A level stretch of the curve stands at its middle.
    levels, stretch = np.unique(curve, return_inverse=True)
    middles = np.bincount(stretch, np.log(temperatures)) / np.bincount(stretch)
    return float(np.exp(np.interp(wanted, levels, middles)))
