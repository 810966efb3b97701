"""Crafter, as it was in March 2021, behind today's Gymnasium interface."""

import importlib
import sys

import gymnasium
import numpy as np
from gymnasium import spaces

sys.modules.setdefault("gym", gymnasium)  # Crafter takes only its spaces from Gym.
crafter = importlib.import_module("crafter.crafter")
# It seeds a world with np.uint32(hash(...)), which NumPy 1 wrapped and NumPy 2 refuses.
crafter.hash = lambda value: hash(value) % 2**32


class Game(gymnasium.Env):
    def __init__(self, render_mode=None):
        self.world, self.render_mode = crafter.Env(), render_mode
        width, height = self.world._area
        self.metadata = {
            "render_modes": ["rgb_array"],
            "render_fps": 5,
            "max_steps": self.world._length,
            "bounds": [[0, 0], [width - 1, height - 1]],
        }
        side = self.world._size
        self.items = ["health", *crafter.Player((0, 0), 1).inventory]
        self.action_space = spaces.Discrete(len(self.world.action_names))
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (side, side, 3), np.uint8),
            items=spaces.Box(-np.inf, np.inf, (len(self.items),), np.float32),
        )

    def get_action_meanings(self):
        return self.world.action_names

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.world._seed, self.world._episode = int(self.np_random.integers(2**31)), 0
        self.achieved = set()
        return self._observe(self.world.reset())

    def step(self, action):
        seen, reward, is_done, told = self.world.step(int(action))
        observation, info = self._observe(seen)
        info["events"] = sorted(told["achievements"] - self.achieved)
        self.achieved = told["achievements"]
        is_dead = bool(self.world._player.health <= 0)
        return observation, reward, is_dead, bool(is_done) and not is_dead, info

    def render(self):
        return self.world.render()

    def _observe(self, seen):
        items = np.array([seen[name] for name in self.items], np.float32)
        observation = {"rgb": np.ascontiguousarray(seen["image"]), "items": items}
        return observation, {"position": tuple(map(int, self.world._player.pos))}
