"""A frozen backbone's features, computed once and kept on disk."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from playmimic.core.arrays import Array, Bools, Ints
from playmimic.core.progress import progress, remark
from playmimic.training.examples import Examples

_ROWS_AT_ONCE = 32


def name_of_features(examples: Examples, encoder: str, sample: Array) -> str:
    """The same for every training that shows this backbone the same pictures."""
    recorded = examples.recorded
    digest = hashlib.sha256(f"{encoder} {examples.coding.stride}".encode())
    for part in (recorded.step_of, recorded.positions, sample):
        digest.update(part.tobytes())
    return f"{digest.hexdigest()[:24]}.features"


class FeatureFile:
    """Rows are appended in a shuffled order, so that any first part is a fair sample."""

    def __init__(self, path: Path, wanted: Bools, digest: Callable[[Ints], Array]) -> None:
        self._path, self._digest = path, digest
        self._order = np.random.default_rng(0).permutation(np.flatnonzero(wanted))
        self.place_of = np.full(len(wanted), len(wanted))
        self.place_of[self._order] = np.arange(len(self._order))
        self._width = digest(self._order[:1]).shape[1]
        path.touch()
        self._open()

    def __call__(self, rows: Ints) -> Array:
        return np.array(self._table[self.place_of[rows]])

    def fill(self, deadline: float) -> None:
        title = "Looking at the pictures"
        with progress(title) as advance, self._path.open("rb+") as file:
            # A kill may have left part of a row.
            file.seek(self.filled * self._width * 4)
            for start in range(self.filled, len(self._order), _ROWS_AT_ONCE):
                file.write(self._digest(self._order[start : start + _ROWS_AT_ONCE]).tobytes())
                advance(start / len(self._order))
                if time.monotonic() > deadline:
                    break
        self._open()
        if self.filled < len(self._order):
            remark(
                f"There was time for {self.filled:,} of {len(self._order):,} pictures, so the "
                "rest are left out. Give more --minutes, or use --encoder small."
            )

    def _open(self) -> None:
        self.filled = self._path.stat().st_size // (self._width * 4)
        if self.filled:
            self._table = np.memmap(self._path, np.float32, "r", shape=(self.filled, self._width))
