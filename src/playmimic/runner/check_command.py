"""`check`: try a game in a worker, where even a crash of its process can be told."""

from functools import partial

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.runner.check import Checkup, check_game
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig


def check(game: GameConfig, seed: int) -> Checkup:
    with progress("Trying the game with random actions"), Pool(game, 1) as pool:
        return pool.ask(partial(_check, seed, game.hang_seconds))


def _check(seed: int, hang_seconds: float, game: Game, pulse: Heartbeat) -> Checkup:
    return check_game(game, seed, hang_seconds=hang_seconds)
