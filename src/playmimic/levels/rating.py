"""What levels.json holds, and the statistics that fill it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import ConfigDict, PositiveFloat
from scipy.special import ndtr, ndtri

from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.compare.estimates import CONFIDENCE, holm, mean_of, wilson_interval
from playmimic.core.arrays import Floats
from playmimic.core.privacy import Name, Options, scrub
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.core.words import natural_key
from playmimic.levels.search.measures import Difficulty, Solution, WrongMove
from playmimic.runner.rollouts import Rollouts

VERSION = 1
Interval: TypeAlias = tuple[float, float]
_MAX_DEATH_SPOTS = 12
_GRID_CELLS = 24  # across, where positions are not on a grid of their own
_DIP, _CLIFF = 0.15, 0.3  # in win rate
_RANGE_MARGIN = 0.25  # of a feature's range in the recordings


class PlayStats(Stored):
    model_config = ConfigDict(frozen=False)  # Each stage of a rating adds to its levels.
    name: str
    plays: int = 0
    win_rate: float | None = None
    win_rate_interval: Interval | None = None
    score: float | None = None
    score_interval: Interval | None = None
    steps: float | None = None
    steps_interval: Interval | None = None


class PersonaStats(PlayStats):
    unlike_recordings: str | None = None


class DeathSpot(Stored):
    position: Point
    share: float  # of all plays


class WinRateChange(Stored):
    before: float
    difference: float
    interval: Interval
    verdict: Literal["harder", "easier", "same"]


class LosingPlay(Stored):
    model_config = ConfigDict(frozen=False)
    persona: str
    seed: int
    file: str | None = None  # its recording, within the rating's folder


class RatedLevel(PlayStats):
    personas: Sequence[PersonaStats] = ()
    deaths: Sequence[DeathSpot] = ()
    losing_play: LosingPlay | None = None
    planned: int = 0  # plays in which a persona planned
    winnable: bool | None = None  # false by a proof, or if --solver failed too
    is_unwinnable: bool = False  # by a proof
    states: int = 0  # that the search met
    solution: Solution | None = None
    wrong_move: WrongMove | None = None
    difficulty: Difficulty | None = None
    is_spike: bool = False
    stopped: int = 0  # plays that the game had not ended when the steps ran out
    crashes: int = 0
    problem: str | None = None
    change: WinRateChange | None = None
    real_win_rate: float | None = None
    calibrated_win_rate: float | None = None
    calibrated_win_rate_interval: Interval | None = None

    @property
    def expected_win_rate(self) -> float | None:
        return self.win_rate if self.calibrated_win_rate is None else self.calibrated_win_rate

    @property
    def unlike_recordings(self) -> str | None:
        return next(filter(None, (each.unlike_recordings for each in self.personas)), None)


class Term(Stored):
    """Of a calibration: it adds `weight * (predictor - mean) / spread` to the rate's arcsine."""

    mean: float
    spread: PositiveFloat
    weight: float = 0.0


class Calibration(Stored):
    """Mean absolute errors in win rate, over the levels with real results."""

    levels: int
    error_before: float | None = None
    error: float | None = None  # by leave-one-out cross-validation
    error_of_mean: float | None = None  # each level given the mean of the others
    why_not: str | None = None  # where no level got a calibrated figure
    rank_correlation: float | None = None  # likewise held out
    intercept: float = 0.0
    terms: dict[str, Term] = {}  # noqa: RUF012


class Rating(Stored):
    version: int = VERSION
    game: Name
    options: Options
    personas: list[str]
    matches: int  # for each level and persona
    seed: int
    search_steps: int = 0
    patience: int | None = None  # as it was given
    move_names: tuple[str, ...] = ()
    levels: list[RatedLevel]
    calibration: Calibration | None = None


