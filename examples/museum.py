"""A small walking game with rooms and doors, and with faults that can be switched on.

A guard makes the rounds of a museum, and checks whichever exhibit calls for it next. Places are
in pixels. Try `--set snag=[450,150]`, `--set closed=[600,450]` or `--set pace=0.6`.
"""

import math
import random
import threading
from collections import deque
from itertools import product

import gymnasium
import numpy as np
from gymnasium import spaces

PLAN = """\
###############################
#.........#.........#.........#
#..*......#......*..#...*.....#
#...................#.........#
#...................#......*..#
#.....*...#....*..............#
#.........#...................#
#.........#.........#..*......#
####..#########..####.........#
#.........#.........#####..####
#..*......#..*......#.........#
#.........#.........#.....*...#
#...................#.........#
#......*.........*............#
#.........#...................#
#.*.......#.........#..*......#
###############################"""
TILE, SPEED, REACH = 32, 9.0, 20
TILES = np.array([list(row) for row in reversed(PLAN.splitlines())]).T
EXHIBITS = [tuple(tile) for tile in np.argwhere(TILES == "*").tolist()]
WAIT = 0
HEADINGS = [(0.0, 0.0), *((math.cos(a), math.sin(a)) for a in np.arange(8) * math.pi / 4)]


def tile_of(place):
    return int(place[0] // TILE), int(place[1] // TILE)


def steps_to(goal):
    """From each tile, by the plan on the wall, which knows nothing of faults."""
    steps, queue = {goal: 0}, deque([goal])
    while queue:
        x, y = tile = queue.popleft()
        for near in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if TILES[near] != "#" and near not in steps:
                steps[near] = steps[tile] + 1
                queue.append(near)
    return steps


WAYS = {goal: steps_to(goal) for goal in EXHIBITS}


def guard(seed):
    """Follows the plan with a wandering hand, lingers, and now and then strays."""
    dice = random.Random(f"guard {seed}")
    held = []

    def act(observation, info):
        if not held and dice.random() < 0.02:
            lingers = dice.random() < 0.4
            held.extend([WAIT] * dice.randint(5, 40) if lingers else [dice.randint(1, 8)] * 9)
        if held:
            return held.pop()
        place, way = observation["guard"].tolist(), WAYS[tile_of(observation["exhibit"])]
        x, y = tile_of(place)
        around = [(x + dx, y + dy) for dx, dy in product((-1, 0, 1), repeat=2)]
        clear = [tile for tile in around if {tile, (tile[0], y), (x, tile[1])} <= way.keys()]
        if not clear:
            return dice.randint(1, 8)
        best = min(clear, key=lambda tile: way[tile] + dice.random())
        east, north = ((along + 0.5) * TILE - at for along, at in zip(best, place, strict=True))
        return 1 + round(math.atan2(north, east) / (math.pi / 4) + dice.gauss(0, 0.3)) % 8

    return act


class Museum(gymnasium.Env):
    metadata = {
        "render_modes": ["rgb_array"],
        "render_fps": 20,
        "max_steps": 1200,
        "bounds": [[0, 0], [TILE * TILES.shape[0], TILE * TILES.shape[1]]],
    }
    scripted_players = {"guard": guard}
    observation_space = spaces.Dict(
        guard=spaces.Box(-np.inf, np.inf, (2,)), exhibit=spaces.Box(0, np.inf, (2,))
    )
    action_space = spaces.Discrete(len(HEADINGS))

    def __init__(
        self,
        snag=None,
        hole=None,
        crash=None,
        hang=None,
        closed=(),
        pace=1.0,
        stream=0,
        render_mode=None,
    ):
        self.snag, self.hole, self.crash, self.hang = snag, hole, crash, hang
        self.pace, self.stream, self.render_mode = pace, stream, render_mode
        self.walls = TILES == "#"
        for place in np.reshape(closed, (-1, 2)):
            x, y = tile_of(place)
            across = (0, 1) if self.walls[x, y - 1 : y + 2].any() else (1, 0)
            for side in -1, 0, 1:
                self.walls[x + side * across[0], y + side * across[1]] = True

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dice = random.Random(f"{self.stream} {self.np_random.integers(2**62)}")
        self.steps, self.place, self.exhibit = 0, (5.5 * TILE, 4.5 * TILE), None
        self.call()
        return self.look(), {"position": self.place}

    def step(self, action):
        self.steps += 1
        if not self.is_at(self.snag):
            (x, y), (east, north) = self.place, HEADINGS[action]
            stride = SPEED * self.pace
            # A wall stops only the part of a step that goes into it.
            x += stride * east * self.is_open((x + stride * east, y))
            y += stride * north * self.is_open((x, y + stride * north))
            self.place = x, y
        if self.is_at(self.hole):
            self.place = self.place[0], -10.0 * TILE
        if self.is_at(self.crash):
            raise LookupError(f"no floor under the guard at {tile_of(self.place)}")
        if self.is_at(self.hang):
            threading.Event().wait()
        is_checked = tile_of(self.place) == self.exhibit
        if is_checked or self.steps == self.due:
            self.call()
        info = {"position": self.place, "events": ["check"] * is_checked}
        return self.look(), float(is_checked), False, self.steps >= self.metadata["max_steps"], info

    def level_picture(self):
        colours = np.where(self.walls[..., None], (70, 62, 58), (205, 196, 180)).astype(np.uint8)
        colours[TILES == "*"] = 120, 150, 190
        return np.rot90(colours).repeat(TILE // 2, axis=0).repeat(TILE // 2, axis=1)

    def render(self):
        picture = self.level_picture()
        for (x, y), colour in (self.look()["exhibit"], (240, 190, 40)), (self.place, (200, 30, 40)):
            row, column = len(picture) - round(y / 2), round(x / 2)
            picture[max(row - 5, 0) : row + 5, max(column - 5, 0) : column + 5] = colour
        return picture

    def call(self):
        self.exhibit = self.dice.choice([tile for tile in EXHIBITS if tile != self.exhibit])
        self.due = self.steps + 12 * self.metadata["render_fps"]

    def is_at(self, place):
        return place is not None and math.dist(place, self.place) <= REACH

    def is_open(self, place):
        return place[1] < 0 or not self.walls[tile_of(place)]

    def look(self):
        exhibit = (np.array(self.exhibit, np.float32) + 0.5) * TILE
        return {"guard": np.array(self.place, np.float32), "exhibit": exhibit}
