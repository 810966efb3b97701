"""A corridor that is walked from left to right, with a fault for the seeds that are named."""

import ctypes
import os
import random
import sys
import tempfile
import time

import gymnasium
import numpy as np
from gymnasium import spaces


def think():
    return sum(range(2000))


def look_around():
    time.sleep(0.001)


def wait_for_door():
    while True:
        think()
        look_around()


def wait_for_sound():
    while True:
        time.sleep(0.01)


class Corridor(gymnasium.Env):
    metadata = {"render_fps": 10, "max_steps": 60, "bounds": [[0, 0], [100, 20]]}
    observation_space = spaces.Box(-999, 999, (1,))
    action_space = spaces.Box(-1, 1, (1,))
    scripted_players = {"walker": lambda seed: lambda *_: [1 - seed % 5 / 100]}

    def __init__(self, faults=None, at=30, pace=1, tells=("position", "won"), api_token=None):
        self.faults, self.at, self.pace, self.tells = faults or {}, at, pace, tells
        self.token = api_token
        print("joystick error 7 was ignored")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.fault = self.faults.get(str(seed), self.faults.get("all", ""))
        self.x, self.steps = 1.0, 0
        return self.look()

    def step(self, action):
        self.steps += 1
        print("frame", self.steps)
        if self.x >= self.at:
            self.go_wrong(*self.fault.partition(" ")[::2])
        self.x += self.pace * float(action[0])
        observation, info = self.look()
        return observation, float(action[0]), False, self.steps == 60, info

    def go_wrong(self, how, words):
        if words:
            where = tempfile.mktemp(".sav")
            print(time.ctime(), words, random.randrange(999), where, file=sys.stderr)
        if how == "raise":
            raise RuntimeError(f"the server refused {self.token} after {random.random()} s")
        if how == "exit":
            os._exit(1)
        if how == "segfault":
            ctypes.string_at(0)
        if how == "door":
            wait_for_door()
        if how == "sound":
            wait_for_sound()

    def level_picture(self):
        return np.full((20, 100, 3), self.steps, np.uint8)

    def look(self):
        info = {"position": (self.x, 10), "won": False}
        return np.float32([self.x]), {name: info[name] for name in self.tells}
