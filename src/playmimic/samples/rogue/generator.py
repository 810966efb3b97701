"""New levels: the days of a run, and small changes for a search to try."""

import numpy as np

from playmimic.samples.rogue.levels import (
    APPLE,
    BIG_ZOMBIE,
    BITES,
    EXIT,
    FOOD,
    GROUND,
    ROCK,
    SODA,
    START,
    STICKS,
    ZOMBIE,
    Level,
)
from playmimic.samples.rogue.state import CELLS, MOST_ZOMBIES, SIDE

DAYS = 15
_LEAST_FOOD = 25
_INNER = [SIDE * y + x for y in range(1, SIDE - 1) for x in range(1, SIDE - 1)]
_THINGS = ROCK, STICKS, APPLE, SODA, ZOMBIE, BIG_ZOMBIE


def day_level(day: int, food: int, rng: np.random.Generator) -> Level:
    """As in Unity's tutorial, with the paper's rocks: corner to corner, and a free outer ring."""
    return Level(_scattered(day, 0, CELLS - 1, _INNER, rng), food)


def free_level(rng: np.random.Generator) -> Level:
    """The things of any day, anywhere on the board, and as much food as a day may begin with."""
    start = int(rng.integers(CELLS))
    steps = np.abs(
        np.subtract(np.divmod(np.arange(CELLS), SIDE), [[start // SIDE], [start % SIDE]])
    )
    goal = int(rng.choice(np.flatnonzero(steps.sum(axis=0) >= SIDE)))
    room = [cell for cell in range(CELLS) if cell not in (start, goal)]
    tiles = _scattered(int(rng.integers(DAYS)) + 1, start, goal, room, rng)
    return Level(tiles, int(rng.integers(_LEAST_FOOD, FOOD + 1)))


def varied(level: Level, rng: np.random.Generator) -> Level:
    """One thing is moved, added or taken away, or the food changes."""
    tiles, change = list(level.tiles), rng.integers(4)
    things = [cell for cell, tile in enumerate(tiles) if tile in _THINGS]
    ground = [cell for cell, tile in enumerate(tiles) if tile == GROUND]
    if change == 0 and things and ground:
        old, new = rng.choice(things), rng.choice(ground)
        tiles[new], tiles[old] = tiles[old], GROUND
    elif change == 1 and things:
        tiles[rng.choice(things)] = GROUND
    elif change == 2 and ground:
        is_full = sum(tile in BITES for tile in tiles) >= MOST_ZOMBIES
        tiles[rng.choice(ground)] = rng.choice([t for t in _THINGS if not (is_full and t in BITES)])
    else:
        return level._replace(food=int(np.clip(level.food + rng.integers(-10, 11), 10, FOOD)))
    return level._replace(tiles="".join(tiles))


def _scattered(day: int, start: int, goal: int, room: list[int], rng: np.random.Generator) -> str:
    things = [
        *[STICKS] * rng.integers(5, 10),
        *[ROCK] * rng.integers(1, 4),
        *rng.choice([APPLE, SODA], rng.integers(1, 6)),
        *rng.choice([ZOMBIE, BIG_ZOMBIE], min(day.bit_length() - 1, MOST_ZOMBIES)),
    ]
    placed = dict(zip(rng.permutation(room).tolist(), things, strict=False))
    placed |= {start: START, goal: EXIT}
    return "".join(placed.get(cell, GROUND) for cell in range(CELLS))
