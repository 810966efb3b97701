"""A map: as designers type it, as arrays, and as routes between its places.

The text has a character for each tile, with north at the top. Every grid is indexed [x, y].
"""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.samples.jit import jit, jitable
from playmimic.samples.options import check_signs, signs_of, typed_rows
from playmimic.samples.routing import grid_graph, waypoints

TILE = 4.0
CAR_RADIUS = 1.2
SAMPLES = 8  # of the clearance, along a tile
SPACING = TILE / SAMPLES
ARRIVED = 7.0  # this near to a place

_OUTSKIRT_TILES = 6  # Desert and a ring of rock round the map, for a car that finds a way out.
OUTSKIRTS = _OUTSKIRT_TILES * TILE
INSIDE = np.s_[_OUTSKIRT_TILES:-_OUTSKIRT_TILES, _OUTSKIRT_TILES:-_OUTSKIRT_TILES]
_MIDDLES = np.s_[SAMPLES // 2 :: SAMPLES, SAMPLES // 2 :: SAMPLES]  # of the tiles, among samples

_CELL = TILE / 2  # of the routes' grid
_TILES_BETWEEN_PLACES = 5
# Routes to every start and crate are worked out before a match. These keep that to seconds.
_MAX_TILES = 64  # along either side
_MAX_PLACES = 100


class Ground(NamedTuple):
    name: str
    traction: float  # the share of the engine's and the tyres' force that gets through
    drag: float  # the share of speed lost in a second


class Solid(NamedTuple):
    name: str
    height: float
    radius: float = TILE / 2


BOG = "~"
GROUNDS = {
    ".": Ground("road", 1.0, 0.65),
    "_": Ground("paving", 1.0, 0.72),
    ",": Ground("grass", 0.85, 0.72),
    ":": Ground("sand", 0.8, 0.72),
    BOG: Ground("bog", 0.0, 8.0),
}
WALLS = {
    "#": Solid("concrete", 3.2),
    "B": Solid("building", 8.0),
    "C": Solid("container", 3.0),
    "H": Solid("hedge", 2.4),
    "R": Solid("rock", 5.0),
}
OBSTACLES = {
    "o": Solid("barrels", 2.2, radius=0.9),
    "I": Solid("pillar", 5.0, radius=0.9),
    "T": Solid("tree", 7.0, radius=0.85),
    "*": Solid("boulder", 2.3, radius=1.4),
}
START, AMMUNITION = PLACES = "S", "A"
_TILES = (*GROUNDS, *WALLS, *OBSTACLES, *PLACES)


def read_map(text: object, source: str) -> str:
    """The map's rows and nothing else, one a line. `source` names the text in an error."""
    if not (rows := list(typed_rows(text, source))):
        raise InputError(f"{source} holds no map: type rows of the tiles {' '.join(_TILES)}")
    tiles = [tile for row in rows for tile in row]
    check_signs(tiles, _TILES)
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for row in rows:
        if len(row) != width:
            problem = f"this row is {len(row)} wide and others are {width}, but all must be equal"
            raise row[0].error(problem, offset=min(len(row), width))
    if width > _MAX_TILES:
        raise rows[0][_MAX_TILES].error(f"a map is at most {_MAX_TILES} tiles wide")
    if len(rows) > _MAX_TILES:
        raise rows[_MAX_TILES][0].error(f"a map has at most {_MAX_TILES} rows")
    places = [tile for tile in tiles if tile.sign in PLACES]
    if len(places) > _MAX_PLACES:
        problem = f"a map has at most {_MAX_PLACES} of {START} and {AMMUNITION} together"
        raise places[_MAX_PLACES].error(problem)
    if START not in signs_of(places):
        raise tiles[-1].error(f"the map ends without an {START}, where cars start")
    return "\n".join(map(signs_of, rows))


def grid_of(rows: str) -> Array:
    return np.array([list(row) for row in reversed(rows.split("\n"))]).T


def size_of(rows: str) -> tuple[float, float]:
    lines = rows.split("\n")
    return TILE * len(lines[0]), TILE * len(lines)


class Terrain:
    """A map with its outskirts."""

    def __init__(self, rows: str) -> None:
        desert = np.pad(grid_of(rows), _OUTSKIRT_TILES - 1, constant_values=":")
        self._tiles = tiles = np.ascontiguousarray(np.pad(desert, 1, constant_values="R"))
        # A bog is a trap, so it lies only where it is typed, and never under a start beside it.
        is_firm = self.has(*GROUNDS) & ~self.has(BOG)
        _, (x, y) = ndimage.distance_transform_edt(~is_firm, return_indices=True)
        under = np.where(tiles == BOG, BOG, tiles[x, y])
        self.ground = (under[..., None] == np.array([*GROUNDS])).argmax(axis=2).astype(np.uint8)
        """An index into GROUNDS, also for what lies under other tiles."""
        self.clearance = np.ascontiguousarray(self._distances(), np.float32)
        """The distance to the nearest solid thing."""

    def has(self, *kinds: str) -> Array:
        return np.isin(self._tiles, kinds)

    def spots(self, *kinds: str) -> Array:
        """The middle of each tile of these kinds."""
        return np.ascontiguousarray((np.argwhere(self.has(*kinds)) + 0.5) * TILE - OUTSKIRTS)

    def _distances(self) -> Array:
        filled = np.pad(upscaled(self.has(*WALLS), SAMPLES), 1)
        # Samples lie on the corners of these squares, so a wall's face is exactly at 0.
        solid = filled[:-1, :-1] | filled[1:, :-1] | filled[:-1, 1:] | filled[1:, 1:]
        distances = [SPACING * ndimage.distance_transform_edt(~solid)]
        for kind, obstacle in OBSTACLES.items():
            away = np.ones_like(solid)
            away[_MIDDLES] = ~self.has(kind)
            if not away.all():
                distances.append(SPACING * ndimage.distance_transform_edt(away) - obstacle.radius)
        return np.asarray(np.min(distances, axis=0))


terrain_of = lru_cache(maxsize=4)(Terrain)


def upscaled(grid: Array, factor: int) -> Array:
    return grid.repeat(factor, axis=0).repeat(factor, axis=1)


@jitable
def tile_at(grid: Array, x: float, y: float) -> int:
    return int(grid[int((x + OUTSKIRTS) / TILE), int((y + OUTSKIRTS) / TILE)])


@jitable
def clearance_at(clearance: Array, x: float, y: float) -> float:
    # Beside the grid's float32, NumPy would round a plain float, and Numba would not.
    u, v = np.float64(x + OUTSKIRTS) / SPACING, np.float64(y + OUTSKIRTS) / SPACING
    i, j = int(u), int(v)
    if not (0 < i < clearance.shape[0] - 1 and 0 < j < clearance.shape[1] - 1):
        return 0.0
    south = clearance[i, j] + (u - i) * (clearance[i + 1, j] - clearance[i, j])
    north = clearance[i, j + 1] + (u - i) * (clearance[i + 1, j + 1] - clearance[i, j + 1])
    return float(south + (v - j) * (north - south))


@jit
def cast(clearance: Array, x: float, y: float, angle: float, radius: float, reach: float) -> float:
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


@jit
def swerve(
    clearance: Array, x: float, y: float, angle: float, radius: float, reach: float, side: float
) -> float:
    """The least turn from `angle` that clears the way; `side` is 1 for left, -1 for right."""
    turn = 0.0
    while turn < math.pi and cast(clearance, x, y, angle + side * turn, radius, reach) < reach:
        turn += 0.04 + 0.08 * turn
    return side * turn


class Routes(NamedTuple):
    places: Array  # rows of x, y
    ahead: Array  # [place, x, y]: a cell some way along the route, or -1 for no route


@lru_cache(maxsize=8)
def routes_of(rows: str, off_road_cost: float = 1.0) -> Routes:
    terrain = terrain_of(rows)
    cost = _costs(terrain, off_road_cost)
    places = np.concatenate([terrain.spots(*PLACES), _open_spaces(terrain)])
    goals = np.ravel_multi_index(tuple(((places + OUTSKIRTS) / _CELL).astype(int).T), cost.shape)
    ahead = waypoints(grid_graph(cost, cuts_corners=False), goals)
    return Routes(places, ahead.reshape(-1, *cost.shape))


@jitable
def waypoint(routes: Routes, place: int, x: float, y: float) -> tuple[bool, float, float]:
    """Whether a route leads from here to the place, and the point on it to steer for."""
    cell = int(routes.ahead[place, int((x + OUTSKIRTS) / _CELL), int((y + OUTSKIRTS) / _CELL)])
    i, j = divmod(cell, routes.ahead.shape[2])
    return cell >= 0, (i + 0.5) * _CELL - OUTSKIRTS, (j + 0.5) * _CELL - OUTSKIRTS


def _open_spaces(terrain: Terrain) -> Array:
    """The roomiest tile of each block, so that an edit to a map moves only the places near it."""
    room = terrain.clearance[_MIDDLES][INSIDE]
    i, j = np.indices(room.shape) // _TILES_BETWEEN_PLACES
    blocks = i * room.shape[1] + j
    best = np.array(ndimage.maximum_position(room, blocks, np.unique(blocks)))
    return np.asarray((best[room[*best.T] > TILE] + 0.5) * TILE)


def _costs(terrain: Terrain, off_road_cost: float) -> Array:
    """What it costs to cross each cell: more near walls, and infinity inside them."""
    solid = terrain.has(*WALLS, *OBSTACLES)
    # Routes run through an obstacle that stands alone: which way round is up to the driver.
    alone = ndimage.convolve(solid.astype(int), np.ones((3, 3), int)) == 1
    free = ~solid | (alone & terrain.has(*OBSTACLES))
    tile_costs = np.full(free.shape, 20.0)
    tile_costs[INSIDE] = np.where(terrain.ground[INSIDE] == 0, 1.0, off_road_cost)
    from_walls = ndimage.distance_transform_edt(upscaled(free, 2))
    costs = upscaled(tile_costs, 2) * (1 + 5 / np.maximum(from_walls, 1) ** 2)
    return np.where(from_walls > 0, costs, np.inf)
