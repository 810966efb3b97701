"""A game that punishes every wrong move, and whose player sees more than its features tell."""

import gymnasium
import numpy as np
from gymnasium import spaces


def climber(seed):
    """It never falls by choice, but picks among safe holds by a whim that no feature shows."""
    rng = np.random.default_rng([seed, 1])

    def act(observation, info):
        grips = observation["action_features"][:, 0]
        return int(np.argmax(grips + rng.uniform(0, 1.25, len(grips))))

    return act


class Cliff(gymnasium.Env):
    metadata = {"turn_based": True, "max_steps": 150}
    scripted_players = {"climber": climber}
    observation_space = spaces.Dict(action_features=spaces.Box(-2, 2, (6, 1)))
    action_space = spaces.Discrete(6)

    def __init__(self, pay=1.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.look(), {}

    def step(self, action):
        falls = self.grips[action] < self.grips.max() - 0.95
        return self.look(), self.pay, bool(falls), False, {}

    def look(self):
        self.grips = self.np_random.uniform(-2, 2, 6)
        return {"action_features": self.grips[:, None].astype(np.float32)}