def rate_level(
    name: str,
    plays: Mapping[str, Rollouts],
    bots: Mapping[str, MoveManifest | None],
    has_wins: bool = True,
    stopped_at: int | None = None,
) -> RatedLevel:
    """`plays` and `bots` are by persona, each of which counts as much as any other."""
    every = list(plays.values())
    causes = [f"seed {seed}: {why}" for each in every for seed, why in each.crashes.items()]
    is_lost = np.concatenate([each.losses for each in every])
    steps = np.concatenate([each.steps for each in every])
    level = RatedLevel(
        **_stats(every, has_wins),
        name=name,
        personas=[PersonaStats(name=who, **_stats([own], has_wins)) for who, own in plays.items()],
        winnable=any(each.wins.any() for each in every) or None,
        stopped=int(is_lost[steps == stopped_at].sum()),
        planned=sum(each.planned.sum() for each in every),
        crashes=len(causes),
        problem=scrub(f"The game crashed with {causes[0]}") if causes else None,
    )
    for stats, own in zip(level.personas, every, strict=True):
        stats.unlike_recordings = out_of_distribution(own, bots.get(stats.name))
    if has_wins and is_lost.any():
        ends = _snapped(np.concatenate([each.ends for each in every]))
        level.deaths = _death_spots(ends[is_lost], len(ends))
        # A typical loss is of median length, among those that end where most do.
        if level.deaths:
            is_lost &= (ends == level.deaths[0].position).all(axis=1)
        typical = np.flatnonzero(is_lost)[steps[is_lost].argsort(kind="stable")[is_lost.sum() // 2]]
        persona, seed = [(who, seed) for who in plays for seed in plays[who].seeds][typical]
        level.losing_play = LosingPlay(persona=persona, seed=seed)
    return level


def _stats(plays: list[Rollouts], has_wins: bool) -> dict[str, Any]:
    """Personas share their seeds, so their results are correlated. A seed is one sample."""
    wins, scores, steps = np.mean([(each.wins, each.scores, each.steps) for each in plays], axis=0)
    score, length = mean_of(scores.tolist()), mean_of(steps.tolist(), low=0)
    assert score and length
    # The effective sample size: as many independent plays as would give a mean that is as steady.
    rate, variance = wins.mean(), wins.var()
    size = round(len(wins) * (min(rate * (1 - rate) / variance, len(plays)) if variance else 1))
    if (samples := min(each.samples for each in plays)) < len(wins):
        size = samples
    return {
        "plays": len(wins) * len(plays),
        "win_rate": rate if has_wins else None,
        "win_rate_interval": _interval(rate, size) if has_wins else None,
        "score": score.mean,
        "score_interval": score.interval,
        "steps": length.mean,
        "steps_interval": length.interval,
    }


def _interval(rate: float, size: int) -> Interval:
    low, high = wilson_interval(round(rate * size), size)
    return min(low, rate), max(high, rate)


def _snapped(ends: Floats) -> Floats:
    """To a grid, so that ends which lie close together become one place."""
    known = ends[np.isfinite(ends).all(axis=1)]
    if all(len(np.unique(along)) <= _GRID_CELLS for along in known.T):
        return ends
    cell = np.ptp(known, axis=0).max() / _GRID_CELLS
    return np.asarray(np.round(ends / cell) * cell)


def _death_spots(ends: Floats, plays: int) -> list[DeathSpot]:
    spots, times = np.unique(ends[np.isfinite(ends).all(axis=1)], axis=0, return_counts=True)
    order = np.argsort(-times, kind="stable")[:_MAX_DEATH_SPOTS]
    return [DeathSpot(position=spots[at].tolist(), share=times[at] / plays) for at in order]


def out_of_distribution(plays: Rollouts, bot: MoveManifest | None) -> str | None:
    """A phrase on the feature that lies furthest outside its range in the bot's recordings."""
    if not (plays.sampled_steps and bot and bot.feature_stats):
        return None
    means = np.asarray(plays.feature_sums / plays.sampled_steps)
    lows, highs = np.array(bot.feature_stats.lows), np.array(bot.feature_stats.highs)
    width = highs - lows + 1e-6 * (np.abs(highs) + np.abs(lows)) + 1e-12
    beyond = np.maximum(lows - means, means - highs) / width
    if beyond[worst := int(beyond.argmax())] <= _RANGE_MARGIN:
        return None
    return (
        f'"{bot.names[worst]}" averages {means[worst]:.2g} here, and '
        f"{lows[worst]:.2g} to {highs[worst]:.2g} in the recorded levels"
    )


def in_playing_order(levels: Sequence[RatedLevel]) -> list[RatedLevel]:
    """As given, unless that is only a shell's order, which puts level-10 before level-2."""
    names = [level.name.casefold() for level in levels]
    if names not in (sorted(names), sorted(names, key=lambda name: f"{name}.")):
        return list(levels)
    return sorted(levels, key=lambda level: natural_key(level.name))


def mark_spikes(levels: Sequence[RatedLevel]) -> None:
    """Those that are surely harder than the levels on both sides, or far harder than the last."""
    rated = [level for level in in_playing_order(levels) if level.win_rate_interval]
    rates = [_for_players(level)[0] for level in rated]
    for at, level in enumerate(rated):
        before, after = rates[max(at - 2, 0) : at], rates[at + 1 : at + 3]
        drops = [(before[-1], _CLIFF)] if before else []
        if after and len(rated) > 2:
            drops.append((min(max(side) for side in (before, after) if side), _DIP))
        rate, high = _for_players(level)
        level.is_spike = any(usual - rate >= by and high < usual - by / 2 for usual, by in drops)


def _for_players(level: RatedLevel) -> tuple[float, float]:
    """The best guess at their win rate, and the most that it may be."""
    if level.real_win_rate is not None and not level.is_unwinnable:
        return level.real_win_rate, level.real_win_rate
    rate, _, high = _win_rate(level)
    if (ends := level.calibrated_win_rate_interval) and level.calibrated_win_rate is not None:
        return level.calibrated_win_rate, ends[1]
    return rate, high


def mark_changes(levels: Sequence[RatedLevel], earlier: Sequence[RatedLevel]) -> None:
    """By Newcombe's interval for a difference, with Holm's correction."""
    before = {level.name: _win_rate(level) for level in earlier if level.win_rate_interval}
    if not (rated := [one for one in levels if one.win_rate_interval and one.name in before]):
        return
    new, new_low, new_high = np.transpose([_win_rate(level) for level in rated])
    old, old_low, old_high = np.transpose([before[level.name] for level in rated])
    below, above = np.hypot(new - new_low, old_high - old), np.hypot(new_high - new, old - old_low)
    z = np.abs(new - old) / np.where(new < old, above, below) * ndtri((1 + CONFIDENCE) / 2)
    p_values = holm((2 * ndtr(-z)).tolist(), [1.0] * len(rated))
    for at, (level, difference) in enumerate(zip(rated, new - old, strict=True)):
        is_same = p_values[at] >= 1 - CONFIDENCE
        level.change = WinRateChange(
            before=old[at],
            difference=difference,
            interval=(difference - below[at], difference + above[at]),
            verdict="same" if is_same else "harder" if difference < 0 else "easier",
        )


def _win_rate(level: RatedLevel) -> tuple[float, float, float]:
    """With the ends of its interval."""
    assert level.win_rate_interval
    return level.win_rate or 0.0, *level.win_rate_interval
