"""Scripted drivers. They know the map, and of all else only what the camera had in view."""

import math
from collections import deque
from collections.abc import Mapping
from functools import partial
from random import Random
from typing import NamedTuple

from playmimic.core.arrays import Values
from playmimic.samples.arena import maps
from playmimic.samples.arena.maps import ARRIVED, CAR_RADIUS, cast, swerve, waypoint
from playmimic.samples.arena.simulation import BULLET_SPEED, clip, wrapped
from playmimic.samples.realtime import ActionLayout, Info

CONTROLS = ActionLayout({"steering": (-1, 1), "throttle": (-1, 1)}, ("primary", "secondary"))

_DEAD_ZONE, _RIM = 0.12, 0.95  # As on a gamepad, the stick's middle reads 0 and its rim reads 1.
_STICK_LAG_SECONDS = 0.06
_ANTICIPATION_SECONDS = 0.1
_WAYPOINT_LAG_SECONDS = 0.15
_SIDE_BIAS = 0.35  # radians of extra turning that a driver accepts to pass on its chosen side
_SHARP_SWERVE = 0.6
_TOO_CLOSE = 6.0


class Sighting(NamedTuple):
    """An "opponent" or a "crate" in the camera's view, with a clear line of sight to it."""

    kind: str
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0


class DrivingStyle(NamedTuple):
    reaction_seconds: float
    stick_speed: float  # in a second, where 1 is from the stick's middle to its rim
    tremor: float
    cruising_speed: float
    fighting_speed: float
    margin: float  # the gap that it leaves to walls and obstacles
    left_chance: float  # of passing on the left when both ways are as good
    ground_weights: Mapping[str, float]  # how much it likes places on each ground; 1 if not named
    off_road_cost: float
    chase_angle: float  # how far it turns off its way for an opponent
    gun_range: float
    burst_seconds: float
    rockets_wanted: int  # With fewer, it turns off its way for a crate.


STYLES = {
    "hunter": DrivingStyle(
        reaction_seconds=0.2,
        stick_speed=8,
        tremor=0.1,
        cruising_speed=16,
        fighting_speed=13,
        margin=0.7,
        left_chance=0.5,
        ground_weights={"paving": 30, "road": 3},
        off_road_cost=0.8,
        chase_angle=1.0,
        gun_range=40,
        burst_seconds=0.6,
        rockets_wanted=3,
    ),
    "racer": DrivingStyle(
        reaction_seconds=0.27,
        stick_speed=6.5,
        tremor=0.06,
        cruising_speed=21,
        fighting_speed=21,
        margin=0.7,
        left_chance=0.65,
        ground_weights={"road": 40},
        off_road_cost=3,
        chase_angle=0.4,
        gun_range=30,
        burst_seconds=0.4,
        rockets_wanted=1,
    ),
    "scavenger": DrivingStyle(
        reaction_seconds=0.38,
        stick_speed=5,
        tremor=0.18,
        cruising_speed=11,
        fighting_speed=6,
        margin=1.0,
        left_chance=0.35,
        ground_weights={"grass": 20, "sand": 14},
        off_road_cost=0.6,
        chase_angle=0.7,
        gun_range=34,
        burst_seconds=0.25,
        rockets_wanted=9,
    ),
}


class SmoothNoise:
    """From -1 to 1, and the same however often it is read."""

    def __init__(self, rng: Random, seconds: float) -> None:
        self._rng, self._seconds = Random(rng.random()), seconds
        self._start = self._end = self._from = self._to = 0.0

    def at(self, now: float) -> float:
        while now >= self._end:
            self._start = self._end
            self._end += self._seconds * self._rng.uniform(0.6, 1.4)
            self._from, self._to = self._to, self._rng.uniform(-1, 1)
        share = (now - self._start) / (self._end - self._start)
        return self._from + (self._to - self._from) * share * share * (3 - 2 * share)


class _NoisyStick:
    """Lags behind what the driver wants, and never holds quite still."""

    def __init__(self, rng: Random, style: DrivingStyle) -> None:
        self._noise, self._style, self._position = SmoothNoise(rng, 0.16), style, 0.0

    def move(self, wanted: float, now: float, seconds: float) -> float:
        """What the stick reads, after moving for some seconds towards the wanted reading."""
        if abs(wanted) < 0.06:  # not worth a push
            goal = 0.0
        elif abs(wanted) >= 1:
            goal = math.copysign(1.0, wanted)
        else:
            goal = math.copysign(_DEAD_ZONE, wanted) + wanted * (_RIM - _DEAD_ZONE)
            goal = clip(goal + self._style.tremor * self._noise.at(now), 1.0)
        move = (goal - self._position) * -math.expm1(-seconds / _STICK_LAG_SECONDS)
        self._position += clip(move, self._style.stick_speed * seconds)
        reading = (abs(self._position) - _DEAD_ZONE) / (_RIM - _DEAD_ZONE)
        return math.copysign(min(reading, 1.0), self._position) if reading > 0 else 0.0


