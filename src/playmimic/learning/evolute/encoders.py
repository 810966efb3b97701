"""The networks that look at pictures."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, describe
from playmimic.core.words import did_you_mean

_SMALL_CNN_SIDE = 34  # the longer side after the first layer, which sets the cost
_SMALL_CNN_WIDTHS = [24, 32, 48]
_DEPTH_CNN_SIDE = 25


class Canvas(nn.Module):
    """Frames as a game gives them, to channels-first floats from 0 to 1."""

    def __init__(self, sample: Array) -> None:
        super().__init__()
        shape = sample.shape[1:]
        self.channels_first = len(shape) == 3 and shape[0] < min(shape[1:])
        finite = sample[np.isfinite(sample)]
        self.low, self.high = float(finite.min(initial=0)), float(finite.max(initial=0))
        if sample.dtype == np.uint8 and self.high > 127:
            self.high = 255.0
        self.high = self.high if self.high > self.low else self.low + 1
        self.channels, self.height, self.width = self(torch.from_numpy(sample[:1])).shape[1:]

    def forward(self, frames: Tensor) -> Tensor:
        if frames.dim() == 3:
            frames = frames[..., None]
        # Colours stay last in memory, where a CPU's convolutions are several times as fast.
        frames = frames.permute(0, 2, 3, 1).contiguous() if self.channels_first else frames
        frames = frames.permute(0, 3, 1, 2)
        if frames.is_floating_point():
            # A depth buffer may hold infinity or NaN where it sees the sky.
            margin = self.high - self.low
            frames = frames.nan_to_num(self.high).clamp(self.low - margin, self.high + margin)
            frames = frames - self.low
        return frames.float().mul_(1 / (self.high - self.low))


def small_cnn(canvas: Canvas, outputs: int) -> nn.Sequential:
    layers = _convolutions(canvas, _SMALL_CNN_SIDE, _SMALL_CNN_WIDTHS)
    return nn.Sequential(canvas, layers, nn.Linear(_size_after(layers, canvas), outputs), nn.SiLU())


def depth_cnn(canvas: Canvas, outputs: int) -> nn.Sequential:
    """The paper's: two convolutions, then three dense layers."""
    layers = _convolutions(canvas, _DEPTH_CNN_SIDE, [16, 16])
    sizes = [_size_after(layers, canvas), outputs, outputs]
    dense = [part for size in sizes for part in (nn.Linear(size, outputs), nn.SiLU())]
    return nn.Sequential(canvas, layers, *dense)


def _convolutions(canvas: Canvas, side: int, widths: list[int]) -> nn.Sequential:
    patch = math.ceil(max(canvas.height, canvas.width) / side)
    tile = min(patch, canvas.height), min(patch, canvas.width)
    layers = nn.Sequential()
    for inputs, outputs in zip([canvas.channels, *widths], widths, strict=False):
        layers.append(
            nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
            if layers
            else nn.Conv2d(inputs, outputs, tile, stride=tile, bias=False)
        )
        layers.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
    # Flattened, not pooled: where a thing is on the screen is what a player steers by.
    return layers.append(nn.Flatten())


@torch.no_grad()
def _size_after(layers: nn.Module, canvas: Canvas) -> int:
    size = layers.eval()(torch.zeros(1, canvas.channels, canvas.height, canvas.width)).shape[1]
    layers.train()
    return int(size)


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
        return self._features(self.canvas(frames))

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
            f"The pretrained weights of {name} could not be loaded ({describe(error):.120}). "
            "They are downloaded from huggingface.co once; --encoder small needs no download."
        ) from error
    imagenet = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    return model, imagenet | getattr(model, "pretrained_cfg", {})
