"""A corridor in pictures, walked with a stick. A quarter of the players look into its alcove."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces

LENGTH, ALCOVE, DEPTH = 30, 14, 8


def stroller(seed):
    dice = random.Random(f"stroller {seed}")
    is_curious = seed % 4 == 0

    def act(observation, info):
        x, y = info["position"]
        way = (1, 0) if y == 0 else (0, -1)
        if is_curious and x >= ALCOVE and not info["has_looked"]:
            way = (0, 1)
        return np.float32(way) * dice.uniform(0.7, 1)

    return act


class Alcove(gymnasium.Env):
    metadata = {"render_fps": 10}  # noqa: RUF012
    scripted_players = {"stroller": stroller}  # noqa: RUF012
    observation_space = spaces.Box(0, 255, (DEPTH + 2, LENGTH + 2, 3), np.uint8)
    action_space = spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y, self.steps, self.has_looked = self.np_random.uniform(0, 2), 0.0, 0, False
        return self.look()

    def step(self, action):
        self.steps += 1
        if ALCOVE <= self.x < ALCOVE + 2:
            self.y = float(np.clip(self.y + action[1], 0, DEPTH))
        if self.y == 0:
            self.x = float(np.clip(self.x + action[0], 0, LENGTH))
        looks = self.y == DEPTH and not self.has_looked
        self.has_looked |= looks
        picture, info = self.look()
        return picture, float(looks), self.x == LENGTH, self.steps == 150, info

    def look(self):
        picture = np.zeros(self.observation_space.shape, np.uint8)
        x, y = int(self.x), int(np.ceil(self.y))
        picture[y : y + 2, x : x + 2] = 255, 255 * self.has_looked, 0
        return picture, {"position": (self.x, self.y), "has_looked": self.has_looked}
