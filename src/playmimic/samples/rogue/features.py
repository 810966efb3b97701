"""The action features: what each move would do, as numbers that a learner can weigh."""

from playmimic.core.arrays import Array
from playmimic.samples.jit import jit, jitable
from playmimic.samples.rogue import rules
from playmimic.samples.rogue.rules import CELLS, MOVES, SIDE, State, bit, has, is_legal, manhattan

_names: list[str] = []


def _column(name: str) -> int:
    """The name reads on from "likes"."""
    _names.append(name)
    return len(_names) - 1


NEAR_EXIT = _column("being near the exit")
CLOSEST_ZOMBIE = _column("being near the closest zombie")
ZOMBIES = _column("being near the zombies on average")
CLOSEST_FOOD = _column("being near the closest food")
FOODS = _column("being near the food on average")
PAPER_FEATURES = tuple(_names)

SHORTEST = _column("the shortest way to the exit")
IGNORES_ZOMBIES = _column("the shortest way to the exit were there no zombies")
WARY = _column("a way to the exit that keeps clear of zombies")
VERY_WARY = _column("a way to the exit that keeps far from zombies")
STRAIGHT = _column("heading for the exit as the crow flies")
LONGER_GAP = _column("closing the longer gap to the exit")
GIVES_UP = _column("heading for the exit after some going back and forth")
GIVES_UP_LATE = _column("heading for the exit after much going back and forth")
PASSES_FOOD = _column("heading for the exit while food is close by")
TAKES_EXIT = _column("taking the exit")

EATS = _column("eating")
# Of each kind of food, the closest counts.
TO_FOOD = _column("heading for any food")
TO_FOOD_HUNGRY = _column("heading for food when hungry")
TO_ON_THE_WAY = _column("heading for food that is almost on the way")
TO_WORTHWHILE = _column("heading for food that is worth its detour")
TO_UNGUARDED = _column("heading for food with a short detour that no zombie guards")
TO_SODA = _column("heading for a soda close by")
TO_FOOD_STRAIGHT = _column("heading for food close by as the crow flies")

BITTEN = _column("being bitten at once")
BITTEN_SOON = _column("a bite that cannot be dodged in the next move")
NEXT_TO_ZOMBIE = _column("ending next to a zombie")
FLEES = _column("getting away from a zombie close by")
PANICS = _column("getting away from a zombie in the next tile")
DIES = _column("dying")

REPEATS = _column("repeating the last move")
TURNS_BACK = _column("turning back")
STARTS_CHOP = _column("starting to chop")
CHOPS_ON = _column("going on chopping")
RETURNS = _column("going back to a tile")
RETURNS_AGAIN = _column("going back to a tile again and again")
NAMES = tuple(_names)

# A search fills an array with the bitboard of the cells within each cost.
SEARCH_SIZE = rules.CHOPS * CELLS + rules.CHOPS + 2  # The last place holds the highest cost tried.
_UNREACHABLE = 1000
_NOT_LAST_COLUMN, _NOT_TOP_ROW = 0x7F7F7F7F7F7F7F7F, 0x00FFFFFFFFFFFFFF
_PAPER_COLUMNS = len(PAPER_FEATURES)
_EXIT_SCALE, _OTHER_SCALE = 0.05, 0.1  # the paper's c
_HUNGRY = 30
_SOME_RETURNS, _MANY_RETURNS = 5, 10
_IN_REACH, _CLOSE_BY = 3, 4
_ON_THE_WAY, _SHORT_DETOUR = 2, 6


@jit
def compute(states: Array, features: Array, masks: Array, scratch: Array, searches: Array) -> None:
    """Fills `features`, which are zeroed, and have room for the paper's alone or for all.

    `scratch` is room for two states, and `searches` for three searches.
    """
    wants_all = features.shape[2] > _PAPER_COLUMNS
    for number, state in enumerate(states):
        rows, mask, is_cornered = features[number], masks[number], True
        for move in range(MOVES):
            mask[move] = is_legal(state, move)
            is_cornered &= not mask[move]
        for move in range(MOVES):
            mask[move] |= is_cornered  # Then any move waits.
            if mask[move] and not rules.is_over(state):
                scratch[0] = state
                rules.move_player(scratch[0], move)
                _paper_features(scratch[0], rows[move], searches[0])
                if wants_all:
                    _step_features(state, move, scratch[0], rows[move])
                    _danger_features(state, scratch, rows[move])
        if wants_all and not is_cornered and not rules.is_over(state):
            _exit_features(state, rows, searches[0])
            _food_features(state, rows, searches)


