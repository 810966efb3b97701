"""Scripted drivers. They know the map, and of all else only what the camera had in view."""

import math
import random
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playmimic.core.game import Player
from playmimic.samples.arena.hands import Finger, Thumb, Wobble
from playmimic.samples.arena.navigator import Navigator, Pose
from playmimic.samples.arena.styles import STYLES, Style
from playmimic.samples.arena.terrain import wrapped
from playmimic.samples.arena.weapons import BULLET_SPEED

Observation = dict[str, NDArray[Any]]
Action = dict[str, NDArray[Any]]
Info = dict[str, Any]

_ANTICIPATION_SECONDS = 0.1
_TOO_CLOSE = 6.0


class Sighting(NamedTuple):
    """An "opponent" or a "crate" in the camera's view, with a clear line of sight to it."""

    kind: str
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0


class _Intent(NamedTuple):
    steering: float = 0.0
    throttle: float = 0.0
    primary: bool = False
    secondary: bool = False


class Driver:
    """Backs out of a bump, else goes for an opponent, else for a crate, else tours its haunts."""

    def __init__(self, style: Style, seed: int) -> None:
        # Seeded by text, so that its numbers have nothing to do with those of the game.
        self._dice = dice = random.Random(f"scripted driver {seed}")
        self.style = style
        self._reaction_seconds = style.reaction_seconds * dice.uniform(0.85, 1.15)
        self._steering = Thumb(dice, style.thumb_speed, style.tremor)
        self._throttle = Thumb(dice, style.thumb_speed, style.tremor)
        self._primary, self._secondary = Finger(dice, style.burst_seconds), Finger(dice, 0.16)
        self._drift = Wobble(dice, 1.2)
        self._navigator: Navigator | None = None
        self._glimpses: deque[tuple[float, list[Sighting]]] = deque([(0.0, [])])
        self._now = self._last_moving = self._reverse_until = 0.0
        self._reverse_steering = 0.0
        self._heading: float | None = None

    def __call__(self, observation: Observation, info: Info) -> Action:
        seconds = info["step_seconds"]
        self._now = now = self._now + seconds
        intent = self._decide(observation, info)
        return {
            "steering": np.array([self._steering.move(intent.steering, now, seconds)], np.float32),
            "throttle": np.array([self._throttle.move(intent.throttle, now, seconds)], np.float32),
            "primary": np.array([self._primary.press(intent.primary, now)], np.int8),
            "secondary": np.array([self._secondary.press(intent.secondary, now)], np.int8),
        }

    def _decide(self, observation: Observation, info: Info) -> _Intent:
        style, seconds = self.style, info["step_seconds"]
        navigator = self._navigator = self._navigator or Navigator(info["map"], style, self._dice)
        noticed = self._notice(info["sightings"])
        if info["health"] <= 0:
            navigator.forget()
            self._last_moving, self._reverse_until, self._heading = self._now, 0.0, None
            return _Intent(throttle=1.0)  # It waits for the next life with its foot down.
        cos, sin = observation["direction"].tolist()
        x, y = info["position"]
        car = Pose(x, y, math.atan2(sin, cos), observation["speed"].item())
        rockets = observation["ammunition"].item()

        turn = navigator.onward(car, seconds) + 0.1 * self._drift.at(self._now)
        pace, reach = style.pace, 5 + 0.45 * abs(car.speed)
        primary = secondary = False
        if opponent := self._easiest(car, noticed, "opponent"):
            aim, distance = opponent
            miss = abs(aim) * distance
            primary = distance < style.gun_range and miss < 2.5 + 0.06 * distance
            secondary = rockets > 0 and distance < 0.8 * style.gun_range and abs(aim) < 0.12
            if distance > _TOO_CLOSE and abs(wrapped(aim - turn)) < 2 * style.chase_angle:
                turn, pace = aim, style.fighting_pace
        elif rockets < style.rockets_wanted and (crate := self._easiest(car, noticed, "crate")):
            turn, reach = crate[0], min(reach, crate[1])
        turn = navigator.clear_of_obstacles(car, turn, reach)
        steering, throttle = self._back_out(car, turn) or self._drive(
            car, turn, min(pace, 4 + navigator.room_ahead(car)), seconds
        )
        return _Intent(steering, throttle, primary, secondary)

    def _notice(self, sightings: list[Sighting]) -> list[Sighting]:
        """What was in view a reaction time ago."""
        glimpses = self._glimpses
        glimpses.append((self._now, sightings))
        while glimpses[1][0] <= self._now - self._reaction_seconds:
            glimpses.popleft()
        return glimpses[0][1]

    def _easiest(self, car: Pose, noticed: list[Sighting], kind: str) -> tuple[float, float] | None:
        """The turn and distance to where the nearest and most central of a kind should be now."""
        targets = []
        for seen in noticed:
            if seen.kind == kind:
                flight = math.hypot(seen.x - car.x, seen.y - car.y) / BULLET_SPEED
                lead = self._reaction_seconds + flight
                targets.append(car.towards(seen.x + lead * seen.vx, seen.y + lead * seen.vy))
        return min(targets, key=lambda target: target[1] * (1 + 2 * abs(target[0])), default=None)

    def _drive(self, car: Pose, turn: float, pace: float, seconds: float) -> tuple[float, float]:
        # It eases off the stick before the car has come round, or it would weave.
        turning = 0.0 if self._heading is None else wrapped(car.heading - self._heading) / seconds
        self._heading = car.heading
        steering = -2.2 * (turn - _ANTICIPATION_SECONDS * turning)
        pace = min(pace, max(self.style.pace / (1 + 0.9 * turn * turn), 5.0))
        throttle = 0.055 * pace + 0.2 * (pace - car.speed)
        # A little too fast is cured by lifting off, not by braking.
        return steering, throttle if throttle > 0 else min(throttle + 0.25, 0.0)

    def _back_out(self, car: Pose, turn: float) -> tuple[float, float] | None:
        if abs(car.speed) > 1:
            self._last_moving = self._now
        if self._now - self._last_moving > 0.4 + self._reaction_seconds:
            # If reversing is what got nowhere, it tries forwards again.
            is_reversing = self._now < self._reverse_until
            self._last_moving, self._heading = self._now, None
            self._reverse_until = 0.0 if is_reversing else self._now + self._dice.uniform(1, 1.6)
            self._reverse_steering = math.copysign(self._dice.uniform(0.6, 1.5), turn)
        if self._now < self._reverse_until:
            self._heading = None
            return self._reverse_steering, -1.0
        return None


def mixed(seed: int) -> Driver:
    """Each style in turn, as the seeds count up."""
    return Driver(list(STYLES.values())[seed % len(STYLES)], seed)


DRIVERS: Mapping[str, Player] = {
    **{name: partial(Driver, style) for name, style in STYLES.items()},
    "mixed": mixed,
}
