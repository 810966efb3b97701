"""When a player kept trying to move and stayed put, and when it was off the map."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import ndimage

from playmimic.compare.controls import ControlSettings, MotionModel, fit_motion_model
from playmimic.compare.paths import DistanceScale, distances_from, runs_of, strides_of, without_gaps
from playmimic.core.arrays import Bools, Floats
from playmimic.core.game import MIN_INPUT_SHARE, STILL_VIEW_SECONDS, VIEW_FREED, VIEW_STUCK
from playmimic.core.spec import Point, Spec
from playmimic.recordings.match import Match, Track

_SECONDS_TO_GET_FREE = 5
_ROUNDING = 1e-4  # of the map's size

Release: TypeAlias = Literal["never", "by itself", "by a respawn"]


class Motion(NamedTuple):
    """What a player pressed and where it was. Position t is from before action t."""

    positions: Floats
    controls: ControlSettings
    heights: Floats | None = None


class StuckLimits(NamedTuple):
    radius: float  # a player who stays within this has not got away
    steps: int  # the shortest interval that counts


class StuckInterval(NamedTuple):
    start: int
    end: int  # the last step of trying in vain
    place: Point  # where it began
    release: Release

    def overlaps(self, steps: range) -> bool:
        return self.start < steps.stop and steps.start <= self.end


class StillInterval(NamedTuple):
    """Stuck, as a game without positions told it from its picture."""

    start: int
    end: int  # the step by which it was plain
    was_freed: bool


@dataclass(frozen=True)
class StuckRule:
    scale: DistanceScale
    limits: StuckLimits
    models: dict[
        tuple[bool, ...], MotionModel
    ]  # an imported table may lay its controls out otherwise

    @classmethod
    def fit(
        cls, reference: Sequence[Motion], tested: Sequence[Motion], spec: Spec, longest_match: int
    ) -> "StuckRule":
        """The reference, if there is one, sets the pace. All matches show what the controls do."""
        scale = DistanceScale.fit([motion.positions for motion in reference or tested], spec)
        # A very short match must still have room for an interval.
        steps = max(min(_SECONDS_TO_GET_FREE * scale.rate, longest_match / 3), 5)
        plays: dict[tuple[bool, ...], list[tuple[ControlSettings, Floats]]] = {}
        for motion in (*reference, *tested):
            speeds = _free_speeds(motion, scale)
            plays.setdefault(motion.controls.is_choice, []).append((motion.controls, speeds))
        models = {layout: fit_motion_model(alike) for layout, alike in plays.items()}
        return cls(scale, StuckLimits(scale.radius, round(steps)), models)

    def stuck_since(self, motion: Motion) -> int | None:
        return stuck_since(motion.positions, self._pushing(motion), self.limits)

    def intervals(self, motion: Motion) -> list[StuckInterval]:
        path = without_gaps(motion.positions)
        pushing = self._pushing(motion)[: len(path)]
        intervals: list[StuckInterval] = []
        for end in _ends_of_standstills(path, pushing, self.limits):
            start = stuck_since(path[: end + 1], pushing[:end], self.limits)
            if start is None:
                continue
            if intervals and self._release(path[: end + 1], intervals[-1].end) == "never":
                start = min(start, intervals.pop().start)  # It only paused in its trying.
            x, y = path[start].tolist()
            intervals.append(StuckInterval(start, end, (x, y), self._release(path, end)))
        return intervals

    def _pushing(self, motion: Motion) -> Bools:
        pushing = self.models[motion.controls.is_choice].pushing(motion.controls)
        if motion.heights is None:
            return pushing
        # One who climbs a ladder stays put on the map, and is getting somewhere. A jump is not.
        level = ndimage.median_filter(motion.heights, self.scale.steps(2) | 1, mode="nearest")
        rise = np.abs(np.diff(level, append=level[-1]))[: len(pushing)]
        is_climbing = ndimage.uniform_filter1d(rise, self.scale.steps(1)) > self.scale.pace / 10
        return np.asarray(pushing & ~is_climbing)

    def _release(self, path: Floats, step: int) -> Release:
        return release_of(path[step:], self.scale)[0]


def release_of(path: Floats, scale: DistanceScale) -> tuple[Release, int]:
    """How a player got away from where its path begins, and after how many steps."""
    away = np.flatnonzero(distances_from(path[0], path) > scale.radius)
    if not len(away):
        return "never", len(path) - 1
    step = int(away[0])
    jumped = strides_of(path[step - 1 : step + 1])[0] > scale.teleport
    return "by a respawn" if jumped else "by itself", step


def stuck_since(positions: Floats, pushing: Bools, limits: StuckLimits) -> int | None:
    """The step from which the player kept trying to move, and stayed put until the end."""
    path = without_gaps(positions)
    # Nothing is known of a player after its last position, so that cannot count as standing.
    pushing = pushing[: len(path)]
    start = _last_arrival(path, limits.radius)
    if len(pushing) - start < limits.steps or _is_creeping(path[-limits.steps :], limits.radius):
        return None
    # A player who waits on purpose is not stuck, so the interval starts when the trying does.
    if pushing[-limits.steps :].mean() < MIN_INPUT_SHARE:
        return None
    trying_from = np.cumsum(pushing[start:][::-1] - MIN_INPUT_SHARE)[::-1]
    start += int(trying_from.argmax())
    return start if len(pushing) - start >= limits.steps else None


def still_intervals(match: Match, track: Track) -> list[StillInterval]:
    if not match.spec.watches_view:
        return []
    steps = round(STILL_VIEW_SECONDS * match.spec.nominal_rate)
    freed = max((step for step, name in track.events if name == VIEW_FREED), default=-1)
    stuck = (step for step, name in track.events if name == VIEW_STUCK)
    intervals = [StillInterval(max(step - steps, 0), step, step < freed) for step in stuck]
    # The picture of a game that has frozen is still too, and so is that of one that is won.
    has_other_cause = match.outcome.ending == "hang" or match.outcome.won
    return [interval for interval in intervals if interval.was_freed or not has_other_cause]


def usual_overshoot(
    bounds: Floats | None,
    recorded: Sequence[Floats],
    others: Sequence[Floats],
    scale: DistanceScale,
) -> float:
    """How far past the bounds the recordings brush, or other matches that come back in."""

    def until_last_inside(path: Floats) -> Floats:
        excess = _excess(path, bounds)
        return excess[: np.flatnonzero(excess <= 0).max(initial=-1) + 1]

    excesses = chain((_excess(path, bounds) for path in recorded), map(until_last_inside, others))
    furthest = (float(excess.max(initial=0)) for excess in excesses)
    brush = max((each for each in furthest if each < scale.radius / 2), default=0)
    return 2 * brush + _ROUNDING * scale.size


def is_inside(path: Floats, bounds: Floats | None, overshoot: float = 0) -> Bools:
    """A trip past the bounds counts from its first step, if it ever goes beyond the overshoot."""
    excess = _excess(path, bounds)
    trips, _ = ndimage.label(excess > 0)
    return np.asarray(~np.isin(trips, trips[excess > overshoot]))


def _excess(path: Floats, bounds: Floats | None) -> Floats:
    if bounds is None:
        return np.zeros(len(path))
    return np.asarray(np.maximum(*np.maximum(bounds[0] - path, path - bounds[1]).T))


def _ends_of_standstills(path: Floats, pushing: Bools, limits: StuckLimits) -> list[int]:
    """The steps at which an interval may end, the match's last among them."""
    steps, last = limits.steps, min(len(pushing), len(path) - 1)
    if last < steps:
        return []
    # Row t looks back over the `steps` actions that led to position t.
    back = {"size": steps + 1, "axis": 0, "origin": steps // 2, "mode": "nearest"}
    spans = ndimage.maximum_filter1d(path, **back) - ndimage.minimum_filter1d(path, **back)  # type: ignore[call-overload]
    tried = np.r_[0, np.cumsum(pushing[:last])]
    is_still = np.hypot(*spans[steps : last + 1].T) <= limits.radius
    is_still &= tried[steps:] - tried[:-steps] >= MIN_INPUT_SHARE * steps
    ends = []
    for run in runs_of(is_still):
        stay = path[run.start : run.stop + steps]
        distances = distances_from(np.median(stay, axis=0), stay)
        # Setting off is no longer part of it.
        is_there = distances <= np.quantile(distances, 0.75) + limits.radius / 10
        ends.append(run.start + int(np.flatnonzero(is_there)[-1]))
    return sorted({*ends, last})


def _last_arrival(path: Floats, radius: float) -> int:
    """The step at which the player came to the place where the path ends."""
    if not len(path):
        return 0
    distances = distances_from(path[-1], path)
    away = np.flatnonzero(distances > radius)
    entered = int(away[-1]) + 1 if len(away) else 0
    # Crossing the circle is still travel: skip on to where the player settled.
    settled = distances[(entered + len(path)) // 2 :].max()
    return entered + int(np.argmax(distances[entered:] <= settled + radius / 10))


def _is_creeping(path: Floats, radius: float) -> bool:
    """Slow, but getting somewhere."""
    headway = np.hypot(*(path[-1] - path[0]))
    return bool(headway > radius / 10 and headway > 0.8 * strides_of(path).sum())


def _free_speeds(motion: Motion, scale: DistanceScale) -> Floats:
    """Speeds as shares of the pace, up to the last place: if it is a trap, nothing works there."""
    path = without_gaps(motion.positions)
    strides = strides_of(path[: _last_arrival(path, scale.radius) + 1])
    speeds = np.minimum(strides[: len(motion.controls.settings)], 2 * scale.pace)
    return speeds / (scale.pace or 1)
