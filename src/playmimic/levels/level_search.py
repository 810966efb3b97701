"""Inside a worker: a search for one level that a bot wins as often as is wanted."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.players import PlayerFactory
from playmimic.core.errors import InputError
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.levels.novelty import unlike_recordings
from playmimic.runner.plays import PlayLevel, TryLevel, begin

CLOSE = 0.03  # to the wanted win rate
_NEAR = 0.1  # from where the others are asked too
_CHANGES, _FIRST_TRIES = 150, 12
_PLAYS_TO_SIFT, _PLAYS_TO_CONFIRM = (160, 40), (1600, 300)  # in batches, and one by one


class Found(NamedTuple):
    level: str
    win_rate: float
    miss: float


@dataclass(frozen=True)
class SearchLevel:
    """Climbs from the best of a few new levels, one small change at a time."""

    players: tuple[PlayerFactory, ...]  # the bot first, then others that should agree with it
    bot: MoveManifest | None
    wanted: float
    max_steps: int
    examples: tuple[str, ...] = ()  # to start from, in place of the game's own
    seed: tuple[int, ...] = (0,)

    def __call__(self, game: Game, pulse: Heartbeat) -> Found | None:
        begin(game, pulse, next(iter(self.examples), None), self.seed[0])
        search = _Search(self, game, pulse)
        best = Found("", 0, np.inf)
        for _ in range(_FIRST_TRIES):
            best = search.better(best, search.start())
        for _ in range(_CHANGES if best.level else 0):
            if best.miss <= CLOSE:
                # The best of many tries owes something to luck, which fresh seeds take away.
                best = search.judge(best.level, _PLAYS_TO_CONFIRM, np.inf)
                if best.miss <= CLOSE:
                    return best
            best = search.better(best, search.vary(best.level))
        return None


class _Search:
    def __init__(self, task: SearchLevel, game: Game, pulse: Heartbeat) -> None:
        self._task, self._game, self._pulse = task, game, pulse
        self._rng = np.random.default_rng(task.seed)

    def start(self) -> str:
        if not self._task.examples:
            return str(self._game.offer("random_level")(self._rng))
        level = self._task.examples[self._rng.integers(len(self._task.examples))]
        for _ in range(self._rng.integers(4, 12)):
            level = self.vary(level)
        return level

    def vary(self, level: str) -> str:
        return str((self._game.offer("vary_level") or _swap_tiles)(level, self._rng))

    def better(self, best: Found, level: str) -> Found:
        other = self.judge(level, _PLAYS_TO_SIFT, best.miss)
        return other if other.miss <= best.miss and other.miss < np.inf else best

    def judge(self, level: str, plays: tuple[int, int], to_beat: float) -> Found:
        task, game, pulse = self._task, self._game, self._pulse
        first = int(self._rng.integers(2**40))
        seeds = range(first, first + plays[game.offer("start_matches") is None])
        try:
            TryLevel(level, first)(game, pulse)
        except InputError:
            return Found(level, 0, np.inf)
        play = PlayLevel(task.players[0], level, seeds, task.max_steps)
        own = play(game, pulse)
        rate = float(own.wins.mean())
        if own.crashes or unlike_recordings(own.situation, task.bot):
            return Found(level, rate, 2)
        miss = abs(rate - task.wanted) if rate else 1  # Nothing shows that it can be won.
        if miss <= min(to_beat, _NEAR) and (doubters := task.players[1:]):
            rates = [replace(play, player=each)(game, pulse).wins.mean() for each in doubters]
            miss = min(max(miss, np.abs(np.array(rates) - rate).mean() / 2), _NEAR)
        return Found(level, rate, miss)


def _swap_tiles(level: str, rng: np.random.Generator) -> str:
    """For a level typed as a grid. Its outer ring stays, since that is often a wall."""
    rows = [list(row) for row in level.split("\n")]
    width = max(map(len, rows), key=[len(row) for row in rows if row].count)
    grid = [row for row in rows if len(row) == width][1:-1]
    cells = [(row, x) for row in grid for x in range(1, width - 1)]
    if cells:
        row, x = cells[rng.integers(len(cells))]
        if others := [(other, at) for other, at in cells if other[at] != row[x]]:
            other, at = others[rng.integers(len(others))]
            row[x], other[at] = other[at], row[x]
    return "\n".join(map("".join, rows))
