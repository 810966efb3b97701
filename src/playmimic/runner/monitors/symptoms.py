"""How a broken picture shows in the figures that are taken of it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playmimic.core.arrays import Bools, Floats
from playmimic.runner.monitors.pictures import NEARLY_BLANK, PictureStats

_MIN_MAGENTA, _PLAIN_MAGENTA, _MIN_NOISE = 0.002, 0.02, 0.015  # of the pixels
_FLICKERING_COLOURS, _STEADY_COLOURS = 3, 12  # more than usual
_MIN_SEAMS = 5


class Symptom(NamedTuple):
    words: str
    strength: Callable[[PictureStats], Floats]  # of each picture
    shows: Callable[[PictureStats, PictureStats], Bools]  # beside what is usual in this game
    is_plain: Callable[[float], bool]  # At this strength it is a fault, with nothing to compare.


def _has_blocks(seen: PictureStats, usual: PictureStats) -> Bools:
    is_many = seen.colours - usual.colours >= max(_STEADY_COLOURS, usual.colours)
    return np.asarray(is_many | flickers(seen, usual))


def flickers(seen: PictureStats, usual: PictureStats) -> Bools:
    """New scenery keeps its colours and its shapes from one picture to the next."""
    has_more = seen.colours - usual.colours >= _FLICKERING_COLOURS
    has_new = seen.new_colours >= _FLICKERING_COLOURS + 2 * usual.new_colours
    return np.asarray((has_more & has_new) | (seen.seams >= _MIN_SEAMS + 2 * usual.seams))


SYMPTOMS = {
    "blank": Symptom(
        "is black or blank",
        lambda seen: 1 / (seen.content + 1e-5),
        lambda seen, usual: (
            (seen.content <= min(NEARLY_BLANK, usual.content / 4))
            | (seen.contrast < usual.contrast / 12)
        ),
        lambda strength: strength > 5e4,  # Not a pixel differs.
    ),
    "magenta": Symptom(
        "has the magenta of a missing texture",
        lambda seen: seen.magenta,
        lambda seen, usual: seen.magenta > _MIN_MAGENTA + 2 * usual.magenta + seen.noise / 20,
        lambda strength: strength >= _PLAIN_MAGENTA,
    ),
    "noise": Symptom(
        "has noise",
        lambda seen: seen.noise,
        lambda seen, usual: seen.noise > _MIN_NOISE + 2 * usual.noise,
        lambda strength: False,
    ),
    "blocks": Symptom(
        "has blocks that do not belong",
        lambda seen: seen.colours + seen.new_colours + 2 * seen.seams,
        _has_blocks,
        lambda strength: False,
    ),
    "frozen": Symptom(
        "is frozen while the game moves on",
        lambda seen: 1.0 * (seen.change == 0),
        lambda seen, usual: (seen.change == 0) & (usual.change > 0),
        lambda strength: True,
    ),
}
"""A picture is taken to have only the first that it shows."""
