"""A platformer with side rooms: fetch the key, open the door, and reach the flag.

Places are in tiles. The scripted `knight` takes the short way, and never sees the cellars, the
galleries or the attic. Try `playmimic explore examples/castle.py:Castle --set crash=[66,1]`.
"""

import logging
import math
import random
import time

import gymnasium
import numpy as np
from gymnasium import spaces

# = is a ledge that can be jumped through from below, K the key, D the door, F the flag,
# o a coin and ^ spikes.
PLAN = """\
########################################################################
#......................................................#...............#
#......................................................#...............#
#..........o.............................o.............#.......o.......#
#......#########................#############..........#....#######....#
#...............===.........===...............===......#............===#
#......................................................#...............#
#...................=====..........................====#.........===...#
#......................................................#...............#
#.................===..............K...........===.....#............===#
#...............................#######................#...............#
#.....................===...===.........===........====#.........===...#
#......................................................D...............#
#........................===................===........D......F.....===#
######....#########################^^#########....######################
#..........................#..............#............................#
#.......====...............#..............#.....====...................#
#..........................#..............#............................#
#............===...........#..............#..........===...............#
#..........................#..............#............................#
#................===......................#..............===...........#
#..o...................................o..#........................o...#
########################################################################"""
WIDTH, HEIGHT, VIEW, PIXELS = 72, 23, 24, 4
SPEED, GRAVITY, TAKEOFF, FASTEST_FALL, HALF, TALL = 0.35, 0.07, 0.62, 0.8, 0.3, 0.9
BUTTONS = "left", "right", "jump", "duck", "attack"
COLOURS = {
    ".": (28, 32, 54),
    "#": (95, 90, 100),
    "=": (150, 105, 60),
    "^": (200, 200, 210),
    "D": (140, 70, 30),
    "K": (250, 215, 50),
    "F": (60, 200, 90),
    "o": (240, 170, 40),
}
PICKUPS = {"K": "key", "o": "coin", "F": "flag"}
# Where the knight heads for, and whether it jumps to get there.
WAY = [
    *[(5.2, False), (11, True), (24, False), (26.5, True), (29.5, True), (33, True)],
    *[(38.4, False), (41.5, True), (45.5, False), (50.8, True), (63, False)],
]


def knight(seed):
    """Takes the short way, and now and then stops to swing its sword."""
    dice, way, pause, has_jumped = random.Random(f"knight {seed}"), [*WAY], 0, False

    def act(observation, info):
        nonlocal pause, has_jumped
        x, _, _, is_standing, _ = observation
        if is_standing and abs(way[0][0] - x) < SPEED and len(way) > 1:
            way.pop(0)
            has_jumped = False
        if is_standing and not pause and dice.random() < 0.03:
            pause = dice.randint(2, 8)
        if pause := max(pause - 1, 0):
            return [0, 0, 0, 0, 1]
        (target, needs_jump), may_jump = way[0], is_standing and not has_jumped
        has_jumped |= bool(may_jump)
        return [target < x - SPEED / 2, target > x + SPEED / 2, needs_jump and may_jump, 0, 0]

    return act


