"""Position maps as pictures inside the page."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from playmimic.analysis.likeness import Density
from playmimic.core.arrays import Floats

RAMP = ("#141826", "#33307a", "#8a3a94", "#dd5270", "#fb9b4f", "#fdf0b0")
"""Lightness only rises along it, so it reads in grey and without colour vision."""
_PIXELS_IN_CELL = 4


def map_pictures(densities: Sequence[Density]) -> list[str]:
    """A `data:` address for each. They share one colour scale, which the first one sets."""
    # Scaling to the highest peak would let a bot that sits in one spot black the other map out.
    top = densities[0].cells.max() or 1.0
    return [_address(density.cells / top) for density in densities]


def _address(levels: Floats) -> str:
    # The root keeps the routes between busy places visible.
    shades = np.rint(255 * np.sqrt(levels.clip(0, 1))).astype(np.uint8)
    picture = Image.fromarray(np.ascontiguousarray(shades.T[::-1]))
    size = picture.width * _PIXELS_IN_CELL, picture.height * _PIXELS_IN_CELL
    picture = picture.resize(size, Image.Resampling.BICUBIC)
    picture.putpalette(_palette())
    file = io.BytesIO()
    picture.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _palette() -> bytes:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    places = np.linspace(0, len(RAMP) - 1, 256)
    colours = [np.interp(places, np.arange(len(RAMP)), channel) for channel in stops.T]
    return np.column_stack(colours).round().astype(np.uint8).tobytes()
