"""From the personas' wins and a level's difficulty to the win rate of real players."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean, pstdev

import numpy as np
from scipy.stats import rankdata

from playmimic.compare.estimates import CONFIDENCE
from playmimic.core.arrays import Bools, Floats
from playmimic.core.words import count
from playmimic.levels.player_results import PlayerResult
from playmimic.levels.rating import Calibration, RatedLevel, Term
from playmimic.levels.regression import Average, Prior, bayes_factor, posteriors

MIN_LEVELS = 3
_SOME_EVIDENCE, _STRONG_EVIDENCE = 3, 8
_WINS = "wins of "  # and a persona's name
_MAX_DEVIATIONS = 4  # of a measure from its mean, that still count
# The priors that are averaged over. With all three at 0, every level gets the same figure.
_SLOPES = (0, 0), (0.5, 0.3), (1, 0.25)  # of the personas together: mean, standard deviation
_HARDNESS = (0, 0), (-0.2, 0.15)  # of the measures together
_FREEDOM = 0, 0.02, 0.05  # of each measure's own weight, and times five of each persona's


def calibrate(levels: Sequence[RatedLevel], real: Mapping[str, PlayerResult]) -> Calibration:
    """Gives each level a calibrated win rate, if that predicts better than the mean does."""
    rated = [level for level in levels if level.win_rate is not None and not level.is_unwinnable]
    known = np.flatnonzero([level.name in real for level in rated])
    if len(known) < MIN_LEVELS:
        too_few = f"Only {count(len(known), 'level')} got both a win rate and real results."
        return Calibration(levels=len(known), why_not=too_few)
    terms = _terms(rated)
    x = np.array([_row(level, terms) for level in rated])
    y = np.array([real[rated[at].name].win_rate for at in known])
    variances = 1 / (4 * np.array([real[rated[at].name].plays or np.inf for at in known]))

    is_wins = np.array([False, *(name.startswith(_WINS) for name in terms)])
    fits = posteriors(x[known], _arcsine(y), variances, _priors(is_wins))
    # Players who win where the personas lose would be a coincidence.
    model = Average([fit for fit in fits if fit.weights[is_wins].sum() > -1e-9])
    held_out, uncalibrated = _rate(model.held_out), np.array([rated[at].win_rate for at in known])
    errors, baseline = np.abs(held_out - y), np.abs((y.sum() - y) / (len(y) - 1) - y)
    evidence = bayes_factor(fits, np.array([fit.covariance[1:].any() for fit in fits]))
    why_not = _why_not(uncalibrated[0], x[known], y, baseline - errors, evidence)
    calibration = Calibration(
        levels=len(known),
        error_before=np.abs(uncalibrated - y).mean(),
        error=errors.mean(),
        error_of_mean=baseline.mean(),
        why_not=why_not,
    )
    if why_not:
        return calibration
    tails = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
    ends = _rate(np.column_stack([model.quantile(x, np.median(variances), tail) for tail in tails]))
    for level, rate, (low, high) in zip(
        rated, _rate(x @ model.weights).tolist(), ends.tolist(), strict=True
    ):
        level.calibrated_win_rate, level.calibrated_win_rate_interval = rate, (low, high)
    for level in levels:
        if level.is_unwinnable:
            level.calibrated_win_rate, level.calibrated_win_rate_interval = 0, (0, 0)
    intercept, *weights = model.weights.tolist()
    fitted = {
        name: terms[name].model_copy(update={"weight": w})
        for name, w in zip(terms, weights, strict=True)
    }
    spearman = np.corrcoef(rankdata(held_out), rankdata(y))[0, 1]
    return calibration.model_copy(
        update={"intercept": intercept, "terms": fitted, "rank_correlation": float(spearman)}
    )


def calibrated_rate(level: RatedLevel, calibration: Calibration) -> float:
    """Of a level that the calibration has not seen."""
    weights = [calibration.intercept, *(term.weight for term in calibration.terms.values())]
    return float(_rate(np.array(_row(level, calibration.terms)) @ weights))


def needs_search(calibration: Calibration) -> bool:
    return not all(name.startswith(_WINS) for name in calibration.terms)


def _predictors(level: RatedLevel) -> dict[str, float]:
    wins = {_WINS + p.name: float(_arcsine(np.array(p.win_rate or 0))) for p in level.personas}
    return wins | (level.difficulty.hardness() if level.difficulty else {})


def _terms(levels: Sequence[RatedLevel]) -> dict[str, Term]:
    rows, terms = [*map(_predictors, levels)], {}
    for name in dict.fromkeys(name for row in rows for name in row):
        if np.ptp(values := [row[name] for row in rows if name in row]) > 1e-9:
            spread = 1 if name.startswith(_WINS) else pstdev(values)
            terms[name] = Term(mean=fmean(values), spread=spread)
    return terms


def _row(level: RatedLevel, terms: Mapping[str, Term]) -> list[float]:
    """What is not known of a level is taken to be average."""
    own = _predictors(level)
    scaled = [(own.get(name, term.mean) - term.mean) / term.spread for name, term in terms.items()]
    return [1, *np.clip(scaled, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)]


def _priors(is_wins: Bools) -> Iterator[Prior]:
    """The first weight is the intercept, which is all but free."""
    first = np.arange(len(is_wins)) == 0
    is_measure = ~is_wins & ~first
    wins, measures = (mask / max(mask.sum(), 1) for mask in (is_wins, is_measure))
    apart = np.diag(is_measure) + 5 * (np.diag(is_wins) - np.outer(is_wins, wins))
    for (slope, doubt), (hardness, other_doubt), freedom in product(_SLOPES, _HARDNESS, _FREEDOM):
        factors = np.column_stack([first, doubt * wins, other_doubt * measures, freedom * apart])
        yield Prior(np.pi / 4 * first + slope * wins + hardness * measures, factors)


def _why_not(first: float, x: Floats, y: Floats, gains: Floats, evidence: float) -> str | None:
    """`gains` are over the mean, held out. `evidence` is the Bayes factor over it."""
    if not np.ptp(x, axis=0).any():
        return f"The bots won each known level equally often ({first:.0%})."
    if not np.ptp(y):
        return f"The players won each known level equally often ({y[0]:.0%})."
    # A useless calibration often gains a little by chance.
    is_clear = gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains))
    if gains.mean() <= 0 or evidence < (_SOME_EVIDENCE if is_clear else _STRONG_EVIDENCE):
        return "It does not predict the players' win rates significantly better than the mean."
    return None


def _arcsine(rates: Floats) -> Floats:
    """On this scale a win rate's variance is the same at every rate, and 0 and 1 are finite."""
    return np.asarray(np.arcsin(np.sqrt(rates)))


def _rate(angles: Floats) -> Floats:
    return np.asarray(np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)