@jitable
def _paper_features(after: State, row: Array, within: Array) -> None:
    """After the player's move and before the zombies'."""
    player, zombies = after["player"], rules.zombie_cells(after)
    foods = after["apples"] | after["sodas"]
    _search(after, player, bit(after["exit"]) | zombies | foods, zombies, 0, within)
    cost = _cost_to(within, player, after["exit"])
    if cost < _UNREACHABLE:
        row[NEAR_EXIT] = _EXIT_SCALE / (cost + 1)
    if player != after["exit"]:
        _nearness(within, zombies, 0, row[CLOSEST_ZOMBIE:])
    # What was just eaten counts at no cost, or eating would look like losing the closest food.
    _nearness(within, foods, 1 if after["ate"] else 0, row[CLOSEST_FOOD:])


@jitable
def _nearness(within: Array, targets: int, at_no_cost: int, pair: Array) -> None:
    """To the closest of the targets, and to all of them on average."""
    found, total, least = at_no_cost, 0, 0 if at_no_cost else _UNREACHABLE
    for cost in range(1, within[-1] + 1):
        number = _popcount(within[cost] & ~within[cost - 1] & targets)
        if number:
            found, total, least = found + number, total + number * cost, min(least, cost)
    if found:
        pair[0], pair[1] = _OTHER_SCALE / (least + 1), _OTHER_SCALE / (total / found + 1)


@jitable
def _popcount(cells: int) -> int:
    number, left = int(cells < 0), cells & 0x7FFFFFFFFFFFFFFF
    while left:
        number, left = number + 1, left & (left - 1)
    return number


