"""A day's state as one record, which compiled code can copy and change, and what a move does.

A cell is `8 * y + x`, with y upwards. A set of cells is a bitboard: an int64 with a bit for each.
"""

from typing import Any, TypeAlias

import numpy as np

from playmimic.core.arrays import Array
from playmimic.samples.jit import jit, jitable

SIDE = 8
CELLS = SIDE * SIDE
MAX_ZOMBIES = 8
NOWHERE = -1

MOVES = 4
UP, RIGHT, DOWN, LEFT = range(MOVES)
APPLE_FOOD, SODA_FOOD = 10, 20
WEAK_BITE, STRONG_BITE = 10, 20
CHOPS = 3
_STEP, _DEATH, _WIN = -1, -100, 300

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
        ("zombies", np.int8, MAX_ZOMBIES),
        ("bites", np.int8, MAX_ZOMBIES),
        ("ate", np.int64),  # in the last move
        ("bitten", np.int64),
    ]
)
State: TypeAlias = Any
"""One element of an array of `STATE`."""


@jitable
def bit(cell: int) -> Any:
    return np.int64(1) << cell  # A plain int would not wrap round at the last cell.


@jitable
def has(cells: int, cell: int) -> bool:
    return (cells >> cell) & 1 == 1


@jitable
def neighbour(cell: int, move: int) -> int:
    x = cell % SIDE + (move == RIGHT) - (move == LEFT)
    y = cell // SIDE + (move == UP) - (move == DOWN)
    return SIDE * y + x if 0 <= x < SIDE and 0 <= y < SIDE else NOWHERE


@jitable
def manhattan(cell: int, other: int) -> int:
    return abs(cell % SIDE - other % SIDE) + abs(cell // SIDE - other // SIDE)


@jitable
def zombie_cells(state: State) -> int:
    cells = 0
    for number in range(state["zombie_count"]):
        cells |= bit(state["zombies"][number])
    return cells


@jitable
def has_won(state: State) -> bool:
    return bool(state["food"] > 0 and state["player"] == state["exit"])


@jitable
def is_over(state: State) -> bool:
    return bool(state["food"] <= 0 or state["player"] == state["exit"])


@jitable
def is_legal(state: State, move: int) -> bool:
    cell = neighbour(state["player"], move)
    return cell != NOWHERE and not has(state["rocks"] | zombie_cells(state), cell)


@jit
def advance(states: Array, moves: Array, rewards: Array) -> None:
    for row, state in enumerate(states):
        move_player(state, moves[row])
        move_zombies(state)
        ending = _WIN if has_won(state) else _DEATH if state["food"] <= 0 else 0
        rewards[row] = _STEP + state["ate"] - state["bitten"] + ending


@jitable
def move_player(state: State, move: int) -> None:
    state["food"] += _STEP
    state["turn"] += 1
    state["last_move"] = move
    state["ate"] = state["bitten"] = 0
    if not is_legal(state, move):
        return
    cell = neighbour(state["player"], move)
    for left in range(CHOPS):
        if has(state["sticks"][left], cell):
            state["sticks"][left] &= ~bit(cell)
            if left:
                state["sticks"][left - 1] |= bit(cell)
                return
    state["player"] = cell
    state["returns"] += has(state["visited"][0], cell)
    state["visited"][1] |= state["visited"][0] & bit(cell)
    state["visited"][0] |= bit(cell)
    state["ate"] = APPLE_FOOD * has(state["apples"], cell) + SODA_FOOD * has(state["sodas"], cell)
    state["food"] += state["ate"]
    state["apples"] &= ~bit(cell)
    state["sodas"] &= ~bit(cell)


@jitable
def move_zombies(state: State) -> None:
    """After the player's first, third and every other odd move. They never go round anything."""
    if is_over(state) or state["turn"] % 2 == 0:
        return
    player, sticks = state["player"], state["sticks"]
    walls = state["rocks"] | sticks[0] | sticks[1] | sticks[2]
    for number in range(state["zombie_count"]):
        cell = state["zombies"][number]
        if cell % SIDE != player % SIDE:
            onto = cell + (1 if player % SIDE > cell % SIDE else -1)
        else:
            onto = cell + (SIDE if player > cell else -SIDE)
        if onto == player:
            state["bitten"] += state["bites"][number]
        elif not has(walls | zombie_cells(state), onto):
            state["zombies"][number] = onto
    state["food"] -= state["bitten"]
