"""What a move does."""

from playmimic.core.arrays import Array
from playmimic.samples.compiling import compiled, helper
from playmimic.samples.rogue.state import (
    APPLE,
    CHOPS,
    DEATH,
    NOWHERE,
    SIDE,
    SODA,
    STEP,
    WIN,
    State,
    has,
    has_won,
    is_over,
    neighbour,
    stick_cells,
    zombie_cells,
)


@compiled
def advance(states: Array, moves: Array, rewards: Array) -> None:
    for row in range(len(states)):
        rewards[row] = take_turn(states[row], moves[row])


@helper
def take_turn(state: State, move: int) -> int:
    """Returns the reward."""
    move_player(state, move)
    move_zombies(state)
    reward: int = STEP + state["ate"] - state["bitten"]
    return reward + (WIN if has_won(state) else DEATH if state["food"] <= 0 else 0)


@helper
def is_open(state: State, move: int) -> bool:
    cell = neighbour(state["player"], move)
    return cell != NOWHERE and not has(state["rocks"] | zombie_cells(state), cell)


@helper
def move_player(state: State, move: int) -> None:
    state["food"] += STEP
    state["turn"] += 1
    state["last_move"] = move
    state["ate"] = state["bitten"] = 0
    if not is_open(state, move):
        return
    cell = neighbour(state["player"], move)
    bit = 1 << cell
    for left in range(CHOPS):
        if state["sticks"][left] & bit:
            state["sticks"][left] &= ~bit
            if left:
                state["sticks"][left - 1] |= bit
                return
    state["player"] = cell
    state["returns"] += has(state["visited"][0], cell)
    state["visited"][1] |= state["visited"][0] & bit
    state["visited"][0] |= bit
    state["ate"] = APPLE * has(state["apples"], cell) + SODA * has(state["sodas"], cell)
    state["food"] += state["ate"]
    state["apples"] &= ~bit
    state["sodas"] &= ~bit


@helper
def move_zombies(state: State) -> None:
    """After the player's first, third and every other odd move. They never go round anything."""
    if is_over(state) or state["turn"] % 2 == 0:
        return
    player = state["player"]
    for number in range(state["zombie_count"]):
        cell = state["zombies"][number]
        if cell % SIDE != player % SIDE:
            onto = cell + (1 if player % SIDE > cell % SIDE else -1)
        else:
            onto = cell + (SIDE if player > cell else -SIDE)
        if onto == player:
            state["bitten"] += state["bites"][number]
        elif not has(state["rocks"] | stick_cells(state) | zombie_cells(state), onto):
            state["zombies"][number] = onto
    state["food"] -= state["bitten"]
