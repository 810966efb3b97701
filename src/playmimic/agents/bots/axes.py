"""Between an axis in the game's units and the network's view of it."""

from functools import cached_property

import numpy as np

from playmimic.core.arrays import Floats, Ints, clamp
from playmimic.core.stored import Stored


class Axis(Stored):
    """An axis is `centre + anchor . levels + scale * offset`, or else sits in a notch.

    A notch is a value that players give exactly: a stick at rest, a trigger at its end, a key.
    """

    low: float  # the range that the players used
    high: float
    rest: float
    centre: float
    scale: float
    anchor: tuple[float, ...] = ()
    notches: tuple[float, ...] = ()
    is_key: bool = False  # It was never between its notches.
    travel: float = 0.0  # the players' mean change in a step


class Axes(Stored):
    """A position is an offset and a notch number, which is 0 between the notches."""

    each: tuple[Axis, ...]

    def encode(self, values: Floats, levels: Floats) -> tuple[Floats, Ints]:
        offsets = (values - self._origins(levels)) / self._scales
        hits = values[..., None] == self.notch_values
        return offsets.astype(np.float32), hits.argmax(axis=-1)

    def decode(self, offsets: Floats, notches: Ints, levels: Floats) -> Floats:
        free = clamp(self._origins(levels) + offsets * self._scales, *self._ranges)
        return np.where(notches > 0, self.notch_values[np.arange(len(self.each)), notches], free)

    @property
    def any_anchored(self) -> bool:
        return any(axis.anchor for axis in self.each)

    @cached_property
    def notch_values(self) -> Floats:
        """By axis and notch number; NaN for number 0 and past an axis's last."""
        most = max((len(axis.notches) for axis in self.each), default=0)
        values = np.full((len(self.each), 1 + most), np.nan)
        for row, axis in zip(values, self.each, strict=True):
            row[1 : 1 + len(axis.notches)] = axis.notches
        return values

    def _origins(self, levels: Floats) -> Floats:
        origins = np.empty((*levels.shape[:-1], len(self.each)))
        for place, axis in enumerate(self.each):
            origins[..., place] = axis.centre + (levels @ axis.anchor if axis.anchor else 0)
        return origins

    @cached_property
    def _scales(self) -> Floats:
        return np.array([axis.scale for axis in self.each])

    @cached_property
    def _ranges(self) -> tuple[Floats, Floats]:
        return np.array([a.low for a in self.each]), np.array([a.high for a in self.each])
