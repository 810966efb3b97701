"""A scripted Doom player that knows the map and otherwise goes by what is on the screen.

Bearings are radians from the crosshair, positive to the right. Distances are map units.
"""

import math
import random
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

Observation = dict[str, NDArray[Any]]
Action = dict[str, NDArray[Any]]
Info = dict[str, Any]
Point = tuple[float, float]

HEIGHT, WIDTH = 150, 200
FOCAL_PIXELS = WIDTH / 2  # The view is 90 degrees wide.
FULL_TURN_DEGREES_PER_SECOND = 350.0
UNITS_PER_DEPTH_LEVEL = 7.2
EYE_HEIGHT, BODY_HEIGHT, HIGHEST_STEP = 41, 56, 24
BODY_RADIUS = 16
ROCKET_LAUNCHER = 4  # Index into the "weapon" channel.

SIGHT_ROWS = np.arange(68, 124, 3)
SIGHT_COLUMNS = np.arange(2, WIDTH, 5)
COLUMN_SLOPES = (SIGHT_COLUMNS - WIDTH / 2) / FOCAL_PIXELS
COLUMN_BEARINGS = np.arctan(COLUMN_SLOPES)
# Doom draws heights a fifth taller than widths.
ROW_SLOPES = (HEIGHT / 2 - SIGHT_ROWS[:, None]) / (1.2 * FOCAL_PIXELS)
HEADINGS = np.radians(np.arange(-42, 43, 3))
HEADING_COS = np.cos(COLUMN_BEARINGS - HEADINGS[:, None])
HEADING_SIN = np.abs(np.sin(COLUMN_BEARINGS - HEADINGS[:, None]))

LOOK_AHEAD = 600.0
CORNERED = 60.0
FIGHTING_RANGE = 900.0
BLAST_RANGE = 170.0
FETCHING_RANGE = 450.0
STUCK_SECONDS = 0.8
ARRIVED = 100.0

