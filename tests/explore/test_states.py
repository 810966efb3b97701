"""Copies of a game's state."""

import random
import threading

import gymnasium
import numpy as np

from playmimic.core.game import Game
from playmimic.explore.states import StateSaver


class Quarry(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1e9, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.lock, self.rock = threading.Lock(), np.ones((300, 300))

    def reset(self, *, seed=None, options=None):
        return np.zeros(2, np.float32), {}

    def step(self, action):
        with self.lock:
            self.rock[0] += action
        return np.float32([self.rock.sum(), random.random()]), 0, False, False, {}


def test_a_state_goes_on_the_same_way_each_time_with_its_time_limit_and_its_dice():
    game = Game(gymnasium.wrappers.TimeLimit(Quarry(), 3))
    saver = StateSaver(game, "copy", with_global_dice=True)
    game.reset(0)
    game.step(1)
    state, plays = saver.save(), []
    for _ in range(3):
        plays.append([game.step(1).digest, game.step(1).truncated])
        saver.restore(state)
    assert plays == [[plays[0][0], True]] * 3


def test_a_large_array_is_held_once_until_it_changes():
    game = Game(Quarry())
    saver, large = StateSaver(game, "copy", with_global_dice=False), game.env.rock.nbytes
    sizes = []
    for action in 0, 0, 1:
        game.step(action)
        sizes.append(saver.save().size > large)
    assert sizes == [True, False, True]
