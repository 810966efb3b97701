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
from playmimic.games.arena.hands import Finger, Thumb, Wobble
from playmimic.games.arena.maps import GROUNDS
from playmimic.games.arena.routes import ARRIVED, routes_of, waypoint
from playmimic.games.arena.terrain import (
    CAR_RADIUS,
    clamp,
    room,
    swerve,
    terrain_of,
    tile_at,
    wrapped,
)
from playmimic.games.arena.weapons import BULLET_SPEED

Observation = dict[str, NDArray[Any]]
Action = dict[str, NDArray[Any]]
Info = dict[str, Any]

_ANTICIPATION_SECONDS = 0.1
_TOO_CLOSE = 6.0
_GROUND_NAMES = [ground.name for ground in GROUNDS.values()]


class Sighting(NamedTuple):
    """An "opponent" or a "crate" in the camera's view, with a clear line of sight to it."""

    kind: str
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0


class Style(NamedTuple):
    reaction_seconds: float
    thumb_speed: float  # in a second, where 1 is from the stick's middle to its rim
    tremor: float
    pace: float  # the speed that it likes on a straight
    fighting_pace: float
    berth: float  # the gap that it leaves to walls and obstacles
    left_habit: float  # the chance of passing on the left when both ways are as good
    haunts: Mapping[str, float]  # how much it likes places on each ground; 1 if not named
    off_road_cost: float
    chase_angle: float  # how far it turns off its way for an opponent
    gun_range: float
    burst_seconds: float
    rockets_wanted: int  # With fewer, it turns off its way for a crate.


STYLES = {
    "hunter": Style(
        reaction_seconds=0.2,
        thumb_speed=8,
        tremor=0.1,
        pace=16,
        fighting_pace=13,
        berth=0.7,
        left_habit=0.5,
        haunts={"paving": 30, "road": 3},
        off_road_cost=0.8,
        chase_angle=1.0,
        gun_range=40,
        burst_seconds=0.6,
        rockets_wanted=3,
    ),
    "racer": Style(
        reaction_seconds=0.27,
        thumb_speed=6.5,
        tremor=0.06,
        pace=21,
        fighting_pace=21,
        berth=0.7,
        left_habit=0.65,
        haunts={"road": 40},
        off_road_cost=3,
        chase_angle=0.4,
        gun_range=30,
        burst_seconds=0.4,
        rockets_wanted=1,
    ),
    "scavenger": Style(
        reaction_seconds=0.38,
        thumb_speed=5,
        tremor=0.18,
        pace=11,
        fighting_pace=6,
        berth=1.0,
        left_habit=0.35,
        haunts={"grass": 20, "sand": 14},
        off_road_cost=0.6,
        chase_angle=0.7,
        gun_range=34,
        burst_seconds=0.25,
        rockets_wanted=9,
    ),
}


