"""A Bayesian linear regression that averages over priors, so that little data fits few weights."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from playmimic.core.arrays import Bools, Floats

_NOISES = np.geomspace(0.02, 0.6, 12)  # standard deviations
_HALVINGS = 30


class Prior(NamedTuple):
    """The weights are `mean + factors @ z`, for independent standard normal z."""

    mean: Floats
    factors: Floats


class Posterior(NamedTuple):
    """Under one prior, and one size of the noise."""

    weights: Floats
    covariance: Floats
    noise: float  # a variance
    log_evidence: float
    held_out: Floats  # each row's prediction from the other rows
    log_evidence_without: Floats  # each row


def posteriors(x: Floats, y: Floats, variances: Floats, priors: Iterable[Prior]) -> list[Posterior]:
    """`variances` are those that sampling alone gives each y."""
    return [_posterior(x, y, variances, prior, noise**2) for prior in priors for noise in _NOISES]


def _posterior(x: Floats, y: Floats, variances: Floats, prior: Prior, noise: float) -> Posterior:
    total, reduced, gaps = variances + noise, x @ prior.factors, y - x @ prior.mean
    precision = np.eye(reduced.shape[1]) + reduced.T @ (reduced / total[:, None])
    covariance = np.linalg.inv(precision)
    z = covariance @ (reduced.T @ (gaps / total))
    residuals = gaps - reduced @ z
    log_evidence = (
        -(gaps @ (residuals / total) + np.log(total).sum() + np.linalg.slogdet(precision)[1]) / 2
    )
    # Leaving a row out has a closed form.
    unexplained = 1 - np.einsum("ij,jk,ik->i", reduced, covariance, reduced) / total
    misses, spreads = residuals / unexplained, total / unexplained
    return Posterior(
        prior.mean + prior.factors @ z,
        prior.factors @ covariance @ prior.factors.T,
        noise,
        log_evidence,
        y - misses,
        log_evidence + (misses**2 / spreads + np.log(spreads)) / 2,
    )


def bayes_factor(each: list[Posterior], is_favoured: Bools) -> float:
    """How many times as likely the data are under these as under the others."""
    if not is_favoured.any():
        return 1.0
    shares = softmax([one.log_evidence for one in each])
    return float(shares[is_favoured].mean() / (shares[~is_favoured].mean() + 1e-300))


class Average:
    """Of posteriors, each by its evidence."""

    def __init__(self, each: list[Posterior]) -> None:
        shares = softmax([one.log_evidence for one in each])
        without = softmax([one.log_evidence_without for one in each], axis=0)
        self.weights: Floats = shares @ [one.weights for one in each]
        self.held_out: Floats = (without * [one.held_out for one in each]).sum(axis=0)
        self._likely = [
            (share, one) for share, one in zip(shares, each, strict=True) if share > 1e-5
        ]

    def quantile(self, x: Floats, variance: float, share: float) -> Floats:
        """Of a new y at each row, which sampling gives this `variance`."""
        shares = np.array([own for own, _ in self._likely])
        means = np.array([x @ one.weights for _, one in self._likely])
        spreads = np.sqrt(
            [
                ((x @ one.covariance) * x).sum(axis=1) + one.noise + variance
                for _, one in self._likely
            ]
        )
        low, high = (means - 5 * spreads).min(axis=0), (means + 5 * spreads).max(axis=0)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_below = shares @ ndtr((middle - means) / spreads) < share
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return np.asarray(low)
