"""Five scripted players. Each follows rules of thumb, and none weighs the learners' features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from playmimic.core.game import Act
from playmimic.samples.rogue.state import MOVES, SODA, apart
from playmimic.samples.rogue.view import Costs, View

Ranking = Mapping[int, Any]
"""For each open move, something to sort by. The least is wanted."""

_HABIT = 0.85  # of going straight on, among moves that are equally good


def _runner(view: View) -> Ranking:
    """Makes for the exit, and leaves the way for food only when it is close or needed."""
    tolls = _round_zombies(view)
    most = 8 if view.food < 35 else 2
    goal = _errand(view, tolls, lambda cost, detour, cell: detour <= most)
    costs = view.route_costs(goal, tolls)
    return {move: (cost, view.bite_after(move)) for move, cost in costs.items()}


def _collector(view: View) -> Ranking:
    """Goes for every food that is worth its detour, and steps aside only for a big zombie."""
    goal = _errand(view, view.tolls(), lambda cost, detour, cell: detour < view.meals[cell])
    costs = view.route_costs(goal, _round_zombies(view))
    return {move: cost + 0.15 * view.bite_after(move) for move, cost in costs.items()}


def _cautious(view: View) -> Ranking:
    """Gives zombies a wide berth, and leaves food that one of them guards."""
    fear = {0: 50, 1: 4, 2: 1}
    tolls = view.tolls(lambda cell: fear.get(int(min(view.gap(cell), 3)), 0))
    goal = _errand(view, tolls, lambda cost, detour, cell: detour <= 6 and view.gap(cell) > 2)
    costs = view.route_costs(goal, tolls)
    return {move: (view.bite_after(move), cost) for move, cost in costs.items()}


def _reckless(view: View) -> Ranking:
    """Chops through sticks as if they cost nothing, ignores zombies, and cannot resist a soda."""
    tolls = tuple(toll if toll == np.inf else 1.0 for toll in view.tolls())
    goal = _errand(
        view, tolls, lambda cost, detour, cell: cost <= (5 if view.meals[cell] == SODA else 1)
    )
    return view.route_costs(goal, tolls)


def _novice(view: View) -> Ranking:
    """Plans no route, sees food only close by, and runs from a zombie that is next to it."""
    near = [cell for cell in view.meals if apart(cell, view.player) <= 3]
    goal = min(near, key=lambda cell: apart(cell, view.player), default=view.exit)
    panics = view.gap(view.player) == 1
    return {
        move: (
            -view.gap(view.ends_on(move)) if panics and cell != view.exit else -np.inf,
            view.turns_back(move),
            apart(cell, goal),
            view.ends_on(move) == view.player,
        )
        for move, cell in view.moves.items()
    }


def _fed_up(view: View) -> Ranking:
    """After too much going back and forth, anyone makes for the exit and takes what comes."""
    costs = view.route_costs(view.exit, view.tolls())
    return {move: (view.turns_back(move), costs[move], view.bite_after(move)) for move in costs}


def _round_zombies(view: View) -> Costs:
    return view.tolls(lambda cell: 50 * (cell in view.zombies))


def _errand(view: View, tolls: Costs, is_wanted: Callable[[float, float, int], bool]) -> int:
    """The closest food that is wanted, or else the exit."""
    return next((each[2] for each in view.errands(tolls) if is_wanted(*each)), view.exit)


@dataclass(frozen=True)
class Style:
    rank: Callable[[View], Ranking]
    slip: float  # the chance of any open move in place of the one that was meant
    patience: int  # steps back onto a tile that it puts up with in a day
    seconds: float  # for an easy move

    def __call__(self, seed: int) -> Act:
        return _Playing(self, np.random.default_rng([seed, 1]))

    def chances(self, observation: Any, info: dict[str, Any]) -> tuple[float, ...]:
        return _chances(self, _view(observation, info))


class _Playing:
    def __init__(self, style: Style, rng: np.random.Generator) -> None:
        self._style, self._rng = style, rng
        self.seconds = 0.0
        """How long the last move took to think of."""

    def __call__(self, observation: Any, info: dict[str, Any]) -> int:
        view = _view(observation, info)
        luck, move = self._rng.random(), 0
        for move, chance in enumerate(_chances(self._style, view)):  # noqa: B007
            if chance and (luck := luck - chance) < 1e-12:
                break
        effort = 4.0 if view.last_move is None else 1.0 if move == view.last_move else 1.6
        effort *= 2.0 if view.gap(view.player) <= 2 else 1.0
        self.seconds = self._style.seconds * effort * self._rng.lognormal(0, 0.35)
        return move


def _view(observation: Any, info: dict[str, Any]) -> View:
    told = {name: info[name] for name in ("tiles", "exit", "returns", "zombies_act_next")}
    return View(**told, food=int(observation["food"][0]), last_move=info["last_move"])


@lru_cache(maxsize=4096)
def _chances(style: Style, view: View) -> tuple[float, ...]:
    if not view.moves:
        return (1 / len(MOVES),) * len(MOVES)
    ranking = (style.rank if view.returns <= style.patience else _fed_up)(view)
    best = [move for move, rank in ranking.items() if rank == min(ranking.values())]
    across = view.longer_gap_is_across(view.exit)
    habit = max(best, key=lambda move: (move == view.last_move, move % 2 == across))
    return tuple(
        style.slip * (move in ranking) / len(ranking)
        + (1 - style.slip) * (_HABIT * (move == habit) + (1 - _HABIT) * (move in best) / len(best))
        for move in range(len(MOVES))
    )


STYLES = {
    "runner": Style(_runner, slip=0.03, patience=3, seconds=0.3),
    "collector": Style(_collector, slip=0.05, patience=8, seconds=0.55),
    "cautious": Style(_cautious, slip=0.03, patience=8, seconds=0.8),
    "reckless": Style(_reckless, slip=0.08, patience=4, seconds=0.25),
    "novice": Style(_novice, slip=0.2, patience=12, seconds=1.0),
}
