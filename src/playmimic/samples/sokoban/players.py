"""A scripted player that plans in pushes, and gives up on a level that takes too much thought."""

import heapq
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

from playmimic.core.game import Act
from playmimic.samples.sokoban.levels import STEPS, Cells, Level

_USUAL_PATIENCE, _SPREAD = 60, 1.3  # positions that it thinks about, and of their logarithm
_MISJUDGEMENT = 1.5  # in pushes


def puzzler(seed: int) -> Act:
    rng, plan = Random(f"puzzler {seed}"), None

    def act(observation: Any, info: dict[str, Any]) -> int:
        nonlocal plan
        if plan is None:
            patience = _USUAL_PATIENCE * rng.lognormvariate(0, _SPREAD)
            plan = iter(_think(info["layout"], patience, rng))
        legal = [move for move in range(len(STEPS)) if observation["action_mask"][move]]
        return next(plan, rng.choice(legal or [len(STEPS)]))

    return act


def _think(level: Level, patience: float, rng: Random) -> tuple[int, ...]:
    """A greedy best-first search. It gives the moves of a solution, or none."""
    order, seen = count(), set[tuple[Cells, int]]()
    queue: list[tuple[float, int, Cells, int, tuple[int, ...]]]
    queue = [(0, next(order), level.boxes, level.player, ())]
    while queue and len(seen) < patience:
        *_, boxes, player, moves = heapq.heappop(queue)
        if boxes == level.goals:
            return moves
        walks = _walks(player, level.floor - boxes)
        if (boxes, min(walks)) not in seen:
            seen.add((boxes, min(walks)))
            for box, move in _pushes(level, boxes, walks):
                after = boxes ^ {box, box + STEPS[move]}
                left = sum(level.pushes_to_goal.get(each, 0) for each in after)
                way = *moves, *walks[box - STEPS[move]], move
                guess = left and left + rng.gauss(0, _MISJUDGEMENT)
                heapq.heappush(queue, (guess, next(order), after, box, way))
    return ()


def _walks(player: int, free: Cells) -> dict[int, tuple[int, ...]]:
    walks: dict[int, tuple[int, ...]] = {player: ()}
    for cell in (queue := [player]):
        for move, step in enumerate(STEPS):
            if cell + step in free and cell + step not in walks:
                walks[cell + step] = *walks[cell], move
                queue.append(cell + step)
    return walks


def _pushes(level: Level, boxes: Cells, walks: dict[int, Any]) -> Iterator[tuple[int, int]]:
    for box in sorted(boxes):
        for move, step in enumerate(STEPS):
            if box - step in walks and box + step in level.pushes_to_goal.keys() - boxes:
                yield box, move
