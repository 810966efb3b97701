"""From the bots' win rates to real players', given the players' results on some levels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from playmimic.analysis.levels.rating import Calibration, Level
from playmimic.core.arrays import Floats

FEWEST_LEVELS = 3
# However many people played a level, the bots miss something of it, so none counts for more.
_MOST_PLAYS = 30


class Real(NamedTuple):
    win_rate: float
    plays: float | None


def calibrate(
    levels: Sequence[Level], real: Mapping[str, Real]
) -> tuple[dict[str, float], Calibration]:
    """Fits how many real players are like each persona, and a line between the two log odds."""
    rated = [level for level in levels if level.win_rate is not None]
    rates = np.array([[_off_the_ends(p.win_rate, p.plays) for p in one.personas] for one in rated])
    known = np.flatnonzero([level.name in real for level in rated])
    results = [real[rated[place].name] for place in known]
    truth = np.array([result.win_rate for result in results])
    counts = np.array([min(result.plays or _MOST_PLAYS, _MOST_PLAYS) for result in results])

    def foreseen(used: Floats) -> Floats:
        def cost(guess: Floats) -> float:
            chances = _mapped(guess, rates[known]).clip(1e-9, 1 - 1e-9)
            fit = truth * np.log(chances) + (1 - truth) * np.log1p(-chances)
            return float(guess @ guess / 2 - used @ fit)

        return _mapped(minimize(cost, np.zeros(2 + rates.shape[1])).x, rates)

    left_out = [foreseen(counts * (known != place))[place] for place in known]
    own = np.array([rated[place].win_rate for place in known])
    errors = Calibration(
        levels=len(known),
        error_before=np.abs(own - truth).mean(),
        error=np.abs(np.array(left_out) - truth).mean(),
    )
    return dict(zip((level.name for level in rated), foreseen(counts), strict=True)), errors


def _off_the_ends(rate: float | None, plays: int) -> float:
    return ((rate or 0) * plays + 0.5) / (plays + 1)


def _mapped(guess: Floats, rates: Floats) -> Floats:
    """All zeros leave the personas' mean as it is."""
    shift, stretch, mix = guess[0], np.exp(guess[1]), np.exp(guess[2:])
    return np.asarray(expit(shift + stretch * logit(rates @ (mix / mix.sum()))))
