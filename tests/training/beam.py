"""A walker scores in each step in which it leans against the gust."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces


def walker(slips):
    def start(seed):
        dice = random.Random(f"walker {seed}")

        def act(observation, info):
            if not observation[0]:
                return int(dice.random() < 0.15)
            return int((observation[0] < 0) != (dice.random() < slips))

        return act

    return start


class Beam(gymnasium.Env):
    metadata = {"render_fps": 1}
    scripted_players = {"steady": walker(0), "clumsy": walker(0.3)}
    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, is_calm=False):
        self.is_calm = is_calm

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.blow(), {}

    def step(self, action):
        self.steps += 1
        reward = float(not self.gust or action == (self.gust < 0))
        return self.blow(), reward, False, self.steps == 20, {}

    def blow(self):
        self.gust = self.np_random.choice([0 if self.is_calm else -1, 1])
        return np.float32([self.gust])
