"""A day as a scripted player sees it, with the reckoning that a person could do."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import inf

from playmimic.samples.rogue import levels
from playmimic.samples.rogue.state import APPLE, CELLS, MOVES, NOWHERE, SIDE, SODA, apart, neighbour

MEALS = {levels.APPLE: APPLE, levels.SODA: SODA}
_CHOPS = {tile: chops for chops, tile in enumerate(levels.CHOPPED, start=1)}
_BESIDE = [
    {move: to for move in range(len(MOVES)) if (to := neighbour(cell, move)) != NOWHERE}
    for cell in range(CELLS)
]
Costs = tuple[float, ...]
"""For each cell."""


@dataclass(frozen=True)
class View:
    tiles: str
    exit: int
    food: int
    returns: int
    zombies_act_next: bool
    last_move: int | None

    @cached_property
    def player(self) -> int:
        return self.tiles.index(levels.START)

    @cached_property
    def zombies(self) -> list[int]:
        return [cell for cell, tile in enumerate(self.tiles) if tile in levels.BITES]

    @cached_property
    def meals(self) -> dict[int, int]:
        return {cell: MEALS[tile] for cell, tile in enumerate(self.tiles) if tile in MEALS}

    @cached_property
    def moves(self) -> dict[int, int]:
        """Each open move, and the cell that it is aimed at."""
        closed = levels.ROCK, *levels.BITES
        return {
            m: cell for m, cell in _BESIDE[self.player].items() if self.tiles[cell] not in closed
        }

    def tolls(self, extra: Callable[[int], float] = lambda cell: 0) -> Costs:
        """What it costs to enter each cell."""
        return tuple(
            inf if tile == levels.ROCK else _CHOPS.get(tile, 1) + extra(cell)
            for cell, tile in enumerate(self.tiles)
        )

    def gap(self, cell: int) -> float:
        """To the closest zombie, as the crow flies."""
        return min((apart(cell, zombie) for zombie in self.zombies), default=inf)

    def ends_on(self, move: int) -> int:
        cell = self.moves[move]
        return self.player if _CHOPS.get(self.tiles[cell], 1) > 1 else cell

    def turns_back(self, move: int) -> bool:
        return (move + 2) % len(MOVES) == self.last_move

    def bite_after(self, move: int) -> int:
        cell = self.ends_on(move)
        biters = [zombie for zombie in self.zombies if apart(zombie, cell) == 1]
        is_safe = cell == self.exit or not self.zombies_act_next
        return 0 if is_safe else sum(levels.BITES[self.tiles[zombie]] for zombie in biters)

    def longer_gap_is_across(self, goal: int) -> bool:
        (y, x), (goal_y, goal_x) = divmod(self.player, SIDE), divmod(goal, SIDE)
        return abs(goal_x - x) > abs(goal_y - y)

    def route_costs(self, goal: int, tolls: Costs) -> dict[int, float]:
        """For each open move, the cost of the cheapest way to the goal that begins with it."""
        left = costs_to(goal, tolls)
        return {move: tolls[cell] + left[cell] for move, cell in self.moves.items()}

    def errands(self, tolls: Costs) -> list[tuple[float, float, int]]:
        """The cost of getting to each food, the detour that it means, and its cell."""
        onward = costs_to(self.exit, tolls)
        costs = {cell: costs_to(cell, tolls)[self.player] for cell in self.meals}
        return sorted(
            (cost, cost + onward[cell] - onward[self.player], cell)
            for cell, cost in costs.items()
            if cost < inf and onward[cell] < inf
        )


@lru_cache(maxsize=4096)
def costs_to(goal: int, tolls: Costs) -> Costs:
    costs, queue = [inf] * CELLS, [(0.0, goal)]
    costs[goal] = 0
    while queue:
        cost, cell = heapq.heappop(queue)
        if cost == costs[cell]:
            through = cost + tolls[cell]
            for other in _BESIDE[cell].values():
                if through < costs[other]:
                    costs[other] = through
                    heapq.heappush(queue, (through, other))
    return tuple(costs)
