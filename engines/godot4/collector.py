"""A scripted player for the yard, with an unsteady hand."""

import numpy as np


def collector(seed):
    rng, sway = np.random.default_rng(seed), 0.0

    def act(observation, info):
        nonlocal sway
        sway = 0.9 * sway + rng.normal(0, 0.06)
        across, down = observation["to_coin"]
        heading = np.arctan2(down, across) + sway
        return {"across": [np.cos(heading)], "down": [np.sin(heading)]}

    return act