@jitable
def _step_features(state: State, move: int, after: State, row: Array) -> None:
    here, goal = state["player"], state["exit"]
    cell = rules.neighbour(here, move)
    if cell == rules.NOWHERE:
        return
    row[STRAIGHT] = manhattan(cell, goal) < manhattan(here, goal)
    across, along = abs(here % SIDE - goal % SIDE), abs(here // SIDE - goal // SIDE)
    row[LONGER_GAP] = row[STRAIGHT] * (across > along if move % 2 else along > across)
    row[TAKES_EXIT] = rules.has_won(after)
    row[EATS] = after["ate"] / rules.APPLE_FOOD
    row[REPEATS] = move == state["last_move"]
    row[TURNS_BACK] = (move + 2) % MOVES == state["last_move"]
    row[STARTS_CHOP] = has(state["sticks"][2], cell)
    row[CHOPS_ON] = has(state["sticks"][0] | state["sticks"][1], cell)
    row[RETURNS] = has(state["visited"][0], cell)
    row[RETURNS_AGAIN] = has(state["visited"][1], cell)


@jitable
def _danger_features(state: State, scratch: Array, row: Array) -> None:
    after, gap = scratch[0], _gap_to_zombies(state)
    row[FLEES] = gap <= 2 and _gap_to_zombies(after) > gap
    row[PANICS] = row[FLEES] * (gap == 1)
    rules.move_zombies(after)
    row[BITTEN] = after["bitten"] / rules.WEAK_BITE
    row[DIES] = after["food"] <= 0
    gap = _gap_to_zombies(after)
    if rules.is_over(after) or gap > 2:
        return
    row[NEXT_TO_ZOMBIE] = gap == 1
    least = rules.STRONG_BITE
    for move in range(MOVES):
        if is_legal(after, move):
            scratch[1] = after
            rules.move_player(scratch[1], move)
            rules.move_zombies(scratch[1])
            least = min(least, scratch[1]["bitten"])
    row[BITTEN_SOON] = least / rules.WEAK_BITE


@jitable
def _gap_to_zombies(state: State) -> int:
    gap = _UNREACHABLE
    for number in range(state["zombie_count"]):
        gap = min(gap, manhattan(state["player"], state["zombies"][number]))
    return gap


@jitable
def _exit_features(state: State, rows: Array, within: Array) -> None:
    zombies, goal = rules.zombie_cells(state), state["exit"]
    beside, direct = _around(zombies), _moves_to(state, goal, 0, 0, within)
    _mark(rows, IGNORES_ZOMBIES, direct)
    _mark(rows, GIVES_UP, direct * (state["returns"] >= _SOME_RETURNS))
    _mark(rows, GIVES_UP_LATE, direct * (state["returns"] >= _MANY_RETURNS))
    _mark(rows, SHORTEST, _moves_to(state, goal, zombies, 0, within))
    _mark(rows, WARY, _moves_to(state, goal, zombies, beside, within))
    _mark(rows, VERY_WARY, _moves_to(state, goal, zombies, beside | _around(beside), within))


@jitable
def _food_features(state: State, rows: Array, searches: Array) -> None:
    here, goal, zombies = state["player"], state["exit"], rules.zombie_cells(state)
    foods, guarded = state["apples"] | state["sodas"], _around(zombies | _around(zombies))
    from_here, from_exit = searches[1], searches[2]
    _search(state, here, foods | bit(goal), zombies, 0, from_here)
    _search(state, goal, foods, zombies, 0, from_exit)
    direct, nearest = _cost_to(from_here, here, goal), rules.NOWHERE
    on_the_way = worthwhile = short_detour = close_by = 0
    for cell in range(CELLS):
        if has(foods, cell):
            cost = _cost_to(from_here, here, cell)
            detour = cost + _cost_to(from_exit, goal, cell) - direct
            worth = rules.SODA_FOOD if has(state["sodas"], cell) else rules.APPLE_FOOD
            on_the_way |= bit(cell) * (detour <= _ON_THE_WAY)
            worthwhile |= bit(cell) * (detour < worth)
            short_detour |= bit(cell) * (detour <= _SHORT_DETOUR)
            close_by |= bit(cell) * (cost <= _CLOSE_BY)
            if nearest == rules.NOWHERE or manhattan(here, cell) < manhattan(here, nearest):
                nearest = cell
    to_food, unguarded = _moves_to_closest(state, foods, 0, searches), short_detour & ~guarded
    _mark(rows, TO_FOOD, to_food)
    _mark(rows, TO_FOOD_HUNGRY, to_food * (state["food"] < _HUNGRY))
    _mark(rows, TO_ON_THE_WAY, _moves_to_closest(state, on_the_way, 0, searches))
    _mark(rows, TO_WORTHWHILE, _moves_to_closest(state, worthwhile, 0, searches))
    _mark(rows, TO_UNGUARDED, _moves_to_closest(state, unguarded, _around(zombies), searches))
    _mark(rows, TO_SODA, _moves_to_closest(state, close_by & state["sodas"], 0, searches))
    for move in range(MOVES):
        rows[move, PASSES_FOOD] = rows[move, SHORTEST] * (close_by != 0)
        if nearest != rules.NOWHERE and is_legal(state, move):
            gap, then = manhattan(here, nearest), manhattan(rules.neighbour(here, move), nearest)
            rows[move, TO_FOOD_STRAIGHT] = then < gap <= _IN_REACH


@jitable
def _mark(rows: Array, column: int, moves: int) -> None:
    for move in range(MOVES):
        rows[move, column] = has(moves, move)


@jitable
def _moves_to_closest(state: State, foods: int, costly: int, searches: Array) -> int:
    """`searches[1]` is the one from the player."""
    for cost in range(searches[1, -1] + 1 if foods else 0):
        closest = searches[1, cost] & foods
        if closest:
            cell = 0
            while not has(closest, cell):
                cell += 1
            return _moves_to(state, cell, rules.zombie_cells(state), costly, searches[0])
    return 0


@jitable
def _moves_to(state: State, goal: int, ends: int, costly: int, within: Array) -> int:
    """A bit for each move that begins a cheapest way to the goal."""
    here = state["player"]
    _search(state, goal, bit(here), ends, costly, within)
    cost = _cost_to(within, goal, here)
    if cost == _UNREACHABLE:
        return 0
    moves, left = 0, cost - (rules.CHOPS if has(costly, here) else 1)
    for move in range(MOVES):
        if is_legal(state, move) and _cost_to(within, goal, rules.neighbour(here, move)) == left:
            moves |= 1 << move
    return moves


@jitable
def _search(state: State, start: int, targets: int, ends: int, costly: int, within: Array) -> None:
    """Uniform-cost search until all `targets` are reached: each cost takes only a few shifts.

    Sticks cost their chops, and `costly` cells as much as whole sticks. `ends` are not crossed.
    """
    cost_3 = state["sticks"][2] | costly
    cost_2 = state["sticks"][1] & ~cost_3
    cost_1 = ~(cost_2 | cost_3)
    reached = within[0] = bit(start)
    last = second_last = third_last = cost = idle = 0
    while targets & ~reached and idle < rules.CHOPS:
        third_last, second_last, last = second_last, last, _around(reached & ~ends | within[0])
        fresh = (last & cost_1 | second_last & cost_2 | third_last & cost_3) & ~state["rocks"]
        idle = 0 if fresh & ~reached else idle + 1
        reached |= fresh
        cost += 1
        within[cost] = reached
    within[-1] = cost


@jitable
def _cost_to(within: Array, start: int, cell: int) -> int:
    for cost in range(manhattan(start, cell), within[-1] + 1):
        if has(within[cost], cell):
            return cost
    return _UNREACHABLE


@jitable
def _around(cells: int) -> int:
    sideways = (cells & _NOT_LAST_COLUMN) << 1 | (cells >> 1) & _NOT_LAST_COLUMN
    return sideways | (cells & _NOT_TOP_ROW) << SIDE | (cells >> SIDE) & _NOT_TOP_ROW
