"""A lane that is walked from left to right, with something wrong at x = 30 if it is asked for."""

import os
import random

import gymnasium
import numpy as np
from gymnasium import spaces


class Lane(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 150, "bounds": [[0, 0], [100, 20]]}
    action_space = spaces.Box(-1, 1, (1,))
    scripted_players = {"walker": lambda seed: lambda *_: [0.5 + seed % 5 / 100]}

    def __init__(self, fault=None, sees=False, shaky=False, points=1.0, render_mode=None):
        self.fault, self.shaky, self.points, self.render_mode = fault, shaky, points, render_mode
        picture = {"rgb": spaces.Box(0, 255, (72, 100, 3), np.uint8)} if sees else {}
        self.observation_space = spaces.Dict(x=spaces.Box(-999, 999, (1,)), **picture)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y, self.steps = 1.0, 10.0, 0
        return self.look()

    def step(self, action):
        self.steps += 1
        fault, before = self.x >= 30 and self.fault, self.x
        if fault == "segfault":
            os.abort()
        if fault != "snag":
            self.x = max(
                self.x + action[0] + 0.01 * random.random() * (self.shaky and self.steps > 6), 0
            )
        if self.fault == "wall":
            self.x = min(self.x, 30)
        self.y -= fault == "hole"
        observation, info = self.look()
        return observation, self.points * (self.x - before), False, self.steps == 150, info

    def render(self):
        picture = np.zeros((72, 100, 3), np.uint8)
        is_flash = self.fault == "flash" and 30 <= self.x < 32
        picture[:, : 100 if is_flash else int(self.x)] = 255
        return picture

    def look(self):
        seen = {"x": np.float32([self.x]), "rgb": self.render()}
        return {name: seen[name] for name in self.observation_space}, {"position": (self.x, self.y)}
