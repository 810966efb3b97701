"""Scripted players for the orchard and the yard, and a way to make any player slow."""

import math
import random
import time
from dataclasses import dataclass, field
from typing import Any

CORNERS = [(480, 80), (480, 320), (80, 320), (80, 80)]


def picker(seed):
    """Walks round the orchard, and grabs in bursts that are too close to miss an apple."""
    dice, steps = random.Random(f"picker {seed}"), 0
    goals = [(x + dice.uniform(-8, 8), y + dice.uniform(-8, 8)) for x, y in CORNERS]

    def act(observation, info):
        nonlocal steps
        steps += 1
        place = info.get("position") or CORNERS[-1]
        if math.dist(place, goals[0]) < 24:
            goals.append(goals.pop(0))
        east, south = (goal - at for goal, at in zip(goals[0], place, strict=True))
        arrows = east < -14, east > 14, south < -14, south > 14
        return {"keys": [*arrows, (steps + seed) % 6 < 2, dice.random() < 0.1]}

    return act


def collector(seed):
    """Heads for the yard's coin with an unsteady hand, and now and then dashes."""
    dice, sway, dash = random.Random(f"collector {seed}"), 0.0, 0

    def act(observation, info):
        nonlocal sway, dash
        across, down = observation["to_coin"]
        sway = 0.9 * sway + dice.gauss(0, 0.06)
        dash = dice.randint(3, 6) if dice.random() < 0.04 else max(dash - 1, 0)
        heading = math.atan2(down, across) + sway
        return {
            "across": [math.cos(heading)],
            "down": [math.sin(heading)],
            "ui_accept": [dash > 0],
            "ui_cancel": [dice.random() < 0.1],
        }

    return act


@dataclass(frozen=True)
class Pondering:
    """A player that takes longer than a frame over each step in one region."""

    player: Any
    region: dict[str, Any] = field(hash=False)
    seconds: float = 0.07

    def __call__(self, game):
        player = self.player(game)

        def start(seed):
            act = player(seed)

            def ponder(observation, info):
                is_near = math.dist(info["position"], self.region["place"]) < self.region["radius"]
                if is_near and info.get("level") == self.region["level"]:
                    time.sleep(self.seconds)
                return act(observation, info)

            return ponder

        return start
