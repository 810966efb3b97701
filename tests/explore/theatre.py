"""A corridor that leads to a cutscene. Any key skips it, and it fails near its end."""

import gymnasium
from gymnasium import spaces


class Theatre(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 600}
    action_space = spaces.MultiBinary(4)
    observation_space = spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.shown = 0, None
        return 0, {"position": (0, 0)}

    def step(self, action):
        if self.shown is None:
            self.x = max(self.x + int(action[0]) - int(action[1]), 0)
            self.shown = 0 if self.x == 10 else None
        elif any(action):
            self.x, self.shown = 0, None
        elif (shown := self.shown + 1) < 100:
            self.shown = shown
        else:
            raise RuntimeError("The curtain is missing")
        return 0, 0, False, False, {"position": (self.x, 0) if self.shown is None else None}
