"""Players for triage: a recording's actions again, and attempts to get free of a spot."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, repeat
from math import dist
from typing import Any

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.core.arrays import Floats, Ints, Values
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

    def __init__(self, match: Match, actions: Values | None = None) -> None:
        """`actions` are in place of the match's own."""
        self._name, self._controls, self._steps = match.path.name, match.spec.action, len(match)
        self._actions = actions or match.read_track().actions

    def __call__(self, game: Game) -> Player:
        if difference := channel_difference(
            self._controls, game.spec.action, noun="control", we=self._name, they="this game"
        ):
            raise InputError(f"The match cannot be played again: {difference}.")

        def actions() -> Iterator[Any]:
            for step in range(self._steps):
                values = {name: rows[step, ...] for name, rows in self._actions.items()}
                yield join(game.spec.action, values)
            raise StoppedError

        def start(seed: int) -> Act:
            to_play = actions()
            return FrameSkip(lambda observation, info: next(to_play), every=0)

        return start


@dataclass(frozen=True)
class TakeoverTrigger:
    """Fires once a player has stayed near a place for some steps, but not too soon."""

    place: Point
    radius: float
    stay: int
    earliest: int = 0

    def first_step(self, path: Floats) -> int | None:
        """The step of a path at which it fires."""
        left_at = -1
        for step, position in enumerate(path):
            left_at = left_at if self.is_near(position) else step
            if self.fires(step, left_at):
                return step
        return None

    def is_near(self, position: Any) -> bool:
        return position is not None and dist(position, self.place) <= self.radius

    def fires(self, step: int, left_at: int) -> bool:
        """`left_at` is the last step at which the player was not near."""
        return step >= self.earliest and step - left_at > self.stay


@dataclass(frozen=True)
class EscapePlayer:
    """Lets another player get stuck, then tries every kind of control until it is free."""

    player: PlayerFactory
    trigger: TakeoverTrigger
    steps: int  # to try for
    attempt: int

    def __call__(self, game: Game) -> Player:
        player = self.player(game)
        return lambda seed: _EscapeAct(self, game.spec, player(seed))


class _EscapeAct(FrameSkip):
    def __init__(self, plan: EscapePlayer, spec: Spec, first: Act) -> None:
        super().__init__(first, first.every if isinstance(first, FrameSkip) else 1)
        self._plan, self._spec, self._controls = plan, spec, Controls(spec)
        self._rng = np.random.default_rng([plan.attempt, 3])
        self._step = self._left_at = -1
        self._last: Any = None  # the other player's action
        self._stuck_at: Point | None = None
        self._tries = self._random_holds()

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        trigger, position = self._plan.trigger, info.get("position")
        self._step += 1
        if self._stuck_at is None:
            self._left_at = self._left_at if trigger.is_near(position) else self._step
            if not trigger.fires(self._step, self._left_at):
                self._last = self.act(observation, info)
                return self._last
            self._stuck_at, self._step = tuple(info["position"]), 0
        is_away = position is not None and dist(position, self._stuck_at) > trigger.radius
        if is_away or self._step >= self._plan.steps:
            raise StoppedError
        axes, switches = next(self._tries)
        if self._controls.is_masked and not observation[MASK][switches[0]]:
            legal = np.flatnonzero(observation[MASK])
            switches = self._rng.choice(legal, 1) if legal.size else switches
        return join(self._spec.action, self._controls.assemble(axes, switches))

    def _random_holds(self) -> Iterator[tuple[Floats, Ints]]:
        rng, controls = self._rng, self._controls
        low, high = controls.finite_ranges
        stops = np.array([low, np.clip(0, low, high), high])
        # Every option has its turn before any has a second.
        orders = [
            chain.from_iterable(map(rng.permutation, repeat(n))) for n in controls.option_counts
        ]
        for number in count():
            axes = stops[rng.integers(3, size=len(low)), np.arange(len(low))]
            switches = np.array([next(order) for order in orders], int)
            switches[controls.is_button] = rng.random(controls.is_button.sum()) < _BUTTON_CHANCE
            seconds = rng.uniform(*_HOLD_SECONDS)
            if number == 0 and self._plan.attempt == 0 and self._last is not None:
                # The way back is the likeliest way out.
                pushed, _ = controls.flatten_one(self._last)
                axes, seconds = low + high - np.clip(pushed, low, high), max(_HOLD_SECONDS)
            yield from repeat((axes, switches), max(1, round(seconds * self._spec.nominal_rate)))
