"""Levels as designers type them: eight rows of eight tiles, with north at the top."""

import re
from typing import NamedTuple

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.samples.rogue.state import (
    CELLS,
    CHOPS,
    MOST_ZOMBIES,
    NOWHERE,
    SIDE,
    STATE,
    STRONG_BITE,
    WEAK_BITE,
    State,
)

GROUND, START, EXIT, ROCK, STICKS, APPLE, SODA, ZOMBIE, BIG_ZOMBIE = TILES = tuple(".@E#=aszZ")
BITES = {ZOMBIE: WEAK_BITE, BIG_ZOMBIE: STRONG_BITE}
CHOPPED = "_-="
"""Sticks that need 1, 2 and 3 more chops."""
COMMENT = ";"
FOOD, MOST_FOOD = 100, 999
_FOOD_LINE = re.compile(r"\s*food\b[\s:=]*(.*?)\s*", re.IGNORECASE)


class Level(NamedTuple):
    tiles: str  # one for each cell
    food: int = FOOD

    @property
    def text(self) -> str:
        return f"food {self.food}\n{as_rows(self.tiles)}\n"

    def begin(self) -> Array:
        """An array of one state."""
        states = np.zeros(1, STATE)
        state = states[0]
        state["player"], state["exit"] = self.tiles.index(START), self.tiles.index(EXIT)
        state["food"], state["last_move"] = self.food, NOWHERE
        state["rocks"], state["apples"], state["sodas"] = map(self._cells, (ROCK, APPLE, SODA))
        state["sticks"][CHOPS - 1], state["visited"][0] = self._cells(STICKS), self._cells(START)
        zombies = [(cell, BITES[tile]) for cell, tile in enumerate(self.tiles) if tile in BITES]
        state["zombie_count"] = len(zombies)
        for number, (cell, bite) in enumerate(zombies):
            state["zombies"][number], state["bites"][number] = cell, bite
        return states

    def _cells(self, tile: str) -> np.int64:
        bits = sum(1 << cell for cell in range(CELLS) if self.tiles[cell] == tile)
        return np.uint64(bits).astype(np.int64)


def tiles_of(state: State) -> str:
    """What is on top in each cell."""
    layers = {ROCK: state["rocks"], APPLE: state["apples"], SODA: state["sodas"]}
    layers |= dict(zip(CHOPPED, state["sticks"], strict=True))
    tiles = [GROUND] * CELLS
    for tile, cells in layers.items():
        left = int(cells) % 2**CELLS
        while left:
            cell = left.bit_length() - 1
            tiles[cell], left = tile, left ^ 1 << cell
    tiles[state["exit"]], tiles[state["player"]] = EXIT, START
    for number in range(state["zombie_count"]):
        is_big = state["bites"][number] == STRONG_BITE
        tiles[state["zombies"][number]] = BIG_ZOMBIE if is_big else ZOMBIE
    return "".join(tiles)


def as_rows(tiles: str, between: str = "") -> str:
    return "\n".join(between.join(tiles[y * SIDE :][:SIDE]) for y in reversed(range(SIDE)))


class _Tile(NamedTuple):
    line: int
    column: int
    sign: str


def read_level(text: str, source: str) -> Level:
    """`source` names the text in an error."""

    def mistake(tile: _Tile, problem: str) -> InputError:
        return InputError(f"{source}, line {tile.line}, column {tile.column}: {problem}.")

    rows: list[list[_Tile]] = []
    food = FOOD
    for number, whole in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        line = whole.partition(COMMENT)[0].replace("\u2026", "...")  # Word joins three dots.
        if given := _FOOD_LINE.fullmatch(line):
            if not (re.fullmatch("[0-9]{1,9}", given[1]) and 1 <= int(given[1]) <= MOST_FOOD):
                place = _Tile(number, given.start(1) + 1, "")
                raise mistake(place, f"the food must be a whole number from 1 to {MOST_FOOD}")
            food = int(given[1])
        elif row := [_Tile(number, at, sign) for at, sign in enumerate(line, 1) if sign.strip()]:
            if wrong := next((tile for tile in row if tile.sign not in TILES), None):
                raise mistake(wrong, f"{wrong.sign!r} is none of the tiles ({' '.join(TILES)})")
            if len(row) != SIDE:
                place = row[min(SIDE, len(row) - 1)]
                raise mistake(place, f"a row has {SIDE} tiles, and this one has {len(row)}")
            rows.append(row)
    if not rows:
        raise InputError(f"{source} holds no level: type {SIDE} rows of {' '.join(TILES)}")
    if len(rows) != SIDE:
        place = rows[min(SIDE, len(rows) - 1)][0]
        raise mistake(place, f"a level has {SIDE} rows, and this one has {len(rows)}")
    for signs, most, name in _LIMITS:
        found = [tile for row in rows for tile in row if tile.sign in signs]
        if len(found) > most:
            raise mistake(found[most], f"a level has at most {most} {name}")
        if not found and most == 1:
            raise mistake(rows[-1][-1], f"the level ends without its {name}")
    return Level("".join(tile.sign for row in reversed(rows) for tile in row), food)


_LIMITS = (
    (START, 1, f"start ({START})"),
    (EXIT, 1, f"exit ({EXIT})"),
    (ZOMBIE + BIG_ZOMBIE, MOST_ZOMBIES, "zombies"),
)
