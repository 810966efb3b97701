"""An absolute pointer: its place in an action, and what in a picture looks worth a click."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Bools
from playmimic.core.spec import Point

POINTER = "pointer"
"""The control that holds x and y, from 0 to 1 across and down the picture."""
CLICK = "left click"

_EDGE = 24  # of a colour, from one pixel to the next
_MIN_PIXELS, _MAX_SHARE = 6, 0.15


class Target(NamedTuple):
    """A box to click in, in shares of the picture."""

    left: float
    top: float
    width: float
    height: float
    label: str | None = None  # None where it only looks clickable, and is not marked so

    def place(self, across: float = 0.5, down: float = 0.5) -> Point:
        return round(self.left + across * self.width, 3), round(self.top + down * self.height, 3)


def pointer_space() -> spaces.Box:
    return spaces.Box(0, 1, (2,))


def things_in(picture: Array) -> list[Target]:
    """Small patches of one colour, such as buttons, and small clusters of edges, such as words."""
    colours, edges = picture.astype(np.int16), np.zeros(picture.shape[:2], bool)
    edges[1:] |= np.abs(np.diff(colours, axis=0)).max(axis=2) > _EDGE
    edges[:, 1:] |= np.abs(np.diff(colours, axis=1)).max(axis=2) > _EDGE
    return [*_boxes(~edges), *_boxes(edges)]


def _boxes(mask: Bools) -> Iterator[Target]:
    from scipy import ndimage  # Slow to import, and few games have a pointer.

    height, width = mask.shape
    for rows, columns in ndimage.find_objects(ndimage.label(mask)[0]):
        down, across = rows.stop - rows.start, columns.stop - columns.start
        if min(down, across) > 1 and _MIN_PIXELS <= down * across <= _MAX_SHARE * mask.size:
            yield Target(columns.start / width, rows.start / height, across / width, down / height)
