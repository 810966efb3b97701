"""From an observation's numbers to what the network reads. Shared by training and playing."""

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
        tail = scaled - inner
        tamed: Floats = inner + np.copysign(np.log1p(np.abs(tail)), tail)
        return tamed.astype(np.float32)

    @cached_property
    def _arrays(self) -> Floats:
        return np.array([self.centre, self.gain, self.low, self.high])


class Columns(Stored):
    """Turns angles into points on a circle, and categories into one column for each value."""

    plain: tuple[int, ...]
    angles: tuple[tuple[int, float], ...]  # column, and a full turn in its units
    categories: tuple[tuple[int, float], ...]  # column, and one of its values
    largest: float  # stands for infinity, which sensors give for "nothing in range"

    def __call__(self, numbers: Floats) -> Floats:
        plain, angles, full_turns, categories, values = self._arrays
        numbers = clamp(numbers, -self.largest, self.largest)
        radians = numbers[:, angles] * (2 * np.pi / full_turns)
        parts = (
            numbers[:, plain],
            np.cos(radians),
            np.sin(radians),
            numbers[:, categories] == values,
        )
        return np.concatenate(parts, axis=1, dtype=np.float64)

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, Floats, Ints, Floats]:
        angles, full_turns = np.reshape(self.angles, (-1, 2)).T
        categories, values = np.reshape(self.categories, (-1, 2)).T
        return (
            np.array(self.plain, int),
            angles.astype(int),
            full_turns,
            categories.astype(int),
            values,
        )


class Features(Stored):
    columns: Columns
    levels: Scaler
    changes: Scaler  # of the columns, since the last decision

    @property
    def size(self) -> int:
        return len(self.levels.centre)

    def __call__(self, now: Floats, before: Floats) -> tuple[Floats, Floats]:
        """Levels and changes, from the numbers at this decision and at the last."""
        columns = self.columns(now)
        return self.levels(columns), self.changes(columns - self.columns(before))


def network_input(levels: Floats, changes: Floats, history: Bools, lead: Bools) -> Floats:
    """One network learns every way to play, and is told by two flags, each a column, which."""
    return np.concatenate([levels, changes * history, history, lead], axis=1, dtype=np.float32)
