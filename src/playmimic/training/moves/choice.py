"""`choice`: the simplest model of the players' moves that held-out play does not refute.

It starts from one linear taste, and takes on hunches or further styles only where they clearly
foresee more of the moves in matches that they were not fitted to.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playmimic.agents.bots.moves.manifest import Taste
from playmimic.core.arrays import Floats, Ints
from playmimic.core.errors import InputError
from playmimic.core.progress import progress, remark
from playmimic.training.moves.decisions import Decisions
from playmimic.training.moves.logit import Logit, Shape
from playmimic.training.moves.mixture import Mixture, split_into

MOST_STYLES = 8
_PRIORS, _HUNCH_PRIORS = (3.0, 0.3, 0.03, 0.003), (10.0, 3.0, 1.0)
_FOLDS = 4
_PLENTY = 20_000  # steps, from which one fold is test enough
_FIRST_STEPS = 2000  # fitted whatever the time, so that any bot can play
_MOST_ROWS = 600_000
_FEWEST_MATCHES_A_STYLE = 4
_CLEARLY = 2.0  # standard errors
_LEAST_GAINS = {"hunches": 0.003, "styles": 0.01}  # in the log chance of a move
_SHARE_TO_CHOOSE = 0.7  # of the time


class Choice(NamedTuple):
    tastes: tuple[Taste, ...]  # the commonest first
    doubts: tuple[tuple[Taste, ...], ...]  # as they came out in each fold
    accuracy: float | None  # on held-out moves
    style_of: dict[int, int]  # for each match, its likeliest taste


class _Fold(NamedTuple):
    learn: Decisions
    test: Decisions


@dataclass(frozen=True)
class _Candidate:
    mixtures: list[Mixture]  # one for each fold
    log_chances: Floats  # of each held-out match

    @property
    def shape(self) -> Shape:
        return self.mixtures[0].fits[0].shape


def fit_choice(decisions: Decisions, seed: int, deadline: float, styles: int | None) -> Choice:
    """Without `styles`, it finds how many there are."""
    decisions = _informative(decisions, np.random.default_rng(seed))
    matches = np.unique(decisions.match_of)
    if styles and styles > len(matches):
        raise InputError(f"{len(matches)} matches cannot be put into {styles} styles.")
    began = time.monotonic()
    logit = Logit(decisions, seed, math.inf)
    with progress("Learning the players' choices") as advance:
        some = np.arange(len(decisions)) % math.ceil(len(decisions) / _FIRST_STEPS) == 0
        mixture = Mixture([logit.fit(decisions.where(some), Shape(_PRIORS[1]))], np.ones(1))
        logit.deadline = began + _SHARE_TO_CHOOSE * (deadline - began)
        contest = _Contest(logit, _folds(decisions), seed, advance)
        most = min(MOST_STYLES, len(matches) // _FEWEST_MATCHES_A_STYLE)
        best = contest.best(range(styles, styles + 1) if styles else range(1, most + 1))
        logit.deadline = deadline
        mixture = best.mixtures[0] if best else mixture
        mixture = mixture.refitted(logit, decisions, mixture.fits[0].shape)
        if styles and len(mixture.fits) != styles:
            mixture = split_into(styles, logit, decisions, mixture.fits[0], seed)
        if len(mixture.fits) > 1:
            mixture = mixture.refitted(logit, decisions, mixture.fits[0].shape)
    if contest.was_cut_short:
        remark("The time ran out before every model was tried. More --minutes may do better.")
    order = np.argsort(-mixture.shares)
    likeliest = mixture.evidence(logit, decisions)[:, order].argmax(axis=1)
    return Choice(
        _tastes(logit, mixture),
        tuple(_tastes(logit, each) for each in best.mixtures) if best else (),
        contest.accuracy(best) if best else None,
        dict(zip(matches.tolist(), likeliest.tolist(), strict=True)),
    )


def _tastes(logit: Logit, mixture: Mixture) -> tuple[Taste, ...]:
    order = np.argsort(-mixture.shares)
    return tuple(logit.taste(mixture.fits[each], min(mixture.shares[each], 1)) for each in order)


class _Contest:
    def __init__(
        self, logit: Logit, folds: list[_Fold], seed: int, advance: Callable[[float], None]
    ) -> None:
        self._logit, self._folds, self._seed, self._advance = logit, folds, seed, advance
        self._tried = 0
        self.was_cut_short = False

    def best(self, styles: range) -> _Candidate | None:
        plain = self._best_shape(None, [Shape(prior) for prior in _PRIORS])
        if plain is None:
            return None
        best = self._with_hunches(plain) if styles.start == 1 else None
        mixed = plain
        for number in range(max(styles.start, 2), styles.stop):
            more = self._split(plain, number)
            if more is None or not (best is None or self._beats(more, mixed, "styles")):
                break
            mixed = more
        if mixed is plain:
            return best
        mixed = self._with_hunches(mixed)
        # Matches also differ by their levels, which hunches explain better than styles do.
        return mixed if best is None or self._beats(mixed, best, "styles") else best

    def accuracy(self, candidate: _Candidate) -> float:
        hits = []
        for mixture, (_, test) in zip(candidate.mixtures, self._folds, strict=True):
            chances = np.zeros(test.legal.shape)
            for fit, share in zip(mixture.fits, mixture.shares, strict=True):
                chances[test.legal] += share * self._logit.chances(fit, test)
            hits.append(chances.argmax(axis=1) == test.taken)
        return float(np.concatenate(hits).mean())

    def _with_hunches(self, plain: _Candidate) -> _Candidate:
        shapes = [Shape(plain.shape.prior, prior) for prior in _HUNCH_PRIORS]
        rich = self._best_shape(plain, shapes)
        return rich if rich and self._beats(rich, plain, "hunches") else plain

    def _best_shape(self, start: _Candidate | None, shapes: list[Shape]) -> _Candidate | None:
        """The shapes grow freer, so the first that is worse than the last ends the search."""
        best = None
        for shape in shapes:
            candidate = self._reshaped(start or best, shape)
            if not candidate or (best and candidate.log_chances.sum() <= best.log_chances.sum()):
                break
            best = candidate
        return best

    def _reshaped(self, start: _Candidate | None, shape: Shape) -> _Candidate | None:
        def fit(fold: int, decisions: Decisions) -> Mixture:
            if start:
                return start.mixtures[fold].refitted(self._logit, decisions, shape)
            return Mixture([self._logit.fit(decisions, shape)], np.ones(1))

        return self._try(fit)

    def _split(self, plain: _Candidate, styles: int) -> _Candidate | None:
        if any(len(np.unique(fold.learn.match_of)) < styles for fold in self._folds):
            return None
        return self._try(
            lambda fold, decisions: split_into(
                styles, self._logit, decisions, plain.mixtures[fold].fits[0], self._seed
            )
        )

    def _try(self, fit: Callable[[int, Decisions], Mixture]) -> _Candidate | None:
        """Nothing, where there is too little to hold out or the time is up."""
        if not self._folds or self._is_late():
            return None
        mixtures = [fit(number, fold.learn) for number, fold in enumerate(self._folds)]
        if self._is_late():  # They are only half fitted.
            return None
        self._tried += 1
        self._advance(self._tried / (self._tried + 4))
        tests = zip(mixtures, self._folds, strict=True)
        held_out = [mixture.log_chances(self._logit, fold.test) for mixture, fold in tests]
        return _Candidate(mixtures, np.concatenate(held_out))

    def _is_late(self) -> bool:
        self.was_cut_short = time.monotonic() > self._logit.deadline
        return self.was_cut_short

    def _beats(self, new: _Candidate, old: _Candidate, by: str) -> bool:
        gains = new.log_chances - old.log_chances
        least = _LEAST_GAINS[by] * sum(len(fold.test) for fold in self._folds)
        return bool(gains.sum() > max(least, _CLEARLY * gains.std() * np.sqrt(len(gains))))


def _informative(decisions: Decisions, rng: np.random.Generator) -> Decisions:
    kept = decisions.was_legal & (decisions.options > 1) & ~decisions.by_bot
    if not kept.any():
        raise InputError("In no recorded step did a player choose between legal moves.")
    return decisions.where(kept & (rng.random(len(kept)) * len(decisions.features) < _MOST_ROWS))


def _folds(decisions: Decisions) -> list[_Fold]:
    """By whole matches where there are enough, and else by stretches."""
    fold_of: Ints = decisions.match_places % _FOLDS
    if fold_of.max() < _FOLDS - 1:
        fold_of = np.arange(len(decisions)) * _FOLDS // len(decisions)
    if len(decisions) < 2 * _FOLDS:
        return []
    return [
        _Fold(decisions.where(fold_of != fold), decisions.where(fold_of == fold))
        for fold in range(_FOLDS if len(decisions) < _PLENTY else 1)
    ]
