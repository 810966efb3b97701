"""From the bots' win rates to real players', given the players' results on some levels."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, stdtrit

from playmimic.core.arrays import Floats
from playmimic.core.words import count
from playmimic.levels.player_results import PlayerResult
from playmimic.levels.rating import Calibration, RatedLevel

MIN_LEVELS = 3
# However many people played a level, the bots miss something of it, so none counts for more.
_MAX_WEIGHT = 30


def calibrate(levels: Sequence[RatedLevel], real: Mapping[str, PlayerResult]) -> Calibration:
    """Gives each level a calibrated win rate, if the bots predict better than the mean does."""
    for level in levels:
        level.real_win_rate = real[level.name].win_rate if level.name in real else None
    rated = [level for level in levels if level.win_rate is not None]
    known = np.flatnonzero([level.name in real for level in rated])
    if len(known) < MIN_LEVELS:
        why_not = f"Only {count(len(known), 'level')} got both a win rate and real results."
        return Calibration(levels=len(known), why_not=why_not)
    rates, plays = np.array([[(p.win_rate, p.plays) for p in one.personas] for one in rated]).T
    x = ((rates * plays + 0.5) / (plays + 1)).T  # levels x personas, kept away from 0 and 1
    y = np.array([real[rated[at].name].win_rate for at in known])
    real_plays = np.array([real[rated[at].name].plays or np.inf for at in known])
    weights = np.minimum(real_plays, _MAX_WEIGHT)

    fits = (_fit(x[known], y, weights * (known != left_out)) for left_out in known)
    held_out = np.array([*map(_predict, fits, x[known])])
    uncalibrated = np.array([rated[at].win_rate for at in known])
    errors, baseline = np.abs(held_out - y), np.abs((y.sum() - y) / (len(y) - 1) - y)
    calibration = Calibration(
        levels=len(known),
        error_before=np.abs(uncalibrated - y).mean(),
        error=errors.mean(),
        error_of_mean=baseline.mean(),
        why_not=_why_not(uncalibrated[0], x[known], y, errors, baseline),
    )
    if not calibration.why_not:
        predicted = _predict(_fit(x[known], y, weights), x)
        # Sampling alone gives this variance, however well the known levels happened to fit.
        sampling = (np.mean(1 / real_plays) + 1 / rated[0].plays) / 4
        variance = float(max(np.mean((_arcsine(held_out) - _arcsine(y)) ** 2), sampling))
        intervals = _prediction_intervals(predicted, predicted[known], variance).tolist()
        for level, rate, (low, high) in zip(rated, predicted.tolist(), intervals, strict=True):
            level.calibrated_win_rate, level.calibrated_win_rate_interval = rate, (low, high)
    return calibration


def _why_not(first: float, x: Floats, y: Floats, errors: Floats, baseline: Floats) -> str | None:
    if not np.ptp(x, axis=0).any():
        return f"The bots won each known level equally often ({first:.0%})."
    if not np.ptp(y):
        return f"The players won each known level equally often ({y[0]:.0%})."
    # A useless calibration often gains a little by chance, so a gain must pass its standard error.
    gains = baseline - errors
    is_chance = gains.mean() <= gains.std(ddof=1) / np.sqrt(len(gains))
    if is_chance or errors.mean() >= np.abs(y - y.mean()).mean():
        return "The bots do not predict the players' win rates significantly better than the mean."
    return None


def _prediction_intervals(predicted: Floats, known: Floats, variance: float) -> Floats:
    """A regression's 95% intervals, which widen with the distance from the `known` levels."""
    angles, known = _arcsine(predicted), _arcsine(known)
    leverage = (angles - known.mean()) ** 2 / (len(known) * known.var() + 1e-12)
    margin = stdtrit(len(known) - 1, 0.975) * np.sqrt(variance * (1 + leverage))
    return np.asarray(np.sin(np.c_[angles - margin, angles + margin].clip(0, np.pi / 2)) ** 2)


def _arcsine(rates: Floats) -> Floats:
    """On this scale a win rate's variance is the same at every rate, and 0 and 1 are finite."""
    return np.asarray(np.arcsin(np.sqrt(rates)))


def _fit(x: Floats, y: Floats, weights: Floats) -> Floats:
    """How many real players are like each persona, and a line between the two log odds."""

    def loss(parameters: Floats) -> float:
        p = _predict(parameters, x).clip(1e-9, 1 - 1e-9)
        log_likelihood = weights @ (y * np.log(p) + (1 - y) * np.log1p(-p))
        return float(parameters @ parameters / 2 - log_likelihood)

    return minimize(loss, np.zeros(2 + x.shape[1])).x


def _predict(parameters: Floats, x: Floats) -> Floats:
    """All zeros leave the personas' mean as it is."""
    intercept, slope, mix = parameters[0], np.exp(parameters[1]), np.exp(parameters[2:])
    return np.asarray(expit(intercept + slope * logit(x @ (mix / mix.sum()))))
