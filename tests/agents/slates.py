"""Games that draw a plain picture, and note each action in the file `log` as it comes."""

import json
import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

COLOUR = (200, 40, 90)


class Slate(gymnasium.Env):
    metadata = {"render_fps": 60, "render_modes": ["rgb_array"]}
    observation_space = spaces.Dict(tick=spaces.Box(0, 1e6, (1,)))
    action_space = spaces.Dict(steer=spaces.Box(-1, 1, (1,)), fire=spaces.MultiBinary(1))

    def __init__(self, log=os.devnull, steps=None, stall_at=None, exit_at=None, render_mode=None):
        self.log, self.steps, self.stall_at, self.exit_at = Path(log), steps, stall_at, exit_at
        self.render_mode = render_mode
        # As many games that use pygame do. It must not hide the person's window.
        os.environ["SDL_VIDEODRIVER"] = "dummy"

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tick = 0
        return self.look(), {}

    def step(self, action):
        self.tick += 1
        with self.log.open("a") as file:
            print(json.dumps(action, default=lambda part: part.squeeze().tolist()), file=file)
        if self.tick == self.stall_at:
            time.sleep(0.2)
        if self.tick == self.exit_at:
            os._exit(7)
        return self.look(), self.np_random.random(), self.tick == self.steps, False, {}

    def look(self):
        return {"tick": np.float32([self.tick])}

    def render(self):
        return np.full((100, 200, 3), COLOUR, np.uint8)


class Board(Slate):
    """Turn-based. Move 3 is never legal."""

    metadata = {"turn_based": True, "render_modes": ["rgb_array"]}
    observation_space = spaces.Dict(**Slate.observation_space, action_mask=spaces.MultiBinary(4))
    action_space = spaces.Discrete(4)

    def look(self):
        return {**super().look(), "action_mask": np.int8([1, 1, 1, 0])}


class Canvas(Slate):
    action_space = spaces.Box(0, 512, (2,))


class Smudged(Slate):
    def render(self):
        raise RuntimeError("no texture")


class Stillborn(Slate):
    def reset(self, *, seed=None, options=None):
        raise RuntimeError("no such level")


class Printed(Board):
    metadata = {"turn_based": True, "render_modes": ["ansi"]}

    def reset(self, *, seed=None, options=None):
        with self.log.with_name("processes").open("a") as file:
            print(os.getpid(), file=file)
        return super().reset(seed=seed)

    def render(self):
        return f"tick {self.tick}"
