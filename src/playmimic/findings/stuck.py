"""When a player kept trying to move and stayed put, and whether it ever got free."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import ndimage

from playmimic.compare.controls import InUse, Movers, learn_movers
from playmimic.compare.runs import runs_of
from playmimic.compare.yardstick import Yardstick, distances_from, strides_of, without_gaps
from playmimic.core.arrays import Bools, Floats
from playmimic.core.game import MIN_INPUT_SHARE
from playmimic.core.spec import Point, Spec

_SECONDS_TO_GET_FREE = 5

Release: TypeAlias = Literal["never", "by itself", "by a respawn"]


@dataclass(frozen=True)
class Motion:
    """What a player pressed and where it was. Position t is from before action t."""

    positions: Floats
    controls: InUse


@dataclass(frozen=True)
class StuckLimits:
    radius: float  # a player who stays within this has not got away
    steps: int  # the shortest spell that counts


@dataclass(frozen=True)
class Spell:
    start: int
    end: int  # the last step of trying in vain
    place: Point  # where it began
    release: Release


@dataclass(frozen=True)
class StuckRule:
    yardstick: Yardstick
    limits: StuckLimits
    movers: dict[tuple[bool, ...], Movers]  # an imported table may lay its controls out otherwise

    @classmethod
    def fit(
        cls, reference: Sequence[Motion], tested: Sequence[Motion], spec: Spec, longest_match: int
    ) -> "StuckRule":
        """The reference, if there is one, sets the pace. All matches show what the controls do."""
        yardstick = Yardstick.fit([motion.positions for motion in reference or tested], spec)
        # A very short match must still have room for a spell.
        steps = max(min(_SECONDS_TO_GET_FREE * yardstick.rate, longest_match / 3), 5)
        plays: dict[tuple[bool, ...], list[tuple[InUse, Floats]]] = {}
        for motion in (*reference, *tested):
            speeds = _free_speeds(motion, yardstick)
            plays.setdefault(motion.controls.is_choice, []).append((motion.controls, speeds))
        movers = {layout: learn_movers(alike) for layout, alike in plays.items()}
        return cls(yardstick, StuckLimits(yardstick.radius, round(steps)), movers)

    def stuck_since(self, motion: Motion) -> int | None:
        return stuck_since(motion.positions, self._pushing(motion), self.limits)

    def spells(self, motion: Motion) -> list[Spell]:
        path = without_gaps(motion.positions)
        pushing = self._pushing(motion)[: len(path)]
        spells: list[Spell] = []
        for end in _ends_of_standstills(path, pushing, self.limits):
            start = stuck_since(path[: end + 1], pushing[:end], self.limits)
            if start is None:
                continue
            if spells and self._release(path[: end + 1], spells[-1].end) == "never":
                start = min(start, spells.pop().start)  # It only paused in its trying.
            x, y = path[start].tolist()
            spells.append(Spell(start, end, (x, y), self._release(path, end)))
        return spells

    def _pushing(self, motion: Motion) -> Bools:
        return self.movers[motion.controls.is_choice].pushing(motion.controls)

    def _release(self, path: Floats, step: int) -> Release:
        return release_of(path[step:], self.yardstick)[0]


def release_of(path: Floats, yardstick: Yardstick) -> tuple[Release, int]:
    """How a player got away from where its path begins, and after how many steps."""
    away = np.flatnonzero(distances_from(path[0], path) > yardstick.radius)
    if not len(away):
        return "never", len(path) - 1
    step = int(away[0])
    leapt = strides_of(path[step - 1 : step + 1])[0] > yardstick.leap
    return "by a respawn" if leapt else "by itself", step


def stuck_since(positions: Floats, pushing: Bools, limits: StuckLimits) -> int | None:
    """The step from which the player kept trying to move, and stayed put until the end."""
    path = without_gaps(positions)
    # Nothing is known of a player after its last position, so that cannot count as standing.
    pushing = pushing[: len(path)]
    start = _last_arrival(path, limits.radius)
    if len(pushing) - start < limits.steps or _is_creeping(path[-limits.steps :], limits.radius):
        return None
    # A player who waits on purpose is not stuck, so the spell starts when the trying does.
    if pushing[-limits.steps :].mean() < MIN_INPUT_SHARE:
        return None
    trying_from = np.cumsum(pushing[start:][::-1] - MIN_INPUT_SHARE)[::-1]
    start += int(trying_from.argmax())
    return start if len(pushing) - start >= limits.steps else None


def _ends_of_standstills(path: Floats, pushing: Bools, limits: StuckLimits) -> list[int]:
    """The steps at which a spell may end, the match's last among them."""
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


def _free_speeds(motion: Motion, yardstick: Yardstick) -> Floats:
    """Speeds as shares of the pace, up to the last place: if it is a trap, nothing works there."""
    path = without_gaps(motion.positions)
    strides = strides_of(path[: _last_arrival(path, yardstick.radius) + 1])
    speeds = np.minimum(strides[: len(motion.controls.settings)], 2 * yardstick.pace)
    return speeds / (yardstick.pace or 1)
