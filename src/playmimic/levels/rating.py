"""What levels.json holds, and how a level's plays become it."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from playmimic.compare.estimates import mean_of, wilson_interval
from playmimic.core.arrays import Floats
from playmimic.core.privacy import Name, Options, scrub
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.runner.play_results import Plays

VERSION = 1
Interval: TypeAlias = tuple[float, float]
_MOST_PLACES = 12
_PLACES_ACROSS = 24  # where positions are not on a grid of their own


class Results(Stored):
    plays: int = 0
    win_rate: float | None = None
    win_rate_interval: Interval | None = None
    score: float | None = None
    score_interval: Interval | None = None
    steps: float | None = None
    steps_interval: Interval | None = None


class Persona(Results):
    name: str
    unlike_recordings: str | None = None


class Deaths(Stored):
    position: Point
    share: float  # of all plays


class Change(Stored):
    before: float  # the earlier win rate
    difference: float
    interval: Interval
    verdict: Literal["harder", "easier", "same"]


class LosingPlay(Stored):
    persona: str
    seed: int
    file: str | None = None  # its recording, within the rating's folder


class Level(Results):
    name: str
    personas: list[Persona] = []  # noqa: RUF012 (pydantic copies it)
    deaths: list[Deaths] = []  # noqa: RUF012
    losing_play: LosingPlay | None = None
    winnable: bool | None = None  # true once any play has won; false if look-ahead failed too
    is_spike: bool = False
    stopped: int = 0  # plays that the game had not ended when the steps ran out
    crashes: int = 0
    problem: str | None = None
    change: Change | None = None
    real_win_rate: float | None = None
    calibrated_win_rate: float | None = None
    calibrated_win_rate_interval: Interval | None = None


class Calibration(Stored):
    """Mean errors in win rate over the levels with real results."""

    levels: int
    error_before: float | None = None
    error: float | None = None  # each level foreseen from the others alone
    error_of_mean: float | None = None  # each level given the mean of the others
    why_not: str | None = None  # where no level got a calibrated figure


class Rating(Stored):
    version: int = VERSION
    game: Name
    options: Options
    personas: list[str]
    matches: int  # for each level and persona
    seed: int
    levels: list[Level]
    calibration: Calibration | None = None


def rate_level(
    name: str,
    plays: Mapping[str, Plays],
    unlike: Mapping[str, str | None],
    has_wins: bool,
    stopped_at: int | None = None,
) -> Level:
    """Each persona counts as much as any other."""
    every = list(plays.values())
    causes = [f"seed {seed}: {why}" for each in every for seed, why in each.crashes.items()]
    places = _places(np.concatenate([each.ends for each in every]))
    is_lost = np.concatenate([each.losses for each in every]) & has_wins
    return Level(
        name=name,
        **dict(_results(every, has_wins)),
        personas=[
            Persona(name=who, unlike_recordings=unlike[who], **dict(_results([own], has_wins)))
            for who, own in plays.items()
        ],
        deaths=(deaths := _deaths(places[is_lost], len(places))),
        losing_play=_typical_loss(plays, places, deaths) if is_lost.any() else None,
        winnable=any(each.wins.any() for each in every) or None,
        stopped=sum(int((each.losses & (each.steps == stopped_at)).sum()) for each in every),
        crashes=len(causes),
        problem=scrub(f"The game crashed with {causes[0]}") if causes else None,
    )


def _results(plays: list[Plays], has_wins: bool) -> Results:
    """Personas share their seeds and so their luck. Each seed therefore counts as one try."""
    wins, scores, steps = (
        np.mean([getattr(each, name) for each in plays], axis=0)
        for name in ("wins", "scores", "steps")
    )
    score, length = mean_of(scores.tolist()), mean_of(steps.tolist(), low=0)
    assert score and length
    return Results(
        plays=len(wins) * len(plays),
        win_rate=wins.mean() if has_wins else None,
        win_rate_interval=_interval_of(wins, len(plays)) if has_wins else None,
        score=score.mean,
        score_interval=score.interval,
        steps=length.mean,
        steps_interval=length.interval,
    )


def _interval_of(shares: Floats, personas: int) -> Interval:
    """Wilson's, for as many independent plays as would give a mean that is as steady."""
    rate, spread = shares.mean(), shares.var()
    worth = min(rate * (1 - rate) / spread, personas) if spread else 1
    tries = round(len(shares) * worth)
    return wilson_interval(round(rate * tries), tries)


def _places(ends: Floats) -> Floats:
    """Ends that lie close together become one place."""
    known = ends[np.isfinite(ends).all(axis=1)]
    if not len(known) or max(len(np.unique(along)) for along in known.T) <= _PLACES_ACROSS:
        return ends
    cell = np.ptp(known, axis=0).max() / _PLACES_ACROSS
    return np.asarray(np.round(ends / cell) * cell)


def _deaths(places: Floats, plays: int) -> list[Deaths]:
    spots, times = np.unique(places[np.isfinite(places).all(axis=1)], axis=0, return_counts=True)
    order = np.argsort(-times, kind="stable")[:_MOST_PLACES]
    return [Deaths(position=spots[each].tolist(), share=times[each] / plays) for each in order]


def _typical_loss(plays: Mapping[str, Plays], places: Floats, deaths: list[Deaths]) -> LosingPlay:
    """Of middling length, among those that end where most do."""
    every = [(who, seed) for who, own in plays.items() for seed in own.seeds]
    is_typical = np.concatenate([own.losses for own in plays.values()])
    if deaths:
        is_typical &= (places == deaths[0].position).all(axis=1)
    steps = np.concatenate([own.steps for own in plays.values()])
    losses = np.flatnonzero(is_typical)
    persona, seed = every[losses[np.argsort(steps[losses], kind="stable")[len(losses) // 2]]]
    return LosingPlay(persona=persona, seed=seed)
