"""A path along which points are gathered. A build's faults stand in build.json beside the call."""

import json
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Quarry(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 120, "bounds": [[0, 0], [100, 20]]}
    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Box(-999, 999, (1,))
    scripted_players = {"walker": lambda seed: lambda *_: [0.5 + seed % 5 / 100]}

    def __init__(self, name="quarry"):
        self.name, self.build = name, json.loads(Path("build.json").read_text())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        # Each build has other luck, as where a change shifts every random number.
        luck = np.random.default_rng([seed, self.build.get("luck", 0)])
        self.worth = self.build.get("worth", 1) + self.build.get("noise", 0) * luck.normal()
        self.x, self.steps, self.is_hit = 1.0, 0, seed in self.build.get("seeds", [seed])
        self.is_hit &= self.build.get("only_in", self.name) == self.name
        return np.float32([self.x]), {"position": (self.x, 10)}

    def step(self, action):
        before, self.steps = self.x, self.steps + 1
        fault = self.build.get("fault") if self.x >= 30 and self.is_hit else None
        if fault == "crash":
            raise RuntimeError(self.build.get("message", "no floor here"))
        if fault != "snag":
            self.x = min(max(self.x + action[0], 0), 99)
        reward, info = self.worth * (self.x - before), {"position": (self.x, 10)}
        return np.float32([self.x]), reward, False, self.steps == 120, info
