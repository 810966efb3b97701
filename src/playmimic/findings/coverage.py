"""Ground that one set of matches covers and another never does, beyond what chance explains.

Some ground is always left out by a dozen matches. So this is a permutation test: only what hardly
any other split of the same matches leaves out counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np
from scipy import ndimage

from playmimic.compare.paths import DistanceScale, area_visited, strides_of
from playmimic.core.arrays import Bools, Floats, Ints

_CELLS_ALONG_DIAGONAL, _MIN_CELLS = 120, 30
_REACHES = (0, 1, 2, 4, 8)  # in cells: a doorway, and a hall that each match crosses another way
_REACH_OF_AREAS = 2
_PERMUTATIONS, _AT_ONCE = 2000, 250
_SIGNIFICANT = 0.004  # for a busy spot, and again for a wide area
_MAX_MATCHES = 60


@dataclass(frozen=True)
class Raster:
    origin: Floats
    cell: float
    shape: tuple[int, int]
    teleport: float

    @classmethod
    def around(cls, paths: Sequence[Floats], scale: DistanceScale) -> "Raster":
        low, high = area_visited(np.concatenate(paths))
        size = max(scale.size, float(np.hypot(*(high - low))))
        cell = float(np.clip(scale.pace, size / _CELLS_ALONG_DIAGONAL, size / _MIN_CELLS))
        across, up = np.rint((high - low) / cell).astype(int) + 3
        return cls(low - cell, cell, (int(across), int(up)), scale.teleport)

    def cells_of(self, points: Floats) -> tuple[Ints, Ints]:
        """A point that is off the raster gets a cell of its rim."""
        places = np.rint((points - self.origin) / self.cell).clip(0, np.array(self.shape) - 1)
        x, y = places.astype(int).T
        return x, y

    def points_of(self, area: Bools) -> Floats:
        return np.asarray(self.origin + np.argwhere(area) * self.cell)

    def covered_by(self, path: Floats) -> Bools:
        strides = strides_of(path)
        long = np.flatnonzero((strides > self.cell) & (strides <= self.teleport))
        between = [path[long] + share * (path[long + 1] - path[long]) for share in (1 / 3, 2 / 3)]
        covered = np.zeros(self.shape, bool)
        covered[self.cells_of(np.concatenate([path, *between]))] = True
        return covered


def dilated(area: Bools, cells: int) -> Bools:
    return np.asarray(ndimage.maximum_filter(area, 2 * cells + 1, axes=(-2, -1)))


def lost_ground(before: Sequence[Floats], now: Sequence[Floats], raster: Raster) -> list[Bools]:
    """The areas that `before` went to and `now` did not, each in one piece."""
    theirs, ours = (list(map(raster.covered_by, side[:_MAX_MATCHES])) for side in (before, now))
    reached = reduce(np.logical_or, chain(ours, map(raster.covered_by, now[_MAX_MATCHES:])))
    both = np.array([*theirs, *ours])
    near = {reach: dilated(both, reach) for reach in _REACHES}
    busiest, widest = _by_chance(near, len(theirs))

    visitors = {
        reach: each[: len(theirs)].sum(axis=0) * ~dilated(reached, reach)
        for reach, each in near.items()
    }
    cores = [dilated(visitors[reach] > busiest, reach) for reach in _REACHES]
    mass = _mass(visitors[_REACH_OF_AREAS])
    lost = np.any([*cores, dilated(visitors[_REACH_OF_AREAS] > 0, _REACH_OF_AREAS)], axis=0)
    labels, pieces = ndimage.label(lost, np.ones((3, 3)))
    masses = np.bincount(labels.ravel(), mass.ravel(), pieces + 1)
    chosen = set(labels[np.any(cores, axis=0)].tolist())
    if mass.sum() > widest and masses.max() > mass.sum() / 3:
        chosen.add(int(masses.argmax()))
    return [labels == piece for piece in sorted(chosen, key=lambda piece: -masses[piece])]


def _mass(visitors: Floats) -> Floats:
    return np.maximum(visitors - 1, 0)


def _by_chance(near: dict[int, Bools], first: int) -> tuple[float, float]:
    """How busy a spot, and how heavy an area, a random split leaves to its first set alone."""
    matches = len(near[_REACH_OF_AREAS])
    columns = np.concatenate([each.reshape(matches, -1) for each in near.values()], axis=1)
    is_area = np.repeat(np.array(list(near)) == _REACH_OF_AREAS, columns.shape[1] // len(near))
    totals = columns.sum(axis=0)
    useful = (totals > 1) & (totals <= first)
    packed = np.ascontiguousarray(np.packbits(columns[:, useful], axis=0).T)
    _, kept, kind = np.unique(packed, axis=0, return_index=True, return_inverse=True)
    patterns = columns[:, useful][:, kept].astype(np.float32)
    visitors = patterns.sum(axis=0)
    masses = _mass(visitors) * np.bincount(kind.ravel(), is_area[useful], len(kept))
    rng, peaks, sums = np.random.default_rng(0), [], []
    for _ in range(_PERMUTATIONS // _AT_ONCE):
        in_second = rng.permuted(np.tile(np.arange(matches) >= first, (_AT_ONCE, 1)), axis=1)
        is_lost = in_second.astype(np.float32) @ patterns == 0
        peaks.append((is_lost * visitors).max(axis=1, initial=1))
        sums.append(is_lost @ masses)
    busiest, widest = np.quantile(
        [np.concatenate(peaks), np.concatenate(sums)], 1 - _SIGNIFICANT, axis=1, method="higher"
    )
    return float(busiest), float(widest) * (1 + 1e-6)
