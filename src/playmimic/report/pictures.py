"""Position maps as pictures inside the page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.compare.likeness import Density
from playmimic.core.arrays import Floats
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture

RAMP = ("#141826", "#33307a", "#8a3a94", "#dd5270", "#fb9b4f", "#fdf0b0")
"""Lightness only rises along it, so it reads in grey and without colour vision."""
DIFFERENCE = "#3d9bff", "#ff8a3d"  # less time, and more
_PIXELS_IN_CELL = 4


def data_address(kind: str, picture: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def map_pictures(densities: Sequence[Density]) -> list[str]:
    """A `data:` address for each. They share one colour scale, which the first one sets."""
    # Scaling to the highest peak would let a bot that sits in one spot black the other map out.
    top = densities[0].cells.max() or 1.0
    return [_address(density.cells / top) for density in densities]


def layer_pictures(densities: Sequence[Density]) -> list[str]:
    """As `map_pictures`, but clear where nobody went, to lie over the level."""
    top = densities[0].cells.max() or 1.0
    return [_address(density.cells / top, is_clear=True) for density in densities]


def difference_picture(more: Density, less: Density) -> str:
    """Orange where the first spends more time, and blue where the second does."""
    gap = (np.sqrt(more.cells) - np.sqrt(less.cells)) / np.sqrt(less.cells.max() or 1.0)
    picture = _enlarged(np.rint(127.5 + 127.5 * (1.6 * gap).clip(-1, 1)))
    strength = np.abs(np.linspace(-1, 1, 256))
    picture.putpalette(b"".join(bytes.fromhex(colour[1:]) * 128 for colour in DIFFERENCE))
    return _as_address(picture, transparency=bytes(np.rint(235 * strength).astype(np.uint8)))


def level_picture(path: Path) -> str | None:
    """Decoded and encoded anew, so that only a picture gets into the page."""
    try:
        return _as_address(open_picture(path, ("PNG",)).quantize())
    except (OSError, LimitError):
        return None


def _address(levels: Floats, *, is_clear: bool = False) -> str:
    # The root keeps the routes between busy places visible.
    picture = _enlarged(np.rint(255 * np.sqrt(levels.clip(0, 1))))
    picture.putpalette(_palette())
    if is_clear:
        return _as_address(picture, transparency=bytes(min(2 * shade, 215) for shade in range(256)))
    return _as_address(picture)


def _enlarged(shades: Floats) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(shades.astype(np.uint8).T[::-1]))
    size = picture.width * _PIXELS_IN_CELL, picture.height * _PIXELS_IN_CELL
    return picture.resize(size, Image.Resampling.BICUBIC)


def _as_address(picture: Image.Image, **options: bytes) -> str:
    file = io.BytesIO()
    picture.save(file, "PNG", **options)
    return data_address("png", file.getvalue())


def _palette() -> bytes:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    places = np.linspace(0, len(RAMP) - 1, 256)
    colours = [np.interp(places, np.arange(len(RAMP)), channel) for channel in stops.T]
    return np.column_stack(colours).round().astype(np.uint8).tobytes()
