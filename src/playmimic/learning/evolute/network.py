"""The whole of EVOLUTE: encoders, the FF-BC stream and the energy stream."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.bots.network import Weighed
from playmimic.core.arrays import Array
from playmimic.core.controls import Controls
from playmimic.core.spec import Channel
from playmimic.learning.evolute.encoders import Backbone, Canvas, depth_cnn, small_cnn
from playmimic.learning.evolute.energy import Energy
from playmimic.learning.evolute.fakes import IMPOSSIBLE, Positions, Shaped
from playmimic.learning.evolute.inference import make_search
from playmimic.learning.evolute.layers import Gated, Products, dense
from playmimic.learning.examples import Examples
from playmimic.learning.settings import Settings

_PICTURE_FEATURES = 192
_DEPTH_FEATURES = 64
_CASCADE = 3


class Stream(nn.Module):
    """From the telemetry and each picture, through a cascade of dense layers, to one vector."""

    def __init__(
        self, numbers: int, encoders: Sequence[tuple[nn.Module, int]], settings: Settings
    ) -> None:
        super().__init__()
        width = settings.width
        self.telemetry = (Products if settings.gated else dense)(numbers, width)
        self.encoders = nn.ModuleList(encoder for encoder, _ in encoders)
        self.cascade = nn.Sequential(
            nn.Linear(width + sum(size for _, size in encoders), width),
            *(Gated(width) if settings.gated else dense(width, width) for _ in range(_CASCADE)),
            nn.LayerNorm(width),
            nn.SiLU(),
        )

    def forward(self, numbers: Tensor, frames: Sequence[Tensor]) -> Tensor:
        seen = [encoder(frame) for encoder, frame in zip(self.encoders, frames, strict=True)]
        state: Tensor = self.cascade(torch.cat([self.telemetry(numbers), *seen], dim=1))
        return state


class Evolute(nn.Module):
    """With the method `ff-bc`, the axes are regressed by squared error instead."""

    undeclared: Tensor

    def __init__(self, examples: Examples, samples: Sequence[Array], settings: Settings) -> None:
        """`samples` holds a few frames of each picture channel, to size and scale the encoders."""
        super().__init__()
        coding, width = examples.coding, settings.width
        counts = torch.from_numpy(Controls(coding.spec).option_counts)
        self.switch_count, self.axis_count = len(counts), len(coding.axes.each)
        self.numbers = 2 * coding.features.size + 2
        pictures = list(zip(coding.frame_channels, map(Canvas, samples), strict=True))
        self.frozen = nn.ModuleDict(
            {
                str(place): Backbone(settings.encoder, canvas).requires_grad_(False)
                for place, (channel, canvas) in enumerate(pictures)
                if settings.is_pretrained(channel) and not settings.fine_tune
            }
        )
        has_energy = self.axis_count > 0 and settings.method == "evolute"
        streams = 2 if settings.separate_streams and has_energy and self.switch_count else 1
        self.streams = nn.ModuleList(
            Stream(
                self.numbers,
                [self._encoder(place, *each, settings) for place, each in enumerate(pictures)],
                settings,
            )
            for _ in range(streams)
        )

        # A button is a choice of two: the cross-entropy is then the paper's binary one.
        counts = counts if self.switch_count else torch.ones(1)
        self.register_buffer(
            "undeclared", (torch.arange(counts.max().item()) >= counts[:, None]) * IMPOSSIBLE
        )
        self.switches = nn.Linear(width, self.undeclared.numel())
        self.regression = None if has_energy else nn.Linear(width, max(self.axis_count, 1))
        self.energy, self.search = None, None
        if has_energy:
            shaped = Shaped(coding.axes, *coding.axes.encode(examples.axes, examples.levels))
            self.energy = Energy(width, shaped, settings)
            self.search = make_search(self.energy, settings.inference)
        self.noise_shape = self.search.noise_shape if self.search else (1, 1)
        self.to(memory_format=torch.channels_last)

    @property
    def is_fine_tuned(self) -> bool:
        return any(isinstance(module, Backbone) for module in self.streams.modules())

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

    def weigh(self, numbers: Tensor, noise: Tensor, frames: Sequence[Tensor]) -> Weighed[Tensor]:
        logits, state = self._see(numbers, frames)
        if self.energy and self.search:
            at, log_p, log_q = self.search(self.energy, self.energy(state), noise)
            return Weighed(logits, at.offsets, at.notches, log_p, log_q)
        assert self.regression
        offsets = self.regression(state)[:, None]
        certain = torch.zeros_like(offsets[..., 0])
        return Weighed(logits, offsets, torch.zeros_like(offsets).long(), certain, certain + 0)

    def loss(
        self, numbers: Tensor, frames: Sequence[Tensor], axes: Positions, switches: Tensor
    ) -> Tensor:
        logits, state = self._see(numbers, frames)
        loss = logits.new_zeros(())
        if self.switch_count:
            loss += functional.cross_entropy(logits.transpose(1, 2), switches) * self.switch_count
        if self.energy:
            loss += self.energy.loss(self.energy(state), axes)
        elif self.regression and self.axis_count:
            loss += (
                functional.mse_loss(self.regression(state), axes.offsets[:, 0]) * self.axis_count
            )
        return loss

    def _see(self, numbers: Tensor, frames: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The switches' logits, and the state for the axes."""
        # Half precision pays in the convolutions of a GPU, and would blur a density.
        halve = numbers.is_cuda and self.training and bool(frames) and _has_bfloat16()
        with torch.autocast("cuda", torch.bfloat16) if halve else nullcontext():
            states = [stream(numbers, frames).float() for stream in self.streams]
        logits = self.switches(states[0]).unflatten(1, self.undeclared.shape) + self.undeclared
        return logits, states[-1]

    def _encoder(
        self, place: int, channel: Channel, canvas: Canvas, settings: Settings
    ) -> tuple[nn.Module, int]:
        if channel.role == "depth":
            return depth_cnn(canvas, _DEPTH_FEATURES), _DEPTH_FEATURES
        if not settings.is_pretrained(channel):
            return small_cnn(canvas, _PICTURE_FEATURES), _PICTURE_FEATURES
        tuned = [Backbone(settings.encoder, canvas)] if settings.fine_tune else []
        backbone = tuned[0] if tuned else self.frozen[str(place)]
        assert isinstance(backbone, Backbone)
        size = backbone.outputs
        head = nn.BatchNorm1d(size), nn.Linear(size, _PICTURE_FEATURES), nn.SiLU()
        return nn.Sequential(*tuned, *head), _PICTURE_FEATURES


def _has_bfloat16() -> bool:
    return bool(torch.cuda.is_bf16_supported(including_emulation=False))
