"""A game that gives only pictures: a comet circles, and the player moves a paddle."""

import gymnasium
import numpy as np
from gymnasium import spaces

BUTTONS = "Left", "Right", "Pause"


class Comet(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 600}
    action_space = spaces.MultiBinary(3)
    observation_space = spaces.Box(0, 255, (40, 40, 3), np.uint8)

    def __init__(self, resumes=True, begins_paused=False, stops_at=None, pause_steps=None):
        self.resumes, self.begins_paused = resumes, begins_paused
        self.stops_at, self.pause_steps = stops_at, pause_steps

    def get_action_meanings(self):
        return BUTTONS

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = self.steps = self.paused_at = self.paddle = 0
        self.is_paused, self.was_down = self.begins_paused, False
        return self.picture(), {}

    def step(self, action):
        left, right, pause = map(int, action)
        self.steps += 1
        if self.time == self.stops_at:
            return self.picture(), 0, False, False, {}
        if pause and not self.was_down and (self.resumes or not self.is_paused):
            self.is_paused, self.paused_at = not self.is_paused, self.steps
        if self.steps - self.paused_at == self.pause_steps:
            self.is_paused = False
        self.was_down = pause
        if not self.is_paused:
            self.time += 1
            self.paddle = min(max(self.paddle + right - left, 0), 8)
        return self.picture(), 0, False, False, {}

    def picture(self):
        picture = np.full((40, 40, 3), 60, np.uint8)
        picture[4:12, self.time % 32 :][:, :8] = 200
        picture[30:, 4 * self.paddle :][:, :8] = 250
        picture[20, 20] = 255 * (self.is_paused and self.steps // 5 % 2)  # "Paused" blinks.
        return picture
