"""A scripted player of cards.html, which moves the pointer much as a hand does."""

import numpy as np


def hearts(seed):
    rng, pointer, plan = np.random.default_rng(seed), np.array([0.5, 0.5]), []

    def act(observation, info):
        nonlocal pointer
        if not plan:
            red, green, _ = observation["rgb"].astype(int).transpose(2, 0, 1)
            rows, columns = np.nonzero(red - green > 100)
            heart = np.array([columns.mean() / red.shape[1], rows.mean() / red.shape[0]])
            aim = heart + rng.normal(0, 0.008, 2)
            way = np.linspace(pointer, aim, rng.integers(3, 8))
            plan.extend([*((place, 0) for place in way), (aim, 1), (aim, 0)])
        pointer, is_down = plan.pop(0)
        return {"keys": np.array([is_down], np.int8), "pointer": pointer.clip(0, 1)}

    return act
