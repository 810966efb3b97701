"""The cost of the cheapest path from a cell, to all cells at once.

This gives what an A* search for each target would. The cells within each cost are one int64, so
a step of the search is a few shifts, however many cells it reaches.
"""

from playmimic.core.arrays import Array
from playmimic.samples.compiling import helper
from playmimic.samples.rogue.state import CELLS, CHOPS, SIDE, State, apart, has

UNREACHABLE = 1000
RINGS = CHOPS * CELLS + CHOPS + 2
"""Room for the cells within each cost. The last place holds the highest cost that was tried."""

_NOT_LAST_COLUMN = 0x7F7F7F7F7F7F7F7F
_NOT_TOP_ROW = 0x00FFFFFFFFFFFFFF


@helper
def around(cells: int) -> int:
    sideways = (cells & _NOT_LAST_COLUMN) << 1 | (cells >> 1) & _NOT_LAST_COLUMN
    return sideways | (cells & _NOT_TOP_ROW) << SIDE | (cells >> SIDE) & _NOT_TOP_ROW


@helper
def spread(state: State, start: int, targets: int, ends: int, dear: int, rings: Array) -> None:
    """Search until the `targets` are reached. A stick costs the chops that it needs.

    `ends` can be reached but not crossed, and `dear` cells cost as much as whole sticks.
    """
    cost_3 = state["sticks"][2] | dear
    cost_2 = state["sticks"][1] & ~cost_3
    cost_1 = ~(cost_2 | cost_3)
    reached = rings[0] = 1 << start
    last = second_last = third_last = cost = idle = 0
    while targets & ~reached and idle < CHOPS:
        third_last, second_last, last = second_last, last, around(reached & ~ends | rings[0])
        fresh = (last & cost_1 | second_last & cost_2 | third_last & cost_3) & ~state["rocks"]
        idle = 0 if fresh & ~reached else idle + 1
        reached |= fresh
        cost += 1
        rings[cost] = reached
    rings[-1] = cost


@helper
def cost_to(rings: Array, start: int, cell: int) -> int:
    for cost in range(apart(start, cell), rings[-1] + 1):
        if has(rings[cost], cell):
            return cost
    return UNREACHABLE