class _DebouncedButton:
    """Stays down for about `hold_seconds` or more, and cannot be pressed again at once."""

    def __init__(self, rng: Random, hold_seconds: float) -> None:
        self._rng, self._hold_seconds = Random(rng.random()), hold_seconds
        self._is_down, self._busy_until = False, 0.0

    def press(self, wanted: bool, now: float) -> bool:
        if wanted != self._is_down and now >= self._busy_until:
            self._is_down = wanted
            span = self._hold_seconds if wanted else 0.2
            self._busy_until = now + span * self._rng.uniform(0.7, 1.5)
        return self._is_down


class Pose(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float

    def towards(self, x: float, y: float) -> tuple[float, float]:
        """The turn to the left that would face a point, and the distance to it."""
        dx, dy = x - self.x, y - self.y
        return wrapped(math.atan2(dy, dx) - self.heading), math.hypot(dx, dy)


class Navigator:
    """Picks places to go to, and the way round whatever is in between."""

    def __init__(self, rows: str, style: DrivingStyle, rng: Random) -> None:
        terrain, self._routes = maps.terrain_of(rows), maps.routes_of(rows, style.off_road_cost)
        self._clearance, self._style, self._rng = terrain.clearance, style, rng
        self._places: list[list[float]] = self._routes.places.tolist()
        weights = [style.ground_weights.get(ground.name, 1.0) for ground in maps.GROUNDS.values()]
        self._weights = [weights[maps.tile_at(terrain.ground, x, y)] for x, y in self._places]
        self._place: int | None = None
        self._waypoint: tuple[float, float] | None = None
        self._side_bias = 0.0  # while it passes an obstacle

    def forget_route(self) -> None:
        self._place = self._waypoint = None

    def follow_route(self, car: Pose, seconds: float) -> float:
        """The turn that follows the route."""
        if self._place is not None and car.towards(*self._places[self._place])[1] > ARRIVED:
            has_route, x, y = waypoint(self._routes, self._place, car.x, car.y)
            if has_route:
                # The route jumps from cell to cell, so the point to steer for is smoothed.
                stays = math.exp(-seconds / _WAYPOINT_LAG_SECONDS)
                last_x, last_y = self._waypoint or (x, y)
                self._waypoint = x + stays * (last_x - x), y + stays * (last_y - y)
                return car.towards(*self._waypoint)[0]
        places = range(len(self._places))
        weights = [self._weight(place, car) for place in places]
        self._place = self._rng.choices(places, weights)[0] if any(weights) else None
        return 0.0

    def _weight(self, place: int, car: Pose) -> float:
        has_route, x, y = waypoint(self._routes, place, car.x, car.y)
        distance = car.towards(*self._places[place])[1]
        if not has_route or distance <= ARRIVED:
            return 0.0
        # People seldom turn back, and seldom set out for somewhere that they have all but reached.
        is_ahead = abs(car.towards(x, y)[0]) < 1.2
        return self._weights[place] * (1 if is_ahead else 0.05) * (1 if distance > 25 else 0.1)

    def avoid_obstacles(self, car: Pose, turn: float, reach: float) -> float:
        if (left := self._swerve(car, turn, reach, 1.0)) == 0:
            self._side_bias = 0.0
            return turn
        if not self._side_bias:
            # Drawn once for each obstacle. It decides only where both ways are much alike.
            goes_left = self._rng.random() < self._style.left_chance
            self._side_bias = _SIDE_BIAS if goes_left else -_SIDE_BIAS
        right = self._swerve(car, turn, reach, -1.0)
        return turn + (left if abs(turn + left) - self._side_bias < abs(turn + right) else right)

    def _swerve(self, car: Pose, turn: float, reach: float, side: float) -> float:
        way = self._clearance, car.x, car.y, car.heading + turn
        if abs(wide := swerve(*way, CAR_RADIUS + self._style.margin, reach, side)) < _SHARP_SWERVE:
            return wide
        # It would rather squeeze through a gap, looking less far ahead, than turn right away.
        return swerve(*way, CAR_RADIUS + 0.3, 0.7 * reach, side)

    def room_ahead(self, car: Pose) -> float:
        return cast(self._clearance, car.x, car.y, car.heading, CAR_RADIUS, 25.0)


class ScriptedDriver:
    """Backs out of a bump, else goes for an opponent, else for a crate, else tours the map."""

    def __init__(self, style: DrivingStyle, seed: int) -> None:
        # Seeded by text, so that its numbers have nothing to do with those of the game.
        self._rng = rng = Random(f"scripted driver {seed}")
        self.style = style
        self._reaction_seconds = style.reaction_seconds * rng.uniform(0.85, 1.15)
        self._steering, self._throttle = _NoisyStick(rng, style), _NoisyStick(rng, style)
        self._primary = _DebouncedButton(rng, style.burst_seconds)
        self._secondary = _DebouncedButton(rng, 0.16)
        self._drift = SmoothNoise(rng, 1.2)
        self._navigator: Navigator | None = None
        self._seen: deque[tuple[float, list[Sighting]]] = deque([(0.0, [])])
        self._now = self._last_moving = self._reverse_until = self._reverse_steering = 0.0
        self._heading: float | None = None

    def __call__(self, observation: Values, info: Info) -> Values:
        seconds = info["step_seconds"]
        self._now = now = self._now + seconds
        self._seen.append((now, info["sightings"]))
        while self._seen[1][0] <= now - self._reaction_seconds:
            self._seen.popleft()
        steering, throttle, primary, secondary = self._decide(observation, info)
        return CONTROLS.encode(
            self._steering.move(steering, now, seconds),
            self._throttle.move(throttle, now, seconds),
            self._primary.press(primary, now),
            self._secondary.press(secondary, now),
        )

    def _decide(self, observation: Values, info: Info) -> tuple[float, float, bool, bool]:
        style, seconds = self.style, info["step_seconds"]
        navigator = self._navigator = self._navigator or Navigator(info["map"], style, self._rng)
        if info["health"] <= 0:
            navigator.forget_route()
            self._last_moving, self._reverse_until, self._heading = self._now, 0.0, None
            return 0.0, 1.0, False, False  # It waits for the next life at full throttle.
        cos, sin = observation["direction"].tolist()
        x, y = info["position"]
        car = Pose(x, y, math.atan2(sin, cos), observation["speed"].item())
        rockets = observation["ammunition"].item()

        turn = navigator.follow_route(car, seconds) + 0.1 * self._drift.at(self._now)
        speed, reach = style.cruising_speed, 5 + 0.45 * abs(car.speed)
        primary = secondary = False
        if opponent := self._easiest(car, "opponent"):
            aim, distance = opponent
            primary = distance < style.gun_range and abs(aim) * distance < 2.5 + 0.06 * distance
            secondary = rockets > 0 and distance < 0.8 * style.gun_range and abs(aim) < 0.12
            if distance > _TOO_CLOSE and abs(wrapped(aim - turn)) < 2 * style.chase_angle:
                turn, speed = aim, style.fighting_speed
        elif rockets < style.rockets_wanted and (crate := self._easiest(car, "crate")):
            turn, reach = crate[0], min(reach, crate[1])
        turn = navigator.avoid_obstacles(car, turn, reach)
        speed = min(speed, 4 + navigator.room_ahead(car))
        sticks = self._back_out(car, turn) or self._drive(car, turn, speed, seconds)
        return *sticks, primary, secondary

    def _easiest(self, car: Pose, kind: str) -> tuple[float, float] | None:
        """The turn and distance to where the nearest and most central of a kind should be now."""
        targets = []
        for seen in self._seen[0][1]:  # what was in view a reaction time ago
            if seen.kind == kind:
                flight = math.hypot(seen.x - car.x, seen.y - car.y) / BULLET_SPEED
                lead = self._reaction_seconds + flight
                targets.append(car.towards(seen.x + lead * seen.vx, seen.y + lead * seen.vy))
        return min(targets, key=lambda target: target[1] * (1 + 2 * abs(target[0])), default=None)

    def _drive(self, car: Pose, turn: float, speed: float, seconds: float) -> tuple[float, float]:
        # It eases off the stick before the car has come round, or it would weave.
        turning = 0.0 if self._heading is None else wrapped(car.heading - self._heading) / seconds
        self._heading = car.heading
        steering = -2.2 * (turn - _ANTICIPATION_SECONDS * turning)
        speed = min(speed, max(self.style.cruising_speed / (1 + 0.9 * turn * turn), 5.0))
        throttle = 0.055 * speed + 0.2 * (speed - car.speed)
        # A little too fast is cured by lifting off, not by braking.
        return steering, throttle if throttle > 0 else min(throttle + 0.25, 0.0)

    def _back_out(self, car: Pose, turn: float) -> tuple[float, float] | None:
        if abs(car.speed) > 1:
            self._last_moving = self._now
        if self._now - self._last_moving > 0.4 + self._reaction_seconds:
            # If reversing is what got nowhere, it tries forwards again.
            is_reversing = self._now < self._reverse_until
            self._last_moving, self._heading = self._now, None
            self._reverse_until = 0.0 if is_reversing else self._now + self._rng.uniform(1, 1.6)
            self._reverse_steering = math.copysign(self._rng.uniform(0.6, 1.5), turn)
        if self._now >= self._reverse_until:
            return None
        self._heading = None
        return self._reverse_steering, -1.0


def mixed(seed: int) -> ScriptedDriver:
    """Each style in turn, as the seeds count up."""
    return ScriptedDriver([*STYLES.values()][seed % len(STYLES)], seed)


DRIVERS = {name: partial(ScriptedDriver, each) for name, each in STYLES.items()} | {"mixed": mixed}
