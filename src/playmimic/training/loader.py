"""Batches of examples. Batch number n is the same whenever it is made, so training can resume."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from playmimic.agents.bots.encoding import network_input
from playmimic.core.arrays import Array, Bools, Ints
from playmimic.core.progress import progress, remark
from playmimic.training.examples import Examples, Flags
from playmimic.training.networks.distributions import AxisValues
from playmimic.training.settings import Settings

_MAX_JITTER = 0.03  # of a standard deviation, and never more than a usual step
_JITTER_OF_CHANGES = 0.2
_PICTURES_AT_ONCE = 32


class Minibatch(NamedTuple):
    numbers: Tensor
    frames: list[Tensor]  # for a frozen backbone, its features of them
    axes: AxisValues
    switches: Tensor


class Loader:
    def __init__(self, examples: Examples, settings: Settings, device: torch.device) -> None:
        self.examples, self.device, self._settings = examples, device, settings
        self.usable = np.ones(len(examples.weights), bool)  # not where features are missing
        self._sources: list[Callable[[Ints], Array]] = [
            partial(examples.frames, index) for index in range(len(examples.coding.frame_channels))
        ]
        # Input noise, against covariate shift: an anchored axis learns to lead back to the path.
        # A column that changes at a fixed pace, or not at all within a match, is left exact.
        features = examples.coding.features
        level_gain, change_gain = np.array([features.levels.gain, features.changes.gain])
        step = np.divide(level_gain, change_gain, out=0 * level_gain, where=change_gain > 0)
        self._jitter = np.minimum(step, _MAX_JITTER), _JITTER_OF_CHANGES * (change_gain > 0)

    def batch(
        self, rows: Ints, flags: Flags[Bools], rng: np.random.Generator | None = None
    ) -> Minibatch:
        """With `rng`, the numbers are jittered. An anchored axis still names the same place."""
        examples = self.examples
        levels, changes = examples.levels[rows], examples.changes[rows]
        if rng and self._settings.jitter and examples.coding.axes.any_anchored:
            levels = levels + self._jitter[0] * rng.standard_normal(levels.shape, np.float32)
            changes = changes + self._jitter[1] * rng.standard_normal(changes.shape, np.float32)
        targets = np.where(flags.lead, examples.next_decision[rows], rows)
        offsets, notches = examples.coding.axes.encode(examples.axes[targets], levels)
        history, lead, has_route = (flag[:, None] for flag in flags)
        recalled = np.hstack([examples.facts[rows], examples.route[rows] * has_route])
        return Minibatch(
            numbers=self._tensor(network_input(levels, changes, history, lead, recalled)),
            frames=[self._tensor(source(rows)) for source in self._sources],
            axes=AxisValues(self._tensor(offsets[:, None]), self._tensor(notches[:, None])),
            switches=self._tensor(examples.switches[targets]),
        )

    def stream(
        self, first: int, size: int, shares: Flags[float], threads: int
    ) -> Generator[tuple[Ints, Minibatch]]:
        """Random batches from number `first` on, with their rows. Threads prefetch a few."""
        cumulative = np.cumsum(self.examples.weights * self.usable)

        def make(number: int) -> tuple[Ints, Minibatch]:
            rng = np.random.default_rng([self._settings.seed, number])
            drawn = np.sort(rng.random(size)) * cumulative[-1]
            rows = np.searchsorted(cumulative, drawn, side="right")
            flags = Flags(*(rng.random(size) < share for share in shares))
            return rows, self.batch(rows, flags, rng)

        if not threads:
            yield from map(make, count(first))
        # Decoding frees the GIL. A DataLoader's processes would each load PyTorch on Windows.
        with ThreadPoolExecutor(threads) as pool:
            ahead = deque(pool.submit(make, first + each) for each in range(threads + 1))
            for number in count(first + len(ahead)):
                yield ahead.popleft().result()
                ahead.append(pool.submit(make, number))

    @torch.no_grad()
    def precompute(
        self, index: int, backbone: nn.Module, cache: Path, deadline: float, *, resumed: bool
    ) -> None:
        """Serve a frozen backbone's features, kept on disk, in place of one channel's frames."""
        examples, dataset = self.examples, self.examples.dataset

        def features_of(rows: Ints) -> Array:
            return np.asarray(backbone(self._tensor(examples.frames(index, rows))).cpu())

        # The same for every training that shows this backbone the same pictures.
        digest = hashlib.sha256(f"{self._settings.encoder} {examples.coding.stride}".encode())
        for part in (dataset.step_of, dataset.positions, examples.sample_frames[index]):
            digest.update(part.tobytes())
        path = cache / f"{digest.hexdigest()[:24]}.features"
        # The pictures between two decisions are near copies, and not worth a backbone's time.
        at_decisions = np.flatnonzero(dataset.step_of % examples.coding.stride == 0)
        order = np.random.default_rng(0).permutation(at_decisions)  # so any first part is fair
        row_bytes = features_of(order[:1]).nbytes
        path.touch()
        done = path.stat().st_size // row_bytes
        if not (resumed and done):  # More examples would change the batches of a resumed run.
            with progress("Looking at the pictures") as advance, path.open("rb+") as file:
                file.seek(done * row_bytes)  # A kill may have left part of a row.
                while len(rows := order[done : done + _PICTURES_AT_ONCE]):
                    file.write(features_of(rows).tobytes())
                    done += len(rows)
                    advance(done / len(order))
                    if time.monotonic() > deadline:
                        break
            if done < len(order):
                remark(
                    f"There was time for {done:,} of {len(order):,} pictures, so the rest are "
                    "left out. Give more --minutes, or use --encoder small."
                )
        table = np.memmap(path, np.float32, "r", shape=(done, row_bytes // 4))
        table_row = np.full(len(self.usable), done)
        table_row[order] = np.arange(len(order))
        self.usable &= table_row < done
        self._sources[index] = lambda rows: np.array(table[table_row[rows]])

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
