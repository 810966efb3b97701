"""From the bots' win rates to real players', given the players' results on some levels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, stdtrit

from playmimic.core.arrays import Floats
from playmimic.core.words import count
from playmimic.levels.rating import Calibration, Interval, Level

FEWEST_LEVELS = 3
# However many people played a level, the bots miss something of it, so none counts for more.
_MOST_PLAYS = 30


class Real(NamedTuple):
    win_rate: float
    plays: float | None


class Calibrated(NamedTuple):
    win_rate: float
    interval: Interval  # holds the players' win rate on 95% of levels


def calibrate(
    levels: Sequence[Level], real: Mapping[str, Real]
) -> tuple[dict[str, Calibrated], Calibration]:
    """No level gets a figure unless the bots foresee known levels better than their mean does."""
    rated = [level for level in levels if level.win_rate is not None]
    known = np.flatnonzero([level.name in real for level in rated])
    if len(known) < FEWEST_LEVELS:
        why_not = f"Only {count(len(known), 'level')} got both a win rate and real results."
        return {}, Calibration(levels=len(known), why_not=why_not)
    rates = np.array([[_off_the_ends(p.win_rate, p.plays) for p in one.personas] for one in rated])
    results = [real[rated[place].name] for place in known]
    truth = np.array([result.win_rate for result in results])
    counts = np.array([min(result.plays or _MOST_PLAYS, _MOST_PLAYS) for result in results])
    left_out = np.array(
        [
            _mapped(_fitted(rates[known], truth, counts * (known != place)), rates[place])
            for place in known
        ]
    )
    own = np.array([rated[place].win_rate for place in known])
    mean_of_others = (truth.sum() - truth) / (len(truth) - 1)
    misses, misses_of_mean = np.abs(left_out - truth), np.abs(mean_of_others - truth)
    fit = Calibration(
        levels=len(known),
        error_before=np.abs(own - truth).mean(),
        error=misses.mean(),
        error_of_mean=misses_of_mean.mean(),
        why_not=_why_not(own, rates[known], truth, misses, misses_of_mean),
    )
    if fit.why_not:
        return {}, fit
    foreseen = _mapped(_fitted(rates[known], truth, counts), rates)
    luck = np.mean([1 / (result.plays or np.inf) for result in results]) + 1 / rated[0].plays
    ends = _intervals(foreseen, foreseen[known], _angle(left_out) - _angle(truth), luck / 4)
    return {
        level.name: Calibrated(rate, interval)
        for level, rate, interval in zip(rated, foreseen.tolist(), ends, strict=True)
    }, fit


def _why_not(
    own: Floats, rates: Floats, truth: Floats, misses: Floats, misses_of_mean: Floats
) -> str | None:
    if not np.ptp(rates, axis=0).any():
        return f"The bots won each known level equally often ({own[0]:.0%})."
    if not np.ptp(truth):
        return f"The players won each known level equally often ({truth[0]:.0%})."
    # A useless calibration often gains a little by luck, so a gain must pass its standard error.
    gains = misses_of_mean - misses
    is_luck = gains.mean() <= gains.std(ddof=1) / np.sqrt(len(gains))
    if is_luck or misses.mean() >= np.abs(truth - truth.mean()).mean():
        return "The bots foresee the players' win rates no better than their mean, but for luck."
    return None


def _intervals(foreseen: Floats, known: Floats, misses: Floats, luck: float) -> list[Interval]:
    """A regression's prediction intervals, from the `misses` on levels that were left out.

    They widen with the distance from the `known` levels, and allow at least for the plays' `luck`.
    """
    at, known = _angle(foreseen), _angle(known)
    leverage = (at - known.mean()) ** 2 / (len(known) * known.var() + 1e-12)
    spread = np.sqrt(max(np.mean(misses**2), luck) * (1 + leverage))
    reach = stdtrit(len(known) - 1, 0.975) * spread
    low, high = (np.sin(np.clip(at + side * reach, 0, np.pi / 2)) ** 2 for side in (-1, 1))
    return list(zip(low.tolist(), high.tolist(), strict=True))


def _angle(rates: Floats) -> Floats:
    """On this scale a win rate's luck is the same at every rate, and 0 and 1 are finite."""
    return np.asarray(np.arcsin(np.sqrt(rates)))


def _fitted(rates: Floats, truth: Floats, counts: Floats) -> Floats:
    """How many real players are like each persona, and a line between the two log odds."""

    def cost(guess: Floats) -> float:
        chances = _mapped(guess, rates).clip(1e-9, 1 - 1e-9)
        fit = truth * np.log(chances) + (1 - truth) * np.log1p(-chances)
        return float(guess @ guess / 2 - counts @ fit)

    return np.asarray(minimize(cost, np.zeros(2 + rates.shape[1])).x)


def _off_the_ends(rate: float | None, plays: int) -> float:
    return ((rate or 0) * plays + 0.5) / (plays + 1)


def _mapped(guess: Floats, rates: Floats) -> Floats:
    """All zeros leave the personas' mean as it is."""
    shift, stretch, mix = guess[0], np.exp(guess[1]), np.exp(guess[2:])
    return np.asarray(expit(shift + stretch * logit(rates @ (mix / mix.sum()))))
