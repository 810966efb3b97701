"""An action as two flat rows: axes, and switches (buttons and choices)."""

from typing import Any

import numpy as np

from playmimic.core.arrays import Array, Bools, Floats, Ints, Values
from playmimic.core.pointer import POINTER
from playmimic.core.spec import Channels, Spec, split

MASK = "action_mask"


def stack_channels(channels: Channels, values: Values, rows: int) -> Floats:
    """Rows of several channels as one table, with a column for each value."""
    columns = [values[channel.name].reshape(rows, channel.size) for channel in channels]
    return np.concatenate([np.empty((rows, 0)), *columns], axis=1, dtype=np.float64)


def limits_of(channels: Channels) -> tuple[Floats, Floats]:
    """The lowest and the highest allowed value of each column of `stack_channels`."""
    low, high = np.concatenate([np.empty((2, 0)), *(c.limits for c in channels)], axis=1)
    return low, high


class Controls:
    """A switch is a button or a choice. Its options count from 0, wherever the game's start."""

    def __init__(self, spec: Spec) -> None:
        self._action = spec.action
        self._axes = tuple(channel for channel in spec.action if channel.kind == "box")
        self._switches = tuple(channel for channel in spec.action if channel.kind != "box")
        self.axis_labels = [label for channel in self._axes for label in channel.labels]
        self.switch_labels = [label for channel in self._switches for label in channel.labels]
        self.axis_low, self.axis_high = limits_of(self._axes)
        first, last = limits_of(self._switches)
        self.first_options: Ints = first.astype(np.int64)
        self.option_counts: Ints = (last - first + 1).astype(np.int64)
        self.is_button: Bools = np.array(
            [c.kind == "multi_binary" for c in self._switches for _ in range(c.size)], dtype=bool
        )
        masks = [channel.size for channel in spec.observation if channel.name == MASK]
        self.is_masked = len(masks) == 1 and masks == self.option_counts.tolist()
        names = [channel.name for channel in self._axes for _ in range(channel.size)]
        own = [column for column, name in enumerate(names) if name == POINTER]
        is_absolute = len(own) == 2 and not self.axis_low[own].any()
        # The columns of its x and y among the axes, if the game has one.
        self.pointer = own if is_absolute and (self.axis_high[own] == 1).all() else []
        has_click = self.pointer and spec.click is not None and spec.click < len(self.is_button)
        self.click = spec.click if has_click else None  # among the switches

    @property
    def finite_ranges(self) -> tuple[Floats, Floats]:
        """An unbounded axis is taken to go within 1 of its one end, or of zero."""
        low = np.where(
            np.isfinite(self.axis_low), self.axis_low, np.minimum(self.axis_high - 1, -1)
        )
        return low, np.where(np.isfinite(self.axis_high), self.axis_high, np.maximum(low + 1, 1))

    def flatten(self, actions: Values) -> tuple[Floats, Ints]:
        rows = len(next(iter(actions.values())))
        switches = stack_channels(self._switches, actions, rows).astype(np.int64)
        return stack_channels(self._axes, actions, rows), switches - self.first_options

    def unflatten(self, table: Floats) -> Values:
        """Actions, from the two tables of `flatten` side by side."""
        rows = [self.assemble(*np.split(row, [len(self.axis_labels)])) for row in table]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def flatten_one(self, action: Any) -> tuple[Floats, Ints]:
        """One row of each, from an action in the game's own space."""
        parts = split(self._action, action)
        axes, switches = self.flatten({name: part[None] for name, part in parts.items()})
        return axes[0], switches[0]

    def assemble(self, axes: Floats, switches: Ints) -> Values:
        """One action, from one row of each."""
        return _cut(self._axes, axes) | _cut(self._switches, switches + self.first_options)


def _cut(channels: Channels, row: Array) -> Values:
    values, start = {}, 0
    for channel in channels:
        part = row[start : (start := start + channel.size)]
        if channel.dtype[0] != "f" and row.dtype.kind == "f":
            part = np.rint(part)
        values[channel.name] = part.astype(channel.dtype).reshape(channel.shape)
    return values
