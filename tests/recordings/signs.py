"""A corridor with a sign at each step."""

import gymnasium
import numpy as np
from gymnasium import spaces

SIGNS = ["go east", "", " two\r\nlines\t", "=1+1", "ドア 🚪 e\u0301", "long " * 50_000]


class Signs(gymnasium.Env):
    action_space = spaces.Discrete(2)

    def __init__(self, signs=SIGNS, has_moves=False):
        self.signs, self.has_moves = signs, has_moves
        parts = {"place": spaces.Box(0, 9, (1,)), "sign": spaces.Text(10**6, min_length=0)}
        if has_moves:
            parts["action_features"] = spaces.Box(0, 1, (2, 2))
        self.observation_space = spaces.Dict(parts)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return self._seen(), {}

    def step(self, action):
        self.place += 1
        return self._seen(), float(action), self.place == len(self.signs) - 1, False, {}

    def _seen(self):
        seen = {"place": np.array([self.place], np.float32), "sign": self.signs[self.place]}
        return seen | ({"action_features": np.eye(2, dtype=np.float32)} if self.has_moves else {})
