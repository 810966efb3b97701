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
                return dice.randrange(2)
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
        # On a calm day a gust is rare, and so the recordings hardly show what to do in one.
        is_still = self.is_calm and self.np_random.random() > 0.02
        self.gust = 0 if is_still else self.np_random.choice([-1, 1])
        return np.float32([self.gust])