CELL_SIZE = 16
CELLS_AHEAD = 6
PLACES = {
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
LAVA = ((160, 640), (352, 832))


class Sighting(NamedTuple):
    """Something on the screen: a living "Player", or a "Weapon", "Ammo", "Health" or "Armor"."""

    kind: str
    bearing: float
    distance: float


class Intent(NamedTuple):
    bearing: float
    move: float
    fire: bool = False


class Patience:
    """Calls a pause in something that has been tried for too long."""

    def __init__(self, seconds: float, pause_seconds: float) -> None:
        self._seconds = seconds
        self._pause_seconds = pause_seconds
        self._spent = 0.0
        self._pause_left = 0.0

    def allows(self, wanted: bool, step_seconds: float) -> bool:
        self._pause_left -= step_seconds
        if not wanted or self._pause_left > 0:
            self._spent = max(self._spent - step_seconds / 2, 0)
            return False
        self._spent += step_seconds
        if self._spent > self._seconds:
            self._pause_left = self._pause_seconds
        return True

    def renew(self) -> None:
        self._spent = 0.0


class FloorPlan:
    """Routes over a grid of the map that keep clear of walls and lava."""

    def __init__(self, walls: NDArray[np.float32]) -> None:
        corners = walls.reshape(-1, 2)
        self._origin = corners.min(axis=0) - CELL_SIZE
        self._shape = tuple(index + 2 for index in self._cell(corners.max(axis=0)))
        is_floor = np.ones(self._shape, bool)
        for start, end in walls.reshape(-1, 2, 2):
            points = np.linspace(start, end, 2 + int(2 * math.dist(start, end) / CELL_SIZE))
            is_floor[*np.rint((points - self._origin) / CELL_SIZE).astype(int).T] = False
        clearance = ndimage.distance_transform_edt(is_floor)
        # Walls are dear and not closed, so that every cell has a route.
        cost = np.where(is_floor, 1 + 12 / np.maximum(clearance, 1) ** 2, 1e5)
        (left, bottom), (right, top) = (self._cell(corner) for corner in LAVA)
        cost[left - 2 : right + 3, bottom - 2 : top + 3] += 10

        cells = np.arange(cost.size).reshape(self._shape)
        inner = cells[1:-1, 1:-1].ravel()
        moves = [(1, 0), (0, 1), (1, 1), (1, -1)]
        starts = np.tile(inner, len(moves))
        ends = np.concatenate([inner + dx * self._shape[1] + dy for dx, dy in moves])
        lengths = np.repeat([math.hypot(*move) for move in moves], len(inner))
        weights = lengths * (cost.flat[starts] + cost.flat[ends])
        self._graph = sparse.csr_array((weights, (starts, ends)), shape=(cost.size, cost.size))
        self._next_cells: dict[Point, NDArray[np.int32]] = {}

    def waypoint(self, position: Point, goal: Point) -> Point:
        """The point a little way along the route from position to goal."""
        goal_cell = self._number(goal)
        if goal not in self._next_cells:
            _, next_cells = dijkstra(
                self._graph, directed=False, indices=[goal_cell], return_predecessors=True
            )
            self._next_cells[goal] = next_cells[0]
        cell = self._number(position)
        for _ in range(CELLS_AHEAD):
            if cell != goal_cell:
                cell = int(self._next_cells[goal][cell])
        x, y = self._origin + CELL_SIZE * np.array(divmod(cell, self._shape[1]))
        return x, y

    def _cell(self, point: Point) -> tuple[int, int]:
        column, row = (np.array(point) - self._origin) / CELL_SIZE
        return round(column), round(row)

    def _number(self, point: Point) -> int:
        column, row = self._cell(point)
        return column * self._shape[1] + row


class Teacher:
    """Fights whoever it sees, else fetches what it needs, else makes its rounds of the map."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._now = 0.0
        self._plan: FloorPlan | None = None
        self._goal: Point | None = None
        self._last_visits: dict[Point, float] = dict.fromkeys(PLACES.values(), -60.0)
        self._trail: deque[tuple[float, Point]] = deque()
        self._escape_side = 1
        self._escaping_until = 0.0
        # Bars stop some shots, and some items cannot be reached or carried.
        self._fighting = Patience(seconds=5, pause_seconds=2)
        self._fetching = Patience(seconds=2, pause_seconds=4)

    def __call__(self, observation: Observation, info: Info) -> Action:
        self._now += info["step_seconds"]
        intent = self._decide(observation, info)
        full_turn = math.radians(FULL_TURN_DEGREES_PER_SECOND) * info["step_seconds"]
        return {
            "turn": np.array([min(max(intent.bearing / full_turn, -1), 1)], np.float32),
            "move": np.array([intent.move], np.float32),
            "fire": np.array([intent.fire], np.int8),
        }

    def _decide(self, observation: Observation, info: Info) -> Intent:
        if observation["health"][0] <= 0:
            self._trail.clear()
            self._goal = None
            return Intent(0.0, 0.0)
        position = info["position"]
        for place in self._last_visits:
            if math.dist(place, position) < ARRIVED:
                self._last_visits[place] = self._now
        room = _room_ahead(observation["depth"])
        if "kill" in info["events"]:
            self._fighting.renew()
        fight = _fight(observation, info["sightings"], room)
        if self._fighting.allows(fight is not None, info["step_seconds"]) and fight:
            self._trail.clear()
            return fight
        return (
            self._escape(position)
            or self._fetch(observation, info["sightings"], room, info["step_seconds"])
            or self._roam(observation, info, room)
        )

    def _escape(self, position: Point) -> Intent | None:
        """Back away from something unseen that holds the player."""
        if self._now >= self._escaping_until:
            self._trail.append((self._now, position))
            if self._now - self._trail[0][0] < STUCK_SECONDS:
                return None
            if math.dist(self._trail.popleft()[1], position) > BODY_RADIUS:
                return None
            self._trail.clear()
            self._escaping_until = self._now + self._random.uniform(0.3, 0.7)
            self._escape_side = self._random.choice((-1, 1))
        return Intent(self._escape_side * 0.2, -0.8)

    def _fetch(
        self,
        observation: Observation,
        sightings: list[Sighting],
        room: NDArray[np.float64],
        step_seconds: float,
    ) -> Intent | None:
        wanted = {
            "Weapon": True,
            "Ammo": observation["ammunition"][0] < 20,
            "Health": observation["health"][0] < 75,
            "Armor": observation["armor"][0] < 100,
        }
        items = [
            item
            for item in sightings
            if wanted.get(item.kind)
            and item.distance < FETCHING_RANGE
            and np.interp(item.bearing, HEADINGS, room) > item.distance - 3 * BODY_RADIUS
        ]
        if not self._fetching.allows(bool(items), step_seconds):
            return None
        nearest = min(items, key=lambda item: item.distance)
        return Intent(nearest.bearing, 1.0 if abs(nearest.bearing) < 0.3 else 0.4)

    def _roam(self, observation: Observation, info: Info, room: NDArray[np.float64]) -> Intent:
        self._plan = self._plan or FloorPlan(info["walls"])
        x, y = position = info["position"]
        if self._goal is None or math.dist(self._goal, position) < ARRIVED:
            self._goal = max(self._last_visits, key=lambda place: self._appeal(place, position))
        to_x, to_y = self._plan.waypoint(position, self._goal)
        cos, sin = observation["direction"]
        bearing = math.remainder(math.atan2(sin, cos) - math.atan2(to_y - y, to_x - x), math.tau)
        if abs(bearing) > HEADINGS[-1]:
            return Intent(bearing, 0.0)
        # Barrels are not on the plan, so take the nearest heading that looks clear.
        is_clear = room > CORNERED
        if is_clear.any() and np.interp(bearing, HEADINGS, room) <= CORNERED:
            bearing = min(HEADINGS[is_clear], key=lambda heading: abs(heading - bearing))
        # The player slides, so it has to slow down before a wall.
        pace = min(max(room[len(room) // 2] / 200, 0.4), 1.0)
        return Intent(0.8 * bearing, pace)

    def _appeal(self, place: Point, position: Point) -> float:
        seconds_away = self._now - self._last_visits[place]
        return seconds_away * self._random.uniform(0.5, 1.5) / (500 + math.dist(place, position))


def _fight(
    observation: Observation, sightings: list[Sighting], room: NDArray[np.float64]
) -> Intent | None:
    opponents = [s for s in sightings if s.kind == "Player" and s.distance < FIGHTING_RANGE]
    if not opponents or observation["ammunition"][0] == 0:
        return None
    # Favouring the one nearest the crosshair keeps the aim from flitting between two.
    target = min(opponents, key=lambda s: s.distance * (1 + 2 * abs(s.bearing)))
    on_target = abs(target.bearing) < 0.06 + math.atan2(2 * BODY_RADIUS, target.distance)
    if observation["weapon"][ROCKET_LAUNCHER] and target.distance < BLAST_RANGE:
        return Intent(target.bearing, -1.0)
    can_close_in = target.distance > 250 and np.interp(target.bearing, HEADINGS, room) > 100
    move = 0.8 if can_close_in else -0.5 if target.distance < 120 else 0.0
    return Intent(target.bearing, move, on_target)


def _room_ahead(depth: NDArray[np.uint8]) -> NDArray[np.float64]:
    """How far the player's body could go along each of HEADINGS."""
    ahead = depth[np.ix_(SIGHT_ROWS, SIGHT_COLUMNS)] * UNITS_PER_DEPTH_LEVEL
    heights = EYE_HEIGHT + ahead * ROW_SLOPES
    # The player's own weapon is drawn at depth 0.
    in_the_way = (ahead > 0) & (heights > HIGHEST_STEP) & (heights < BODY_HEIGHT)
    ranges = np.where(in_the_way, ahead, 2 * LOOK_AHEAD).min(axis=0) / np.cos(COLUMN_BEARINGS)
    in_the_lane = ranges * HEADING_SIN < BODY_RADIUS + 4
    room: NDArray[np.float64] = np.where(in_the_lane, ranges * HEADING_COS, LOOK_AHEAD).min(axis=1)
    return np.minimum(room, LOOK_AHEAD)
