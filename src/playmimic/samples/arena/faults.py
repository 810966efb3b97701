"""Faults that can be switched on, to see a playtest catch them."""

import math
import threading
from dataclasses import dataclass
from itertools import takewhile
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playmimic.core.errors import InputError
from playmimic.core.spec import Point
from playmimic.samples.arena.maps import AMMUNITION, START, TILE, WALLS, size_of
from playmimic.samples.arena.state import Record

REACH = 3.0  # of a snag, a crash and a hang
_HOLE_REACH = 2 * TILE


@dataclass(frozen=True)
class Faults:
    snag: tuple[Point, ...]
    hole: tuple[Point, ...]
    crash: tuple[Point, ...]
    hang: tuple[Point, ...]
    closed: tuple[Point, ...]
    engine: float

    @classmethod
    def read(cls, rows: str, engine: object, **places: object) -> "Faults":
        if isinstance(engine, bool) or not (isinstance(engine, int | float) and 0 <= engine <= 1):
            raise InputError(f"engine must be a share of full power, from 0 to 1, not {engine!r}.")
        size = size_of(rows)
        points = {name: _points(name, given, size) for name, given in places.items()}
        return cls(**points, engine=engine)

    def built_into(self, rows: str) -> str:
        """The map with its holes and its closed passages."""
        tiles = np.array([list(row) for row in reversed(rows.split("\n"))]).T
        middles = (np.indices(tiles.shape).transpose(1, 2, 0) + 0.5) * TILE
        for point in self.hole:
            gap = (np.linalg.norm(middles - point, axis=2) <= _HOLE_REACH) & np.isin(
                tiles, [*WALLS]
            )
            if not gap.any():
                raise InputError(f"hole needs a wall within {_HOLE_REACH:g} m of {list(point)}.")
            tiles[gap] = "."
        for point in self.closed:
            for tile in _way_across(tiles, point):
                tiles[tile] = tiles[tile] if tiles[tile] in (START, AMMUNITION) else "C"
        return "\n".join("".join(row) for row in tiles.T[::-1])

    def throttle(self, given: float) -> float:
        return given * self.engine if given > 0 else given

    def strike(self, car: Record, before: Point | None) -> None:
        """After a step. `before` is where the car was, unless it was a wreck."""
        if car["health"] <= 0:
            return
        if before and _is_at(self.snag, before):
            car["x"], car["y"] = before
            car["vx"] = car["vy"] = car["speed"] = 0.0
        if _is_at(self.crash, (car["x"], car["y"])):
            raise RuntimeError("the collision mesh of this tile is missing")
        if _is_at(self.hang, (car["x"], car["y"])):
            threading.Event().wait()


def _is_at(points: tuple[Point, ...], position: Point) -> bool:
    return any(math.dist(point, position) <= REACH for point in points)


def _points(name: str, given: Any, size: Point) -> tuple[Point, ...]:
    if given is None:
        return ()
    listed: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    points = []
    for point in listed if all(isinstance(one, list | tuple) for one in listed) else [listed]:
        are_numbers = len(point) == 2 and all(isinstance(each, Real) for each in point)
        if not (are_numbers and 0 <= point[0] < size[0] and 0 <= point[1] < size[1]):
            raise InputError(
                f"{name} must be a place such as [41,17.5], or a list of places, on a map of "
                f"{size[0]:g} x {size[1]:g} m. It is {given!r}."
            )
        points.append((float(point[0]), float(point[1])))
    return tuple(points)


def _way_across(tiles: NDArray[np.str_], point: Point) -> list[tuple[int, int]]:
    """The tiles from wall to wall through a point, along the shorter of its row and its column."""
    x, y = (int(along // TILE) for along in point)

    def is_open(tile: tuple[int, int]) -> bool:
        return (
            0 <= tile[0] < tiles.shape[0]
            and 0 <= tile[1] < tiles.shape[1]
            and tiles[tile] not in WALLS
        )

    if not is_open((x, y)):
        raise InputError(
            f"closed needs open ground, and {list(point)} is in a wall or off the map."
        )
    ways = [
        [
            tile
            for sign in (1, -1)
            for tile in takewhile(
                is_open, ((x + sign * n * dx, y + sign * n * dy) for n in range(tiles.size))
            )
        ]
        for dx, dy in ((1, 0), (0, 1))
    ]
    return min(ways, key=len)
