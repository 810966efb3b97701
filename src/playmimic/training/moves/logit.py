"""A latent-class conditional logit with slips, fitted by maximum a posteriori."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from playmimic.agents.bots.moves.manifest import ChoiceModel, HiddenLayer
from playmimic.core.arrays import Floats
from playmimic.training.moves.decisions import Decisions

_HIDDEN_UNITS = 16
_INITIAL_SLIP, _SLIP_BOUNDS = 0.05, (1e-5, 0.9)
_MAX_SLIP_SCALE = 0.5  # Any more, and a slip could not be told from a meant move.
_ITERATIONS, _M_STEP_ITERATIONS = 150, 20  # of L-BFGS
_EM_RESTARTS, _EM_ROUNDS = 3, 12
_EM_TOLERANCE = 0.02  # the most that any match's responsibilities still change


class Priors(NamedTuple):
    """The precisions of the normal priors, which hold weights near 0."""

    weights: float
    hidden: float = 0.0  # 0: no hidden layer


class _Parts(NamedTuple):
    """Views of one vector of parameters, for standardized features."""

    slip: Floats  # its log odds, and its scale
    weights: Floats
    move_biases: Floats
    inputs: Floats
    biases: Floats
    outputs: Floats


class Logit:
    """One style's likelihood. All fits share the standardization of the first `decisions`."""

    def __init__(self, decisions: Decisions, seed: int) -> None:
        features, starts = decisions.features, decisions.starts
        self.seed, self.deadline = seed, math.inf
        self._width, self._moves = features.shape[1], decisions.legal.shape[1]
        self._mean, overall = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
        differs = np.minimum.reduceat(features, starts) != np.maximum.reduceat(features, starts)
        # Over the steps in which it differs, or a rare feature would be free to take any weight.
        within = decisions.spreads / np.sqrt(differs.mean(axis=0) + 1e-300)
        # One that never differs between the moves of a step matters only in the hidden layer.
        scale = np.where(differs.any(axis=0), within, overall)
        self._scale = np.where(scale > 0, scale, 1)
        self._input_gain = (self._scale / np.maximum(overall, self._scale))[:, None]

    def fit(
        self, decisions: Decisions, weights: Floats, priors: Priors, start: Floats, iterations: int
    ) -> Floats:
        """`weights` has one for each step. What `start` lacks at its end is drawn."""
        features, parameters = self._standardized(decisions), self._initial(priors, start)
        parts = self._parts(precisions := np.zeros_like(parameters))
        parts.weights[:], parts.move_biases[:] = priors.weights, 1
        parts.inputs[:] = parts.biases[:] = priors.hidden
        parts.outputs[:] = priors.hidden / _HIDDEN_UNITS

        def loss(x: Floats) -> tuple[float, Floats]:
            log_likelihood, gradient = self._log_likelihood(x, decisions, features, weights)
            return float(precisions @ x**2 / 2 - log_likelihood), precisions * x - gradient

        def stop_when_late(xk: Floats) -> None:
            if time.monotonic() > self.deadline:
                raise StopIteration

        bounds: list[Any] = [tuple(logit(_SLIP_BOUNDS)), (0, _MAX_SLIP_SCALE)]
        return minimize(
            loss,
            parameters,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds + [(None, None)] * (len(parameters) - len(bounds)),
            callback=stop_when_late,
            options={"maxiter": iterations, "ftol": 1e-6},
        ).x

    def probabilities(self, parameters: Floats, decisions: Decisions) -> Floats:
        """Of each legal move."""
        parts = self._parts(parameters)
        _, _, meant, careless = self._forward(parts, decisions, self._standardized(decisions))
        slip = expit(parts.slip[0])
        return np.asarray((1 - slip) * meant + slip * careless)

    def export(self, parameters: Floats, share: float) -> ChoiceModel:
        """For the features as the game gives them."""
        parts = self._parts(parameters)
        inputs = parts.inputs * self._input_gain / self._scale[:, None]
        biases = parts.biases - self._mean @ inputs
        hidden = HiddenLayer(inputs=inputs.tolist(), biases=biases, outputs=parts.outputs.tolist())
        return ChoiceModel(
            share=min(share, 1),
            weights=(parts.weights / self._scale).tolist(),
            move_biases=parts.move_biases.tolist(),
            hidden=hidden if len(biases) else None,
            slip=expit(parts.slip[0]),
            slip_scale=parts.slip[1],
        )

    def _standardized(self, decisions: Decisions) -> Floats:
        return np.asarray((decisions.features - self._mean) / self._scale)

    def _parts(self, parameters: Floats) -> _Parts:
        units = (len(parameters) - 2 - self._width - self._moves) // (self._width + 2)
        sizes = 2, self._width, self._moves, self._width * units, units
        parts = _Parts(*np.split(parameters, np.cumsum(sizes)))
        return parts._replace(inputs=parts.inputs.reshape(self._width, units))

    def _initial(self, priors: Priors, start: Floats) -> Floats:
        units, rng = _HIDDEN_UNITS if priors.hidden else 0, np.random.default_rng(self.seed)
        parameters = np.zeros(2 + self._width + self._moves + (self._width + 2) * units)
        parts = self._parts(parameters)
        parts.slip[0] = logit(_INITIAL_SLIP)
        parts.inputs[:] = rng.normal(0, self._width**-0.5, parts.inputs.shape)
        parts.biases[:], parts.outputs[:] = rng.normal(0, 0.5, units), rng.normal(0, 0.1, units)
        parameters[: len(start)] = start
        return parameters

    def _forward(self, parts: _Parts, decisions: Decisions, features: Floats) -> tuple[Floats, ...]:
        """The hidden units, the utilities, and the probabilities without a slip and with one."""
        hidden = np.tanh(features @ (parts.inputs * self._input_gain) + parts.biases)
        utility = features @ parts.weights + parts.move_biases[decisions.move_of_row]
        utility += hidden @ parts.outputs
        utility -= decisions.within_steps(np.maximum, utility)
        odds = np.exp(utility), np.exp(parts.slip[1] * utility)
        return hidden, utility, *(each / decisions.within_steps(np.add, each) for each in odds)

    def _log_likelihood(
        self, parameters: Floats, decisions: Decisions, features: Floats, weights: Floats
    ) -> tuple[float, Floats]:
        """Of the moves that were taken, and its gradient."""
        parts, taken, options = self._parts(parameters), decisions.taken_rows, decisions.options
        hidden, utility, meant, careless = self._forward(parts, decisions, features)
        slip, scale = expit(parts.slip[0]), parts.slip[1]
        likelihood = (1 - slip) * meant[taken] + slip * careless[taken] + 1e-300
        as_slip = weights * slip * careless[taken] / likelihood
        as_meant = weights - as_slip

        d_utility = -as_meant.repeat(options) * meant - scale * as_slip.repeat(options) * careless
        d_utility[taken] += as_meant + scale * as_slip
        d_hidden = d_utility[:, None] * parts.outputs * (1 - hidden**2)
        expected = np.add.reduceat(careless * utility, decisions.starts)
        gradient = (
            [as_slip.sum() - slip * weights.sum(), as_slip @ (utility[taken] - expected)],
            d_utility @ features,
            np.bincount(decisions.move_of_row, d_utility, self._moves),
            features.T @ d_hidden * self._input_gain,
            d_hidden.sum(axis=0),
            d_utility @ hidden,
        )
        return float(weights @ np.log(likelihood)), np.concatenate(gradient, axis=None)


