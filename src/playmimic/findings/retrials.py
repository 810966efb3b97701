"""Recordings played again in this build: one that is now stopped at a place shows a change."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from playmimic.compare.yardstick import Yardstick, distances_from
from playmimic.core.arrays import Floats
from playmimic.core.spec import Point
from playmimic.core.words import count
from playmimic.findings.places import within
from playmimic.findings.trials import Inquiry

_SECONDS_AROUND = 3.0  # from the place, within which whatever stops a recording must lie
_SECONDS_TO_FALL_BEHIND = 1.5
SECONDS_PAST = _SECONDS_AROUND + _SECONDS_TO_FALL_BEHIND  # for which a recording is followed on


class Retried(NamedTuple):
    got_there: int
    stopped: int

    @property
    def is_blocked(self) -> bool:
        """One alone may have met an opponent there, in a build with other random numbers."""
        return self.stopped > 1 and not self.got_there

    def in_words(self) -> str | None:
        if self.got_there:
            return "an older match that was played again in this build got through"
        if self.stopped:
            matches = count(self.stopped, "older match")
            return f"{matches} played again in this build kept to the old path, up to here"
        return None


def retried_at(places: Sequence[Point], radius: float, inquiry: Inquiry) -> Retried:
    results = [
        one.result for one in inquiry.retrials if within(np.array([one.place]), places, radius)
    ]
    return Retried(results.count("got there"), results.count("stopped"))


def retrial_result(
    then: Floats, now: Floats, step: int, yardstick: Yardstick
) -> Literal["got there", "stopped", "parted"]:
    """From both paths, where the recording had got to the place at `step`."""
    rows = min(len(then), len(now))
    parted = np.flatnonzero((then[:rows] != now[:rows]).any(axis=1))
    if not len(parted) or parted[0] > step + yardstick.steps(_SECONDS_AROUND):
        return "got there" if rows > step else "parted"
    if parted[0] <= max(step - yardstick.steps(_SECONDS_AROUND), 1):
        return "parted"
    after = slice(parted[0] - 1, min(rows, parted[0] + yardstick.steps(_SECONDS_TO_FALL_BEHIND)))
    was, got = (distances_from(path[after][0], path[after])[-1] for path in (then, now))
    return "stopped" if got < was / 2 else "parted"
