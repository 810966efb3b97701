"""A scripted Doom player that goes by what is on the screen and where it has been.

Bearings are radians from the crosshair, positive to the right. Distances are map units.
"""

import math
import random
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Observation = dict[str, NDArray[Any]]
Action = dict[str, NDArray[Any]]
Info = dict[str, Any]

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
PATCH_SIZE = 128
FORGETTING_SECONDS = 60.0
STUCK_SECONDS = 0.5


class Sighting(NamedTuple):
    """Something on the screen: a living "Player", or a "Weapon", "Ammo", "Health" or "Armor"."""

    kind: str
    bearing: float
    distance: float


class Intent(NamedTuple):
    bearing: float
    move: float
    fire: bool = False


class Teacher:
    """Fights whoever it sees, else fetches what it needs, else heads for unvisited ground."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._now = 0.0
        self._last_visits: dict[tuple[int, int], float] = {}
        self._trail: deque[tuple[float, tuple[float, float]]] = deque()
        self._turning_side = 0.0
        self._escaping_until = 0.0
        self._fetching_seconds = 0.0
        self._no_fetching_until = 0.0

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
            return Intent(0.0, 0.0)
        position = info["position"]
        self._last_visits[_patch(*position)] = self._now
        room = _room_ahead(observation["depth"])
        if intent := _fight(observation, info["sightings"], room):
            self._trail.clear()
            return intent
        return (
            self._escape(position, room)
            or self._fetch(observation, info["sightings"], room, info["step_seconds"])
            or self._roam(observation, room)
        )

    def _escape(self, position: tuple[float, float], room: NDArray[np.float64]) -> Intent | None:
        """Turn away from a dead end, or from something unseen that holds the player."""
        self._trail.append((self._now, position))
        stuck = False
        if self._now - self._trail[0][0] >= STUCK_SECONDS:
            stuck = math.dist(self._trail.popleft()[1], position) < BODY_RADIUS
        if stuck:
            self._escaping_until = self._now + self._random.uniform(0.2, 0.5)
        if self._now >= self._escaping_until and room.max() >= CORNERED:
            self._turning_side = 0.0
            return None
        self._trail.clear()
        # Keep to one side, or a corner would have the player turn back and forth for good.
        if not self._turning_side:
            self._turning_side = math.copysign(1, room @ HEADINGS + self._random.gauss(0, 10))
        return Intent(self._turning_side * math.pi, -0.3)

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
        if not items or self._now < self._no_fetching_until:
            self._fetching_seconds = max(self._fetching_seconds - step_seconds / 2, 0)
            return None
        # Some items cannot be reached or carried, so give up after a while.
        self._fetching_seconds += step_seconds
        if self._fetching_seconds > 2:
            self._no_fetching_until = self._now + 4
        nearest = min(items, key=lambda item: item.distance)
        return Intent(nearest.bearing, 1.0 if abs(nearest.bearing) < 0.3 else 0.4)

    def _roam(self, observation: Observation, room: NDArray[np.float64]) -> Intent:
        x, y = observation["position"].tolist()
        cos, sin = observation["direction"].tolist()
        facing = math.atan2(sin, cos)
        novelty = [
            self._novelty(x + 0.8 * reach * math.cos(angle), y + 0.8 * reach * math.sin(angle))
            for angle, reach in zip((facing - HEADINGS).tolist(), room.tolist(), strict=True)
        ]
        appeal = np.sqrt(room / LOOK_AHEAD) * (0.5 + np.array(novelty)) - 0.25 * np.abs(HEADINGS)
        best = int(np.argmax(appeal))
        # The player slides, so it has to slow down before a wall.
        pace = min(max(room[len(room) // 2] / 160, 0.3), 1.0)
        return Intent(0.7 * HEADINGS[best], pace)

    def _novelty(self, x: float, y: float) -> float:
        last_visit = self._last_visits.get(_patch(x, y), -math.inf)
        return min((self._now - last_visit) / FORGETTING_SECONDS, 1.0)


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


def _patch(x: float, y: float) -> tuple[int, int]:
    return math.floor(x / PATCH_SIZE), math.floor(y / PATCH_SIZE)
