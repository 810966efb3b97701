"""A small game with levels and chance: cross a frozen lake before the light goes.

    playmimic record examples/thin_ice.py:ThinIce --player skater --matches 300 --out demos
    playmimic train demos --out skater.bot
    playmimic levels rate examples/thin_ice.py:ThinIce examples/lakes --bot skater.bot --out rating

In a level, S is the start, G the goal, O open water, and ~ thin ice, which may break.
"""

import gymnasium
import numpy as np
from gymnasium import spaces

SIDE, MAX_MOVES, BREAKS = 7, 24, 0.25
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
FEATURES = "getting closer to the goal", "open water", "thin ice", "the water's edge", "old tracks"


def scripted(likings, slip):
    def start(seed):
        rng = np.random.default_rng([seed, 1])

        def act(observation, info):
            legal = np.flatnonzero(observation["action_mask"])
            appeal = observation["action_features"][legal] @ likings + rng.gumbel(size=len(legal))
            return rng.choice(legal) if rng.random() < slip else legal[appeal.argmax()]

        return act

    return start


class ThinIce(gymnasium.Env):
    metadata = {
        "turn_based": True,
        "max_steps": MAX_MOVES,
        "bounds": [[0, 0], [SIDE, SIDE]],
        "feature_names": FEATURES,
    }
    scripted_players = {
        "skater": scripted([2.5, -12, -1, 0, -2], slip=0.08),
        "worrier": scripted([2.5, -12, -7, -2, -2], slip=0.02),
    }
    observation_space = spaces.Dict(
        action_features=spaces.Box(-1, 1, (len(MOVES), len(FEATURES))),
        action_mask=spaces.MultiBinary(len(MOVES)),
    )
    action_space = spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rows = ((options or {}).get("level") or self.random_level(self.np_random)).split()
        self.tiles = {(y, x): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}
        places = {tile: cell for cell, tile in self.tiles.items()}
        if not places.keys() >= {"S", "G"}:
            raise ValueError("a lake needs an S and a G")
        self.cell, self.goal, self.tracks = places["S"], places["G"], []
        return self.look()

    def step(self, action):
        self.tracks.append(self.cell)
        self.cell = self.beside(self.cell)[action] or self.cell
        tile = self.tiles[self.cell]
        sinks = tile == "O" or (tile == "~" and self.np_random.random() < BREAKS)
        is_dark = len(self.tracks) == MAX_MOVES
        observation, info = self.look()
        if sinks or is_dark or tile == "G":
            info["won"] = tile == "G"
        reward = -1 + 30 * (tile == "G") - 30 * sinks
        return observation, reward, sinks or tile == "G", is_dark, info

    def random_level(self, rng):
        tiles = rng.choice([".", "~", "O"], (SIDE, SIDE), p=[0.7, 0.18, 0.12])
        tiles[-1, 0], tiles[0, -1] = "S", "G"
        return "\n".join(map("".join, tiles)) + "\n"

    def get_action_meanings(self):
        return list(MOVES)

    def beside(self, cell):
        cells = ((cell[0] + down, cell[1] + right) for down, right in MOVES.values())
        return [each if each in self.tiles else None for each in cells]

    def look(self):
        cells = self.beside(self.cell)
        features = [self.features(cell) if cell else [0] * len(FEATURES) for cell in cells]
        observation = {
            "action_features": np.array(features, np.float32),
            "action_mask": np.array([cell is not None for cell in cells], np.int8),
        }
        return observation, {"position": (self.cell[1] + 0.5, SIDE - self.cell[0] - 0.5)}

    def features(self, cell):
        now, then = (abs(y - self.goal[0]) + abs(x - self.goal[1]) for y, x in (self.cell, cell))
        tile, round_it = self.tiles[cell], [self.tiles.get(each) for each in self.beside(cell)]
        return [now - then, tile == "O", tile == "~", "O" in round_it, cell in self.tracks]
