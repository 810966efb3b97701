"""New levels, and small changes to a level."""

from dataclasses import replace
from itertools import product

import numpy as np

from playmimic.samples.sokoban.levels import SIDE, STEPS, Level, reach

_WALL_SHARE = 0.2  # inside the outer wall
_TRIES, _MOVES_BACK = 8, 150


def random_level(rng: np.random.Generator, boxes: int) -> Level:
    """It is played backward from its end, so it can be won."""
    while True:
        height, width = rng.integers(4 + boxes // 2, 7 + boxes // 2, size=2).tolist()
        inside = [SIDE * y + x for y, x in product(range(1, height), range(1, width))]
        every = {SIDE * y + x for y, x in product(range(height + 1), range(width + 1))}
        free = {cell for cell in inside if rng.random() > _WALL_SHARE}
        floor = reach(inside[rng.integers(len(inside))], frozenset(every - free))
        if len(floor) >= 4 * boxes + 4:
            player, *goals = rng.choice(sorted(floor), boxes + 1, replace=False).tolist()
            end = Level(frozenset(every - floor), frozenset(goals), frozenset(goals), player)
            starts = [_pulled(end, rng) for _ in range(_TRIES)]
            level = max(
                starts, key=lambda start: sum(map(end.pushes_to_goal.__getitem__, start.boxes))
            )
            if not level.boxes & level.goals:
                return level


def _pulled(end: Level, rng: np.random.Generator) -> Level:
    boxes, player = end.boxes, end.player
    for step, pulls in zip(
        rng.choice(STEPS, _MOVES_BACK).tolist(), rng.random(_MOVES_BACK) < 0.8, strict=True
    ):
        if player + step in end.floor - boxes:
            if pulls and player - step in boxes:
                boxes ^= {player - step, player}
            player += step
    return replace(end, boxes=boxes, player=player)


def varied(level: Level, rng: np.random.Generator) -> Level:
    """With a wall more or less, or one thing elsewhere. It may no longer be winnable."""

    def any_of(cells: frozenset[int]) -> frozenset[int]:
        return frozenset(rng.choice(sorted(cells), 1).tolist() if cells else ())

    height, width = level.size
    inside = {SIDE * y + x for y, x in product(range(1, height - 1), range(1, width - 1))}
    if not (empty := any_of(level.floor - level.boxes - level.goals - {level.player})):
        return level
    changes = (
        replace(level, walls=level.walls | empty),
        replace(level, walls=level.walls - any_of(level.walls & inside)),
        replace(level, boxes=level.boxes - any_of(level.boxes) | empty),
        replace(level, goals=level.goals - any_of(level.goals) | empty),
        replace(level, player=min(empty)),
    )
    return changes[rng.integers(len(changes))]
