"""The places of a map and the ways between them, as someone who plays it often knows them."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from playmimic.samples.arena.maps import AMMUNITION, OBSTACLES, START, TILE, WALLS
from playmimic.samples.arena.terrain import OUTSKIRT_TILES, OUTSKIRTS, SPACING, Terrain, terrain_of
from playmimic.samples.compiling import helper

CELL = TILE / 2
ARRIVED = 7.0
_CELLS_AHEAD = 6
_TILES_BETWEEN_PLACES = 5
_INSIDE = np.s_[OUTSKIRT_TILES:-OUTSKIRT_TILES, OUTSKIRT_TILES:-OUTSKIRT_TILES]


class Routes(NamedTuple):
    places: NDArray[np.float64]
    ahead: NDArray[np.int32]  # [place, x, y]: a cell some way along the route, or -1 for no route


@lru_cache(maxsize=8)
def routes_of(rows: str, off_road_cost: float = 1.0) -> Routes:
    terrain = terrain_of(rows)
    cost = _costs(terrain, off_road_cost)
    places = np.concatenate([terrain.spots(AMMUNITION, START), _open_spaces(terrain)])
    goals = np.ravel_multi_index(tuple(((places + OUTSKIRTS) / CELL).astype(int).T), cost.shape)
    _, onward = dijkstra(_graph(cost), directed=False, indices=goals, return_predecessors=True)
    onward[np.arange(len(goals)), goals] = goals
    ahead = np.maximum(onward, 0)  # Cell 0 is rock, and so leads nowhere.
    for _ in range(_CELLS_AHEAD - 1):
        ahead = np.maximum(np.take_along_axis(onward, ahead, axis=1), 0)
    return Routes(places, np.where(onward < 0, -1, ahead).astype(np.int32).reshape(-1, *cost.shape))


@helper
def waypoint(routes: Routes, place: int, x: float, y: float) -> tuple[bool, float, float]:
    """Whether a route leads from here to the place, and the point on it to steer for."""
    cell = int(routes.ahead[place, int((x + OUTSKIRTS) / CELL), int((y + OUTSKIRTS) / CELL)])
    i, j = divmod(cell, routes.ahead.shape[2])
    return cell >= 0, (i + 0.5) * CELL - OUTSKIRTS, (j + 0.5) * CELL - OUTSKIRTS


def _open_spaces(terrain: Terrain) -> NDArray[np.float64]:
    """The roomiest tile of each block, so that an edit to a map moves only the places near it."""
    samples = round(TILE / SPACING)
    room = terrain.clearance[samples // 2 :: samples, samples // 2 :: samples][_INSIDE]
    i, j = np.indices(room.shape) // _TILES_BETWEEN_PLACES
    blocks = i * room.shape[1] + j
    best = np.array(ndimage.maximum_position(room, blocks, np.unique(blocks)))
    spaces: NDArray[np.float64] = (best[room[best[:, 0], best[:, 1]] > TILE] + 0.5) * TILE
    return spaces


def _costs(terrain: Terrain, off_road_cost: float) -> NDArray[np.float64]:
    """What it costs to cross each cell: more near walls, and infinity inside them."""
    solid = terrain.has(*WALLS, *OBSTACLES)
    # Routes run through an obstacle that stands alone: which way round is up to the driver.
    alone = ndimage.convolve(solid.astype(int), np.ones((3, 3), int)) == 1
    free = ~solid | (alone & terrain.has(*OBSTACLES))
    tile_costs = np.full(free.shape, 20.0)
    tile_costs[_INSIDE] = np.where(terrain.ground[_INSIDE] == 0, 1.0, off_road_cost)
    cells = np.ones((2, 2))
    from_walls = ndimage.distance_transform_edt(np.kron(free, cells))
    costs = np.kron(tile_costs, cells) * (1 + 5 / np.maximum(from_walls, 1) ** 2)
    return np.where(from_walls > 0, costs, np.inf)


def _graph(cost: NDArray[np.float64]) -> "sparse.csr_array[np.float64]":
    i, j = np.nonzero(np.isfinite(cost))
    starts, ends, weights = [], [], []
    for di, dj in (1, 0), (0, 1), (1, 1), (1, -1):
        # Counting the cells on both sides keeps a diagonal move from cutting a wall's corner.
        weight = cost[i, j] + cost[i + di, j + dj] + cost[i + di, j] + cost[i, j + dj]
        possible = np.isfinite(weight)
        starts.append((i * cost.shape[1] + j)[possible])
        ends.append(starts[-1] + di * cost.shape[1] + dj)
        weights.append(math.hypot(di, dj) * weight[possible])
    edges = np.concatenate(starts), np.concatenate(ends)
    return sparse.csr_array((np.concatenate(weights), edges), shape=(cost.size, cost.size))
