"""Inside a worker: from the best of a few new levels, one small change at a time."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.levels.population import Population
from playmimic.runner.rollouts import set_up

_TOLERANCE = 0.03  # in win rate
_STARTS, _MUTATIONS = 40, 150
_PLAYS_TO_SCREEN, _PLAYS_TO_CONFIRM = (160, 40), (1600, 300)  # in batches, and one by one
_MAX_PLAYS_OF_OTHERS = 600


class Candidate(NamedTuple):
    text: str
    win_rate: float
    error: float  # infinite for a level that is unfit
    error_of_others: float | None = None  # players that the search never saw, on average


@dataclass(frozen=True)
class HillClimb:
    population: Population
    win_rate: float
    examples: list[str]  # to start from, in place of the game's own
    seed: tuple[int, ...]

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Candidate | None:
        set_up(next(iter(self.examples), None), self.seed[0], game, heartbeat)
        rng, hooks = np.random.default_rng(self.seed), game.capabilities
        mutate, is_slow = hooks.vary_level or _swap_tiles, hooks.start_matches is None

        def start() -> str:
            if hooks.random_level and not self.examples:
                return str(hooks.random_level(rng))
            text = self.examples[rng.integers(len(self.examples))]
            for _ in range(rng.integers(4, 12)):
                text = str(mutate(text, rng))
            return text

        def score(text: str, plays: int, population: Population = self.population) -> Candidate:
            first = int(rng.integers(2**40))
            rate = population.win_rate(text, range(first, first + plays), game, heartbeat)
            return Candidate(text, rate or 0, np.inf if rate is None else abs(rate - self.win_rate))

        best = Candidate("", 0, np.inf)
        for tried in range(_STARTS + _MUTATIONS):
            text = start() if tried < _STARTS or not best.text else str(mutate(best.text, rng))
            other = score(text, _PLAYS_TO_SCREEN[is_slow])
            if other.error <= best.error and other.error < np.inf:
                best = other
            if best.error <= _TOLERANCE:
                # The best of many tries owes something to chance, which fresh seeds take away.
                best = score(best.text, plays := _PLAYS_TO_CONFIRM[is_slow])
                if best.error <= _TOLERANCE:
                    # It also owes something to the bots' flaws, which other bots do not share.
                    plays, others = min(plays, _MAX_PLAYS_OF_OTHERS), self.population.others()
                    errors = [min(score(best.text, plays, each).error, 1) for each in others]
                    return best._replace(error_of_others=fmean(errors) if errors else None)
        return None


def _swap_tiles(level: str, rng: np.random.Generator) -> str:
    """For a level typed as a grid. Its outer ring stays, since that is often a wall."""
    rows = [list(row) for row in level.split("\n")]
    width = max(map(len, rows), key=[len(row) for row in rows if row].count)
    grid = [row for row in rows if len(row) == width][1:-1]
    if cells := [(row, x) for row in grid for x in range(1, width - 1)]:
        row, x = cells[rng.integers(len(cells))]
        if others := [(other, at) for other, at in cells if other[at] != row[x]]:
            other, at = others[rng.integers(len(others))]
            row[x], other[at] = other[at], row[x]
    return "\n".join(map("".join, rows))
