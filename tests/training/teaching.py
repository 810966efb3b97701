"""Recordings made to order, and bots trained on them for a few seconds."""

import numpy as np
from gymnasium import spaces

import playmimic
from playmimic.training.settings import settings_for
from playmimic.training.train import train
from tests.recordings.toys import Slideshow

NUMBER = spaces.Box(-1, 1, (1,))
STICK = spaces.Box(-1, 1, (1,))


def show(folder, seen, controls, matches, rate=10):
    """Record `matches`, each a list of (observation, action)."""
    for steps in matches:
        slides = [observation for observation, _ in steps]
        game = Slideshow(seen, [*slides, slides[-1]], controls)
        game.metadata = {"render_fps": rate}
        with playmimic.Recorder(game, folder) as env:
            env.reset(seed=len(steps))
            for _, action in steps:
                env.step(action)


def show_pairs(folder, seen, controls, pair, steps=250, matches=8, rate=10):
    """Record steps that `pair(rng)` makes up one by one."""
    rng = np.random.default_rng(0)
    show(folder, seen, controls, [[pair(rng) for _ in range(steps)] for _ in range(matches)], rate)


def learn(folder, updates=300, preset="default", name="learned.bot", **settings):
    """Returns the bot's file. The budget is never reached, so every run gives the same bot."""
    path = folder / name
    train([folder], path, settings_for(preset, updates=updates, **settings), minutes=600)
    return path


def learned(folder, *arguments, **settings):
    bot = playmimic.load_bot(learn(folder, *arguments, **settings))
    bot.reset(seed=0)
    return bot


def answers(bot, observation, times=100):
    return np.array([bot.act(observation) for _ in range(times)]).squeeze()
