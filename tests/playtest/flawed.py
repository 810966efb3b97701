"""The platformer, with something wrong from x = 6 to 18 of level 2."""

import logging
import random
import sys
import time
import traceback
from pathlib import Path

import numpy as np
from gymnasium import spaces

sys.path.append(str(Path(__file__).parents[2] / "examples"))

from platformer import Platformer

MEGABYTE = 1 << 20


class Flawed(Platformer):
    def __init__(self, flaws="", renders=False, render_mode=None, **options):
        super().__init__(**options)
        self.flaws, self.render_mode, self.held = flaws.split(), render_mode, []
        self.renders, self.picture, self.left_at = renders, None, -99
        if renders:
            self.observation_space = spaces.Dict(state=self.observation_space["state"])
        if "opening" in self.flaws:
            print("ERROR: no save file")

    def step(self, action):
        for control in action.keys() & self.flaws:
            action = action | {control: 0 * action[control]}
        observation, reward, *ends, info = super().step(action)
        is_there = self.level == 2 and 6 <= self.x <= 18
        self.left_at = self.steps if "exit" in info["events"] else self.left_at
        for flaw in self.flaws:
            if hasattr(self, flaw) and (is_there or flaw.startswith("always_")):
                getattr(self, flaw)(info)
        return observation, reward, *ends, info

    def reset(self, **given):
        self.left_at = -99
        return super().reset(**given)

    def look(self):
        seen = super().look()
        picture, is_there = seen["rgb"], self.level == 2 and 6 <= self.x <= 18
        for flaw in self.flaws if is_there else ():
            picture = PICTURES.get(flaw, lambda now, _: now)(picture, self.picture)
        if "fades" in self.flaws:
            light = min(max(self.steps - self.left_at - 6, 0) / 10, 1)
            picture = (picture * light).astype(np.uint8)
        self.picture = picture
        return {"state": seen["state"]} if self.renders else seen | {"rgb": picture}

    def render(self):
        if "no_display" in self.flaws:
            raise OSError("no display")
        return self.picture

    def prints(self, info):
        print(f"ERROR: <b>enemy</b> {random.randrange(999)} has no path")

    def raises(self, info):
        print("looting")
        try:
            {}[f"sprite_{self.steps}"]
        except KeyError:
            traceback.print_exc()

    def logs(self, info):
        logging.getLogger("doors").error("Door %d leads nowhere", self.steps)

    def always_chatter(self, info):
        print(f"step {self.steps}: saved, 0 errors")
        try:
            int("x")
        except ValueError:
            logging.getLogger("saves").warning("Trying again", exc_info=True)

    def always_flood(self, info):
        print(f"{self.steps} " * 3000)

    def sleeps(self, info):
        time.sleep(0.07)

    def always_loading(self, info):
        time.sleep(0.07 * (self.steps - self.left_at < 5))

    def always_leak(self, info):
        self.held.append(b"x" * (MEGABYTE // 50))

    def always_cache(self, info):
        self.held = [*self.held[-1499:], b"x" * (MEGABYTE // 50)]

    def heals(self, info):
        info["health"] = 255


def blocks(picture, _):
    colours = np.random.default_rng().integers(256, size=(3, 8, 3), dtype=np.uint8)
    return np.vstack([colours.repeat(8, 0).repeat(8, 1), picture[24:]])


PICTURES = {
    "blank": lambda picture, _: 0 * picture,
    "magenta": lambda picture, _: np.where(
        np.arange(48)[:, None, None] > 40, np.uint8([255, 0, 255]), picture
    ),
    "frozen": lambda _, before: before,
    "noise": lambda picture, _: np.random.default_rng().integers(
        256, size=picture.shape, dtype=np.uint8
    ),
    "blocks": blocks,
    "tint": lambda picture, _: (picture * (0.7, 0.8, 1)).astype(np.uint8),
}
