"""Levels: typed by designers as eight rows of eight tiles with north at the top, or generated."""

import re
from typing import NamedTuple

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.samples.options import check_signs, signs_of, typed_rows
from playmimic.samples.rogue import rules
from playmimic.samples.rogue.rules import CELLS, MAX_ZOMBIES, SIDE, State, manhattan

GROUND, START, EXIT, ROCK, STICKS, APPLE, SODA, ZOMBIE, BIG_ZOMBIE = _TILES = tuple(".@E#=aszZ")
CHOPPED = "_-="  # sticks that need 1, 2 and 3 more chops
BITES = {ZOMBIE: rules.WEAK_BITE, BIG_ZOMBIE: rules.STRONG_BITE}
FOOD, MAX_FOOD = 100, 999
DAYS = 15

_FOOD_LINE = re.compile(r"food\b[\s:=]*(.*)", re.IGNORECASE)
_LIMITS = (
    (START, 1, f"start ({START})"),
    (EXIT, 1, f"exit ({EXIT})"),
    (ZOMBIE + BIG_ZOMBIE, MAX_ZOMBIES, "zombies"),
)
_THINGS = ROCK, STICKS, APPLE, SODA, ZOMBIE, BIG_ZOMBIE
_INNER = [SIDE * y + x for y in range(1, SIDE - 1) for x in range(1, SIDE - 1)]
_MIN_FOOD = 25


class RogueLevel(NamedTuple):
    tiles: str  # one for each cell
    food: int = FOOD

    @property
    def text(self) -> str:
        return f"food {self.food}\n{as_rows(self.tiles)}\n"

    def begin(self) -> Array:
        """An array of one state."""
        (state,) = states = np.zeros(1, rules.STATE)
        state["player"], state["exit"] = self.tiles.index(START), self.tiles.index(EXIT)
        state["food"], state["last_move"] = self.food, rules.NOWHERE
        state["rocks"], state["apples"], state["sodas"] = map(self._bitboard, (ROCK, APPLE, SODA))
        state["sticks"][-1], state["visited"][0] = map(self._bitboard, (STICKS, START))
        zombies = [cell for cell, tile in enumerate(self.tiles) if tile in BITES]
        state["zombie_count"] = len(zombies)
        for number, cell in enumerate(zombies):
            state["zombies"][number], state["bites"][number] = cell, BITES[self.tiles[cell]]
        return states

    def _bitboard(self, sign: str) -> int:
        return sum(rules.bit(cell) for cell, tile in enumerate(self.tiles) if tile == sign)


def tiles_of(state: State) -> str:
    """What is on top in each cell."""
    tiles = [GROUND] * CELLS
    layers = state["rocks"], state["apples"], state["sodas"], *state["sticks"]
    for tile, cells in zip(ROCK + APPLE + SODA + CHOPPED, layers, strict=True):
        left = int(cells) % 2**CELLS
        while left:
            cell = left.bit_length() - 1
            tiles[cell], left = tile, left ^ 1 << cell
    tiles[state["exit"]], tiles[state["player"]] = EXIT, START
    for number in range(state["zombie_count"]):
        is_big = state["bites"][number] == rules.STRONG_BITE
        tiles[state["zombies"][number]] = BIG_ZOMBIE if is_big else ZOMBIE
    return "".join(tiles)


def as_rows(tiles: str, between: str = "") -> str:
    return "\n".join(between.join(tiles[y * SIDE :][:SIDE]) for y in reversed(range(SIDE)))


def read_level(text: object, source: str = "The level") -> RogueLevel:
    """`source` names the text in an error."""
    rows, food = [], FOOD
    for line in typed_rows(text, source):
        if given := _FOOD_LINE.fullmatch(signs_of(line)):
            if not (re.fullmatch("[0-9]{1,9}", given[1]) and 1 <= int(given[1]) <= MAX_FOOD):
                problem = f"the food must be a whole number from 1 to {MAX_FOOD}"
                raise line[0].error(problem, offset=given.start(1))
            food = int(given[1])
            continue
        rows.append(row := [tile for tile in line if not tile.sign.isspace()])
        check_signs(row, _TILES)
        if len(row) != SIDE:
            raise row[: SIDE + 1][-1].error(f"a row has {SIDE} tiles, and this one has {len(row)}")
    if not rows:
        raise InputError(f"{source} holds no level: type {SIDE} rows of {' '.join(_TILES)}")
    if len(rows) != SIDE:
        problem = f"a level has {SIDE} rows, and this one has {len(rows)}"
        raise rows[: SIDE + 1][-1][0].error(problem)
    for signs, most, name in _LIMITS:
        found = [tile for row in rows for tile in row if tile.sign in signs]
        if len(found) > most:
            raise found[most].error(f"a level has at most {most} {name}")
        if not found and most == 1:
            raise rows[-1][-1].error(f"the level ends without its {name}")
    return RogueLevel("".join(map(signs_of, reversed(rows))), food)


def day_level(day: int, food: int, rng: np.random.Generator) -> RogueLevel:
    """As in Unity's tutorial, with the paper's rocks: corner to corner, and a free outer ring."""
    return RogueLevel(_scattered(day, 0, CELLS - 1, _INNER, rng), food)


def free_level(rng: np.random.Generator) -> RogueLevel:
    """The things of any day, anywhere on the board, and as much food as a day may begin with."""
    start = int(rng.integers(CELLS))
    goal = int(rng.choice([cell for cell in range(CELLS) if manhattan(start, cell) >= SIDE]))
    room = [cell for cell in range(CELLS) if cell not in (start, goal)]
    tiles = _scattered(int(rng.integers(DAYS)) + 1, start, goal, room, rng)
    return RogueLevel(tiles, int(rng.integers(_MIN_FOOD, FOOD + 1)))


def varied(level: RogueLevel, rng: np.random.Generator) -> RogueLevel:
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
        is_full = sum(tile in BITES for tile in tiles) >= MAX_ZOMBIES
        tiles[rng.choice(ground)] = rng.choice([t for t in _THINGS if not (is_full and t in BITES)])
    else:
        return level._replace(food=int(np.clip(level.food + rng.integers(-10, 11), 10, FOOD)))
    return level._replace(tiles="".join(tiles))


def _scattered(day: int, start: int, goal: int, room: list[int], rng: np.random.Generator) -> str:
    things = [
        *[STICKS] * rng.integers(5, 10),
        *[ROCK] * rng.integers(1, 4),
        *rng.choice([APPLE, SODA], rng.integers(1, 6)),
        *rng.choice([ZOMBIE, BIG_ZOMBIE], min(day.bit_length() - 1, MAX_ZOMBIES)),
    ]
    placed = dict(zip(rng.permutation(room).tolist(), things, strict=False))
    placed |= {start: START, goal: EXIT}
    return "".join(placed.get(cell, GROUND) for cell in range(CELLS))
