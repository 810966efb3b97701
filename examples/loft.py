"""A small platformer with a side route: a quarter of its scripted players climb to the loft.

They turn back over ground that the others only cross, and come down the way that they went up.
"""

import math
import random

import gymnasium
import numpy as np
from gymnasium import spaces

# The chest is C and the exit X. A player jumps up through a ledge (=), and stands on it.
PLAN = """\
........................................
.....C..................................
....=========...........................
........................................
.............=====......................
........................................
..................====..................
.......................................X
############################..##########"""
TILES = np.array([list(row) for row in reversed(PLAN.splitlines())]).T
WIDTH, HEIGHT = TILES.shape
CHEST = np.argwhere(TILES == "C")[0] + np.array([0.5, 0])
SPEED, GRAVITY, TAKEOFF = 0.3, 0.08, 0.66
LEFT_ENDS = {3: 18, 5: 13}  # of the ledges on the way up, by their height
GAP = 28


def wanderer(seed):
    """Jumps at slightly different places, and hesitates now and then."""
    dice = random.Random(f"wanderer {seed}")
    wants_chest, turns_at, pause, floor = seed % 4 == 0, dice.uniform(19, 21), 0, 1

    def act(observation, info):
        nonlocal wants_chest, pause, floor
        x, y, is_standing = observation
        floor = y if is_standing else floor
        wants_chest &= "chest" not in info.get("events", ())
        if not pause and is_standing and dice.random() < 0.02:
            pause = dice.randint(2, 6)
        if pause:
            pause -= 1
            return [0, 0, 0]
        if wants_chest and floor == 1 and x > turns_at:
            return [0, 0, is_standing]
        if wants_chest and floor > 1:
            return [1, 0, is_standing and x < LEFT_ENDS.get(floor, 0) + dice.uniform(0.4, 1.2)]
        return [0, 1, is_standing and GAP - dice.uniform(0.4, 1.2) < x < GAP]

    return act


class Loft(gymnasium.Env):
    metadata = {"render_fps": 20, "max_steps": 600, "bounds": [[0, 0], [WIDTH, HEIGHT + 2]]}
    scripted_players = {"wanderer": wanderer}
    observation_space = spaces.Box(0, WIDTH, (3,))  # x, y, and whether the player stands
    action_space = spaces.MultiBinary(3)  # left, right, jump

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.has_chest, self.was_up = 0, False, False
        self.x, self.y, self.rise = self.np_random.uniform(1, 3), 1.0, 0.0
        return self.look(), {"position": (self.x, self.y)}

    def step(self, action):
        left, right, jump = map(int, action)
        self.steps += 1
        self.rise = TAKEOFF if jump and self.is_standing() else self.rise - GRAVITY
        self.x = min(max(self.x + SPEED * (right - left), 0.5), WIDTH - 0.5)
        floor = max((top for top in self.floors() if top <= self.y), default=0)
        self.y = max(self.y + self.rise, floor)
        self.rise *= self.y > floor
        opens = not self.has_chest and math.dist(CHEST, (self.x, self.y)) < 1
        arrives = not self.was_up and self.y >= CHEST[1]
        self.has_chest, self.was_up = self.has_chest or opens, self.was_up or arrives
        has_won, has_fallen = self.x >= WIDTH - 1, self.y == 0
        is_late = self.steps >= self.metadata["max_steps"]
        info = {
            "position": (self.x, self.y),
            "events": ["loft"] * bool(arrives) + ["chest"] * opens,
        }
        if has_won or has_fallen or is_late:
            info["won"] = has_won
        return self.look(), float(opens) + has_won, has_won or has_fallen, is_late, info

    def floors(self):
        return (np.flatnonzero(np.isin(TILES[int(self.x)], ["#", "="])) + 1).tolist()

    def is_standing(self):
        return self.y in self.floors()

    def look(self):
        return np.float32([self.x, self.y, self.is_standing()])
