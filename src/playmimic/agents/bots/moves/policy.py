"""Choosing moves, for one match or for thousands at once by the same arithmetic."""

import numpy as np

from playmimic.agents.bots.moves.manifest import MoveManifest, Taste, Values
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.moves import of_legal_moves

_COLDEST = 1e-6
_TIE = 1e-12


class Policy:
    """Features are matches x moves x features, and `legal` is matches x moves."""

    def __init__(self, manifest: MoveManifest) -> None:
        self.columns = manifest.columns
        self._tastes = [_Chooser(taste, manifest.temperature) for taste in manifest.tastes]
        self._shares = np.cumsum([taste.share for taste in manifest.tastes])
        self._values = manifest.values if manifest.method == "q-mimic" else None

    def seen(self, features: Floats, legal: Bools) -> Floats:
        """The columns that it weighs, out of all that the game gives."""
        is_all = self.columns == tuple(range(features.shape[2]))
        return of_legal_moves(features if is_all else features[..., self.columns], legal)

    def chances(self, seen: Floats, legal: Bools, seeds: Array) -> Floats:
        if self._values:
            worth = worth_of(self._values, seen, legal)
            best = worth >= worth.max(axis=1, keepdims=True) - _TIE
            return np.asarray(best / best.sum(axis=1, keepdims=True))
        if len(self._tastes) == 1:
            return self._tastes[0].chances(seen, legal)
        styles = np.searchsorted(self._shares[:-1], luck(seeds, 0) * self._shares[-1])
        chances = np.empty(legal.shape)
        for style in np.unique(styles):
            rows = styles == style
            chances[rows] = self._tastes[style].chances(seen[rows], legal[rows])
        return chances


def draw(chances: Floats, seeds: Array, step: int) -> Ints:
    below = chances.cumsum(axis=1)
    moves: Ints = (below > luck(seeds, step + 1)[:, None] * below[:, -1:]).argmax(axis=1)
    return moves


def luck(seeds: Array, number: int) -> Floats:
    """Each seed's uniform number of that place. SplitMix64 needs no generator for each match."""
    mixed = seeds * np.uint64(0xD1342543DE82EF95) + np.uint64(
        (number + 1) * 0x9E3779B97F4A7C15 % 2**64
    )
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(((mixed ^ mixed >> np.uint64(31)) >> np.uint64(11)) / 2.0**53)


def worth_of(values: Values, seen: Floats, legal: Bools) -> Floats:
    """Q, or minus infinity for a move that is not legal."""
    sums = _weighed(seen, np.array(values.weights)) + values.bias
    return np.where(legal, sums / values.scale, -np.inf)


def cues(seen: Floats, legal: Bools, chances: Floats, is_first: Array, is_change: Array) -> Floats:
    """What thinking time depends on, a row for each step."""
    doubt = -(chances * np.log(chances + 1e-300)).sum(axis=1)
    plain = np.ones(len(seen)), is_first, is_change, doubt
    return np.column_stack([*plain, situations(seen, legal)])


def situations(seen: Floats, legal: Bools) -> Floats:
    """Each feature's mean over the legal moves of each step."""
    return np.asarray((seen * legal[..., None]).sum(axis=1) / legal.sum(axis=1, keepdims=True))


class _Chooser:
    def __init__(self, taste: Taste, temperature: float) -> None:
        self._weights, self._leanings = np.array(taste.weights), np.array(taste.leanings)
        self._hunches = taste.hunches and [np.array(part) for _, part in taste.hunches]
        self._temperature = max(temperature, _COLDEST)
        self._slip, self._care = taste.slip_at(temperature), taste.care

    def chances(self, seen: Floats, legal: Bools) -> Floats:
        appeal = _weighed(seen, self._weights) + self._leanings
        if self._hunches:
            inputs, biases, outputs = self._hunches
            appeal += _weighed(np.tanh(_weighed(seen, inputs) + biases), outputs)
        appeal = np.where(legal, appeal, -np.inf)
        appeal = np.where(legal, appeal - appeal.max(axis=1, keepdims=True), 0) / self._temperature
        meant, careless = (np.exp(share * appeal) * legal for share in (1, self._care))
        meant, careless = (odds / odds.sum(axis=1, keepdims=True) for odds in (meant, careless))
        return np.asarray((1 - self._slip) * meant + self._slip * careless)


def _weighed(features: Floats, weights: Floats) -> Floats:
    # One large product is several times quicker than a small one for each match.
    rows = features.reshape(-1, features.shape[2]) @ weights
    return rows.reshape(*features.shape[:2], *weights.shape[1:])
