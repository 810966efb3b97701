"""A map as arrays, and what cars, shots and eyes ask of it."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from playmimic.samples.arena.maps import BOG, GROUNDS, OBSTACLES, TILE, WALLS
from playmimic.samples.compiling import compiled, helper

CAR_RADIUS = 1.2
OUTSKIRT_TILES = 6  # Desert and a ring of rock round the map, for a car that finds a way out.
OUTSKIRTS = OUTSKIRT_TILES * TILE
SPACING = 0.5  # between the samples of a Clearance

Clearance = NDArray[np.float32]
"""The distance to the nearest solid thing. Like every grid here it is indexed [x, y]."""


class Terrain(NamedTuple):
    tiles: NDArray[np.str_]
    ground: NDArray[np.uint8]  # an index into GROUNDS, also for what lies under other tiles
    clearance: Clearance

    def spots(self, *kinds: str) -> NDArray[np.float64]:
        """The middle of each tile of these kinds."""
        return np.ascontiguousarray((np.argwhere(self.has(*kinds)) + 0.5) * TILE - OUTSKIRTS)

    def has(self, *kinds: str) -> NDArray[np.bool_]:
        return np.isin(self.tiles, kinds)


@lru_cache(maxsize=4)
def terrain_of(rows: str) -> Terrain:
    typed = np.array([list(row) for row in reversed(rows.split("\n"))]).T
    desert = np.pad(typed, OUTSKIRT_TILES - 1, constant_values=":")
    tiles = np.ascontiguousarray(np.pad(desert, 1, constant_values="R"))
    # A bog is a trap, so it lies only where it is typed, and never under a start beside it.
    nearest = ndimage.distance_transform_edt(
        ~np.isin(tiles, list(GROUNDS.keys() - {BOG})), return_distances=False, return_indices=True
    )
    under = np.where(tiles == BOG, BOG, tiles[nearest[0], nearest[1]])
    ground = under[..., None] == np.array(list(GROUNDS))
    return Terrain(tiles, ground.argmax(axis=2).astype(np.uint8), _clearance(tiles))


def _clearance(tiles: NDArray[np.str_]) -> Clearance:
    samples = round(TILE / SPACING)
    filled = np.isin(tiles, list(WALLS)).repeat(samples, axis=0).repeat(samples, axis=1)
    # Samples lie on the corners of these squares, so a wall's face is exactly at 0.
    edged = np.pad(filled, 1)
    solid = edged[:-1, :-1] | edged[1:, :-1] | edged[:-1, 1:] | edged[1:, 1:]
    clearance = SPACING * ndimage.distance_transform_edt(~solid)
    for kind, obstacle in OBSTACLES.items():
        if (tiles == kind).any():
            away = np.ones_like(solid)
            away[samples // 2 :: samples, samples // 2 :: samples] = tiles != kind
            distances = SPACING * ndimage.distance_transform_edt(away)
            clearance = np.minimum(clearance, distances - obstacle.radius)
    return np.ascontiguousarray(clearance, np.float32)


@helper
def tile_at(grid: NDArray[Any], x: float, y: float) -> int:
    return int(grid[int((x + OUTSKIRTS) / TILE), int((y + OUTSKIRTS) / TILE)])


@helper
def clearance_at(clearance: Clearance, x: float, y: float) -> float:
    u, v = (x + OUTSKIRTS) / SPACING, (y + OUTSKIRTS) / SPACING
    i, j = int(u), int(v)
    if not (0 < i < clearance.shape[0] - 1 and 0 < j < clearance.shape[1] - 1):
        return 0.0
    south: float = clearance[i, j] + (u - i) * (clearance[i + 1, j] - clearance[i, j])
    north: float = clearance[i, j + 1] + (u - i) * (clearance[i + 1, j + 1] - clearance[i, j + 1])
    return south + (v - j) * (north - south)


@compiled
def room(
    clearance: Clearance, x: float, y: float, angle: float, radius: float, reach: float
) -> float:
    """How far a disc can go in a straight line, up to `reach`."""
    # A disc that already touches a wall may still move along it or away from it.
    radius = min(radius, clearance_at(clearance, x, y) - 0.05)
    cos, sin = math.cos(angle), math.sin(angle)
    distance = 0.0
    while distance < reach:
        spare = clearance_at(clearance, x + distance * cos, y + distance * sin) - radius
        if spare <= 0:
            return distance
        distance += max(spare, 0.4)
    return reach


@compiled
def swerve(
    clearance: Clearance, x: float, y: float, angle: float, radius: float, reach: float, side: float
) -> float:
    """The least turn from `angle` that clears the way; `side` is 1 for left, -1 for right."""
    turn = 0.0
    while turn < math.pi and room(clearance, x, y, angle + side * turn, radius, reach) < reach:
        turn += 0.04 + 0.08 * turn
    return side * turn


@helper
def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@helper
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
