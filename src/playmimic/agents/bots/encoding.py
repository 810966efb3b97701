"""Between a game's units and a network's. Training and playing share this."""

from functools import cached_property

import numpy as np

from playmimic.core.arrays import Bools, Floats, Ints, clamp
from playmimic.core.stored import Stored

FULL_TURNS = (2 * np.pi, 360.0)  # of an angle, in the units that games use
_LINEAR_WITHIN = 4.0


class Scaler(Stored):
    """Brings each column to about unit size. One that never varied always gives 0."""

    centre: tuple[float, ...]
    gain: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    def __call__(self, table: Floats) -> Floats:
        centre, gain, low, high = self._arrays
        # Still float64: near 10,000, float32 has only a thousand values between whole numbers.
        scaled = (clamp(table, low, high) - centre) * gain
        inner = clamp(scaled, -_LINEAR_WITHIN, _LINEAR_WITHIN)
        if not (tail := scaled - inner).any():
            return inner.astype(np.float32)
        return np.asarray(inner + np.copysign(np.log1p(np.abs(tail)), tail), np.float32)

    @cached_property
    def _arrays(self) -> Floats:
        return np.array([self.centre, self.gain, self.low, self.high])


class ColumnEncoder(Stored):
    """Turns angles into points on a circle, and categories into one-hot columns."""

    plain: tuple[int, ...]
    angles: tuple[tuple[int, float], ...]  # column, and a full turn in its units
    categories: tuple[tuple[int, float], ...]  # column, and one of its values
    largest: float  # stands for infinity, which sensors give for "nothing in range"

    @property
    def sources(self) -> list[int]:
        """For each column that it gives, the one that it comes from."""
        return [*self.plain, *(column for column, _ in (*2 * self.angles, *self.categories))]

    def __call__(self, numbers: Floats) -> Floats:
        plain, angles, full_turns, categories, values = self._arrays
        numbers = clamp(numbers, -self.largest, self.largest)
        if len(plain) == numbers.shape[1]:
            return numbers
        radians = numbers[:, angles] * (2 * np.pi / full_turns)
        one_hot = numbers[:, categories] == values
        parts = numbers[:, plain], np.cos(radians), np.sin(radians), one_hot
        return np.concatenate(parts, axis=1, dtype=np.float64)

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, Floats, Ints, Floats]:
        angles, turns = np.reshape(self.angles, (-1, 2)).T
        categories, values = np.reshape(self.categories, (-1, 2)).T
        return np.array(self.plain, int), angles.astype(int), turns, categories.astype(int), values


class Features(Stored):
    columns: ColumnEncoder
    levels: Scaler
    changes: Scaler  # of the columns, since the last decision

    @property
    def size(self) -> int:
        return len(self.levels.centre)

    def __call__(self, now: Floats, before: Floats) -> tuple[Floats, Floats]:
        """Levels and changes, from the numbers at this decision and at the last."""
        columns = self.columns(now)
        return self.levels(columns), self.changes(columns - self.columns(before))


def network_input(
    levels: Floats, changes: Floats, history: Bools, lead: Bools, recalled: Floats
) -> Floats:
    """One network learns every way to play, and is told by two flags, each a column, which."""
    parts = levels, changes * history, history, lead, recalled
    return np.concatenate(parts, axis=1, dtype=np.float32)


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
        scale, _, _ = self._arrays
        offsets = (values - self._origins(levels)) / scale
        return offsets.astype(np.float32), (values[..., None] == self.notch_values).argmax(axis=-1)

    def decode(self, offsets: Floats, notches: Ints, levels: Floats) -> Floats:
        scale, low, high = self._arrays
        free = clamp(self._origins(levels) + offsets * scale, low, high)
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
    def _arrays(self) -> Floats:
        return np.reshape([(axis.scale, axis.low, axis.high) for axis in self.each], (-1, 3)).T
