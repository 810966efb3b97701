"""`choice`: the simplest model of the players' moves that cross-validation supports.

It starts from one linear style, and adds a hidden layer or more styles only where they make the
moves of held-out matches clearly likelier.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playmimic.agents.bots.moves.manifest import ChoiceModel
from playmimic.core.arrays import Floats
from playmimic.core.errors import InputError
from playmimic.core.progress import Advance, progress, remark
from playmimic.training.moves.decisions import Decisions
from playmimic.training.moves.logit import Logit, Priors, StyleMixture

_MAX_STYLES, _MIN_MATCHES_PER_STYLE = 8, 4
_WEIGHT_PRIORS, _HIDDEN_PRIORS = (3.0, 0.3, 0.03, 0.003), (10.0, 3.0, 1.0)
_FOLDS, _STEPS_FOR_ONE_FOLD = 4, 20_000
_FALLBACK_STEPS = 2000  # fitted whatever the time, so that any bot can play
_MAX_ROWS = 600_000
_HIDDEN_GAIN, _STYLE_GAIN = 0.003, 0.01  # the least that counts, in log likelihood a move
_SELECTION_SHARE = 0.7  # of the time


class ChoiceFit(NamedTuple):
    styles: tuple[ChoiceModel, ...]  # the commonest first
    fold_styles: tuple[tuple[ChoiceModel, ...], ...]
    accuracy: float | None  # on held-out moves
    style_of: dict[int, int]  # for each match, its likeliest style


class _Validated(NamedTuple):
    mixtures: list[StyleMixture]  # one for each fold
    scores: Floats  # the log likelihood of each held-out match


def fit_choice(decisions: Decisions, seed: int, deadline: float, styles: int | None) -> ChoiceFit:
    """Without `styles`, it finds how many there are."""
    is_choice = decisions.is_legal(decisions.taken) & (decisions.options > 1) & ~decisions.by_bot
    if not is_choice.any():
        raise InputError("In no recorded step did a player choose between legal moves.")
    draws = np.random.default_rng(seed).random(len(decisions))
    decisions = decisions[is_choice & (draws * len(decisions.features) < _MAX_ROWS)]
    matches = np.unique(decisions.match_of).tolist()
    if styles and styles > len(matches):
        raise InputError(f"{len(matches)} matches cannot be put into {styles} styles.")
    began, logit = time.monotonic(), Logit(decisions, seed)
    unfitted = StyleMixture(logit, Priors(_WEIGHT_PRIORS[1]))
    with progress("Learning the players' choices") as advance:
        stride = math.ceil(len(decisions) / _FALLBACK_STEPS)
        fallback = unfitted.fit(decisions[np.arange(len(decisions)) % stride == 0])
        logit.deadline = began + _SELECTION_SHARE * (deadline - began)
        validation = _CrossValidation(decisions, logit.deadline, advance)
        most = styles or min(_MAX_STYLES, len(matches) // _MIN_MATCHES_PER_STYLE)
        best = validation.select(unfitted, styles or 1, most)
        logit.deadline = deadline
        mixture = (best.mixtures[0] if best else fallback).fit(decisions)
        if styles and len(mixture.shares) != styles:
            mixture = mixture.split(decisions, styles)
        if len(mixture.shares) > 1:
            mixture = mixture.fit(decisions)
    if validation.timed_out:
        remark("The time ran out before every model was tried. More --minutes may do better.")
    likeliest = mixture.log_joint(decisions)[:, np.argsort(-mixture.shares)].argmax(axis=1)
    return ChoiceFit(
        mixture.export(),
        tuple(each.export() for each in best.mixtures) if best else (),
        validation.accuracy(best) if best else None,
        dict(zip(matches, likeliest.tolist(), strict=True)),
    )


class _CrossValidation:
    """Its methods give None where there is too little to hold out, or the time is up."""

    def __init__(self, decisions: Decisions, deadline: float, advance: Advance) -> None:
        self._deadline, self._advance, self._tried = deadline, advance, 0
        self.timed_out = False
        steps, fold_of = len(decisions), decisions.match_index % _FOLDS
        if fold_of.max() < _FOLDS - 1:  # Too few matches, so stretches of them are held out.
            fold_of = np.arange(steps) * _FOLDS // steps
        folds = 0 if steps < 2 * _FOLDS else _FOLDS if steps < _STEPS_FOR_ONE_FOLD else 1
        self._train = [decisions[fold_of != fold] for fold in range(folds)]
        self._test = [decisions[fold_of == fold] for fold in range(folds)]

    def select(self, unfitted: StyleMixture, fewest: int, most: int) -> _Validated | None:
        """The best model with that many styles."""
        grid = map(Priors, _WEIGHT_PRIORS)
        if not (linear := self._tune([unfitted] * len(self._train), grid, warm_start=True)):
            return None
        single, mixed = self._add_hidden(linear) if fewest == 1 else None, linear
        for styles in range(max(fewest, 2), most + 1):
            if any(train.match_index.max() + 1 < styles for train in self._train):
                break
            pairs = zip(linear.mixtures, self._train, strict=True)
            more = self._score(mixture.split(train, styles) for mixture, train in pairs)
            if not more or (single and not self._beats(more, mixed, _STYLE_GAIN)):
                break
            mixed = more
        if mixed is linear:
            return single
        mixed = self._add_hidden(mixed)
        # Matches also differ by their levels, which a hidden layer explains better than styles do.
        return single if single and not self._beats(mixed, single, _STYLE_GAIN) else mixed

    def accuracy(self, model: _Validated) -> float:
        hits = [
            test.padded(mixture.shares @ mixture.probabilities(test)).argmax(axis=1) == test.taken
            for mixture, test in zip(model.mixtures, self._test, strict=True)
        ]
        return float(np.concatenate(hits).mean())

    def _add_hidden(self, linear: _Validated) -> _Validated:
        grid = (Priors(linear.mixtures[0].priors.weights, hidden) for hidden in _HIDDEN_PRIORS)
        deep = self._tune(linear.mixtures, grid, warm_start=False)
        return deep if deep and self._beats(deep, linear, _HIDDEN_GAIN) else linear

    def _tune(
        self, starts: list[StyleMixture], grid: Iterable[Priors], *, warm_start: bool
    ) -> _Validated | None:
        """The priors grow weaker, so the first that does worse than the last ends the search."""
        best = None
        for priors in grid:
            pairs = zip(best.mixtures if best and warm_start else starts, self._train, strict=True)
            model = self._score(replace(start, priors=priors).fit(train) for start, train in pairs)
            if not model or (best and model.scores.sum() <= best.scores.sum()):
                break
            best = model
        return best

    def _score(self, fitting: Iterable[StyleMixture]) -> _Validated | None:
        if not self._train or self._is_late():
            return None
        mixtures = list(fitting)
        if self._is_late():  # They are only half fitted.
            return None
        self._tried += 1
        self._advance(self._tried / (self._tried + 4))
        scores = map(StyleMixture.log_likelihoods, mixtures, self._test)
        return _Validated(mixtures, np.concatenate([*scores]))

    def _is_late(self) -> bool:
        self.timed_out = time.monotonic() > self._deadline
        return self.timed_out

    def _beats(self, new: _Validated, old: _Validated, least_gain: float) -> bool:
        """By two standard errors, too."""
        gains, steps = new.scores - old.scores, sum(map(len, self._test))
        return bool(gains.sum() > max(least_gain * steps, 2 * gains.std() * np.sqrt(len(gains))))
