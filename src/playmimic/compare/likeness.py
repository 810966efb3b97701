"""How alike two sets of matches are in where they spend their time."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from playmimic.compare.paths import FARTHEST, area_visited, known_rows, usable_bounds
from playmimic.core.arrays import Floats, Ints
from playmimic.core.spec import Point

BANDWIDTH_SHARE = 0.03
"""The kernel's standard deviation, as a share of the longer side of the area visited."""
CELLS_IN_BANDWIDTH = 3
_MARGIN_CELLS = 3 * CELLS_IN_BANDWIDTH
_MAX_SHAPE = 8  # a thinner area is stretched to this, or the kernel would blur its width away
_FLAT = 1e-4  # a width below this share of the length is rounding, and is not stretched
# Sets what a place that the bots never reach costs in KL. An average cell holds about 1e-4.
_EPSILON = 1e-9
_SPLITS = 20


@dataclass(frozen=True)
class Grid:
    """The cells and the kernel that turn positions into a map, free of the game's units."""

    origin: Floats  # the middle of the cell with the lowest x and y
    cell: Floats  # width and height, in the game's units
    shape: tuple[int, int]  # cells along x and along y
    layers: int = 1  # one for each level. A point's third coordinate says which it is in.

    @classmethod
    def around(cls, points: Floats, bounds: tuple[Point, Point] | None) -> "Grid":
        low, high = area_visited(points)
        corners = usable_bounds(bounds)
        sides = high - low
        size = np.abs([low, high]).max()
        if sides.max() <= max(size * 1e-12, 1 / FARTHEST):
            # Nobody moved, so the positions give no scale.
            stand_in = max(size, 1) if corners is None else np.ptp(corners, axis=0).max()
            sides = np.full(2, stand_in)
        longer = sides.max()
        scale = np.where(sides > longer * _FLAT, np.minimum(longer, sides * _MAX_SHAPE), longer)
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
        return self.layers * self.shape[0] * self.shape[1]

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
        places = np.rint((points[:, :2] - self.origin) / self.cell)
        inside = ((places >= 0) & (places < self.shape)).all(axis=1)
        cells = np.full(len(points), self.size)
        cells[inside] = places[inside] @ (self.shape[1], 1)
        if points.shape[1] > 2:
            cells[inside] += points[inside, 2].astype(int) * (self.size // self.layers)
        return cells

    def smooth(self, counts: Floats) -> Floats:
        """Spread each cell by the kernel. The total stays the same."""
        layers = counts.reshape(self.layers, *self.shape).astype(float)
        spread = ndimage.gaussian_filter(layers, CELLS_IN_BANDWIDTH, mode="reflect", axes=(1, 2))
        return np.asarray(spread.reshape(-1, self.shape[1]))

    def layer(self, cells: Floats, number: int) -> Floats:
        return cells[number * self.shape[0] :][: self.shape[0]]


@dataclass(frozen=True)
class Similarity:
    kl: float  # Kullback-Leibler divergence: 0 for the same map, and more for less alike
    cc: float  # Pearson's correlation: 1 for the same map
    sim: float  # the share of time that the maps have in common


@dataclass(frozen=True)
class Density:
    """The share of time spent in each cell, and the share spent off the grid.

    `cells` is indexed [x, y], with one layer after another along x.
    """

    cells: Floats
    outside: float


class ReferenceMap:
    """Where the reference's matches went. They alone fix the grid and the bandwidth.

    Each path has a row for each step, in which rows with NaN are passed over. Where no row is left,
    `matches` is 0, and nothing is like the map.
    """

    def __init__(
        self, paths: Sequence[Floats], bounds: tuple[Point, Point] | None, layers: int = 1
    ) -> None:
        known = [rows for rows in map(known_rows, paths) if len(rows)]
        self.matches = len(known)
        points = np.concatenate([np.empty((0, 2)), *(rows[:, :2] for rows in known)])
        self.grid = replace(Grid.around(points, bounds), layers=layers)
        self._cells = [self.grid.cells_of(rows) for rows in known]
        self.density = self._density(self._cells)

    def compare(self, paths: Sequence[Floats]) -> Similarity:
        return similarity(self.density_of(paths), self.density)

    def density_of(self, paths: Sequence[Floats]) -> Density:
        return self._density(self.grid.cells_of(known_rows(path)) for path in paths)

    @cached_property
    def ceiling(self) -> Similarity | None:
        """One half of the reference's matches against the other, averaged over several splits."""
        if self.matches < 2:
            return None
        rng = np.random.default_rng(0)
        results = []
        for _ in range(_SPLITS):
            one, other = (
                self._density([self._cells[match] for match in half])
                for half in np.array_split(rng.permutation(self.matches), 2)
            )
            results += [astuple(similarity(one, other)), astuple(similarity(other, one))]
        return Similarity(*np.mean(results, axis=0).tolist())

    @cached_property
    def floor(self) -> Similarity:
        """A player who spends the same time everywhere in the area that the reference visited."""
        unvisited = self._counts(self._cells)[:-1].reshape(-1, self.grid.shape[1]) == 0
        # The tracks alone would be a copy of the reference, so the area reaches a bandwidth out.
        distances = np.asarray(ndimage.distance_transform_edt(unvisited))
        area = (distances <= CELLS_IN_BANDWIDTH).astype(float)
        uniform = Density(self.grid.smooth(area) / max(area.sum(), 1), outside=0)
        return similarity(uniform, self.density)

    def _counts(self, cells: Iterable[Ints]) -> Floats:
        counts = np.zeros(self.grid.size + 1)
        for each in cells:
            np.add.at(counts, each, 1.0)
        return counts

    def _density(self, cells: Iterable[Ints]) -> Density:
        counts = self._counts(cells)
        shares = counts / max(counts.sum(), 1)
        return Density(self.grid.smooth(shares[:-1]), float(shares[-1]))


def similarity(tested: Density, reference: Density) -> Similarity:
    """Equations 9 to 11 of the EVOLUTE paper. Time off the grid lowers all three."""
    p, q = tested.cells.ravel(), reference.cells.ravel()
    kl = np.sum(q * np.log(_EPSILON + q / (_EPSILON + p)))
    cc = np.corrcoef(p, q)[0, 1] if p.std() and q.std() else 0.0
    # A correlation ignores scale, so by itself it would not notice the time that is missing.
    cc = min(cc, cc * (1 - tested.outside))
    return Similarity(kl=max(float(kl), 0.0), cc=float(cc), sim=min(float(np.fmin(p, q).sum()), 1))