class _Car(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float

    def towards(self, x: float, y: float) -> tuple[float, float]:
        """The turn to the left that would face a point, and the distance to it."""
        dx, dy = x - self.x, y - self.y
        return wrapped(math.atan2(dy, dx) - self.heading), math.hypot(dx, dy)


class _Intent(NamedTuple):
    steering: float = 0.0
    throttle: float = 0.0
    primary: bool = False
    secondary: bool = False


class _Navigator:
    """Picks places to go to, and the way round whatever is in between."""

    def __init__(self, rows: str, style: Style, dice: random.Random) -> None:
        terrain = terrain_of(rows)
        self._clearance = terrain.clearance
        self._routes = routes_of(rows, style.off_road_cost)
        self._places: list[list[float]] = self._routes.places.tolist()
        grounds = (_GROUND_NAMES[tile_at(terrain.ground, x, y)] for x, y in self._places)
        self._likings = [style.haunts.get(ground, 1.0) for ground in grounds]
        self._style, self._dice = style, dice
        self._place: int | None = None
        self._leaning = 0.0
        self._is_swerving = False

    def forget(self) -> None:
        self._place = None

    def onward(self, car: _Car) -> float:
        """The turn that follows the route."""
        if self._place is not None and car.towards(*self._places[self._place])[1] > ARRIVED:
            has_route, x, y = waypoint(self._routes, self._place, car.x, car.y)
            if has_route:
                return car.towards(x, y)[0]
        places = range(len(self._places))
        appeals = [self._appeal(place, car) for place in places]
        self._place = self._dice.choices(places, appeals)[0] if any(appeals) else None
        return 0.0

    def _appeal(self, place: int, car: _Car) -> float:
        has_route, x, y = waypoint(self._routes, place, car.x, car.y)
        distance = car.towards(*self._places[place])[1]
        if not has_route or distance <= ARRIVED:
            return 0.0
        # People seldom turn back, and seldom set out for somewhere that they have all but reached.
        is_ahead = abs(car.towards(x, y)[0]) < 1.2
        return self._likings[place] * (1 if is_ahead else 0.05) * (1 if distance > 25 else 0.1)

    def clear_of_obstacles(self, car: _Car, turn: float, reach: float) -> float:
        way = car.x, car.y, car.heading + turn, CAR_RADIUS + self._style.berth, reach
        left = swerve(self._clearance, *way, 1.0)
        if left == 0:
            self._is_swerving = False
            return turn
        if not self._is_swerving:
            # One whim for each obstacle. It decides only where both ways are much alike.
            self._leaning = 0.25 if self._dice.random() < self._style.left_habit else -0.25
            self._is_swerving = True
        right = swerve(self._clearance, *way, -1.0)
        return turn + (left if abs(turn + left) - self._leaning < abs(turn + right) else right)

    def room_ahead(self, car: _Car, turn: float = 0.0) -> float:
        return room(self._clearance, car.x, car.y, car.heading + turn, CAR_RADIUS, 25.0)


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
        self._navigator: _Navigator | None = None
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
        style = self.style
        navigator = self._navigator = self._navigator or _Navigator(info["map"], style, self._dice)
        noticed = self._notice(info["sightings"])
        if info["health"] <= 0:
            navigator.forget()
            self._last_moving, self._reverse_until, self._heading = self._now, 0.0, None
            return _Intent()
        cos, sin = observation["direction"].tolist()
        x, y = info["position"]
        car = _Car(x, y, math.atan2(sin, cos), observation["speed"].item())
        rockets = observation["ammunition"].item()

        turn, pace = navigator.onward(car) + 0.1 * self._drift.at(self._now), style.pace
        reach = 5 + 0.45 * abs(car.speed)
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
            car, turn, min(pace, 4 + navigator.room_ahead(car)), info["step_seconds"]
        )
        return _Intent(steering, throttle, primary, secondary)

    def _notice(self, sightings: list[Sighting]) -> list[Sighting]:
        """What was in view a reaction time ago."""
        glimpses = self._glimpses
        glimpses.append((self._now, sightings))
        while glimpses[1][0] <= self._now - self._reaction_seconds:
            glimpses.popleft()
        return glimpses[0][1]

    def _easiest(self, car: _Car, noticed: list[Sighting], kind: str) -> tuple[float, float] | None:
        """The turn and distance to where the nearest and most central of a kind should be now."""
        targets = []
        for seen in noticed:
            if seen.kind == kind:
                flight = math.hypot(seen.x - car.x, seen.y - car.y) / BULLET_SPEED
                lead = self._reaction_seconds + flight
                targets.append(car.towards(seen.x + lead * seen.vx, seen.y + lead * seen.vy))
        return min(targets, key=lambda target: target[1] * (1 + 2 * abs(target[0])), default=None)

    def _drive(self, car: _Car, turn: float, pace: float, seconds: float) -> tuple[float, float]:
        # It eases off the stick before the car has come round, or it would weave.
        turning = 0.0 if self._heading is None else wrapped(car.heading - self._heading) / seconds
        self._heading = car.heading
        steering = -2.2 * (turn - _ANTICIPATION_SECONDS * turning)
        pace = min(pace, max(self.style.pace / (1 + 0.9 * turn * turn), 5.0))
        throttle = 0.055 * pace + 0.2 * (pace - car.speed)
        # A little too fast is cured by lifting off, not by braking.
        return steering, throttle if throttle > 0 else min(throttle + 0.25, 0.0)

    def _back_out(self, car: _Car, turn: float) -> tuple[float, float] | None:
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
