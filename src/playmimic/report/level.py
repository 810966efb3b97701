"""The level's map in the page: its layers, and every match's path in the map's own units."""

import base64
from dataclasses import dataclass

import numpy as np

from playmimic.compare.grid import Grid, usable_bounds
from playmimic.compare.yardstick import Yardstick, strides_of
from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point
from playmimic.findings.outings import Outing
from playmimic.recordings.run import LEVEL_FILE
from playmimic.report import pictures
from playmimic.report.build import Maps, Report

_MOST_PATHS = 300
_POINTS_OF_A_PATH = 1200
FINENESS = 8  # A path is stored in eighths of the map's units, as int16.
_WIDTH = 1000  # of the map, in its own units


@dataclass(frozen=True)
class Layer:
    name: str
    picture: str
    meaning: str
    colours: tuple[str, ...]


@dataclass(frozen=True)
class Route:
    """A match's path, for the page's script."""

    every: int  # steps from one point to the next
    steps: int
    points: str  # x and y as little-endian int16, in base64
    leaps: list[int]  # points that are reached by a respawn


def leaps_in(path: Floats, yardstick: Yardstick | None) -> Ints:
    """The steps that are reached by a respawn."""
    return np.flatnonzero(strides_of(path) > (yardstick.leap if yardstick else np.inf)) + 1


class Projection:
    """From the game's positions to a map that is 1,000 units wide, with y downward."""

    width = _WIDTH

    def __init__(self, grid: Grid) -> None:
        self.corners = (self._left, bottom), (right, self._top) = grid.corners
        self.height = round(_WIDTH * grid.shape[1] / grid.shape[0], 1)
        self._scale = _WIDTH / (right - self._left), -self.height / (self._top - bottom)
        self.is_to_scale = bool(np.isclose(self._scale[0], -self._scale[1], rtol=0.01))

    def points(self, rows: Floats | list[list[float]]) -> Floats:
        table = (np.reshape(rows, (-1, 2)) - (self._left, self._top)) * self._scale
        return np.asarray(table.clip(-3 * _WIDTH, 4 * _WIDTH))

    def at(self, position: Point | None) -> Point | None:
        """None where it is off the map."""
        if position is None:
            return None
        x, y = self.points([list(position)])[0].round(1).tolist()
        return (x, y) if 0 <= x <= _WIDTH and 0 <= y <= self.height else None


class Level(Projection):
    def __init__(self, report: Report, maps: Maps) -> None:
        super().__init__(maps.grid)
        self._report, self._maps = report, maps
        self.picture = pictures.level_picture(report.study.run / LEVEL_FILE)

    @property
    def bounds(self) -> tuple[float, float, float, float] | None:
        """Left, top, width and height."""
        corners = usable_bounds(self._report.study.sides.tested.played[0].match.spec.bounds)
        if corners is None:
            return None
        (left, bottom), (right, top) = self.points(corners).round(1).tolist()
        return left, top, right - left, bottom - top

    @property
    def layers(self) -> list[Layer]:
        maps, names = self._maps, self._report.names
        sides = {
            names.reference: maps.reference,
            names.tested: maps.tested,
            "earlier build": maps.earlier,
        }
        there = {name: density for name, density in sides.items() if density}
        addresses = pictures.layer_pictures(list(there.values()))
        layers = [
            Layer(name.capitalize(), address, "from seldom to often", pictures.RAMP[1:])
            for name, address in zip(there, addresses, strict=True)
        ]
        less, more = pictures.DIFFERENCE
        colours = less, "#0000", more
        if maps.reference:
            meaning = f"from more of the {names.reference} to more of the {names.tested}"
            picture = pictures.difference_picture(maps.tested, maps.reference)
            layers.append(Layer("Difference", picture, meaning, colours))
        if maps.earlier:
            picture = pictures.difference_picture(maps.tested, maps.earlier)
            layers.append(Layer("Change", picture, "from less than before to more", colours))
        return layers

    @property
    def routes(self) -> dict[int, Route]:
        """By the match's row. Of very many, those that did not finish come first."""
        side = self._report.study.sides.tested
        rows = [row for row, outing in enumerate(side.outings) if outing.has_path]
        rows.sort(key=lambda row: side.results[row].ending == "finished")
        return {row: self._route(side.outings[row]) for row in rows[:_MOST_PATHS]}

    def _route(self, outing: Outing) -> Route:
        yardstick, last = self._report.study.case.yardstick, len(outing.path) - 1
        every = last // _POINTS_OF_A_PATH + 1
        rows = np.minimum(np.arange(0, last + every, every), last)
        points = np.rint(self.points(outing.path[rows]) * FINENESS).astype("<i2")
        leaps = -(-leaps_in(outing.path, yardstick) // every)
        coded = base64.b64encode(points.tobytes()).decode()
        return Route(every, last, coded, np.unique(leaps).tolist())
