"""The features that say where a move is heading: 1 if it begins a cheapest way there."""

from playmimic.core.arrays import Array
from playmimic.samples.compiling import helper
from playmimic.samples.rogue import feature_names as column
from playmimic.samples.rogue.paths import UNREACHABLE, around, cost_to, spread
from playmimic.samples.rogue.rules import is_open
from playmimic.samples.rogue.state import (
    APPLE,
    CELLS,
    CHOPS,
    MOVES,
    NOWHERE,
    SODA,
    State,
    apart,
    has,
    neighbour,
    zombie_cells,
)

_MOVES = len(MOVES)
_HUNGRY = 30
_SOME_RETURNS, _MANY_RETURNS = 5, 10
_IN_REACH, _CLOSE_BY = 3, 4
_ON_THE_WAY, _SHORT_DETOUR = 2, 6


@helper
def mark_ways_out(state: State, rows: Array, rings: Array) -> None:
    zombies, goal = zombie_cells(state), state["exit"]
    beside = around(zombies)
    heedless = _moves_to(state, goal, 0, 0, rings[0])
    _mark(rows, column.HEEDLESS, heedless)
    _mark(rows, column.GIVES_UP, heedless * (state["returns"] >= _SOME_RETURNS))
    _mark(rows, column.GIVES_UP_LATE, heedless * (state["returns"] >= _MANY_RETURNS))
    _mark(rows, column.SHORTEST, _moves_to(state, goal, zombies, 0, rings[0]))
    _mark(rows, column.WARY, _moves_to(state, goal, zombies, beside, rings[0]))
    _mark(
        rows, column.VERY_WARY, _moves_to(state, goal, zombies, beside | around(beside), rings[0])
    )


@helper
def mark_ways_to_food(state: State, rows: Array, rings: Array) -> None:
    here, goal, zombies = state["player"], state["exit"], zombie_cells(state)
    foods, guarded = state["apples"] | state["sodas"], around(zombies | around(zombies))
    from_here, from_exit = rings[1], rings[2]
    spread(state, here, foods | 1 << goal, zombies, 0, from_here)
    spread(state, goal, foods, zombies, 0, from_exit)
    direct = cost_to(from_here, here, goal)
    on_the_way = worthwhile = unguarded = sodas = close_by = 0
    nearest = NOWHERE
    for cell in range(CELLS):
        if has(foods, cell):
            cost, is_soda = cost_to(from_here, here, cell), has(state["sodas"], cell)
            detour = cost + cost_to(from_exit, goal, cell) - direct
            on_the_way |= (detour <= _ON_THE_WAY) << cell
            worthwhile |= (detour < (SODA if is_soda else APPLE)) << cell
            unguarded |= (detour <= _SHORT_DETOUR and not has(guarded, cell)) << cell
            sodas |= (is_soda and cost <= _CLOSE_BY) << cell
            close_by |= (cost <= _CLOSE_BY) << cell
            if nearest == NOWHERE or apart(here, cell) < apart(here, nearest):
                nearest = cell
    to_food = _moves_to_closest(state, foods, 0, rings)
    _mark(rows, column.TO_FOOD, to_food)
    _mark(rows, column.TO_FOOD_HUNGRY, to_food * (state["food"] < _HUNGRY))
    _mark(rows, column.TO_ON_THE_WAY, _moves_to_closest(state, on_the_way, 0, rings))
    _mark(rows, column.TO_WORTHWHILE, _moves_to_closest(state, worthwhile, 0, rings))
    _mark(rows, column.TO_UNGUARDED, _moves_to_closest(state, unguarded, around(zombies), rings))
    _mark(rows, column.TO_SODA, _moves_to_closest(state, sodas, 0, rings))
    for move in range(_MOVES):
        rows[move, column.PASSES_FOOD] = rows[move, column.SHORTEST] * (close_by != 0)
        if nearest != NOWHERE and is_open(state, move):
            gap = apart(here, nearest)
            is_nearer = apart(neighbour(here, move), nearest) < gap
            rows[move, column.TO_FOOD_AS_CROW] = is_nearer and gap <= _IN_REACH


@helper
def _moves_to_closest(state: State, foods: int, dear: int, rings: Array) -> int:
    """`rings[1]` holds the search from the player."""
    for cost in range(rings[1, -1] + 1 if foods else 0):
        closest = rings[1, cost] & foods
        if closest:
            cell = 0
            while not has(closest, cell):
                cell += 1
            return _moves_to(state, cell, zombie_cells(state), dear, rings[0])
    return 0


@helper
def _moves_to(state: State, goal: int, ends: int, dear: int, rings: Array) -> int:
    """A bit for each move that begins a cheapest way to the goal."""
    here = state["player"]
    spread(state, goal, 1 << here, ends, dear, rings)
    cost = cost_to(rings, goal, here)
    if cost == UNREACHABLE:
        return 0
    moves, before_here = 0, cost - (CHOPS if has(dear, here) else 1)
    for move in range(_MOVES):
        if is_open(state, move) and cost_to(rings, goal, neighbour(here, move)) == before_here:
            moves |= 1 << move
    return moves


@helper
def _mark(rows: Array, place: int, moves: int) -> None:
    for move in range(_MOVES):
        rows[move, place] = has(moves, move)
