"""Making a `choice` bot as good as its players, by playing the matches that they played.

What a model cannot explain of a person's moves it takes for noise. In a game that punishes every
random move, the bot that draws from that model is then much worse than the person.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playmimic.analysis.estimates import gap_in_means
from playmimic.bots.moves.manifest import MoveManifest
from playmimic.bots.quality import Trial
from playmimic.core.arrays import Floats
from playmimic.core.errors import InputError
from playmimic.core.progress import progress, remark
from playmimic.players.choice import UnsavedBot
from playmimic.recordings.match import Match
from playmimic.running.plays import PlayLevel
from playmimic.running.pool import Pool
from playmimic.running.worker import WorkerLostError

_COLDEST, _WARMEST = 0.1, 3.0
_HALVINGS = 6
_PLAYS = 240
_LONGEST = 5  # times the longest recording; a bot that lasts longer is surely better


@dataclass(frozen=True)
class _Tried:
    temperature: float
    scores: Floats
    wins: Floats


def match_skill(
    pool: Pool, bot: MoveManifest, matches: Sequence[Match], deadline: float, *, is_free: bool
) -> MoveManifest:
    """The temperature changes only if it `is_free`, and the bot is clearly better or worse."""
    matches = [match for match in matches if match.outcome.ending == "finished"]
    scores = np.array([match.read_track().rewards.sum() for match in matches])
    wins = np.array([bool(match.outcome.won) for match in matches], float)
    by_wins = not np.any(scores)
    theirs = wins if by_wins else scores
    if not np.any(theirs):
        remark("No finished recording has a score or a win, so no skill could be matched.")
        return bot

    def results(tried: _Tried) -> Floats:
        return tried.wins if by_wins else tried.scores

    tries: list[_Tried] = []
    low, high, temperature = _COLDEST, _WARMEST, bot.temperature
    with progress("Playing, to match the players' skill") as advance:
        for done in range(1 + _HALVINGS * is_free):
            until = time.monotonic() + (deadline - time.monotonic()) / (1 + _HALVINGS - done)
            if (tried := _play(pool, bot, temperature, matches, until, deadline)) is None:
                break
            tries.append(tried)
            advance(done / (1 + _HALVINGS))
            if not done and gap_in_means(results(tried).tolist(), theirs.tolist()) == "unclear":
                break
            is_better = results(tried).mean() > theirs.mean()
            low, high = (temperature, high) if is_better else (low, temperature)
            temperature = math.sqrt(low * high)
    if not tries:
        remark("There was no time left to play a match.")
        return bot
    best = min(tries, key=lambda tried: abs(results(tried).mean() - theirs.mean()))
    trial = Trial(
        candidates=len(tries),
        matches=len(best.scores),
        score=best.scores.mean(),
        score_doing_nothing=None,
        score_of_recordings=scores.mean(),
    )
    quality = bot.quality.model_copy(update={"trial": trial})
    return bot.model_copy(update={"temperature": best.temperature, "quality": quality})


def _play(
    pool: Pool,
    bot: MoveManifest,
    temperature: float,
    matches: Sequence[Match],
    until: float,
    deadline: float,
) -> _Tried | None:
    """The recordings' own levels and seeds first, then their levels with new seeds."""
    player = UnsavedBot(bot.model_copy(update={"temperature": temperature}))
    longest = max(map(len, matches))
    limit = longest if any(match.outcome.out_of_time for match in matches) else _LONGEST * longest
    order = np.random.default_rng(0).permutation(len(matches))
    tasks = []
    for number in range(math.ceil(_PLAYS / len(matches)) * len(matches)):
        match = matches[order[number % len(matches)]]
        seed = match.seed if number < len(matches) and match.seed is not None else 10**6 + number
        tasks.append(PlayLevel(player, match.header.level, range(seed, seed + 1), limit))
    # A match that has begun is played out, or the long ones would be missing from the mean.
    begun = (task for task in tasks if task is tasks[0] or time.monotonic() < until)
    played = []
    for _, answer in pool.ask_each(begun, deadline):
        if isinstance(answer, WorkerLostError):
            raise InputError(f"The game {answer.how} while the bot played it.")
        played.append((answer.scores[0], answer.wins[0]))
    return _Tried(temperature, *np.array(played, float).T) if played else None
