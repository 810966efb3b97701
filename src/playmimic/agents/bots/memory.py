"""What a bot carries through a match: facts about its past, and the route that it has chosen."""

import math
import random

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from playmimic.core.arrays import Array, Bools, Floats
from playmimic.core.pictures import as_rgb
from playmimic.core.stored import Stored

VIEW_SIDE = 48  # pixels along the longer side of the picture that is described, at least
_ROWS, _COLUMNS, _SHADES = 9, 12, 4
COLOUR_SIGNALS, CELL_SIGNALS = 5 * _SHADES**3, 3 * _ROWS * _COLUMNS
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Condition(Stored):
    """On one signal: a scaled number of the observation, or after those, one of its picture."""

    signal: NonNegativeInt
    above: float = -math.inf
    up_to: float = math.inf


class Cue(Stored):
    conditions: tuple[Condition, ...] = Field(min_length=1)

    def is_in(self, signals: Floats) -> Bools:
        met = [
            (each.above < signals[..., each.signal]) & (signals[..., each.signal] <= each.up_to)
            for each in self.conditions
        ]
        return np.asarray(np.logical_and.reduce(met))


class Fact(Stored):
    """A latch. Its cue sets it, and it holds until its reset, for some decisions, or for good."""

    cue: Cue
    reset: Cue | None = None
    lasts: PositiveInt | None = None

    @property
    def signal(self) -> int:
        """The one whose value at the last cue or reset is kept too."""
        return self.cue.conditions[0].signal

    @property
    def signals(self) -> set[int]:
        return {each.signal for cue in (self.cue, self.reset) if cue for each in cue.conditions}


class Route(Stored):
    visits: tuple[bool, ...]  # for each optional place
    matches: PositiveInt  # of the recordings


class Memory(Stored):
    facts: tuple[Fact, ...] = ()
    view: str | None = None  # the picture channel, if a fact is about it
    routes: tuple[Route, ...] = ()

    @field_validator("routes")
    @classmethod
    def _must_agree(cls, routes: tuple[Route, ...]) -> tuple[Route, ...]:
        if len({len(route.visits) for route in routes}) > 1:
            raise ValueError("the routes are not all of the same places")
        return routes

    @property
    def places(self) -> int:
        return len(self.routes[0].visits) if self.routes else 0

    @property
    def size(self) -> int:
        """Among the network's inputs: whether each fact holds, each one's value, and the route."""
        return 2 * len(self.facts) + self.places

    def route_for(self, seed: int | None) -> Floats:
        """1 for each place that the match is to visit, and -1 for the others."""
        # A low-discrepancy sequence: any few seeds in a row take the routes in about their shares.
        uniform = random.random() if seed is None else int(seed) % 2**32 * _GOLDEN_RATIO % 1
        ends = np.cumsum([route.matches for route in self.routes])
        route = self.routes[np.searchsorted(ends, uniform * ends[-1], side="right")]
        return np.where(route.visits, 1.0, -1.0)


class Recall:
    """A bot's memory in one match."""

    def __init__(self, memory: Memory, *, takes_route: bool, seed: int | None) -> None:
        self._facts = memory.facts
        self._ages = np.full(len(memory.facts), np.inf)  # decisions since each was set
        self._values = np.zeros(len(memory.facts))
        self._route = memory.route_for(seed) if takes_route else np.zeros(memory.places)

    def update(self, signals: Floats) -> Floats:
        """Call it at each decision. Gives the network's inputs."""
        if not self._facts:
            return self._route
        self._ages += 1
        for index, fact in enumerate(self._facts):
            is_set = fact.cue.is_in(signals)
            if is_set or (fact.reset and fact.reset.is_in(signals)):
                self._ages[index] = 0 if is_set else np.inf
                self._values[index] = signals[fact.signal]
            elif self._ages[index] == fact.lasts:
                self._ages[index] = np.inf
        return np.concatenate([np.where(self._ages < np.inf, 1, -1), self._values, self._route])


def describe_picture(frame: Array) -> Floats:
    """How much of each colour there is, in all and in each half; then a thumbnail. From 0 to 1."""
    picture = as_rgb(frame)
    height, width, _ = picture.shape
    colours = picture // (256 // _SHADES) @ np.array([_SHADES**2, _SHADES, 1], np.uint8)
    top, left = (
        np.bincount(half.ravel(), minlength=_SHADES**3)
        for half in (colours[: height // 2], colours[:, : width // 2])
    )
    whole = np.bincount(colours.ravel(), minlength=_SHADES**3)
    # The root, so that a small thing of a rare colour counts.
    shares = np.sqrt(np.concatenate([whole, top, whole - top, left, whole - left]) / colours.size)
    cells = picture.astype(np.float32) / 255
    for axis, parts in enumerate((_ROWS, _COLUMNS)):
        starts = np.arange(parts) * cells.shape[axis] // parts
        cells = np.add.reduceat(cells, starts, axis) / max(cells.shape[axis] / parts, 1)
    return np.concatenate([shares, cells.ravel()], dtype=np.float32)
