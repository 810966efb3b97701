"""A ladder, which is climbed without moving on the map."""

import gymnasium
import numpy as np
from gymnasium import spaces


def climber(seed):
    return lambda observation, info: np.ones(1, np.float32)


class Tower(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 200, "bounds": [[0, 0, 0], [40, 10, 400]]}
    scripted_players = {"climber": climber}
    observation_space = spaces.Box(0, 400, (1,))
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, top=400):
        self.top = top

    def reset(self, *, seed=None, options=None):
        self.way = 0.0
        return self.step([0])[::4]

    def step(self, action):
        self.way = min(max(self.way + float(action[0]), 0), 30 + self.top)
        info = {"position": (min(self.way, 30), 5, max(self.way - 30, 0))}
        return np.float32([self.way]), 0, False, False, info
