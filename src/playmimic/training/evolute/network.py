"""The whole of EVOLUTE: encoders, the FF-BC stream and the energy stream."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from playmimic.agents.bots.network import PolicyOutput
from playmimic.core.controls import Controls
from playmimic.training.evolute.encoders import Encoder, Seen
from playmimic.training.evolute.energy import Energy
from playmimic.training.evolute.eyes import Eyes
from playmimic.training.evolute.fakes import Positions, Shaped
from playmimic.training.evolute.glances import Glances
from playmimic.training.evolute.inference import make_search
from playmimic.training.evolute.layers import Gated, Products, Waves, dense
from playmimic.training.evolute.pointer import Pointer
from playmimic.training.evolute.switches import Switches
from playmimic.training.evolute.view_cnn import ViewCnn
from playmimic.training.examples import Examples
from playmimic.training.settings import Settings

_CASCADE = 3


class Stream(nn.Module):
    """From the telemetry and each picture, through a cascade of dense layers, to one vector."""

    def __init__(self, waves: Waves, encoders: Sequence[Encoder], settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.telemetry = nn.Sequential(
            waves, (Products if settings.gated else dense)(waves.outputs, width)
        )
        self.encoders = nn.ModuleList(encoders)
        self.glances = Glances(width) if self.view else None
        joined = sum(part.outputs for part in (*encoders, self.glances) if part)
        self.cascade = nn.Sequential(
            nn.Linear(width + joined, width),
            *(Gated(width) if settings.gated else dense(width, width) for _ in range(_CASCADE)),
            nn.LayerNorm(width),
            nn.SiLU(),
        )

    @property
    def view(self) -> ViewCnn | None:
        return next((each for each in self.encoders if isinstance(each, ViewCnn)), None)

    def forward(self, numbers: Tensor, frames: Sequence[Tensor]) -> Seen:
        seen = [encoder(frames) for encoder in self.encoders]
        telemetry = self.telemetry(numbers)
        parts = [telemetry, *(each.features for each in seen)]
        columns = next((each.columns for each in seen if each.columns is not None), None)
        if self.glances and columns:
            found, columns = self.glances(telemetry, columns)
            parts.append(found)
        return Seen(self.cascade(torch.cat(parts, dim=1)), columns)


class Evolute(nn.Module):
    """With the method `ff-bc`, the axes are regressed by squared error instead."""

    def __init__(self, examples: Examples, eyes: Eyes, settings: Settings) -> None:
        super().__init__()
        coding, width = examples.coding, settings.width
        counts = torch.from_numpy(Controls(coding.spec).option_counts)
        self.switch_count, self.axis_count = len(counts), len(coding.axes.each)
        self.numbers = 2 * coding.features.size + 2
        self.frozen = eyes.frozen()
        has_energy = self.axis_count > 0 and settings.method == "evolute"
        is_split = settings.separate_streams and has_energy and self.switch_count
        streams = [
            Stream(Waves(self.numbers, examples.place), eyes.encoders(), settings)
            for _ in range(2 if is_split else 1)
        ]
        self.streams = nn.ModuleList(streams)

        self.regression = None if has_energy else nn.Linear(width, max(self.axis_count, 1))
        self.energy, self.search, shaped = None, None, None
        if has_energy:
            shaped = Shaped(coding.axes, *coding.axes.encode(examples.axes, examples.levels))
            view, pan = streams[-1].view, eyes.pan
            pointer = Pointer(width, shaped, view.across, pan) if view and pan else None
            self.energy = Energy(width, shaped, pointer, settings)
            self.search = make_search(self.energy, settings.inference)
        follows = None if settings.separate_streams else shaped
        self.switches = Switches(width, counts, follows, torch.tensor(examples.switch_weights))
        self.noise_shape = self.search.noise_shape if self.search else (1, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, numbers: Tensor, noise: Tensor, *frames: Tensor) -> tuple[Tensor, ...]:
        """What the bot's file computes."""
        digested = [self.digest(place, frame) for place, frame in enumerate(frames)]
        return tuple(self.weigh(numbers, noise, digested))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.frozen.eval()
        return self

    def digest(self, place: int, frames: Tensor) -> Tensor:
        """A frozen backbone's features, which training computes only once; else the frames."""
        return self.frozen[str(place)](frames) if str(place) in self.frozen else frames

    def weigh(
        self, numbers: Tensor, noise: Tensor, frames: Sequence[Tensor]
    ) -> PolicyOutput[Tensor]:
        state, seen = self._see(numbers, frames)
        if self.energy and self.search:
            at, log_p, log_q = self.search(self.energy, self.energy(seen), noise)
        else:
            assert self.regression
            offsets = self.regression(seen.features)[:, None]
            at = Positions(offsets, torch.zeros_like(offsets).long())
            log_p = torch.zeros_like(offsets[..., 0])
            log_q = log_p + 0
        shifts = self.switches.shifts(state, at)
        return PolicyOutput(self.switches(state), shifts, at.offsets, at.notches, log_p, log_q)

    def loss(
        self, numbers: Tensor, frames: Sequence[Tensor], axes: Positions, switches: Tensor
    ) -> Tensor:
        state, seen = self._see(numbers, frames)
        loss = state.new_zeros(())
        if self.switch_count:
            loss += self.switches.loss(state, axes, switches)
        if self.energy:
            loss += self.energy.loss(self.energy(seen), axes)
        elif self.regression and self.axis_count:
            misses = self.regression(seen.features) - axes.offsets[:, 0]
            loss += misses.square().sum(dim=1).mean()
        return loss

    def _see(self, numbers: Tensor, frames: Sequence[Tensor]) -> tuple[Tensor, Seen]:
        """What the stream for the switches saw, and the one for the axes."""
        seen = [stream(numbers, frames) for stream in self.streams]
        return seen[0].features, seen[-1]
