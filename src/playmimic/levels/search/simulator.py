"""Inside a worker: one level, played from its start as often as a search wants."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from playmimic.core.controls import MASK
from playmimic.core.errors import WontStartError, describe
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.spec import Spec
from playmimic.explore.routes import Actions, Route, holds_of
from playmimic.explore.states import StateSaver, WayBack
from playmimic.explore.survey import survey
from playmimic.runner.executor import Executor
from playmimic.runner.worker import WorkerLostError

Moves: TypeAlias = tuple[int, ...]
"""They count from 0, wherever the game's start."""

_SURVEYED_LEVELS, _SURVEYED_STEPS = 3, 60
_OTHER_SEEDS, _CHANCE_STEPS = 8, 30


class Crash(NamedTuple):
    moves: Moves
    cause: str


class Subgoal(NamedTuple):
    """A move with this value of this feature is a step toward the win."""

    column: int
    value: float


class Method(NamedTuple):
    """How a game's levels are searched."""

    limit: int  # of a match's steps
    way_back: WayBack = "replay"
    uses_global_dice: bool = False
    reset_steps: int = 0  # that take as long as a reset
    subgoal: Subgoal | None = None


def has_moves(spec: Spec) -> bool:
    """Whether the game has one choice to make, and waits for it."""
    is_one_choice = [control.kind for control in spec.action] == ["discrete"]
    return is_one_choice and (spec.turn_based or any(c.name == MASK for c in spec.observation))


def route_of(moves: Moves, seed: int, level: str) -> Route:
    return Route(seed, holds_of((float(move),) for move in moves), level)


def survey_levels(
    executor: Executor, levels: Sequence[str], seed: int, limit: int
) -> Method | None:
    """How the explorer would go back in this game. None if it does not repeat."""
    tasks = [partial(_random_route, level, seed, limit) for level in levels]
    found: dict[int, Route] = {}
    for task, route in executor.ask_each(t for t in tasks if len(found) < _SURVEYED_LEVELS):
        if not isinstance(route, WorkerLostError) and route.steps:
            found[tasks.index(task)] = route
    routes = [found[index] for index in sorted(found)[:_SURVEYED_LEVELS]]
    if routes and (setup := survey(executor, routes, (), limit)[0]):
        return Method(limit, setup.way_back, setup.uses_global_dice, setup.reset_steps)
    return None


def _random_route(level: str, seed: int, limit: int, game: Game, heartbeat: Heartbeat) -> Route:
    simulator, rng = Simulator(game, heartbeat, level, seed, Method(limit)), random.Random(0)
    walks = [[move for move, _ in simulator.walk(rng, _SURVEYED_STEPS)][1:] for _ in range(5)]
    longest = max(walks, key=len)
    return route_of(tuple(longest), seed, level)


@dataclass(eq=False)
class Simulator:
    game: Game
    heartbeat: Heartbeat
    level: str
    seed: int
    method: Method
    ignored: Collection[int] = ()  # moves that lead to nothing new, such as a restart
    spent: int = 0  # steps, in all
    crash: Crash | None = None  # the first
    has_silent_ending: bool = False  # without info["won"]

    def __post_init__(self) -> None:
        actions = Actions(self.game.spec)
        self.move_count = int(actions.controls.option_counts[0])
        self._actions = [actions.action((float(move),)) for move in range(self.move_count)]
        self._is_masked = actions.controls.is_masked
        self.limit = self.method.limit  # A level may turn out to have a lower one.
        self.game.want_pictures(False)

    def saver(self, constants: Collection[str]) -> StateSaver | None:
        if self.method.way_back == "replay":
            return None
        way, has_dice = self.method.way_back, self.method.uses_global_dice
        return StateSaver(self.game, way, with_global_dice=has_dice, constants=constants)

    def legal(self, step: Step) -> list[int]:
        moves = (
            step.values[MASK].ravel().nonzero()[0].tolist()
            if self._is_masked
            else range(self.move_count)
        )
        return [move for move in moves if move not in self.ignored]

    def play(self, move: int) -> Step | None:
        """None if the game crashes. It may be in a restored state, so that proves nothing yet."""
        self.spent += 1
        self.heartbeat.beat(Phase.GAME)
        try:
            step = self.game.step(self._actions[move])
        except (Exception, SystemExit) as error:
            self._last_error = error
            return None
        self.has_silent_ending |= step.terminated and step.won is None
        return step

    def follow(self, moves: Iterator[int]) -> Iterator[tuple[int, Step]]:
        """The start, as if after the move -1, and then each step. It stops at an ending."""
        self.spent += self.method.reset_steps
        self.heartbeat.beat(Phase.GAME)
        try:
            self.step = self.game.reset(self.seed, self.level)
        except WontStartError:
            raise
        except (Exception, SystemExit) as error:
            self.crash = self.crash or Crash((), describe(error))
            return
        yield -1, self.step
        played: list[int] = []
        for move in islice(moves, self.limit):
            played.append(move)
            if (step := self.play(move)) is None:
                self.crash = self.crash or Crash(tuple(played), describe(self._last_error))
                return
            self.step, self.limit = step, len(played) if step.truncated else self.limit
            yield move, step
            if step.is_last:
                return

    def replay(self, moves: Moves) -> Step | None:
        """Where they lead, if the match lasts that long."""
        return self.step if sum(1 for _ in self.follow(iter(moves))) > len(moves) else None

    def walk(self, rng: random.Random, steps: int, first: Moves = ()) -> Iterator[tuple[int, Step]]:
        """Random legal moves, after the `first` ones."""

        def moves() -> Iterator[int]:
            yield from first
            while legal := self.legal(self.step):
                yield rng.choice(legal)

        return islice(self.follow(moves()), 1 + len(first) + steps)

    def has_chance(self, first: Moves = ()) -> bool:
        """Whether these moves, and random ones after them, can go another way with another seed."""

        def digests(seed: int, number: int) -> list[int]:
            walk = replace(self, seed=seed).walk(random.Random(number), _CHANCE_STEPS, first)
            return [step.digest for _, step in walk]

        others = enumerate(range(self.seed + 1, self.seed + 1 + _OTHER_SEEDS))
        return any(digests(self.seed, number) != digests(seed, number) for number, seed in others)
