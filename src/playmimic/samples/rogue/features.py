"""What each move would do, as numbers that a learner can weigh."""

from playmimic.core.arrays import Array
from playmimic.samples.compiling import compiled, helper
from playmimic.samples.rogue import feature_names as column
from playmimic.samples.rogue.paths import UNREACHABLE, cost_to, spread
from playmimic.samples.rogue.rules import is_open, move_player, move_zombies, take_turn
from playmimic.samples.rogue.state import (
    APPLE,
    MOVES,
    NOWHERE,
    SIDE,
    SODA,
    State,
    apart,
    has,
    has_won,
    is_over,
    neighbour,
    zombie_cells,
)
from playmimic.samples.rogue.ways import mark_ways_out, mark_ways_to_food

_MOVES, _PAPERS = len(MOVES), len(column.PAPERS)
_EXIT_SIGN, _OTHER_SIGN = 0.05, 0.1  # the paper's c


@compiled
def describe(states: Array, features: Array, masks: Array, spare: Array, rings: Array) -> None:
    """Fills zeroed `features`, which have room for the paper's alone or for all.

    `spare` is two states to think in, and `rings` is room for three searches.
    """
    is_rich = features.shape[2] > _PAPERS
    for row in range(len(states)):
        state, rows, mask = states[row], features[row], masks[row]
        is_cornered = True
        for move in range(_MOVES):
            mask[move] = is_open(state, move)
            is_cornered &= not mask[move]
        for move in range(_MOVES):
            mask[move] |= is_cornered  # Then any move waits.
            if mask[move] and not is_over(state):
                spare[0] = state
                move_player(spare[0], move)
                _nearness(spare[0], rows[move], rings[0])
                if is_rich:
                    _habits(state, move, spare[0], rows[move])
                    _dangers(state, spare, rows[move])
        if is_rich and not is_cornered and not is_over(state):
            mark_ways_out(state, rows, rings)
            mark_ways_to_food(state, rows, rings)


@helper
def _nearness(after: State, row: Array, rings: Array) -> None:
    """The paper's features, after the player's move and before the zombies'."""
    player, zombies = after["player"], zombie_cells(after)
    foods = after["apples"] | after["sodas"]
    spread(after, player, 1 << after["exit"] | zombies | foods, zombies, 0, rings)
    cost = cost_to(rings, player, after["exit"])
    if cost < UNREACHABLE:
        row[column.EXIT] = _EXIT_SIGN / (cost + 1)
    if player != after["exit"]:
        _signs(rings, zombies, 0, row[column.CLOSEST_ZOMBIE :])
    # What was just eaten counts at no cost, or eating would look like losing the closest food.
    _signs(rings, foods, 1 if after["ate"] else 0, row[column.CLOSEST_FOOD :])


@helper
def _signs(rings: Array, targets: int, at_no_cost: int, pair: Array) -> None:
    found, total, least = at_no_cost, 0, 0 if at_no_cost else UNREACHABLE
    for cost in range(1, rings[-1] + 1):
        number = _count(rings[cost] & ~rings[cost - 1] & targets)
        if number:
            found, total, least = found + number, total + number * cost, min(least, cost)
    if found:
        pair[0], pair[1] = _OTHER_SIGN / (least + 1), _OTHER_SIGN / (total / found + 1)


@helper
def _count(cells: int) -> int:
    number, left = int(cells < 0), cells & 0x7FFFFFFFFFFFFFFF
    while left:
        number, left = number + 1, left & (left - 1)
    return number


@helper
def _habits(state: State, move: int, after: State, row: Array) -> None:
    here, goal = state["player"], state["exit"]
    cell = neighbour(here, move)
    if cell == NOWHERE:
        return
    row[column.CROW] = apart(cell, goal) < apart(here, goal)
    across, along = abs(here % SIDE - goal % SIDE), abs(here // SIDE - goal // SIDE)
    row[column.LONGER_GAP] = row[column.CROW] * (across > along if move % 2 else along > across)
    row[column.TAKES_EXIT] = has_won(after)
    row[column.EATS] = after["ate"] / APPLE
    row[column.REPEATS] = move == state["last_move"]
    row[column.TURNS_BACK] = (move + 2) % _MOVES == state["last_move"]
    row[column.STARTS_CHOP] = has(state["sticks"][2], cell)
    row[column.CHOPS_ON] = has(state["sticks"][0] | state["sticks"][1], cell)
    row[column.RETURNS] = has(state["visited"][0], cell)
    row[column.RETURNS_AGAIN] = has(state["visited"][1], cell)


@helper
def _dangers(state: State, spare: Array, row: Array) -> None:
    after = spare[0]
    gap = _gap_to_zombies(state)
    row[column.FLEES] = gap <= 2 and _gap_to_zombies(after) > gap
    row[column.PANICS] = row[column.FLEES] * (gap == 1)
    move_zombies(after)
    row[column.BITTEN] = after["bitten"] / APPLE
    row[column.DIES] = after["food"] <= 0
    gap = _gap_to_zombies(after)
    if is_over(after) or gap > 2:
        return
    row[column.NEXT_TO_ZOMBIE] = gap == 1
    least = UNREACHABLE
    for move in range(_MOVES):
        if is_open(after, move):
            spare[1] = after
            take_turn(spare[1], move)
            least = min(least, spare[1]["bitten"])
    row[column.BITTEN_SOON] = min(least, SODA) / APPLE


@helper
def _gap_to_zombies(state: State) -> int:
    gap = UNREACHABLE
    for number in range(state["zombie_count"]):
        gap = min(gap, apart(state["player"], state["zombies"][number]))
    return gap