@dataclass(frozen=True)
class StyleMixture:
    """Styles, of which each match was played in one. It begins as one, not yet fitted."""

    logit: Logit
    priors: Priors
    parameters: tuple[Floats, ...] = (np.empty(0),)
    shares: Floats = field(default_factory=lambda: np.ones(1))

    def log_joint(self, decisions: Decisions) -> Floats:
        """Matches x styles: the log probability that this style was drawn, and made these moves."""
        of_steps = np.log(self.probabilities(decisions)[:, decisions.taken_rows] + 1e-300)
        sums = [np.bincount(decisions.match_index, each) for each in of_steps]
        return np.asarray(np.column_stack(sums) + np.log(self.shares + 1e-300))

    def log_likelihoods(self, decisions: Decisions) -> Floats:
        """Of each match."""
        return np.asarray(np.logaddexp.reduce(self.log_joint(decisions), axis=1))

    def probabilities(self, decisions: Decisions) -> Floats:
        """Styles x legal moves."""
        return np.array([self.logit.probabilities(each, decisions) for each in self.parameters])

    def export(self) -> tuple[ChoiceModel, ...]:
        """The commonest first."""
        order = np.argsort(-self.shares)
        return tuple(self.logit.export(self.parameters[at], self.shares[at]) for at in order)

    def fit(self, decisions: Decisions) -> Self:
        """One round of expectation-maximization, which is all that a single style needs."""
        return self._m_step(decisions, self._e_step(decisions), _ITERATIONS)

    def split(self, decisions: Decisions, styles: int) -> Self:
        """From one style to several, by expectation-maximization with a few restarts."""
        rng, mixtures = np.random.default_rng(self.logit.seed), []
        residuals = self._residuals(decisions, styles)
        for _ in range(_EM_RESTARTS):
            # Without the jitter, equal matches would leave a cluster empty.
            jittered = residuals + rng.normal(0, 1e-6, residuals.shape)
            clusters = kmeans2(jittered, styles, minit="++", seed=rng)[1]
            responsibilities: Floats = 0.9 * np.eye(styles)[clusters] + 0.1 / styles
            mixture = replace(self, parameters=self.parameters[:1] * styles)
            for _ in range(_EM_ROUNDS):
                mixture = mixture._m_step(decisions, responsibilities, _M_STEP_ITERATIONS)
                before, responsibilities = responsibilities, mixture._e_step(decisions)
                has_converged = np.abs(responsibilities - before).max() < _EM_TOLERANCE
                if has_converged or time.monotonic() > self.logit.deadline:
                    break
            mixtures.append(mixture)
        return max(mixtures, key=lambda mixture: mixture.log_likelihoods(decisions).sum())

    def _e_step(self, decisions: Decisions) -> Floats:
        if len(self.parameters) == 1:
            return np.ones((decisions.match_index.max() + 1, 1))
        return np.asarray(softmax(self.log_joint(decisions), axis=1))

    def _m_step(self, decisions: Decisions, responsibilities: Floats, iterations: int) -> Self:
        fitted, of_steps = [], responsibilities[decisions.match_index]
        for start, weights in zip(self.parameters, of_steps.T, strict=True):
            own = weights >= min(1e-3, weights.max())
            steps = decisions if own.all() else decisions[own]
            fitted.append(self.logit.fit(steps, weights[own], self.priors, start, iterations))
        return replace(self, parameters=tuple(fitted), shares=responsibilities.mean(axis=0))

    def _residuals(self, decisions: Decisions, components: int) -> Floats:
        """The principal components of how each match departs from the common style."""
        probabilities, taken = self.probabilities(decisions)[0], decisions.taken_rows
        expected = np.add.reduceat(decisions.features * probabilities[:, None], decisions.starts)
        of_steps = np.c_[decisions.features[taken] - expected, np.log(probabilities[taken] + 1e-9)]
        sums = np.column_stack([np.bincount(decisions.match_index, each) for each in of_steps.T])
        means = sums / np.bincount(decisions.match_index)[:, None]
        means = (means - means.mean(axis=0)) / (of_steps.std(axis=0) + 1e-12)
        return np.asarray(means @ np.linalg.svd(means, full_matrices=False).Vh[:components].T)
