"""What the camera needs to know of a map, and the shapes of the things that move on it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from playmimic.samples.arena.art import SURFACES
from playmimic.samples.arena.maps import OBSTACLES, TILE, WALLS
from playmimic.samples.arena.terrain import SPACING, Terrain, terrain_of

LIGHT_SAMPLES = 8  # in a metre
_SHADOW_LENGTH = 0.45  # to the east and to the north, for each metre of height
_CROWN = 6.0  # the width of a tree

PAINT = -1  # stands for the colour of the car that is being drawn
# 0xBBGGRR, as in every picture here.
PAINTS = (0x1A78F0, 0x2828E0, 0x20D8F8, 0xD038D8, 0xD8D820, 0xF0F0F0, 0xF04870, 0x9070FF)

# Boxes: the middle forward and to the left, half the length and width, bottom, top, colour.
CAR_SHAPE = np.array(
    [
        (0.0, 0.0, 1.55, 1.1, 0.0, 0.01, 0x242424),  # shadow
        *((x, y, 0.38, 0.17, 0.0, 0.72, 0x1A1A1A) for x in (-0.85, 0.85) for y in (-0.92, 0.92)),
        (0.0, 0.0, 1.4, 0.88, 0.3, 0.98, PAINT),
        (0.0, 0.0, 1.5, 0.8, 0.26, 0.46, 0x505050),  # bumpers
        *((1.4, y, 0.03, 0.16, 0.62, 0.84, 0xD8FFFF) for y in (-0.6, 0.6)),
        *((-1.4, y, 0.03, 0.16, 0.66, 0.84, 0x1010A8) for y in (-0.6, 0.6)),
        (-0.25, 0.0, 0.66, 0.72, 0.98, 1.42, 0x48321E),  # windows
        (-0.25, 0.0, 0.7, 0.76, 1.42, 1.58, PAINT),
        (-0.25, 0.0, 0.3, 0.26, 1.58, 1.9, 0x484444),  # turret
        (0.5, 0.0, 0.5, 0.07, 1.68, 1.82, 0x282828),
    ]
)
CRATE_SHAPE = np.array(
    [
        (0.0, 0.0, 0.6, 0.6, 0.0, 0.01, 0x383838),
        (0.0, 0.0, 0.6, 0.6, 0.5, 1.7, 0x38C830),
        *((0.0, y, 0.62, 0.08, 0.75, 1.45, 0x40E0FF) for y in (-0.3, 0.0, 0.3)),  # rockets
        *((x, 0.0, 0.08, 0.62, 0.75, 1.45, 0x40E0FF) for x in (-0.3, 0.0, 0.3)),
    ]
)


class Scenery(NamedTuple):
    surfaces: NDArray[np.uint8]  # of each tile, as an index into SURFACES
    heights: NDArray[np.float64]  # of each tile: 0 for all but walls
    light: NDArray[np.uint8]  # on the ground
    obstacles: NDArray[np.float64]  # rows of sprite, x, y, width, height


@lru_cache(maxsize=4)
def scenery_of(rows: str) -> Scenery:
    terrain = terrain_of(rows)
    surfaces, heights = terrain.ground.copy(), np.zeros(terrain.tiles.shape)
    for kind, wall in WALLS.items():
        surfaces[terrain.has(kind)] = SURFACES.index(wall.name)
        heights[terrain.has(kind)] = wall.height
    obstacles = [
        (sprite, x, y, _CROWN if obstacle.name == "tree" else 2 * obstacle.radius, obstacle.height)
        for sprite, (kind, obstacle) in enumerate(OBSTACLES.items())
        for x, y in terrain.spots(kind)
    ]
    return Scenery(surfaces, heights, _light(terrain, heights), np.reshape(obstacles, (-1, 5)))


def _light(terrain: Terrain, heights: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Walls cast shadows from a sun in the south-west, and the ground darkens near anything."""
    samples = round(TILE / SPACING)
    lengths = np.kron(heights, np.ones((samples, samples))) * _SHADOW_LENGTH / SPACING
    shaded = np.zeros(lengths.shape, bool)
    for shift in range(1, int(lengths.max()) + 1):
        shaded[shift:, shift:] |= lengths[:-shift, :-shift] >= shift
    nearness = np.exp(-np.maximum(terrain.clearance[:-1, :-1], 0) / 0.8)
    light = (255 * (1 - 0.32 * shaded) * (1 - 0.4 * nearness)).astype(np.uint8)
    finer = round(LIGHT_SAMPLES * SPACING)
    return ndimage.uniform_filter(light.repeat(finer, axis=0).repeat(finer, axis=1), finer + 1)
