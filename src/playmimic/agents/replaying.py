"""Players that need no bot: a recording's actions again, and attempts to get free of a spot."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import dist
from typing import Any

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.core.arrays import Floats, Ints
from playmimic.core.controls import MASK, Controls
from playmimic.core.differences import channel_difference
from playmimic.core.errors import InputError, StoppedError
from playmimic.core.game import Act, FrameSkip, Game, Player
from playmimic.core.spec import Point, Spec, join
from playmimic.recordings.match import Match

_HOLD_SECONDS = 0.5, 2.5  # A car needs a second or two to back away from a wall.
_BUTTON_CHANCE = 0.3


class Replayer:
    """Holds the actions themselves, so that no recording has to travel to another machine."""

    def __init__(self, match: Match) -> None:
        self._name, self._controls, self._steps = match.path.name, match.spec.action, len(match)
        self._actions = match.read_track().actions

    def __call__(self, game: Game) -> Player:
        if difference := channel_difference(
            self._controls, game.spec.action, noun="control", we=self._name, they="this game"
        ):
            raise InputError(f"The match cannot be played again: {difference}.")
        actions = self._actions

        def start(seed: int) -> Act:
            steps = count()

            def act(observation: Any, info: dict[str, Any]) -> Any:
                if (step := next(steps)) >= self._steps:
                    raise StoppedError
                return join(game.spec.action, {n: rows[step, ...] for n, rows in actions.items()})

            return FrameSkip(act, every=0)

        return start


@dataclass(frozen=True)
class TakeoverTrigger:
    """When to take over: once a player has stayed near a place for some steps, but not too soon."""

    place: Point
    radius: float
    stay: int
    earliest: int = 0

    def step_in(self, path: Floats) -> int | None:
        stayed = 0
        for step, position in enumerate(path):
            stayed = self.count(stayed, position)
            if self.is_time(step, stayed):
                return step
        return None

    def count(self, stayed: int, position: Any) -> int:
        return (
            stayed + 1 if position is not None and dist(position, self.place) <= self.radius else 0
        )

    def is_time(self, step: int, stayed: int) -> bool:
        return step >= self.earliest and stayed > self.stay


@dataclass(frozen=True)
class EscapePlayer:
    """Lets another player get stuck, then tries every kind of control until it is free."""

    player: PlayerFactory
    ambush: TakeoverTrigger
    steps: int  # to try for
    attempt: int

    def __call__(self, game: Game) -> Player:
        player = self.player(game)

        def start(seed: int) -> Act:
            first = player(seed)
            escape = _Escape(self, game.spec, first)
            return FrameSkip(escape.act, first.every if isinstance(first, FrameSkip) else 1)

        return start


class _Escape:
    def __init__(self, plan: EscapePlayer, spec: Spec, first: Act) -> None:
        self._plan, self._spec, self._first = plan, spec, first
        self._controls = Controls(spec)
        self._rng = np.random.default_rng([plan.attempt, 3])
        self._step = self._stayed = 0
        self._last: Any = None
        self._from: Point | None = None
        self._tries: Iterator[tuple[Floats, Ints]] = iter(())

    def act(self, observation: Any, info: dict[str, Any]) -> Any:
        plan, position = self._plan, info.get("position")
        if self._from is None:
            self._stayed = plan.ambush.count(self._stayed, position)
            if not plan.ambush.is_time(self._step, self._stayed):
                self._step += 1
                self._last = self._first(observation, info)
                return self._last
            x, y = info["position"]
            self._from, self._tries, self._step = (float(x), float(y)), self._held_tries(), 0
        self._step += 1
        is_away = position is not None and dist(position, self._from) > plan.ambush.radius
        if is_away or self._step > plan.steps:
            raise StoppedError
        axes, switches = next(self._tries)
        if self._controls.is_masked and not observation[MASK][switches[0]]:
            legal = np.flatnonzero(observation[MASK])
            switches = self._rng.choice(legal, 1) if legal.size else switches
        return join(self._spec.action, self._controls.assemble(axes, switches))

    def _held_tries(self) -> Iterator[tuple[Floats, Ints]]:
        rng, controls = self._rng, self._controls
        low, high = controls.finite_ranges
        stops = np.array([low, np.clip(0, low, high), high])
        # Every option has its turn before any has a second.
        orders = [_shuffles(options, rng) for options in controls.option_counts]
        for number in count():
            axes = stops[rng.integers(3, size=len(low)), np.arange(len(low))]
            switches = np.array([next(order) for order in orders], int)
            switches[controls.is_button] = rng.random(controls.is_button.sum()) < _BUTTON_CHANCE
            seconds = rng.uniform(*_HOLD_SECONDS)
            if number == 0 and self._plan.attempt == 0 and self._last is not None:
                # The way back is the likeliest way out.
                pushed, _ = controls.flatten_one(self._last)
                axes, seconds = low + high - np.clip(pushed, low, high), max(_HOLD_SECONDS)
            for _ in range(max(1, round(seconds * self._spec.nominal_rate))):
                yield axes, switches


def _shuffles(options: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(options).tolist()
