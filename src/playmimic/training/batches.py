"""Batches of examples. Batch number n is the same whenever it is made, so training can resume."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from playmimic.agents.bots.encoding import network_input
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.training.evolute.fakes import Positions
from playmimic.training.examples import Examples

FrameSource: TypeAlias = Callable[[Ints], Array]
"""Gives one channel's frames, or a frozen backbone's features of them, for some rows."""


class Batch(NamedTuple):
    numbers: Tensor
    frames: list[Tensor]
    axes: Positions
    switches: Tensor


class Mix(NamedTuple):
    """The share of examples that are shown with history, and that are taught with a lead."""

    history: float
    lead: float


class Batches:
    def __init__(
        self, examples: Examples, sources: Sequence[FrameSource], device: torch.device
    ) -> None:
        self.examples, self.device = examples, device
        self._sources = sources

    def of(
        self, rows: Ints, history: Bools, lead: Bools, rng: np.random.Generator | None = None
    ) -> Batch:
        """With `rng`, the numbers are jittered. An anchored axis still names the same place."""
        examples = self.examples
        levels, changes = examples.levels[rows], examples.changes[rows]
        if rng:
            levels, changes = (
                table + spread * rng.standard_normal(table.shape, np.float32)
                for table, spread in zip((levels, changes), examples.jitter, strict=True)
            )
        taught = np.where(lead, examples.next_decision[rows], rows)
        offsets, notches = examples.coding.axes.encode(examples.axes[taught], levels)
        numbers = network_input(levels, changes, history[:, None], lead[:, None])
        return Batch(
            numbers=self._tensor(numbers),
            frames=[self._tensor(source(rows)) for source in self._sources],
            axes=Positions(self._tensor(offsets[:, None]), self._tensor(notches[:, None])),
            switches=self._tensor(examples.switches[taught]),
        )

    def stream(
        self, *, first: int, size: int, mix: Mix, seed: int, threads: int
    ) -> Generator[Batch]:
        """Random batches from number `first` on. With threads, a few are made ahead."""
        cumulative: Floats = np.cumsum(self.examples.weights)

        def make(number: int) -> Batch:
            rng = np.random.default_rng([seed, number])
            row, history, lead = rng.random((3, size))
            rows = np.searchsorted(cumulative, np.sort(row) * cumulative[-1], side="right")
            return self.of(rows, history < mix.history, lead < mix.lead, rng)

        if not threads:
            yield from map(make, count(first))
        with ThreadPoolExecutor(threads) as pool:
            ahead = deque(pool.submit(make, first + place) for place in range(threads + 1))
            for number in count(first + len(ahead)):
                yield ahead.popleft().result()
                ahead.append(pool.submit(make, number))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
