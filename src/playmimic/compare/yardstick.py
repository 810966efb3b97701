"""How far is far in a game, worked out from how its players move and never from its units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from playmimic.compare.grid import area_visited, known_rows, usable_bounds
from playmimic.core.arrays import Floats
from playmimic.core.spec import Spec

_SECONDS_OF_TRAVEL = 0.5
_WIDEST_SHARE_OF_MAP = 0.05
_SPOT_SHARE_OF_MAP = 0.04
_LOOSEST_BOUNDS = 4  # times the area visited


@dataclass(frozen=True)
class Yardstick:
    pace: float  # the distance of a step, for a player who is under way
    rate: float  # steps in a second
    size: float  # the map's diagonal
    radius: float  # a player who stays within this has not got away

    @classmethod
    def fit(cls, paths: Sequence[Floats], spec: Spec) -> "Yardstick":
        paths = [known_rows(path) for path in paths]
        low, high = area_visited(np.concatenate(paths))
        size = visited = float(np.hypot(*(high - low)))
        if (corners := usable_bounds(spec.bounds)) is not None:
            size = float(np.hypot(*np.ptp(corners, axis=0)))
        pace, rate = _pace(paths), spec.nominal_rate
        radius = min(pace * rate * _SECONDS_OF_TRAVEL, _WIDEST_SHARE_OF_MAP * size)
        # Some games declare bounds that say nothing of the level.
        is_loose = size > _LOOSEST_BOUNDS**2 * visited > 0
        return cls(pace, rate, _LOOSEST_BOUNDS * visited if is_loose else size or 1.0, radius)

    @property
    def near(self) -> float:
        """Two things within this distance happen at one spot."""
        return max(self.radius, _SPOT_SHARE_OF_MAP * self.size)

    @property
    def very_near(self) -> float:
        """Going by a place at more than this distance says nothing of it."""
        return max(self.radius / 4, self.pace / 2)

    @property
    def leap(self) -> float:
        """A longer step is a respawn, and not travel."""
        return max(self.radius, 3 * self.pace) or np.inf

    def steps(self, seconds: float) -> int:
        return max(1, round(seconds * self.rate))


def without_gaps(positions: Floats) -> Floats:
    """The path with its unknown positions filled in from those on either side."""
    known = np.flatnonzero(~np.isnan(positions).any(axis=1))
    if not len(known):
        return np.empty((0, 2))
    steps = np.arange(known[-1] + 1)
    return np.column_stack([np.interp(steps, known, axis) for axis in known_rows(positions).T])


def strides_of(path: Floats) -> Floats:
    strides: Floats = np.hypot(*np.diff(path, axis=0).T)
    return strides


def distances_from(place: Sequence[float] | Floats, path: Floats) -> Floats:
    distances: Floats = np.hypot(*(path - place).T)
    return distances


def _pace(paths: Sequence[Floats]) -> float:
    paces = []
    for strides in map(strides_of, paths):
        if strides.any():
            # The filter drops respawns. Weighing by distance drops trembling against a wall.
            moves = ndimage.median_filter(strides[strides > 0], size=3, mode="mirror")
            paces.append(np.quantile(moves, 0.5, weights=moves, method="inverted_cdf"))
    return float(np.quantile(paces, 0.75)) if paces else 0.0
