"""One taste, fitted by maximum likelihood: a conditional logit, with slips."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from playmimic.agents.bots.moves.manifest import Hunches, Taste
from playmimic.core.arrays import Floats
from playmimic.training.moves.decisions import Decisions

UNITS = 16
ROUNDS = 150
_FIRST_SLIP, _SLIP_LIMITS = 0.05, (1e-5, 0.9)
_MOST_CARE = 0.5  # Any more, and a slip could not be told from a meant move.
_LEANING_PRIOR = 1.0
_EXTREMES = np.minimum, np.maximum


class Shape(NamedTuple):
    """How firmly weights are held near 0: the precision of their normal priors."""

    prior: float
    hunch_prior: float | None = None  # None: no hunches


class _Parts(NamedTuple):
    """Views of one vector of parameters, for features of a like spread."""

    slip_and_care: Floats
    weights: Floats
    leanings: Floats
    inputs: Floats
    biases: Floats
    outputs: Floats


@dataclass(frozen=True)
class Fit:
    shape: Shape
    parameters: Floats


class Logit:
    """Every fit shares the scaling of the decisions that this is made with."""

    def __init__(self, decisions: Decisions, seed: int, deadline: float) -> None:
        self._width, self._moves = decisions.features.shape[1], decisions.legal.shape[1]
        self._centre = decisions.features.mean(axis=0, dtype=float)
        overall = decisions.features.std(axis=0, dtype=float)
        ends = (each.reduceat(decisions.features, decisions.starts) for each in _EXTREMES)
        differs = np.not_equal(*ends).mean(axis=0)
        # Over the steps in which it differs, or a rare feature would be free to take any weight.
        # One that never differs between the moves of a step matters only in a hunch.
        scale = np.where(differs > 0, decisions.spreads / np.sqrt(differs + 1e-300), overall)
        self._scale = np.where(scale > 0, scale, 1)
        self._narrowing = (self._scale / np.maximum(overall, self._scale))[:, None]
        self._seed, self.deadline = seed, deadline

    def fit(
        self,
        decisions: Decisions,
        shape: Shape,
        start: Fit | None = None,
        counts: Floats | None = None,
        rounds: int = ROUNDS,
    ) -> Fit:
        """`counts` says how much each step counts."""
        features = self._scaled(decisions)
        counts = np.ones(len(decisions)) if counts is None else counts
        parameters = self._start(shape, start)
        priors = np.zeros_like(parameters)
        parts = self._parts(priors)
        parts.weights[:], parts.leanings[:] = shape.prior, _LEANING_PRIOR
        parts.inputs[:] = parts.biases[:] = shape.hunch_prior or 0
        parts.outputs[:] = (shape.hunch_prior or 0) / UNITS

        def cost(guess: Floats) -> tuple[float, Floats]:
            log_chance, slope = self._log_chance(guess, decisions, features, counts)
            return float(priors @ guess**2 / 2 - log_chance), priors * guess - slope

        def stop_when_late(xk: Floats) -> None:
            if time.monotonic() > self.deadline:
                raise StopIteration

        limits: list[Any] = [tuple(logit(_SLIP_LIMITS)), (0, _MOST_CARE)]
        limits += [(None, None)] * (len(priors) - len(limits))
        found = minimize(
            cost,
            parameters,
            jac=True,
            method="L-BFGS-B",
            bounds=limits,
            callback=stop_when_late,
            options={"maxiter": rounds, "ftol": 1e-6},
        )
        return Fit(shape, found.x)

    def chances(self, fit: Fit, decisions: Decisions) -> Floats:
        """Of each legal move."""
        parts = self._parts(fit.parameters)
        appeal, _ = self._appeal(parts, decisions, self._scaled(decisions))
        slip, care = expit(parts.slip_and_care[0]), parts.slip_and_care[1]
        meant, careless = _softmax(appeal, decisions), _softmax(care * appeal, decisions)
        return np.asarray((1 - slip) * meant + slip * careless)

    def taste(self, fit: Fit, share: float) -> Taste:
        """For the features as the game gives them."""
        parts = self._parts(fit.parameters)
        inputs = parts.inputs * self._narrowing / self._scale[:, None]
        hunches = Hunches(
            inputs=inputs.tolist(),
            biases=(parts.biases - self._centre @ inputs).tolist(),
            outputs=parts.outputs.tolist(),
        )
        return Taste(
            share=share,
            weights=(parts.weights / self._scale).tolist(),
            leanings=parts.leanings.tolist(),
            hunches=hunches if fit.shape.hunch_prior else None,
            slip=expit(parts.slip_and_care[0]),
            care=parts.slip_and_care[1],
        )

    def _scaled(self, decisions: Decisions) -> Floats:
        return np.asarray((decisions.features - self._centre) / self._scale)

    def _parts(self, parameters: Floats) -> _Parts:
        plain = 2 + self._width + self._moves
        units = (len(parameters) - plain) // (self._width + 2)
        sizes = 2, self._width, self._moves, self._width * units, units
        parts = _Parts(*np.split(parameters, np.cumsum(sizes)))
        return parts._replace(inputs=parts.inputs.reshape(self._width, units))

    def _start(self, shape: Shape, start: Fit | None) -> Floats:
        units = UNITS if shape.hunch_prior else 0
        parameters = np.zeros(2 + self._width + self._moves + (self._width + 2) * units)
        parts, rng = self._parts(parameters), np.random.default_rng(self._seed)
        parts.slip_and_care[0] = logit(_FIRST_SLIP)
        parts.inputs[:] = rng.normal(0, self._width**-0.5, parts.inputs.shape)
        parts.biases[:], parts.outputs[:] = rng.normal(0, 0.5, units), rng.normal(0, 0.1, units)
        if start:
            known = start.parameters[: len(parameters)]
            parameters[: len(known)] = known
        return parameters

    def _appeal(
        self, parts: _Parts, decisions: Decisions, features: Floats
    ) -> tuple[Floats, Floats]:
        hidden = np.tanh(features @ (parts.inputs * self._narrowing) + parts.biases)
        appeal = features @ parts.weights + parts.leanings[decisions.move_of_row]
        appeal += hidden @ parts.outputs
        top = np.maximum.reduceat(appeal, decisions.starts).repeat(decisions.options)
        return appeal - top, hidden

    def _log_chance(
        self, parameters: Floats, decisions: Decisions, features: Floats, counts: Floats
    ) -> tuple[float, Floats]:
        """Of the moves that were taken, and its gradient."""
        parts, taken, options = self._parts(parameters), decisions.taken_rows, decisions.options
        appeal, hidden = self._appeal(parts, decisions, features)
        slip, care = expit(parts.slip_and_care[0]), parts.slip_and_care[1]
        meant, careless = _softmax(appeal, decisions), _softmax(care * appeal, decisions)
        chance = (1 - slip) * meant[taken] + slip * careless[taken] + 1e-300
        as_slip = counts * slip * careless[taken] / chance
        as_meant = counts - as_slip

        pull = -as_meant.repeat(options) * meant - care * as_slip.repeat(options) * careless
        pull[taken] += as_meant + care * as_slip
        usual = np.add.reduceat(careless * appeal, decisions.starts)
        behind = pull[:, None] * parts.outputs * (1 - hidden**2)
        slopes = _Parts(
            np.array([as_slip.sum() - slip * counts.sum(), as_slip @ (appeal[taken] - usual)]),
            pull @ features,
            np.bincount(decisions.move_of_row, pull, self._moves).astype(float),
            features.T @ behind * self._narrowing,
            behind.sum(axis=0),
            pull @ hidden,
        )
        return float(counts @ np.log(chance)), np.concatenate([each.ravel() for each in slopes])


def _softmax(appeal: Floats, decisions: Decisions) -> Floats:
    odds = np.exp(appeal)
    return np.asarray(odds / np.add.reduceat(odds, decisions.starts).repeat(decisions.options))
