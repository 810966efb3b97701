"""What a pointer's path says of where a player meant to click.

The picture shows the target and not the way to it, so each step is taught where the pointer was
going (hindsight relabelling), and a bot points there at once.
"""

import numpy as np

from playmimic.core.arrays import Bools, Floats, Ints

_AIM_SECONDS = 2  # A longer way, or a longer hold, is steering.
_SLIP = 0.02  # of the picture, by which a click may move
_MOSTLY = 0.8


def _presses_and_releases(is_down: Bools) -> tuple[Ints, Ints]:
    changes = np.diff(is_down.astype(int), prepend=0)
    return np.flatnonzero(changes > 0), np.flatnonzero(changes < 0)


def aimed_places(places: Floats, is_down: Bools, rate: float) -> Floats:
    """For one match: in each step, the place of the coming press or release."""
    changes = np.sort(np.concatenate(_presses_and_releases(is_down)))
    steps = np.arange(len(places))
    coming = np.append(changes, -1)[np.searchsorted(changes, steps)]
    return places[np.where((coming >= 0) & (coming - steps <= _AIM_SECONDS * rate), coming, steps)]


def only_clicks(places: Floats, is_down: Bools) -> bool:
    """And hardly ever drags."""
    presses, releases = _presses_and_releases(is_down)
    slips = np.linalg.norm(places[releases] - places[presses[: len(releases)]], axis=1)
    return bool(len(slips)) and bool(np.mean(slips <= _SLIP) >= _MOSTLY)
