"""Choosing moves, in one match or in thousands at once by the same arithmetic."""

import secrets
from typing import Any

import numpy as np

from playmimic.agents.bots.moves.manifest import ChoiceModel, LinearQ, MoveManifest
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.differences import channel_difference
from playmimic.core.errors import BrokenStepError, InputError
from playmimic.core.moves import Moves, of_legal_moves
from playmimic.core.spec import Spec, join

_MIN_TEMPERATURE, _TIE = 1e-6, 1e-12
_MAX_LOG_SECONDS = np.log(600)


class MoveBot:
    """Call `reset` before each match, then `act` on every step."""

    def __init__(self, manifest: MoveManifest, name: str) -> None:
        self.manifest, self.policy = manifest, MovePolicy(manifest)
        self.moves, self._name = manifest.moves, name
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a match. The same seed and observations give the same actions."""
        self._seeds = np.array([secrets.randbits(62) if seed is None else seed], np.uint64)
        self._taken: list[int] = []

    def act(self, observation: Any) -> Any:
        """The action for this observation, in the game's own space."""
        try:
            features, legal = self.moves.read(observation)
            features = self.policy.seen(features, legal)
        except BrokenStepError as error:
            raise InputError(f"{self._name} cannot use this observation: {error}.") from error
        probabilities = self.policy.probabilities(features, legal, self._seeds)
        self._last_decision = features, legal, probabilities
        self._taken.append(int(sample_moves(probabilities, self._seeds, len(self._taken))[0]))
        return self.as_action(self._taken[-1])

    def as_action(self, move: int) -> Any:
        control = self.moves.control
        return join((control,), {control.name: np.array(self.moves.first + move, control.dtype)})

    @property
    def seconds(self) -> float | None:
        """How long its players might have thought about its last move. Never its own time."""
        steps, model = len(self._taken), self.manifest.response_time
        if not (model and steps):
            return None
        is_change = len(set(self._taken[-2:])) > 1
        mean = (timing_features(*self._last_decision, steps == 1, is_change) @ model.weights).item()
        rng = np.random.default_rng([int(self._seeds[0]), steps])
        return float(rng.lognormal(min(mean, _MAX_LOG_SECONDS), model.spread))

    def adopt(self, game: Spec) -> None:
        """Refuse a game whose moves it did not learn. It looks at no other channel."""
        ours, theirs = self.moves, Moves.of(game, f"A game for {self._name}")
        sides = {"we": self._name, "they": "this game"}
        difference = channel_difference(
            (ours.features,), (theirs.features,), noun="channel", **sides
        ) or channel_difference((ours.control,), (theirs.control,), noun="control", **sides)
        if self.manifest.spec.feature_names and game.feature_names and not difference:
            changed = (c for c in self.manifest.columns if ours.names[c] != theirs.names[c])
            if (column := next(changed, None)) is not None:
                difference = (
                    f'feature {column} is "{ours.names[column]}" in {self._name}, but '
                    f'"{theirs.names[column]}" in this game'
                )
        if difference:
            raise InputError(
                f"The bot does not fit the game: {difference}. Record this game and train again."
            )
        self.moves = theirs


class MovePolicy:
    """Features are matches x moves x features, and `legal` is matches x moves."""

    def __init__(self, manifest: MoveManifest) -> None:
        self.columns = manifest.columns
        self._styles = [_LogitPolicy(style, manifest.temperature) for style in manifest.styles]
        self._shares = np.cumsum([style.share for style in manifest.styles])
        self._values = manifest.values if manifest.method == "q-mimic" else None

    def seen(self, features: Floats, legal: Bools) -> Floats:
        """The columns that it weighs, out of all that the game gives."""
        is_all = self.columns == tuple(range(features.shape[2]))
        return of_legal_moves(features if is_all else features[..., self.columns], legal)

    def probabilities(self, features: Floats, legal: Bools, seeds: Array) -> Floats:
        if self._values:
            values = q_values(self._values, features, legal)
            return _normalized(values >= values.max(axis=1, keepdims=True) - _TIE)
        if len(self._styles) == 1:
            return self._styles[0](features, legal)
        styles = np.searchsorted(self._shares[:-1], _uniform(seeds, 0) * self._shares[-1])
        probabilities = np.empty(legal.shape)
        for style in np.unique(styles):
            rows = styles == style
            probabilities[rows] = self._styles[style](features[rows], legal[rows])
        return probabilities


class _LogitPolicy:
    def __init__(self, model: ChoiceModel, temperature: float) -> None:
        self._weights, self._biases = np.array(model.weights), np.array(model.move_biases)
        self._hidden = model.hidden and [np.array(part) for _, part in model.hidden]
        self._temperature = max(temperature, _MIN_TEMPERATURE)
        self._slip, self._slip_scale = model.slip_at(temperature), model.slip_scale

    def __call__(self, features: Floats, legal: Bools) -> Floats:
        utility = _matmul(features, self._weights) + self._biases
        if self._hidden:
            inputs, biases, outputs = self._hidden
            utility += _matmul(np.tanh(_matmul(features, inputs) + biases), outputs)
        best = utility.max(axis=1, keepdims=True, where=legal, initial=-np.inf)
        logits = np.where(legal, utility - best, 0) / self._temperature
        meant, careless = (_normalized(np.exp(x * logits) * legal) for x in (1, self._slip_scale))
        return np.asarray((1 - self._slip) * meant + self._slip * careless)


def sample_moves(probabilities: Floats, seeds: Array, step: int) -> Ints:
    cumulative = probabilities.cumsum(axis=1)
    threshold = _uniform(seeds, step + 1)[:, None] * cumulative[:, -1:]
    return np.asarray((cumulative > threshold).argmax(axis=1))


def q_values(q: LinearQ, features: Floats, legal: Bools) -> Floats:
    """Minus infinity for a move that is not legal."""
    return np.where(legal, (_matmul(features, np.array(q.weights)) + q.bias) / q.scale, -np.inf)


def timing_features(
    features: Floats, legal: Bools, probabilities: Floats, is_first: Any, is_change: Any
) -> Floats:
    """What response time depends on, a row for each step."""
    entropy = -(probabilities * np.log(probabilities + 1e-300)).sum(axis=1)
    terms = np.ones(len(features)), is_first, is_change, entropy
    return np.column_stack([*terms, mean_features(features, legal)])


def mean_features(features: Floats, legal: Bools) -> Floats:
    """Over the legal moves of each step."""
    return np.asarray((features * legal[..., None]).sum(axis=1) / legal.sum(axis=1, keepdims=True))


def _uniform(seeds: Array, counter: int) -> Floats:
    """A number from 0 to 1 for each seed. SplitMix64 needs no generator for each match."""
    mixed = seeds * 0xD1342543DE82EF95 + (counter + 1) * 0x9E3779B97F4A7C15 % 2**64
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    return np.asarray(((mixed ^ mixed >> 31) >> 11) / 2.0**53)


def _normalized(odds: Array) -> Floats:
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _matmul(features: Floats, weights: Floats) -> Floats:
    # One large product is several times quicker than a small one for each match.
    rows = features.reshape(-1, features.shape[2]) @ weights
    return rows.reshape(*features.shape[:2], *weights.shape[1:])
