"""The networks that look at pictures."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, describe
from playmimic.core.words import did_you_mean, shortened
from playmimic.training.evolute.layers import dense

_DEPTH_CNN_SIDE = 25  # the longer side after the first layer


class Canvas(nn.Module):
    """Frames as a game gives them, to channels-first floats from 0 to 1."""

    def __init__(self, sample: Array) -> None:
        super().__init__()
        shape = sample.shape[1:]
        self.channels_first = len(shape) >= 3 and shape[-3] < min(shape[-2:])
        finite = sample[np.isfinite(sample)]
        self.low, self.high = float(finite.min(initial=0)), float(finite.max(initial=0))
        if sample.dtype == np.uint8 and self.high > 127:
            self.high = 255.0
        self.high = self.high if self.high > self.low else self.low + 1
        self.channels, self.height, self.width = self(torch.from_numpy(sample[:1])).shape[1:]

    def forward(self, frames: Tensor) -> Tensor:
        if frames.dim() == 3:
            frames = frames[..., None]
        if frames.dim() == 5 and self.channels_first:
            frames = frames.flatten(1, 2)
        elif frames.dim() == 5:
            frames = frames.permute(0, 2, 3, 1, 4).flatten(3)
        # Colours stay last in memory, where a CPU's convolutions are several times as fast.
        frames = frames.permute(0, 2, 3, 1).contiguous() if self.channels_first else frames
        frames = frames.permute(0, 3, 1, 2)
        if frames.is_floating_point():
            # A depth buffer may hold infinity or NaN where it sees the sky.
            margin = self.high - self.low
            frames = frames.nan_to_num(self.high).clamp(self.low - margin, self.high + margin)
            frames = frames - self.low
        return frames.float().mul_(1 / (self.high - self.low))


class Columns(NamedTuple):
    """A view, from left to right."""

    interest: Tensor  # observations x columns: the log odds that the player turns toward it
    features: Tensor
    across: Tensor  # columns: where each is, in widths from the middle


class Seen(NamedTuple):
    features: Tensor
    columns: Columns | None = None


class Encoder(nn.Module):
    """Is given the frames of every picture channel, and looks at its own."""

    outputs: int


class DepthCnn(Encoder):
    """The paper's: two convolutions, then three dense layers."""

    outputs = 64

    def __init__(self, place: int, canvas: Canvas) -> None:
        super().__init__()
        self.place = place
        sides = canvas.height, canvas.width
        stride = math.ceil(max(sides) / _DEPTH_CNN_SIDE)
        cells = math.prod(math.ceil(side / (2 * stride)) for side in sides)
        self.layers = nn.Sequential(
            canvas,
            *convolution(canvas.channels, 16, stride | 1, stride),
            *convolution(16, 16, 3, stride=2),
            nn.Flatten(),
            *(dense(size, self.outputs) for size in (16 * cells, self.outputs, self.outputs)),
        )

    def forward(self, frames: Sequence[Tensor]) -> Seen:
        return Seen(self.layers(frames[self.place]))


def convolution(
    inputs: int, outputs: int, size: int, stride: int | tuple[int, int]
) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    ]


class Pretrained(Encoder):
    """A frozen backbone is not part of it: its frames have been through that already."""

    outputs = 192

    def __init__(self, place: int, backbone: "Backbone", *, is_frozen: bool) -> None:
        super().__init__()
        self.place = place
        self.layers = nn.Sequential(
            *([] if is_frozen else [backbone]),
            # A feature that hardly varies in the recordings must not be blown up in play.
            nn.BatchNorm1d(backbone.outputs, eps=1e-2),
            dense(backbone.outputs, self.outputs),
        )

    def forward(self, frames: Sequence[Tensor]) -> Seen:
        return Seen(self.layers(frames[self.place]))


class Backbone(nn.Module):
    """A pretrained timm model, without its classifier."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, canvas: Canvas) -> None:
        super().__init__()
        self.canvas = canvas
        self.model, config = _pretrained(name)
        self.fixed_size = config["input_size"][1:] if config.get("fixed_input_size") else None
        self.register_buffer("mean", torch.tensor(config["mean"]).reshape(1, -1, 1, 1))
        self.register_buffer("std", torch.tensor(config["std"]).reshape(1, -1, 1, 1))
        with torch.no_grad():
            blank = torch.zeros(1, canvas.channels, canvas.height, canvas.width)
            self.outputs = int(self.eval()._features(blank).shape[1])

    def forward(self, frames: Tensor) -> Tensor:
        pictures = self.canvas(frames)
        if not (frames.is_cuda and self.training and torch.cuda.is_bf16_supported(False)):
            return self._features(pictures)
        # Half precision pays here. In the other layers it would blur positions and densities.
        with torch.autocast("cuda", torch.bfloat16):
            return self._features(pictures).float()

    def _features(self, pictures: Tensor) -> Tensor:
        # Three colours as they are, without alpha; grey is repeated by broadcasting.
        pictures = pictures[:, :3] if pictures.shape[1] >= 3 else pictures[:, :1]
        if self.fixed_size:
            pictures = functional.interpolate(pictures, self.fixed_size, mode="bilinear")
        features: Tensor = self.model((pictures - self.mean) / self.std)
        return features


def _pretrained(name: str) -> tuple[nn.Module, dict[str, Any]]:
    import timm  # Takes seconds, and most trainings do not need it.

    if ":" not in name and not timm.is_model(name.removeprefix("timm/")):
        raise InputError(
            f'--encoder takes "small" or a timm model, and timm has no "{name}".'
            + did_you_mean(name, timm.list_models())
        )
    try:
        model = timm.create_model(name.removeprefix("timm/"), pretrained=True, num_classes=0)
    except Exception as error:
        raise InputError(
            f"The pretrained weights of {name} could not be loaded "
            f"({shortened(describe(error), 120)}). "
            "They are downloaded from huggingface.co once; --encoder small needs no download."
        ) from error
    imagenet = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    return model, imagenet | getattr(model, "pretrained_cfg", {})
