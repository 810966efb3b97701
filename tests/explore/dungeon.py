"""A small dungeon of tiles, in which each kind of fault can be switched on."""

import logging
import os
import random
import time

import gymnasium
import numpy as np
from gymnasium import spaces

# K is the key, D its door and E the exit. A v can be walked over only southward.
PLAN = [
    "###############",
    "#S....#...#..E#",
    "#.###.#.#.#.###",
    "#.#K..#.#.D...#",
    "#.#####.#.###.#",
    "#.......#.#...#",
    "###v###.#.#.###",
    "#.....#.#.#...#",
    "#.......#.#...#",
    "###############",
]
MOVES = {"Up": (0, -1), "Right": (1, 0), "Down": (0, 1), "Left": (-1, 0), "Shout": (0, 0)}
WAY = "RRRRDDLLRRUULLLLDDDDRRRRRRUUUURRDDRRUURR"
NO_STAIRS, NO_WAY_TO_THE_KEY, HOLE_IN_THE_WALL = [6, 8], [5, 2], [10, 1]

keys_taken = []


def hero(seed):
    moves = iter(WAY)
    return lambda observation, info: "URDL".index(next(moves, "U"))


class Dungeon(gymnasium.Env):
    metadata = {"turn_based": True, "max_steps": 400, "bounds": [[0, 0], [14, 9]]}
    scripted_players = {"hero": hero}
    observation_space = spaces.Box(-99, 99, (3,))
    action_space = spaces.Discrete(len(MOVES))

    def __init__(self, walls=(), gaps=(), tally=None, **switches):
        self.walls, self.gaps, self.switches = [*walls], [*gaps], switches
        self.tally = tally and os.open(tally, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def get_action_meanings(self):
        return [*MOVES]

    def reset(self, *, seed=None, options=None):
        self.place, self.has_key, self.steps, self.shouts = [1, 1], False, 0, 0
        self.has_lost_its_key = seed in self.switches.get("keyless_seeds", ())
        keys_taken.clear()
        return self.look(), self.describe([])

    def step(self, action):
        if self.tally:
            os.write(self.tally, b".")
        self.steps += 1
        (dx, dy), events = [*MOVES.values()][action], []
        self.shouts = (self.shouts + 1) * (action == 4)
        if self.switches.get("draught") and random.SystemRandom().random() < 0.05:
            dx, dy = dy, dx
        ahead = [self.place[0] + dx, self.place[1] + dy]
        is_glued = self.is_at("glue") and self.shouts < self.switches.get("shouts", 1000)
        if self.shouts and self.is_at("glue") and not is_glued:
            ahead = [self.place[0], self.place[1] - 1]
        is_shut = ahead == self.switches.get("gate") and self.steps % 150
        if self.can_enter(ahead, dy) and not (is_glued or is_shut):
            self.place = ahead
        if self.sign(self.place) == "K" and not (self.holds_key or self.has_lost_its_key):
            events.append("key")
            self.take_key()
        self.strike(action)
        night = self.switches.get("night", 400)
        events += ["dusk"] * (self.steps == night - 3 and night < 400)
        info, has_won = self.describe(events), self.sign(self.place) == "E"
        if has_won:
            info["won"] = True
        return self.look(), float(has_won), has_won, self.steps >= night, info

    @property
    def holds_key(self):
        return bool(keys_taken) if self.switches.get("global_key") else self.has_key

    def take_key(self):
        self.has_key = True
        keys_taken.append(True)

    def sign(self, place):
        x, y = place
        if place in self.gaps or not (0 <= x < 15 and 0 <= y < 10):
            return "."
        return "#" if place in self.walls else PLAN[y][x]

    def can_enter(self, place, dy):
        return {"#": False, "D": self.holds_key, "v": dy > 0}.get(self.sign(place), True) and not (
            self.sign(self.place) == "v" and dy < 0
        )

    def is_at(self, switch):
        return self.switches.get(switch) == self.place

    def strike(self, action):
        if self.is_at("crash") and action == 4:
            raise RuntimeError("the echo has no sound")
        if self.is_at("exit") or (self.switches.get("fatal_shout") and action == 4):
            os._exit(7)
        while self.is_at("hang"):
            time.sleep(1)
        if self.is_at("error"):
            logging.error("The torch has no flame")
        if self.switches.get("wears_out"):
            Dungeon.uses = getattr(Dungeon, "uses", 0) + 1
            assert Dungeon.uses != 5000, "the buffer is full"

    def look(self):
        return np.array([*self.place, 0], np.float32).clip(-99, 99)

    def describe(self, events):
        place = [*self.place, 2.5] if self.switches.get("has_height") else self.place
        return {"events": events} | ({} if self.switches.get("unplaced") else {"position": place})


class Painted(Dungeon):
    """Shows only a picture."""

    observation_space = spaces.Box(0, 255, (40, 60, 3), np.uint8)

    def look(self):
        picture = 90 * np.array([[sign == "#" for sign in row] for row in PLAN], np.uint8)
        picture[self.place[1], self.place[0]] = 255
        return picture.repeat(4, 0).repeat(4, 1)[..., None].repeat(3, 2)

    def describe(self, events):
        return {"events": events}


class Native(Dungeon):
    """Keeps its place where no copy of its attributes reaches, as a compiled game would."""

    def __init__(self, **switches):
        super().__init__(**switches)
        hidden = []
        self.where = lambda *new: hidden.__setitem__(slice(None), *new) if new else [*hidden]

    place = property(lambda self: self.where(), lambda self, place: self.where(place))


class Saving(Native):
    def clone_state(self):
        return self.place, self.has_key, self.steps, self.shouts, self.has_lost_its_key

    def restore_state(self, state):
        self.place, self.has_key, self.steps, self.shouts, self.has_lost_its_key = state
