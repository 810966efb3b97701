"""A day's state as one record, which compiled code can copy and change.

A cell is `8 * y + x`, with y upwards. A set of cells is an int64 with a bit for each.
"""

from typing import Any, TypeAlias

import numpy as np

from playmimic.samples.compiling import helper

SIDE = 8
CELLS = SIDE * SIDE
MOST_ZOMBIES = 8
NOWHERE = -1

MOVES = ("up", "right", "down", "left")
APPLE, SODA = 10, 20
WEAK_BITE, STRONG_BITE = 10, 20
STEP, DEATH, WIN = -1, -100, 300
CHOPS = 3

STATE = np.dtype(
    [
        ("player", np.int64),
        ("exit", np.int64),
        ("food", np.int64),
        ("turn", np.int64),  # moves made today
        ("last_move", np.int64),
        ("rocks", np.int64),
        ("sticks", np.int64, CHOPS),  # those that need 1, 2 and 3 more chops
        ("apples", np.int64),
        ("sodas", np.int64),
        ("visited", np.int64, 2),  # once or more, and twice or more
        ("returns", np.int64),  # steps onto a tile that was visited before
        ("zombie_count", np.int64),
        ("zombies", np.int8, MOST_ZOMBIES),
        ("bites", np.int8, MOST_ZOMBIES),
        ("ate", np.int64),  # in the last move
        ("bitten", np.int64),
    ]
)
State: TypeAlias = Any
"""One element of an array of `STATE`."""


@helper
def has(cells: int, cell: int) -> bool:
    return (cells >> cell) & 1 == 1


@helper
def neighbour(cell: int, move: int) -> int:
    x = cell % SIDE + (move == 1) - (move == 3)
    y = cell // SIDE + (move == 0) - (move == 2)
    return SIDE * y + x if 0 <= x < SIDE and 0 <= y < SIDE else NOWHERE


@helper
def apart(cell: int, other: int) -> int:
    """In steps over an empty board."""
    return abs(cell % SIDE - other % SIDE) + abs(cell // SIDE - other // SIDE)


@helper
def zombie_cells(state: State) -> int:
    cells: Any = 0
    for number in range(state["zombie_count"]):
        cells |= 1 << np.int64(state["zombies"][number])
    return int(cells)


@helper
def stick_cells(state: State) -> int:
    cells: int = state["sticks"][0] | state["sticks"][1] | state["sticks"][2]
    return cells


@helper
def has_won(state: State) -> bool:
    return bool(state["food"] > 0 and state["player"] == state["exit"])


@helper
def is_over(state: State) -> bool:
    return bool(state["food"] <= 0 or state["player"] == state["exit"])
