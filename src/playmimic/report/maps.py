"""The level's map in the page: its layers as pictures, and paths in the map's own units."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from playmimic.compare.likeness import Density, Grid
from playmimic.compare.paths import DistanceScale, strides_of
from playmimic.core.arrays import Floats, Ints
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.spec import Point
from playmimic.findings.analysis import Analysis
from playmimic.recordings.run import LEVEL_FILE

RAMP = ("#141826", "#33307a", "#8a3a94", "#dd5270", "#fb9b4f", "#fdf0b0")
"""Lightness only rises along it, so it reads in grey and without colour vision."""
DIFFERENCE = "#3d9bff", "#ff8a3d"  # less time, and more
_PIXELS_IN_CELL = 4
_MAX_PATHS = 300
_POINTS_OF_A_PATH = 1200
FINENESS = 8  # A path is stored in eighths of the map's units, as int16.
_WIDTH = 1000  # of the map, in its own units


class Maps(NamedTuple):
    grid: Grid
    tested: Density
    reference: Density | None
    earlier: Density | None


class Layer(NamedTuple):
    name: str
    picture: str
    meaning: str
    colours: tuple[str, ...]


def teleports_in(path: Floats, scale: DistanceScale | None) -> Ints:
    """The steps that are reached by a respawn."""
    return np.flatnonzero(strides_of(path) > (scale.teleport if scale else np.inf)) + 1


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
    def __init__(self, analysis: Analysis, maps: Maps) -> None:
        super().__init__(maps.grid)
        self._context, self._tested, self._maps = analysis.context, analysis.matches.tested, maps
        self.picture = None
        # Decoded and encoded anew, so that only a picture gets into the page.
        with suppress(OSError, LimitError):
            self.picture = as_address(open_picture(analysis.run / LEVEL_FILE, ("PNG",)).quantize())

    @property
    def bounds(self) -> tuple[float, float, float, float] | None:
        """Left, top, width and height."""
        if (corners := self._tested.bounds) is None:
            return None
        (left, bottom), (right, top) = self.points(corners).round(1).tolist()
        return left, top, right - left, bottom - top

    @property
    def layers(self) -> list[Layer]:
        maps, player, reference = self._maps, self._context.player, self._context.reference
        sides = {reference: maps.reference, player: maps.tested, "earlier build": maps.earlier}
        there = {name: density for name, density in sides.items() if density}
        addresses = map_pictures(list(there.values()), is_layer=True)
        layers = [
            Layer(name.capitalize(), address, "from seldom to often", RAMP[1:])
            for name, address in zip(there, addresses, strict=True)
        ]
        less, more = DIFFERENCE
        colours = less, "#0000", more
        if maps.reference:
            meaning = f"from more of the {reference} to more of the {player}"
            picture = _difference_picture(maps.tested, maps.reference)
            layers.append(Layer("Difference", picture, meaning, colours))
        if maps.earlier:
            picture = _difference_picture(maps.tested, maps.earlier)
            layers.append(Layer("Change", picture, "from less than before to more", colours))
        return layers

    @property
    def routes(self) -> dict[int, dict[str, Any]]:
        """By the match's row. Of very many, those that did not finish come first."""
        side = self._tested
        rows = [row for row, match in enumerate(side.trajectories) if match.share_placed]
        rows.sort(key=lambda row: side.results[row].ending == "finished")
        return {row: self._route(side.trajectories[row].path) for row in rows[:_MAX_PATHS]}

    def _route(self, path: Floats) -> dict[str, Any]:
        """For the page's script."""
        last = len(path) - 1
        every = last // _POINTS_OF_A_PATH + 1
        rows = np.minimum(np.arange(0, last + every, every), last)
        points = np.rint(self.points(path[rows]) * FINENESS).astype("<i2")
        return {
            "every": every,  # steps from one point to the next
            "steps": last,
            "points": base64.b64encode(points.tobytes()).decode(),
            "teleports": np.unique(-(-teleports_in(path, self._context.scale) // every)).tolist(),
        }


def data_address(kind: str, picture: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def as_address(picture: Image.Image, kind: str = "png", **options: Any) -> str:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return data_address(kind, file.getvalue())


def map_pictures(densities: Sequence[Density], *, is_layer: bool = False) -> list[str]:
    """On one colour scale, which the first sets. A layer is clear where nobody went."""
    # Scaling to the highest peak would let a bot that sits in one spot black the other map out.
    top = densities[0].cells.max() or 1.0
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    places = np.linspace(0, len(RAMP) - 1, 256)
    palette = np.column_stack([np.interp(places, np.arange(len(RAMP)), each) for each in stops.T])
    opacity = bytes(min(2 * shade, 215) if is_layer else 255 for shade in range(256))
    # The root keeps the routes between busy places visible.
    shades = (255 * np.sqrt((density.cells / top).clip(0, 1)) for density in densities)
    return [_painted(each, palette.round().astype(np.uint8).tobytes(), opacity) for each in shades]


def _difference_picture(more: Density, less: Density) -> str:
    """Orange where the first spends more time, and blue where the second does."""
    gap = (np.sqrt(more.cells) - np.sqrt(less.cells)) / np.sqrt(less.cells.max() or 1.0)
    palette = b"".join(bytes.fromhex(colour[1:]) * 128 for colour in DIFFERENCE)
    opacity = np.rint(235 * np.abs(np.linspace(-1, 1, 256))).astype(np.uint8).tobytes()
    return _painted(127.5 + 127.5 * (1.6 * gap).clip(-1, 1), palette, opacity)


def _painted(shades: Floats, palette: bytes, opacity: bytes) -> str:
    cells = Image.fromarray(np.ascontiguousarray(np.rint(shades).astype(np.uint8).T[::-1]))
    size = cells.width * _PIXELS_IN_CELL, cells.height * _PIXELS_IN_CELL
    picture = cells.resize(size, Image.Resampling.BICUBIC)
    picture.putpalette(palette)
    return as_address(picture, transparency=opacity)
