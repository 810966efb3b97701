"""A small game with two choices, whose scripted player stands still in most steps.

A courier walks a warehouse floor, picks up a parcel, and puts it down at its address.
"""

import gymnasium
import numpy as np
from gymnasium import spaces

SIZE = 9
WAIT, EAST, WEST, NORTH, SOUTH = range(5)
EMPTY_HANDED, PICK_UP, PUT_DOWN = range(3)
MOVES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
DEPOTS = np.array([(0, 0), (0, 8), (4, 4)])
ADDRESSES = np.array([(8, 0), (8, 4), (8, 8), (4, 0), (4, 8)])


def dawdler(seed):
    """Stops to think, in spells that nothing in the game shows, and sometimes slips."""
    rng = np.random.default_rng([seed, 1])
    pause = 0

    def act(observation, info):
        nonlocal pause
        if pause:
            pause -= 1
            return np.array([WAIT, EMPTY_HANDED])
        pause = rng.geometric(0.25) if rng.random() < 0.4 else 0
        if rng.random() < 0.05:
            return np.array([rng.integers(1, 5), EMPTY_HANDED])
        carrying = observation["carrying"][0]
        x, y = observation["address" if carrying else "parcel"] - observation["courier"]
        if x == y == 0:
            return np.array([WAIT, PUT_DOWN if carrying else PICK_UP])
        if rng.random() < abs(x) / (abs(x) + abs(y)):
            return np.array([EAST if x > 0 else WEST, EMPTY_HANDED])
        return np.array([NORTH if y > 0 else SOUTH, EMPTY_HANDED])

    return act


class Courier(gymnasium.Env):
    metadata = {"render_fps": 8, "max_steps": 480, "bounds": [[0, 0], [SIZE - 1, SIZE - 1]]}
    scripted_players = {"dawdler": dawdler}
    observation_space = spaces.Dict(
        courier=spaces.Box(0, SIZE - 1, (2,)),
        parcel=spaces.Box(0, SIZE - 1, (2,)),
        address=spaces.Box(0, SIZE - 1, (2,)),
        carrying=spaces.MultiBinary(1),
    )
    action_space = spaces.MultiDiscrete([5, 3])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.courier = self.np_random.integers(SIZE, size=2)
        self.new_order()
        return self.look(), {"position": self.courier}

    def step(self, action):
        feet, hands = action
        self.steps += 1
        self.courier = np.clip(self.courier + MOVES[feet], 0, SIZE - 1)
        if self.carrying or (hands == PICK_UP and (self.courier == self.parcel).all()):
            self.parcel, self.carrying = self.courier, hands != PUT_DOWN
        delivered = not self.carrying and (self.parcel == self.address).all()
        if delivered:
            self.new_order()
        info = {"position": self.courier, "events": ["delivery"] if delivered else []}
        return self.look(), float(delivered), False, self.steps >= self.metadata["max_steps"], info

    def new_order(self):
        self.parcel = self.np_random.choice(DEPOTS)
        self.address = self.np_random.choice(ADDRESSES)
        self.carrying = False

    def look(self):
        return {
            "courier": self.courier.astype(np.float32),
            "parcel": self.parcel.astype(np.float32),
            "address": self.address.astype(np.float32),
            "carrying": np.array([self.carrying], np.int8),
        }
