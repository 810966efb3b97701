"""A scripted Doom player that knows the map and otherwise goes by what is on the screen.

Bearings are radians from the crosshair, positive to the right. Distances are map units.
"""

import math
import random
from collections import deque
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Array, Values
from playmimic.core.spec import Point
from playmimic.samples.realtime import HEIGHT, WIDTH, ActionLayout, Info
from playmimic.samples.routing import grid_graph, waypoints

CONTROLS = ActionLayout({"turn": (-1, 1), "move": (-1, 1)}, ("fire",))
TURN_RATE = 350.0  # degrees a second, at full turn
FOCAL_PIXELS = WIDTH / 2  # The view is 90 degrees wide.
HIGHEST_STEP = 24

_EYE_HEIGHT, _BODY_HEIGHT, _BODY_RADIUS = 41, 56, 16
_UNITS_PER_DEPTH_LEVEL = 7.2
_ROCKET_LAUNCHER = 4  # in the "weapon" channel

# The pixels of the depth picture that it looks at, and the ways that it considers going.
_ROWS, _COLUMNS = np.arange(68, 124, 3), np.arange(2, WIDTH, 5)
_COLUMN_BEARINGS = np.arctan((_COLUMNS - WIDTH / 2) / FOCAL_PIXELS)
_ROW_SLOPES = (HEIGHT / 2 - _ROWS[:, None]) / (1.2 * FOCAL_PIXELS)  # Doom's pixels are tall.
_HEADINGS = np.radians(np.arange(-42, 43, 3))
_ALONG = np.cos(_COLUMN_BEARINGS - _HEADINGS[:, None])
_ACROSS = np.abs(np.sin(_COLUMN_BEARINGS - _HEADINGS[:, None]))

_LOOK_AHEAD, _CORNERED, _ARRIVED = 600.0, 60.0, 100.0
_FIGHTING_RANGE, _BLAST_RANGE, _FETCHING_RANGE = 900.0, 170.0, 450.0
_STUCK_SECONDS = 0.8

_CELL = 16
_LAVA = ((160, 640), (352, 832))
_PLACES = {
    "west gallery": (-570, 950),
    "north gallery": (-100, 1320),
    "north hall": (580, 1380),
    "balcony": (1000, 1120),
    "east corridor": (1270, 1150),
    "yard, west": (-150, 950),
    "yard, east": (600, 850),
    "yard, corner": (-270, 400),
    "alcoves": (180, 300),
    "pit": (1100, 550),
    "cloister": (850, 230),
    "mirror room": (1650, 340),
    "store": (1730, -170),
    "south hall, east": (1000, -170),
    "south hall, west": (200, -150),
    "armory": (290, -530),
}

Intent: TypeAlias = tuple[float, float, bool]
"""The bearing to turn to, the move, and whether to fire."""


class ScreenObject(NamedTuple):
    """A living "Player", or a "Weapon", "Ammo", "Health" or "Armor"."""

    kind: str
    bearing: float
    distance: float


class _Cooldown:
    """Calls a pause in something that has been tried for too long."""

    def __init__(self, seconds: float, pause_seconds: float) -> None:
        self._seconds, self._pause_seconds = seconds, pause_seconds
        self.spent = self._pause_left = 0.0

    def allows(self, wanted: bool, step_seconds: float) -> bool:
        self._pause_left -= step_seconds
        if not wanted or self._pause_left > 0:
            self.spent = max(self.spent - step_seconds / 2, 0)
            return False
        self.spent += step_seconds
        if self.spent > self._seconds:
            self._pause_left = self._pause_seconds
        return True


class FloorPlan:
    """Routes over a grid of the map that keep clear of walls and lava."""

    def __init__(self, walls: Array) -> None:
        corners = walls.reshape(-1, 2)
        self._origin = corners.min(axis=0) - _CELL
        is_floor = np.ones(self._cells(corners.max(axis=0)) + 2, bool)
        for start, end in walls.reshape(-1, 2, 2):
            points = np.linspace(start, end, 2 + int(2 * math.dist(start, end) / _CELL))
            is_floor[*self._cells(points).T] = False
        clearance = ndimage.distance_transform_edt(is_floor)
        # Walls are costly and not closed, so that every cell has a route.
        cost = np.where(is_floor, 1 + 12 / np.maximum(clearance, 1) ** 2, 1e5)
        (left, bottom), (right, top) = self._cells(np.array(_LAVA))
        cost[left - 2 : right + 3, bottom - 2 : top + 3] += 10
        self._shape, self._graph = cost.shape, grid_graph(cost, cuts_corners=True)
        self._waypoints: dict[Point, Array] = {}

    def waypoint(self, position: Point, goal: Point) -> Point:
        """The point a little way along the route from position to goal."""
        here, there = self._cells(np.array([position, goal])) @ (self._shape[1], 1)
        if goal not in self._waypoints:
            (self._waypoints[goal],) = waypoints(self._graph, [there])
        x, y = self._origin + _CELL * np.array(divmod(self._waypoints[goal][here], self._shape[1]))
        return x, y

    def _cells(self, points: Array) -> Array:
        return np.asarray(np.rint((points - self._origin) / _CELL), int)


