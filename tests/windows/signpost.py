"""A walk along a line, which prints an arrow. At step 5, each seed meets its entry of `faults`."""

import os
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Signpost(gymnasium.Env):
    metadata = {"render_fps": 10, "bounds": [[-20, -1], [20, 1]]}
    observation_space = spaces.Box(-99, 99, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, faults=(), cliff=99, pids=None):
        self.faults, self.cliff, self.pids = faults, cliff, pids

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.fault, self.x, self.steps = dict(enumerate(self.faults)).get(seed), 0, 0
        return np.float32([0]), {"position": (0, 0)}

    def step(self, action):
        self.x, self.steps = self.x + 2 * int(action) - 1, self.steps + 1
        print("onward →")
        if self.x > self.cliff:
            raise RuntimeError("walked off → the cliff")
        if self.steps == 5:
            self.go_wrong()
        return np.float32([self.x]), 0, False, self.steps == 20, {"position": (self.x, 0)}

    def go_wrong(self):
        if self.pids:
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
            Path(self.pids).write_text(f"{os.getpid()} {helper.pid}\n")
        match self.fault:
            case "raise":
                raise ZeroDivisionError("the physics → gave up")
            case "access":  # ctypes would turn it into an exception of Python's.
                np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (1 << 45,)).sum()
            case "overflow":
                os._exit(0xC00000FD - (1 << 32))
            case "hang":
                time.sleep(300)


class Painted(Signpost):
    metadata = {"render_fps": 10, "render_modes": ["rgb_array"]}

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return np.full((60, 80, 3), 100 + self.x, np.uint8)
