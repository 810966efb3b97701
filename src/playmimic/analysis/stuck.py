"""Whether a player ended a match stuck for good, and since when."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from playmimic.analysis.controls import Controls, Movers, learn_movers
from playmimic.analysis.grid import area_visited, known_rows, usable_bounds
from playmimic.core.arrays import Bools, Floats
from playmimic.core.spec import Spec

_SECONDS_TO_GET_FREE = 5
_SECONDS_OF_TRAVEL = 0.5
_WIDEST_SHARE_OF_MAP = 0.05
_LEAST_TRYING = 1 / 3  # of the steps: a player who taps a key is trying too
_TURNS_IN_A_SECOND = 4
_USUAL_RATE = 10


@dataclass(frozen=True)
class Motion:
    """What a player pressed and where it was. Position t is from before action t."""

    positions: Floats
    controls: Controls


@dataclass(frozen=True)
class StuckLimits:
    radius: float  # a player who stays within this has not got away
    steps: int  # the shortest spell that counts


@dataclass(frozen=True)
class StuckRule:
    limits: StuckLimits
    movers: dict[tuple[bool, ...], Movers]  # an imported table may lay its controls out otherwise

    @classmethod
    def fit(
        cls, reference: Sequence[Motion], tested: Sequence[Motion], spec: Spec, longest_match: int
    ) -> "StuckRule":
        """The reference, if there is one, sets the pace. All matches show what the controls do."""
        paths = [known_rows(motion.positions) for motion in reference or tested]
        pace = _pace(paths)
        rate = _TURNS_IN_A_SECOND if spec.turn_based else spec.rate or _USUAL_RATE
        radius = min(
            pace * rate * _SECONDS_OF_TRAVEL, _WIDEST_SHARE_OF_MAP * _map_size(paths, spec)
        )
        # A very short match must still have room for a spell.
        steps = max(min(_SECONDS_TO_GET_FREE * rate, longest_match / 3), 5)
        plays: dict[tuple[bool, ...], list[tuple[Controls, Floats]]] = {}
        for motion in (*reference, *tested):
            speeds = _free_speeds(motion, radius, pace)
            plays.setdefault(motion.controls.is_choice, []).append((motion.controls, speeds))
        movers = {layout: learn_movers(alike) for layout, alike in plays.items()}
        return cls(StuckLimits(radius, round(steps)), movers)

    def stuck_since(self, motion: Motion) -> int | None:
        pushing = self.movers[motion.controls.is_choice].pushing(motion.controls)
        return stuck_since(motion.positions, pushing, self.limits)


def stuck_since(positions: Floats, pushing: Bools, limits: StuckLimits) -> int | None:
    """The step from which the player kept trying to move, and stayed put until the end."""
    path = _without_gaps(positions)
    # Nothing is known of a player after its last position, so that cannot count as standing.
    pushing = pushing[: len(path)]
    start = _last_arrival(path, limits.radius)
    if len(pushing) - start < limits.steps or _is_creeping(path[-limits.steps :], limits.radius):
        return None
    # A player who waits on purpose is not stuck, so the spell starts when the trying does.
    if pushing[-limits.steps :].mean() < _LEAST_TRYING:
        return None
    trying_from = np.cumsum(pushing[start:][::-1] - _LEAST_TRYING)[::-1]
    start += int(trying_from.argmax())
    return start if len(pushing) - start >= limits.steps else None


def _without_gaps(positions: Floats) -> Floats:
    """The path with its unknown positions filled in from those on either side."""
    known = np.flatnonzero(~np.isnan(positions).any(axis=1))
    if not len(known):
        return np.empty((0, 2))
    steps = np.arange(known[-1] + 1)
    return np.column_stack([np.interp(steps, known, axis) for axis in known_rows(positions).T])


def _last_arrival(path: Floats, radius: float) -> int:
    """The step at which the player came to the place where the path ends."""
    if not len(path):
        return 0
    distances = np.hypot(*(path - path[-1]).T)
    away = np.flatnonzero(distances > radius)
    entered = int(away[-1]) + 1 if len(away) else 0
    # Crossing the circle is still travel: skip on to where the player settled.
    settled = distances[(entered + len(path)) // 2 :].max()
    return entered + int(np.argmax(distances[entered:] <= settled + radius / 10))


def _is_creeping(path: Floats, radius: float) -> bool:
    """Slow, but getting somewhere."""
    headway = np.hypot(*(path[-1] - path[0]))
    return bool(headway > radius / 10 and headway > 0.8 * _strides(path).sum())


def _strides(path: Floats) -> Floats:
    strides: Floats = np.hypot(*np.diff(path, axis=0).T)
    return strides


def _pace(paths: Sequence[Floats]) -> float:
    """The distance of a step, for a player who is under way."""
    paces = []
    for strides in map(_strides, paths):
        if strides.any():
            # The filter drops respawns. Weighing by distance drops trembling against a wall.
            moves = ndimage.median_filter(strides[strides > 0], size=3, mode="mirror")
            paces.append(np.quantile(moves, 0.5, weights=moves, method="inverted_cdf"))
    return float(np.quantile(paces, 0.75)) if paces else 0.0


def _map_size(paths: Sequence[Floats], spec: Spec) -> float:
    corners = usable_bounds(spec.bounds)
    low, high = area_visited(np.concatenate(paths)) if corners is None else corners
    return float(np.hypot(*(high - low)))


def _free_speeds(motion: Motion, radius: float, pace: float) -> Floats:
    """Speeds as shares of the pace, up to the last place: if it is a trap, nothing works there."""
    path = _without_gaps(motion.positions)
    strides = _strides(path[: _last_arrival(path, radius) + 1])[: len(motion.controls.settings)]
    return np.minimum(strides, 2 * pace) / (pace or 1)
