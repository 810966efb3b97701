"""How a scripted driver finds its way."""

import math
import random
from typing import NamedTuple

from playmimic.samples.arena.maps import GROUNDS
from playmimic.samples.arena.routes import ARRIVED, routes_of, waypoint
from playmimic.samples.arena.styles import Style
from playmimic.samples.arena.terrain import CAR_RADIUS, room, swerve, terrain_of, tile_at, wrapped

_GAZE_SECONDS = 0.15
_WHIM = 0.35  # radians of extra turning that a driver accepts to pass on the side it fancies
_SHARP_SWERVE = 0.6
_GROUND_NAMES = [ground.name for ground in GROUNDS.values()]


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

    def __init__(self, rows: str, style: Style, dice: random.Random) -> None:
        terrain = terrain_of(rows)
        self._clearance = terrain.clearance
        self._routes = routes_of(rows, style.off_road_cost)
        self._places: list[list[float]] = self._routes.places.tolist()
        grounds = (_GROUND_NAMES[tile_at(terrain.ground, x, y)] for x, y in self._places)
        self._likings = [style.haunts.get(ground, 1.0) for ground in grounds]
        self._style, self._dice = style, dice
        self._place: int | None = None
        self._gaze: tuple[float, float] | None = None
        self._leaning = 0.0
        self._is_swerving = False

    def forget(self) -> None:
        self._place = self._gaze = None

    def onward(self, car: Pose, seconds: float) -> float:
        """The turn that follows the route."""
        if self._place is not None and car.towards(*self._places[self._place])[1] > ARRIVED:
            has_route, x, y = waypoint(self._routes, self._place, car.x, car.y)
            if has_route:
                # The route jumps from cell to cell, and the eye follows it smoothly.
                stays = math.exp(-seconds / _GAZE_SECONDS)
                last_x, last_y = self._gaze or (x, y)
                self._gaze = x + stays * (last_x - x), y + stays * (last_y - y)
                return car.towards(*self._gaze)[0]
        places = range(len(self._places))
        appeals = [self._appeal(place, car) for place in places]
        self._place = self._dice.choices(places, appeals)[0] if any(appeals) else None
        return 0.0

    def _appeal(self, place: int, car: Pose) -> float:
        has_route, x, y = waypoint(self._routes, place, car.x, car.y)
        distance = car.towards(*self._places[place])[1]
        if not has_route or distance <= ARRIVED:
            return 0.0
        # People seldom turn back, and seldom set out for somewhere that they have all but reached.
        is_ahead = abs(car.towards(x, y)[0]) < 1.2
        return self._likings[place] * (1 if is_ahead else 0.05) * (1 if distance > 25 else 0.1)

    def clear_of_obstacles(self, car: Pose, turn: float, reach: float) -> float:
        left = self._swerve(car, turn, reach, 1.0)
        if left == 0:
            self._is_swerving = False
            return turn
        if not self._is_swerving:
            # One whim for each obstacle. It decides only where both ways are much alike.
            self._leaning = _WHIM if self._dice.random() < self._style.left_habit else -_WHIM
            self._is_swerving = True
        right = self._swerve(car, turn, reach, -1.0)
        return turn + (left if abs(turn + left) - self._leaning < abs(turn + right) else right)

    def _swerve(self, car: Pose, turn: float, reach: float, side: float) -> float:
        way = self._clearance, car.x, car.y, car.heading + turn
        wide = swerve(*way, CAR_RADIUS + self._style.berth, reach, side)
        if abs(wide) < _SHARP_SWERVE:
            return wide
        # It would rather squeeze through a gap, looking less far ahead, than turn right away.
        return swerve(*way, CAR_RADIUS + 0.3, 0.7 * reach, side)

    def room_ahead(self, car: Pose) -> float:
        return room(self._clearance, car.x, car.y, car.heading, CAR_RADIUS, 25.0)