class Castle(gymnasium.Env):
    """`dig` and `build` are lists of tiles. Each other fault strikes near its place."""

    metadata = {
        "render_fps": 20,
        "max_steps": 1200,
        "bounds": [[0, 0], [WIDTH, HEIGHT]],
        "render_modes": ["rgb_array"],
    }
    scripted_players = {"knight": knight}
    observation_space = spaces.Box(-1000, 1000, (5,))  # x, y, rise, standing, has the key
    action_space = spaces.MultiBinary(len(BUTTONS))

    def __init__(self, dig=(), build=(), pace=1.0, stream=0, render_mode=None, **faults):
        self.plan = [list(column) for column in zip(*reversed(PLAN.splitlines()), strict=True)]
        for sign, tiles in (".", dig), ("#", build):
            for x, y in tiles:
                self.plan[x][y] = sign
        self.speed, self.stream, self.render_mode = SPEED * pace, stream, render_mode
        self.faults = faults  # crash, combo, hang, error, snag, slow, magenta

    def get_action_meanings(self):
        return BUTTONS

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        dice = random.Random(f"{self.stream} {seed}")
        self.tiles = ["".join(column) for column in self.plan]
        self.x, self.y, self.rise = dice.uniform(1.5, 3.5), 9.0, 0.0
        self.steps, self.has_key, self.is_standing = 0, False, True
        return self.look(), {"position": (self.x, self.y)}

    def step(self, action):
        left, right, jump, duck, attack = map(bool, action)
        self.steps += 1
        if not self.is_at("snag"):
            self.walk((right - left) * self.speed / (1 + (duck and self.is_standing)))
            self.fall(jump)
        events = [*self.touch()]
        self.strike(is_plunging=duck and attack and jump and not self.is_standing)
        is_over = "flag" in events or "death" in events or self.y < -5
        info = {"position": (self.x, self.y), "events": events}
        if is_over:
            info["won"] = "flag" in events
        reward = events.count("coin") + 10.0 * events.count("flag")
        return self.look(), reward, is_over, self.steps >= self.metadata["max_steps"], info

    def tile(self, x, y):
        is_inside = 0 <= x < WIDTH and 0 <= y < HEIGHT
        return self.tiles[int(x)][int(y)] if is_inside else "."

    def clear(self, x, y):
        column = self.tiles[int(x)]
        self.tiles[int(x)] = f"{column[: int(y)]}.{column[int(y) + 1 :]}"

    def walk(self, stride):
        front = self.x + stride + math.copysign(HALF, stride)
        if not {self.tile(front, self.y), self.tile(front, self.y + TALL)} & {"#", "^", "D"}:
            self.x += stride

    def fall(self, jumps):
        self.rise = TAKEOFF if jumps and self.is_standing else self.rise
        self.rise = max(self.rise - GRAVITY, -FASTEST_FALL)
        y, sides, self.is_standing = self.y + self.rise, (self.x - HALF, self.x + HALF), False
        if self.rise > 0 and any(self.tile(x, y + TALL) in "#^D" for x in sides):
            y, self.rise = self.y, 0.0
        elif y < int(self.y) and any(self.tile(x, y) in "#^D=" for x in sides):
            y, self.rise, self.is_standing = float(int(self.y)), 0.0, True
        self.y = y

    def touch(self):
        if name := PICKUPS.get(self.tile(self.x, self.y + TALL / 2)):
            self.clear(self.x, self.y + TALL / 2)
            self.has_key |= name == "key"
            yield name
        if self.has_key and self.tile(self.x + 1, self.y) == "D":
            self.tiles[int(self.x + 1)] = self.tiles[int(self.x + 1)].replace("D", ".")
            yield "door"
        if self.is_standing and self.tile(self.x, self.y - 0.5) == "^":
            yield "death"

    def is_at(self, fault, reach=1.0):
        return fault in self.faults and math.dist(self.faults[fault], (self.x, self.y)) < reach

    def strike(self, is_plunging):
        if self.is_at("crash"):
            raise RuntimeError("this tile has no collision shape")
        if is_plunging and self.is_at("combo", 1.5):
            raise KeyError("plunge")
        while self.is_at("hang"):
            time.sleep(1)
        if self.is_at("error"):
            logging.error("The torch at %d, %d has no sprite", self.x, self.y)
        if self.is_at("slow", 3):
            time.sleep(0.07)

    def look(self):
        return np.array([self.x, self.y, self.rise, self.is_standing, self.has_key], np.float32)

    def level_picture(self, columns=slice(None)):
        colours = COLOURS | {"#": (255, 0, 255)} if self.is_at("magenta", 3) else COLOURS
        tiles = [[colours[sign] for sign in reversed(column)] for column in self.tiles[columns]]
        return np.array(tiles, np.uint8).swapaxes(0, 1).repeat(PIXELS, 0).repeat(PIXELS, 1)

    def render(self):
        first = min(max(round(self.x) - VIEW // 2, 0), WIDTH - VIEW)
        picture = self.level_picture(slice(first, first + VIEW))
        x, y = round((self.x - first) * PIXELS), round((HEIGHT - self.y) * PIXELS)
        picture[max(y - PIXELS, 0) : max(y, 0), max(x - 1, 0) : max(x + 2, 0)] = 205, 40, 45
        return picture
