"""Faults that can be switched on, to see a playtest catch them."""

import math
import threading
from numbers import Real
from typing import Any

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.spec import Point
from playmimic.samples.arena.maps import PLACES, TILE, WALLS, grid_of, size_of

REACH = 3.0  # of a snag, a crash and a hang
_HOLE_REACH = 2 * TILE


class PlantedFaults:
    def __init__(self, rows: str, **places: object) -> None:
        self._places = {name: _points(name, given, size_of(rows)) for name, given in places.items()}

    def built_into(self, rows: str) -> str:
        """The map with its holes and its closed passages."""
        tiles = grid_of(rows)
        middles = (np.indices(tiles.shape).transpose(1, 2, 0) + 0.5) * TILE
        for point in self._places["hole"]:
            is_near = np.linalg.norm(middles - point, axis=2) <= _HOLE_REACH
            if not (gap := is_near & np.isin(tiles, [*WALLS])).any():
                raise InputError(f"hole needs a wall within {_HOLE_REACH:g} m of {list(point)}.")
            tiles[gap] = "."
        for point in self._places["closed"]:
            span = _span(tiles, point)
            tiles[span] = np.where(np.isin(tiles[span], PLACES), tiles[span], "C")
        return "\n".join("".join(row) for row in tiles.T[::-1])

    def strike(self, car: Any, before: Point | None) -> None:
        """After a step. `before` is where the car was, unless it was a wreck."""
        if car["health"] <= 0:
            return
        if before and self._is_at("snag", before):
            car["x"], car["y"] = before
            car["vx"] = car["vy"] = car["speed"] = 0.0
        # The ids of these two findings are made from the lines of code that lead here.
        if self._is_at("crash", (car["x"], car["y"])):
            raise RuntimeError("the collision mesh of this tile is missing")
        if self._is_at("hang", (car["x"], car["y"])):
            threading.Event().wait()

    def _is_at(self, fault: str, position: Point) -> bool:
        points = self._places[fault]
        return bool(points) and min(math.dist(point, position) for point in points) <= REACH


def _points(name: str, given: Any, size: Point) -> list[Point]:
    if given is None:
        return []
    listed = given if isinstance(given, list | tuple) else [given]
    points = listed if all(isinstance(one, list | tuple) for one in listed) else [listed]
    for point in points:
        are_numbers = len(point) == 2 and all(isinstance(each, Real) for each in point)
        if not (are_numbers and 0 <= point[0] < size[0] and 0 <= point[1] < size[1]):
            raise InputError(
                f"{name} must be a place such as [41,17.5], or a list of places, on a map of "
                f"{size[0]:g} x {size[1]:g} m. It is {given!r}."
            )
    return [(float(x), float(y)) for x, y in points]


def _span(tiles: Array, point: Point) -> Any:
    """Indexes the tiles from wall to wall through a point: its row or its column, the shorter."""
    x, y = (int(along // TILE) for along in point)
    is_open = ~np.isin(tiles, [*WALLS])
    if not is_open[x : x + 1, y : y + 1].any():
        raise InputError(
            f"closed needs open ground, and {list(point)} is in a wall or off the map."
        )
    row, column = ndimage.label(is_open[:, y])[0], ndimage.label(is_open[x])[0]
    return min((row == row[x], y), (x, column == column[y]), key=lambda span: tiles[span].size)
