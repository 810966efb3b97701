"""Five scripted players. Each follows heuristics, and none weighs the learners' features."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from playmimic.samples.rogue import levels, rules
from playmimic.samples.rogue.rules import CELLS, MOVES, NOWHERE, SIDE, manhattan, neighbour

_HABIT = 0.85  # the chance of going straight on, among moves that are equally good
_MEALS = {levels.APPLE: rules.APPLE_FOOD, levels.SODA: rules.SODA_FOOD}
_CHOPS = {tile: chops for chops, tile in enumerate(levels.CHOPPED, start=1)}
_NEIGHBOURS = [
    {move: to for move in range(MOVES) if (to := neighbour(cell, move)) != NOWHERE}
    for cell in range(CELLS)
]

Costs: TypeAlias = tuple[float, ...]
"""For each cell."""
Ranking: TypeAlias = Mapping[int, Any]
"""For each legal move, something to sort by. The least is wanted."""


@dataclass(unsafe_hash=True)
class _DayView:
    """A day as a scripted player sees it, with the reckoning that a person could do."""

    tiles: str
    exit: int
    returns: int
    zombies_act_next: bool
    last_move: int | None
    food: int

    @classmethod
    def read(cls, observation: Any, info: dict[str, Any]) -> Self:
        told = {name: info[name] for name in ("tiles", "exit", "returns", "zombies_act_next")}
        return cls(**told, last_move=info["last_move"], food=int(observation["food"][0]))

    def __post_init__(self) -> None:
        self.player = self.tiles.index(levels.START)
        self.zombies = [cell for cell, tile in enumerate(self.tiles) if tile in levels.BITES]
        self.meals = {cell: _MEALS[tile] for cell, tile in enumerate(self.tiles) if tile in _MEALS}
        closed, beside = (levels.ROCK, *levels.BITES), _NEIGHBOURS[self.player].items()
        self.moves = {move: cell for move, cell in beside if self.tiles[cell] not in closed}

    def entry_costs(self, extra: Callable[[int], float] = lambda cell: 0) -> Costs:
        return tuple(
            inf if tile == levels.ROCK else _CHOPS.get(tile, 1) + extra(cell)
            for cell, tile in enumerate(self.tiles)
        )

    def round_zombies(self) -> Costs:
        return self.entry_costs(lambda cell: 50 * (cell in self.zombies))

    def gap(self, cell: int) -> float:
        """To the closest zombie."""
        return min((manhattan(cell, zombie) for zombie in self.zombies), default=inf)

    def ends_on(self, move: int) -> int:
        cell = self.moves[move]
        return self.player if _CHOPS.get(self.tiles[cell], 1) > 1 else cell

    def turns_back(self, move: int) -> bool:
        return (move + 2) % MOVES == self.last_move

    def bite_after(self, move: int) -> int:
        cell = self.ends_on(move)
        biters = [zombie for zombie in self.zombies if manhattan(zombie, cell) == 1]
        is_safe = cell == self.exit or not self.zombies_act_next
        return 0 if is_safe else sum(levels.BITES[self.tiles[zombie]] for zombie in biters)

    def routes(self, goal: int, costs: Costs) -> dict[int, float]:
        """For each legal move, the cost of the cheapest way to the goal that begins with it."""
        left = _dijkstra(goal, costs)
        return {move: costs[cell] + left[cell] for move, cell in self.moves.items()}

    def goal(self, costs: Costs, wants: Callable[[float, float, int], bool]) -> int:
        """The closest food for which `wants(cost, detour, cell)`, or else the exit."""
        onward, foods = _dijkstra(self.exit, costs), []
        for cell in self.meals:
            if (cost := _dijkstra(cell, costs)[self.player]) + onward[cell] < inf:
                foods.append((cost, cost + onward[cell] - onward[self.player], cell))
        return next((food[2] for food in sorted(foods) if wants(*food)), self.exit)


@lru_cache(maxsize=4096)
def _dijkstra(goal: int, entry_costs: Costs) -> Costs:
    costs, queue = [inf] * CELLS, [(0.0, goal)]
    costs[goal] = 0
    while queue:
        cost, cell = heapq.heappop(queue)
        through = cost + entry_costs[cell]
        for other in _NEIGHBOURS[cell].values():
            if through < costs[other]:
                costs[other] = through
                heapq.heappush(queue, (through, other))
    return tuple(costs)


def _runner(board: _DayView) -> Ranking:
    """Makes for the exit, and leaves the way for food only when it is close or needed."""
    costs, most = board.round_zombies(), 8 if board.food < 35 else 2
    routes = board.routes(board.goal(costs, lambda cost, detour, cell: detour <= most), costs)
    return {move: (cost, board.bite_after(move)) for move, cost in routes.items()}


def _collector(board: _DayView) -> Ranking:
    """Goes for every food that is worth its detour, and steps aside only for a big zombie."""
    goal = board.goal(board.entry_costs(), lambda cost, detour, cell: detour < board.meals[cell])
    routes = board.routes(goal, board.round_zombies())
    return {move: cost + 0.15 * board.bite_after(move) for move, cost in routes.items()}


def _cautious(board: _DayView) -> Ranking:
    """Keeps far from zombies, and leaves food that one of them guards."""
    penalties: dict[float, int] = {0: 50, 1: 4, 2: 1}
    costs = board.entry_costs(lambda cell: penalties.get(board.gap(cell), 0))
    goal = board.goal(costs, lambda cost, detour, cell: detour <= 6 and board.gap(cell) > 2)
    routes = board.routes(goal, costs)
    return {move: (board.bite_after(move), cost) for move, cost in routes.items()}


def _reckless(board: _DayView) -> Ranking:
    """Chops through sticks as if they cost nothing, ignores zombies, and cannot resist a soda."""
    costs = tuple(inf if tile == levels.ROCK else 1.0 for tile in board.tiles)
    reach = {levels.SODA: 5, levels.APPLE: 1}
    goal = board.goal(costs, lambda cost, detour, cell: cost <= reach[board.tiles[cell]])
    return board.routes(goal, costs)


def _novice(board: _DayView) -> Ranking:
    """Plans no route, sees food only close by, and runs from a zombie that is next to it."""
    near = [cell for cell in board.meals if manhattan(cell, board.player) <= 3]
    goal = min(near, key=lambda cell: manhattan(cell, board.player), default=board.exit)
    panics = board.gap(board.player) == 1
    return {
        move: (
            -board.gap(board.ends_on(move)) if panics and cell != board.exit else -inf,
            board.turns_back(move),
            manhattan(cell, goal),
            board.ends_on(move) == board.player,
        )
        for move, cell in board.moves.items()
    }


def _impatient(board: _DayView) -> Ranking:
    """After too much going back and forth, anyone makes for the exit and takes what comes."""
    routes = board.routes(board.exit, board.entry_costs())
    return {move: (board.turns_back(move), routes[move], board.bite_after(move)) for move in routes}


class ScriptedStyle(NamedTuple):
    rank: Callable[[_DayView], Ranking]
    slip: float  # the chance of any legal move in place of the one that was meant
    patience: int  # steps back onto a tile that it puts up with in a day
    seconds: float  # for an easy move

    def __call__(self, seed: int) -> "_StyledPlayer":
        return _StyledPlayer(self, np.random.default_rng([seed, 1]))

    def chances(self, observation: Any, info: dict[str, Any]) -> tuple[float, ...]:
        return _chances(self, _DayView.read(observation, info))


class _StyledPlayer:
    def __init__(self, style: ScriptedStyle, rng: np.random.Generator) -> None:
        self._style, self._rng = style, rng
        self.seconds = 0.0  # that the last move took to think of

    def __call__(self, observation: Any, info: dict[str, Any]) -> int:
        board = _DayView.read(observation, info)
        draw, move = self._rng.random(), 0
        for move, chance in enumerate(_chances(self._style, board)):  # noqa: B007
            if chance and (draw := draw - chance) < 1e-12:
                break
        effort = 4.0 if board.last_move is None else 1.0 if move == board.last_move else 1.6
        effort *= 2.0 if board.gap(board.player) <= 2 else 1.0
        self.seconds = self._style.seconds * effort * self._rng.lognormal(0, 0.35)
        return move


@lru_cache(maxsize=4096)
def _chances(style: ScriptedStyle, board: _DayView) -> tuple[float, ...]:
    if not board.moves:
        return (1 / MOVES,) * MOVES
    ranking = (style.rank if board.returns <= style.patience else _impatient)(board)
    best = [move for move, rank in ranking.items() if rank == min(ranking.values())]
    (y, x), (exit_y, exit_x) = divmod(board.player, SIDE), divmod(board.exit, SIDE)
    across = abs(exit_x - x) > abs(exit_y - y)
    habit = max(best, key=lambda move: (move == board.last_move, move % 2 == across))
    return tuple(
        style.slip * (move in ranking) / len(ranking)
        + (1 - style.slip) * (_HABIT * (move == habit) + (1 - _HABIT) * (move in best) / len(best))
        for move in range(MOVES)
    )


STYLES = {
    "runner": ScriptedStyle(_runner, slip=0.03, patience=3, seconds=0.3),
    "collector": ScriptedStyle(_collector, slip=0.05, patience=8, seconds=0.55),
    "cautious": ScriptedStyle(_cautious, slip=0.03, patience=8, seconds=0.8),
    "reckless": ScriptedStyle(_reckless, slip=0.08, patience=4, seconds=0.25),
    "novice": ScriptedStyle(_novice, slip=0.2, patience=12, seconds=1.0),
}
