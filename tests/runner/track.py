"""A straight track, on which things go wrong at step 5 of the seeds that `faults` names."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.errors import StoppedError


class Track(gymnasium.Env):
    metadata = {"render_fps": 10}
    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (2,)))
    action_space = spaces.Dict(push=spaces.Box(-1, 1, (1,)), gear=spaces.Discrete(3, start=1))
    scripted_players = {"steady": lambda seed: lambda *_: {"push": [0.5], "gear": 2}}

    def __init__(self, steps=12, faults=None, pids=None, gate=None):
        self.length, self.faults, self.gate = steps, faults or {}, gate
        if pids:
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
            with Path(pids).open("a") as file:
                print(os.getpid(), helper.pid, file=file)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.fault, self.steps = self.faults.get(str(seed)), 0
        if self.fault == "bad start":
            raise RuntimeError("no such level")
        self.place = np.float32([0, self.np_random.random()])
        return {"place": self.place.copy()}, {"position": self.place}

    def step(self, action):
        self.steps += 1
        self.place[0] += action["push"][0] * action["gear"]
        print("the game's own chatter")
        if self.steps == 5:
            self.go_wrong()
        return {"place": self.place.copy()}, 1, self.steps == self.length, False, {}

    def go_wrong(self):
        match self.fault:
            case "raise":
                raise ZeroDivisionError("the physics gave up")
            case "bytes":
                raise OSError(os.fsdecode(b"caf\xe9.png"))
            case "exit":
                os._exit(7)
            case "segfault":
                ctypes.string_at(0)
            case "hang":
                time.sleep(300)
            case "nan":
                self.place[1] = np.nan
            case "wait":
                Path(f"{self.gate}.coming").write_text(str(os.getpid()))
                Path(f"{self.gate}.coming").replace(f"{self.gate}.reached")
                while not Path(self.gate).exists():
                    time.sleep(0.01)


def dies_at_once():
    print("no graphics card")
    os._exit(9)


def failing(seed):
    return lambda observation, info: observation["speed"]


def out_of_gears(seed):
    return lambda observation, info: {"push": [0], "gear": 0}


def sleeping(seed):
    return lambda observation, info: time.sleep(300)


def between_gears(seed):
    return lambda observation, info: {"push": [0], "gear": 1.9}


def moves_house():
    os.chdir("assets")
    return Track()


def segfaults_at_its_second_start():
    if Path("game.lock").exists():
        ctypes.string_at(0)
    return only_one()


def stopping(seed):
    def act(observation, info):
        raise StoppedError

    return act if seed else Track.scripted_players["steady"](seed)


def only_one(**options):
    Path("game.lock").touch(exist_ok=False)
    return Track(**options)


def scan(trouble, supervisor, match):
    """For `Job.afterwards`. It leaves the id of its process beside the match."""
    if trouble == "slow":
        time.sleep(2)
    if trouble == "raise":
        raise KeyError("a detector's slip")
    if trouble == "exit" and os.getpid() != supervisor:
        os._exit(7)
    match.path.with_suffix(".pid").write_text(str(os.getpid()))
    match.path.with_suffix(".pid").read_text()