class Teacher:
    """Fights whoever it sees, else fetches what it needs, else patrols the map."""

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._now = self._escaping_until = 0.0
        self._escape_side = 1
        self._plan: FloorPlan | None = None
        self._goal: Point | None = None
        self._last_visits: dict[Point, float] = dict.fromkeys(_PLACES.values(), -60.0)
        self._trajectory: deque[tuple[float, Point]] = deque()
        # Bars stop some shots, and some items cannot be reached or carried.
        self._fighting = _Cooldown(seconds=5, pause_seconds=2)
        self._fetching = _Cooldown(seconds=2, pause_seconds=4)

    def __call__(self, observation: Values, info: Info) -> Values:
        self._now += info["step_seconds"]
        bearing, move, fire = self._decide(observation, info)
        full_turn = math.radians(TURN_RATE) * info["step_seconds"]
        return CONTROLS.encode(min(max(bearing / full_turn, -1), 1), move, fire)

    def _decide(self, observation: Values, info: Info) -> Intent:
        if observation["health"][0] <= 0:
            self._trajectory.clear()
            self._goal = None
            return 0.0, 0.0, False
        for place in self._last_visits:
            if math.dist(place, info["position"]) < _ARRIVED:
                self._last_visits[place] = self._now
        if "kill" in info["events"]:
            self._fighting.spent = 0.0
        room = _room_ahead(observation["depth"])
        fight = _fight(observation, info["sightings"], room)
        if self._fighting.allows(fight is not None, info["step_seconds"]) and fight:
            self._trajectory.clear()
            return fight
        return (
            self._escape(info["position"])
            or self._fetch(observation, info, room)
            or self._patrol(observation, info, room)
        )

    def _escape(self, position: Point) -> Intent | None:
        """Back away from something unseen that holds the player."""
        if self._now >= self._escaping_until:
            self._trajectory.append((self._now, position))
            if self._now - self._trajectory[0][0] < _STUCK_SECONDS:
                return None
            if math.dist(self._trajectory.popleft()[1], position) > _BODY_RADIUS:
                return None
            self._trajectory.clear()
            self._escaping_until = self._now + self._rng.uniform(0.3, 0.7)
            self._escape_side = self._rng.choice((-1, 1))
        return self._escape_side * 0.2, -0.8, False

    def _fetch(self, observation: Values, info: Info, room: Array) -> Intent | None:
        wanted = {
            "Weapon": True,
            "Ammo": observation["ammunition"][0] < 20,
            "Health": observation["health"][0] < 75,
            "Armor": observation["armor"][0] < 100,
        }
        items = [
            item
            for item in info["sightings"]
            if wanted.get(item.kind)
            and item.distance < _FETCHING_RANGE
            and np.interp(item.bearing, _HEADINGS, room) > item.distance - 3 * _BODY_RADIUS
        ]
        if not self._fetching.allows(bool(items), info["step_seconds"]):
            return None
        nearest = min(items, key=lambda item: item.distance)
        return nearest.bearing, 1.0 if abs(nearest.bearing) < 0.3 else 0.4, False

    def _patrol(self, observation: Values, info: Info, room: Array) -> Intent:
        self._plan = self._plan or FloorPlan(info["walls"])
        x, y = position = info["position"]
        if self._goal is None or math.dist(self._goal, position) < _ARRIVED:
            self._goal = max(self._last_visits, key=lambda place: self._priority(place, position))
        to_x, to_y = self._plan.waypoint(position, self._goal)
        cos, sin = observation["direction"]
        bearing = math.remainder(math.atan2(sin, cos) - math.atan2(to_y - y, to_x - x), math.tau)
        if abs(bearing) > _HEADINGS[-1]:
            return bearing, 0.0, False
        # Barrels are not on the plan, so take the nearest heading that looks clear.
        clear = _HEADINGS[room > _CORNERED]
        if clear.size and np.interp(bearing, _HEADINGS, room) <= _CORNERED:
            bearing = clear[abs(clear - bearing).argmin()]
        # The player slides, so it has to slow down before a wall.
        return 0.8 * bearing, min(max(room[len(room) // 2] / 200, 0.4), 1.0), False

    def _priority(self, place: Point, position: Point) -> float:
        seconds_away = self._now - self._last_visits[place]
        return seconds_away * self._rng.uniform(0.5, 1.5) / (500 + math.dist(place, position))


def _fight(observation: Values, sightings: list[ScreenObject], room: Array) -> Intent | None:
    opponents = [s for s in sightings if s.kind == "Player" and s.distance < _FIGHTING_RANGE]
    if not opponents or observation["ammunition"][0] == 0:
        return None
    # Favouring the one nearest the crosshair keeps the aim from flitting between two.
    _, bearing, distance = min(opponents, key=lambda s: s.distance * (1 + 2 * abs(s.bearing)))
    if observation["weapon"][_ROCKET_LAUNCHER] and distance < _BLAST_RANGE:
        return bearing, -1.0, False
    can_close_in = distance > 250 and np.interp(bearing, _HEADINGS, room) > 100
    move = 0.8 if can_close_in else -0.5 if distance < 120 else 0.0
    return bearing, move, abs(bearing) < 0.06 + math.atan2(2 * _BODY_RADIUS, distance)


def _room_ahead(depth: Array) -> Array:
    """How far the player's body could go along each of the headings."""
    ahead = depth[np.ix_(_ROWS, _COLUMNS)] * _UNITS_PER_DEPTH_LEVEL
    heights = _EYE_HEIGHT + ahead * _ROW_SLOPES
    # The player's own weapon is drawn at depth 0.
    in_the_way = (ahead > 0) & (heights > HIGHEST_STEP) & (heights < _BODY_HEIGHT)
    ranges = np.where(in_the_way, ahead, 2 * _LOOK_AHEAD).min(axis=0) / np.cos(_COLUMN_BEARINGS)
    in_the_lane = ranges * _ACROSS < _BODY_RADIUS + 4
    return np.asarray(np.min(ranges * _ALONG, axis=1, where=in_the_lane, initial=_LOOK_AHEAD))
