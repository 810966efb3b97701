"""The cells and the kernel that turn positions into a map, free of the game's units."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point

BANDWIDTH_SHARE = 0.03
"""The kernel's standard deviation, as a share of the longer side of the area visited."""
CELLS_IN_BANDWIDTH = 3
_MARGIN_CELLS = 3 * CELLS_IN_BANDWIDTH
_LONGEST_SHAPE = 8  # a thinner area is stretched to this, or the kernel would blur its width away
_FLAT = 1e-4  # a width below this share of the length is rounding, and is not stretched
_FARTHEST = 1e150  # squares of distances stay finite


def known_rows(path: Floats) -> Floats:
    """The rows that hold a position. An infinite one is kept, as very far away."""
    rows = np.asarray(path, float).reshape(-1, 2)
    known: Floats = rows[~np.isnan(rows).any(axis=1)].clip(-_FARTHEST, _FARTHEST)
    return known


def area_visited(points: Floats) -> tuple[Floats, Floats]:
    """The corners of the box round the points, without the few that a glitch threw far off."""
    if not len(points):
        return np.zeros(2), np.zeros(2)
    low = np.quantile(points, 0.01, axis=0, method="higher")
    high = np.quantile(points, 0.99, axis=0, method="lower")
    reach = (high - low).max()
    near = points[((points >= low - reach) & (points <= high + reach)).all(axis=1)]
    kept = near if reach > 0 and len(near) else points
    return kept.min(axis=0), kept.max(axis=0)


def usable_bounds(bounds: tuple[Point, Point] | None) -> Floats | None:
    """The game's bounds as a 2 x 2 array, where they enclose a finite area or line."""
    if bounds is None:
        return None
    corners = np.sort(np.array(bounds, float), axis=0)
    is_usable = (np.abs(corners) < _FARTHEST).all() and np.ptp(corners, axis=0).any()
    return corners if is_usable else None


@dataclass(frozen=True)
class Grid:
    origin: Floats  # the middle of the cell with the lowest x and y
    cell: Floats  # width and height, in the game's units
    shape: tuple[int, int]  # cells along x and along y

    @classmethod
    def around(cls, points: Floats, bounds: tuple[Point, Point] | None) -> "Grid":
        low, high = area_visited(points)
        corners = usable_bounds(bounds)
        sides = high - low
        size = np.abs([low, high]).max()
        if sides.max() <= max(size * 1e-12, 1 / _FARTHEST):
            # Nobody moved, so the positions give no scale.
            stand_in = max(size, 1) if corners is None else np.ptp(corners, axis=0).max()
            sides = np.full(2, stand_in)
        longer = sides.max()
        scale = np.where(sides > longer * _FLAT, np.minimum(longer, sides * _LONGEST_SHAPE), longer)
        if corners is not None:
            # Show the whole level, unless the play would be a speck in it.
            wide_low, wide_high = np.minimum(low, corners[0]), np.maximum(high, corners[1])
            if (wide_high - wide_low <= 3 * scale).all():
                low, high = wide_low, wide_high
        cell = scale * BANDWIDTH_SHARE / CELLS_IN_BANDWIDTH
        across, up = np.rint((high - low) / cell).astype(int) + 1 + 2 * _MARGIN_CELLS
        return cls(low - _MARGIN_CELLS * cell, cell, (int(across), int(up)))

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def bandwidth(self) -> Point:
        x, y = self.cell * CELLS_IN_BANDWIDTH
        return float(x), float(y)

    @property
    def corners(self) -> tuple[Point, Point]:
        left, bottom = self.origin - self.cell / 2
        right, top = self.origin + self.cell * (np.array(self.shape) - 0.5)
        return (float(left), float(bottom)), (float(right), float(top))

    def cells_of(self, points: Floats) -> Ints:
        """The number of each point's cell, and `size` for a point that is off the grid."""
        places = np.rint((points - self.origin) / self.cell)
        inside = ((places >= 0) & (places < self.shape)).all(axis=1)
        cells = np.full(len(points), self.size)
        cells[inside] = places[inside] @ (self.shape[1], 1)
        return cells

    def smooth(self, counts: Floats) -> Floats:
        """Spread each cell by the kernel. The total stays the same."""
        spread: Floats = ndimage.gaussian_filter(
            counts.reshape(self.shape).astype(float), CELLS_IN_BANDWIDTH, mode="reflect"
        )
        return spread
