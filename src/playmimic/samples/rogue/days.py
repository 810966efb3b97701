"""Any number of days in play at once. The ordinary game is one of them."""

from collections.abc import Collection
from typing import Self

import numpy as np

from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.samples.rogue.feature_names import NAMES, PAPERS
from playmimic.samples.rogue.features import describe
from playmimic.samples.rogue.paths import RINGS
from playmimic.samples.rogue.rules import advance
from playmimic.samples.rogue.state import MOVES, SIDE, STATE

_SPARE = np.zeros(2, STATE)
_RINGS = np.zeros((3, RINGS), np.int64)


class Days:
    """A `playmimic.core.batch.Batch`."""

    def __init__(self, states: Array) -> None:
        self.states = states

    def look(self, columns: Collection[int] = range(len(NAMES))) -> tuple[Floats, Bools]:
        width = len(PAPERS) if max(columns, default=0) < len(PAPERS) else len(NAMES)
        features = np.zeros((len(self.states), len(MOVES), width), np.float32)
        masks = np.empty(features.shape[:2], bool)
        describe(self.states, features, masks, _SPARE, _RINGS)
        return features, masks

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        rewards = np.empty(len(self.states))
        advance(self.states, actions.astype(np.int64, copy=False), rewards)
        is_dead = self.states["food"] <= 0
        has_won = ~is_dead & (self.states["player"] == self.states["exit"])
        return rewards, is_dead | has_won, has_won

    def positions(self) -> Floats:
        rows, columns = np.divmod(self.states["player"], SIDE)
        return np.column_stack([columns + 0.5, rows + 0.5])

    def take(self, rows: Ints) -> Self:
        # As plain bytes, NumPy copies records many times faster.
        return type(self)(self.states.view(f"V{STATE.itemsize}")[rows].view(STATE))
