"""Maps as pictures, and the game's positions in a map's own units."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from playmimic.compare.likeness import Density, Grid
from playmimic.compare.paths import DistanceScale, strides_of
from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point
from playmimic.findings.matches import MatchSets
from playmimic.findings.trajectory import Trajectory
from playmimic.report.levels import MAX_LEVELS

RAMP = ("#141826", "#33307a", "#8a3a94", "#dd5270", "#fb9b4f", "#fdf0b0")
"""Lightness only rises along it, so it reads in grey and without colour vision."""
DIFFERENCE = "#3d9bff", "#ff8a3d"  # less time, and more
_PIXELS_IN_CELL = 4
FINENESS = 8  # A path is stored in eighths of the map's units, as int16.
_WIDTH = 1000  # of the map, in its own units


class Layer(NamedTuple):
    name: str
    picture: str
    meaning: str
    colours: tuple[str, ...] = RAMP[1:]
    key: Mapping[str, str] | None = None  # in place of a ramp: colours, by what they mean


class Maps(NamedTuple):
    grid: Grid
    tested: Density
    reference: Density | None
    earlier: Density | None


def drawn_levels(sides: MatchSets) -> list[str | None]:
    """Those that get a map of their own. None is the whole of a game with one level, or none."""
    return [*sides.levels[:MAX_LEVELS]] if len(sides.levels) > 1 else [None]


def layers_for(sides: MatchSets) -> int:
    """The levels that get no map share one more layer."""
    return len(drawn_levels(sides)) + (len(sides.levels) > MAX_LEVELS)


def layered_path(
    match: Trajectory, levels: Sequence[str | None], *, only_given: bool = False
) -> Floats:
    """With each step's layer as a third coordinate."""
    path, _, is_given, _ = match.rows()
    layers = np.full(len(path), len(levels))
    for number, level in enumerate(levels):
        layers[match.is_in(level, len(path))] = number
    return np.column_stack([path, layers])[is_given if only_given else slice(None)]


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


def data_address(kind: str, picture: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def as_address(picture: Image.Image, kind: str = "png", **options: Any) -> str:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return data_address(kind, file.getvalue())


def heat_pictures(cells: Sequence[Floats], *, is_layer: bool = False) -> list[str]:
    """On one colour scale, which the first sets. A layer is clear where nobody went."""
    # Scaling to the highest peak would let a bot that sits in one spot black the other map out.
    top = cells[0].max() or max(each.max() for each in cells) or 1.0
    # The root keeps the routes between busy places visible.
    return [ramp_picture(np.sqrt((each / top).clip(0, 1)), is_layer=is_layer) for each in cells]


def ramp_picture(shares: Floats, *, is_layer: bool) -> str:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    places = np.linspace(0, len(RAMP) - 1, 256)
    palette = np.column_stack([np.interp(places, np.arange(len(RAMP)), each) for each in stops.T])
    opacity = bytes(min(2 * shade, 215) if is_layer else 255 for shade in range(256))
    return _painted(255 * shares, palette.round().astype(np.uint8).tobytes(), opacity)


def difference_picture(more: Floats, less: Floats) -> str:
    """Orange where the first spends more time, and blue where the second does."""
    gap = (np.sqrt(more) - np.sqrt(less)) / np.sqrt(less.max() or more.max() or 1.0)
    palette = b"".join(bytes.fromhex(colour[1:]) * 128 for colour in DIFFERENCE)
    opacity = np.rint(235 * np.abs(np.linspace(-1, 1, 256))).astype(np.uint8).tobytes()
    return _painted(127.5 + 127.5 * (1.6 * gap).clip(-1, 1), palette, opacity)


def _painted(shades: Floats, palette: bytes, opacity: bytes) -> str:
    cells = Image.fromarray(np.ascontiguousarray(np.rint(shades).astype(np.uint8).T[::-1]))
    size = cells.width * _PIXELS_IN_CELL, cells.height * _PIXELS_IN_CELL
    picture = cells.resize(size, Image.Resampling.BICUBIC)
    picture.putpalette(palette)
    return as_address(picture, transparency=opacity)
