"""The choices that a discrete branch holds. Unity records any, whatever size was declared."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Ints
from playmimic.core.errors import InputError
from playmimic.recordings.formats.unity.records import DemoFile


class Branches:
    """Over all the files that declare the same action, so that one bot can learn from them."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._ranges: dict[tuple[int, ...], Ints] = {}
        for path in paths:
            with suppress(InputError):  # The import meets it again, and names it.
                self._add(DemoFile(path))

    def space(self, demo: DemoFile) -> spaces.MultiDiscrete:
        low, high = self._range(demo)
        return spaces.MultiDiscrete(high - low + 1, start=low)

    def notes(self, demo: DemoFile) -> list[str]:
        ranges = zip(demo.branches, *self._range(demo), strict=True)
        return [
            f"Discrete branch {number} is declared with size {size}, and was widened to the "
            f"choices {low} to {high}, which the recordings hold."
            for number, (size, low, high) in enumerate(ranges, 1)
            if high - low + 1 != size
        ]

    def _add(self, demo: DemoFile) -> None:
        low, high = self._range(demo)
        for record in demo.records(sensors=False) if demo.branches else ():
            if record.action.size:
                choices = record.action[demo.axes :].astype(np.int64)
                low[:], high[:] = np.minimum(low, choices), np.maximum(high, choices)

    def _range(self, demo: DemoFile) -> Ints:
        declared = np.outer([0, 1], np.array(demo.branches, np.int64) - 1)
        return self._ranges.setdefault((demo.axes, *demo.branches), declared)
