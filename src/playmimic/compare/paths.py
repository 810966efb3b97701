"""Paths as arrays of positions, and the distances that count as near in a game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Bools, Floats
from playmimic.core.spec import Point, Spec

FARTHEST = 1e150  # squares of distances stay finite
_SECONDS_OF_TRAVEL = 0.5
_WIDEST_SHARE_OF_MAP = 0.05
_SPOT_SHARE_OF_MAP = 0.04
_LOOSEST_BOUNDS = 4  # times the area visited


@dataclass(frozen=True)
class DistanceScale:
    """Worked out from how a game's players move, and never from its units."""

    pace: float  # the distance of a step, for a player who is under way
    rate: float  # steps in a second
    size: float  # the map's diagonal
    radius: float  # a player who stays within this has not got away

    @classmethod
    def fit(cls, paths: Sequence[Floats], spec: Spec) -> "DistanceScale":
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
    def teleport(self) -> float:
        """A longer step is a respawn, and not travel."""
        return max(self.radius, 3 * self.pace) or np.inf

    def steps(self, seconds: float) -> int:
        return max(1, round(seconds * self.rate))


def known_rows(path: Floats) -> Floats:
    """The rows that hold a position. An infinite one is kept, as very far away."""
    rows = np.asarray(path, float)
    rows = rows if rows.ndim == 2 else rows.reshape(-1, 2)
    known: Floats = rows[~np.isnan(rows).any(axis=1)].clip(-FARTHEST, FARTHEST)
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
    is_usable = (np.abs(corners) < FARTHEST).all() and np.ptp(corners, axis=0).any()
    return corners if is_usable else None


def as_point(row: Floats) -> Point:
    return float(row[0]), float(row[1])


def without_gaps(positions: Floats) -> Floats:
    """The path with its unknown positions filled in from those on either side."""
    known = np.flatnonzero(~np.isnan(positions).any(axis=1))
    if not len(known):
        return np.empty((0, 2))
    steps = np.arange(known[-1] + 1)
    return np.column_stack([np.interp(steps, known, axis) for axis in known_rows(positions).T])


def strides_of(path: Floats) -> Floats:
    return np.asarray(np.hypot(*np.diff(path, axis=0).T))


def distances_from(place: Sequence[float] | Floats, path: Floats) -> Floats:
    return np.asarray(np.hypot(*(path - place).T))


def _pace(paths: Sequence[Floats]) -> float:
    paces = []
    for strides in map(strides_of, paths):
        if strides.any():
            # The filter drops respawns. Weighing by distance drops trembling against a wall.
            moves = ndimage.median_filter(strides[strides > 0], size=3, mode="mirror")
            paces.append(np.quantile(moves, 0.5, weights=moves, method="inverted_cdf"))
    return float(np.quantile(paces, 0.75)) if paces else 0.0


def runs_of(flags: Bools) -> Iterator[range]:
    """The stretches of steps in which something holds."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return map(range, edges[::2], edges[1::2])
