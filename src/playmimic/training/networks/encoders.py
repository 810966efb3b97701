"""Picture encoders: a small CNN, the paper's CNN for depth, and pretrained backbones."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, describe, needs_extra
from playmimic.core.words import did_you_mean, shortened

BIAS_GAIN = 4  # A bias over positions has further to go than a weight, in as many steps.
_COLOUR_JITTER = 0.2
_PATCHES_ACROSS = 34  # along the longer side, which sets the small CNN's cost
_KEYPOINTS, _KEYPOINT_FEATURES = 4, 4
_DEPTH_CNN_SIDE = 25  # the longer side after the first layer
_IMAGENET: dict[str, Any] = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class Columns(NamedTuple):
    """A view, from left to right; or the cells of a picture that is pointed at."""

    saliency: Tensor  # observations x columns: the log odds that the player turns toward it
    features: Tensor
    across: Tensor  # columns: where each is, in widths from the middle


class Encoded(NamedTuple):
    features: Tensor
    columns: Columns | None = None


class Encoder(nn.Module):
    """Is given the frames of every picture channel, and encodes those at its `indices`."""

    def __init__(self, indices: Sequence[int], outputs: int, *layers: nn.Module) -> None:
        super().__init__()
        self.indices, self.outputs, self.layers = indices, outputs, nn.Sequential(*layers)

    def forward(self, frames: Sequence[Tensor]) -> Encoded:
        return Encoded(self.layers(*(frames[index] for index in self.indices)))


def dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.SiLU())


def conv(inputs: int, outputs: int, stride: int | tuple[int, int], size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def presence(saliency: Tensor) -> Tensor:
    """Whether anything stands out, as a number of about unit size."""
    return 0.3 * (saliency.logsumexp(dim=-1, keepdim=True) - math.log(saliency.shape[-1]))


class ToImage(nn.Module):
    """Frames as a game gives them, to channels-first floats from 0 to 1."""

    def __init__(self, sample: Array) -> None:
        super().__init__()
        self.channels_first = sample.ndim >= 4 and sample.shape[-3] < min(sample.shape[-2:])
        finite = sample[np.isfinite(sample)]
        self.low, self.high = float(finite.min(initial=0)), float(finite.max(initial=0))
        if sample.dtype == np.uint8 and self.high > 127:
            self.high = 255.0
        self.high = self.high if self.high > self.low else self.low + 1
        _, self.channels, *self.size = self(torch.from_numpy(sample[:1])).shape

    def forward(self, frames: Tensor) -> Tensor:
        if frames.dim() == 3:
            frames = frames[..., None]
        if self.channels_first:
            # Colours go last in memory, where a CPU's convolutions are several times as fast.
            frames = frames.flatten(1, -3).permute(0, 2, 3, 1).contiguous()
        elif frames.dim() == 5:
            frames = frames.permute(0, 2, 3, 1, 4).flatten(3)
        frames = frames.permute(0, 3, 1, 2)
        if frames.is_floating_point():
            # A depth buffer may hold infinity or NaN where it sees the sky.
            margin = self.high - self.low
            frames = frames.nan_to_num(self.high).clamp(self.low - margin, self.high + margin)
            frames = frames - self.low
        return frames.float().mul_(1 / (self.high - self.low))


class PatchEmbedding(nn.Module):
    """Cuts pictures into patches, and whitens each: most of a raw patch is just its brightness.

    Several pictures of one size, such as colour and depth, are seen as one. Of a view it sees the
    square roots, in which a thing in the dark keeps its contrast, and trains with colour jitter.
    """

    def __init__(
        self, samples: Sequence[Array], side: int, outputs: int, *, is_view: bool = False
    ) -> None:
        super().__init__()
        self.to_images, self.is_view = [ToImage(sample) for sample in samples], is_view
        height, width = self.to_images[0].size
        self.shape = min(height, side), min(width, side)
        self.rows, self.columns = height // self.shape[0], width // self.shape[1]
        # With jitter too, or whitening would blow up the colours that only jitter brings in.
        images = self._images([torch.from_numpy(sample) for sample in samples])
        patches = functional.unfold(torch.cat(images, 1), self.shape, stride=self.shape)
        patches = patches.transpose(1, 2).flatten(0, 1).double()
        centred = patches - (mean := patches.mean(dim=0))
        variances, directions = torch.linalg.eigh(centred.T @ centred / len(patches))
        whitening = directions * (variances + 1e-4).rsqrt() @ directions.T
        self.whitening, self.mean = nn.Buffer(whitening.float()), nn.Buffer(mean.float())
        self.linear = nn.Linear(len(whitening), outputs)

    def forward(self, frames: Sequence[Tensor]) -> Tensor:
        # The whitening goes into the few weights, and not over the many patches.
        weights = self.linear.weight @ self.whitening
        kernels = weights.reshape(len(weights), -1, *self.shape)
        parts = torch.split(kernels, [each.channels for each in self.to_images], dim=1)
        first, *others = zip(self._images(frames), parts, strict=True)
        # One convolution for each picture is quicker than weaving their pixels together.
        embedded = functional.conv2d(*first, self.linear.bias - weights @ self.mean, self.shape)
        for other in others:
            embedded += functional.conv2d(*other, stride=self.shape)
        return embedded.relu_()

    def _images(self, frames: Sequence[Tensor]) -> list[Tensor]:
        images = [to_image(frame) for to_image, frame in zip(self.to_images, frames, strict=True)]
        if self.is_view:
            images = [each.abs_().sqrt_() for each in images]
        if self.is_view and self.training:
            hue, brightness = (torch.rand_like(images[0][:, :n, :1, :1]) for n in (None, 1))
            images[0] *= 1 + _COLOUR_JITTER * (hue + brightness - 1)
        return images


class SmallCnn(Encoder):
    """For a picture that does not pan, and small enough to train on a CPU.

    Its feature map is read coarsely as a whole, and by a spatial softmax: each keypoint looks for
    one kind of thing, anywhere, and tells where it is and what is there.
    """

    def __init__(self, indices: Sequence[int], samples: Sequence[Array]) -> None:
        side = math.ceil(max(ToImage(samples[indices[0]]).size) / _PATCHES_ACROSS)
        patches = PatchEmbedding([samples[index] for index in indices], side, 24)
        outputs = 64 + _KEYPOINTS * (2 + _KEYPOINT_FEATURES + 1)
        super().__init__(indices, outputs, patches, conv(24, 32, stride=2), conv(32, 32, stride=1))
        rows, columns = math.ceil(patches.rows / 2), math.ceil(patches.columns / 2)
        self.patch, self.cells = patches.shape, (rows, columns)
        stride = min(3, math.ceil(max(rows, columns) / 6))
        cells = math.ceil(rows / stride) * math.ceil(columns / stride)
        self.layout = nn.Sequential(conv(32, 16, stride), nn.Flatten(), dense(16 * cells, 64))
        self.keypoints = nn.Linear(32, _KEYPOINTS + _KEYPOINT_FEATURES)
        self.row_bias = nn.Parameter(torch.zeros(rows, 1, _KEYPOINTS))
        self.column_bias = nn.Parameter(torch.zeros(columns, _KEYPOINTS))
        ranges = (torch.linspace(-3, 3, length) for length in (rows, columns))
        self.positions = nn.Buffer(torch.cartesian_prod(*ranges))

    def forward(self, frames: Sequence[Tensor]) -> Encoded:
        return self.read(self.layers([frames[index] for index in self.indices]))

    def read(self, maps: Tensor) -> Encoded:
        layout, cells = self.layout(maps), self.keypoints(maps.permute(0, 2, 3, 1))
        saliency, what = cells.split([_KEYPOINTS, _KEYPOINT_FEATURES], dim=3)
        saliency = 2 * saliency + BIAS_GAIN * (self.row_bias + self.column_bias)
        saliency = saliency.flatten(1, 2).transpose(1, 2)
        attention = saliency.softmax(dim=2)
        found = attention @ self.positions, attention @ what.flatten(1, 2), presence(saliency)
        return Encoded(torch.cat([layout, torch.cat(found, dim=2).flatten(1)], dim=1))


def depth_cnn(index: int, sample: Array) -> Encoder:
    """The paper's: two convolutions, then three dense layers."""
    to_image = ToImage(sample)
    stride = math.ceil(max(to_image.size) / _DEPTH_CNN_SIDE)
    cells = math.prod(math.ceil(side / (2 * stride)) for side in to_image.size)
    convolutions = conv(to_image.channels, 16, stride, size=stride | 1), conv(16, 16, stride=2)
    denses = (dense(inputs, 64) for inputs in (16 * cells, 64, 64))
    return Encoder([index], 64, to_image, *convolutions, nn.Flatten(), *denses)


class Backbone(nn.Module):
    """A pretrained timm model, without its classifier."""

    def __init__(self, name: str, sample: Array) -> None:
        super().__init__()
        self.to_image, self.model = ToImage(sample), _download(name)
        config = _IMAGENET | getattr(self.model, "pretrained_cfg", {})
        self.fixed_size = config["input_size"][1:] if config.get("fixed_input_size") else None
        self.mean = nn.Buffer(torch.tensor(config["mean"]).reshape(1, -1, 1, 1))
        self.std = nn.Buffer(torch.tensor(config["std"]).reshape(1, -1, 1, 1))
        with torch.no_grad():
            self.outputs = int(self.eval()(torch.from_numpy(sample[:1])).shape[1])

    def forward(self, frames: Tensor) -> Tensor:
        images = self.to_image(frames)
        # Three colours as they are, without alpha; grey is repeated by broadcasting.
        images = images[:, :3] if images.shape[1] >= 3 else images[:, :1]
        if self.fixed_size:
            images = functional.interpolate(images, self.fixed_size, mode="bilinear")
        # Half precision pays here. In the other layers it would blur positions and densities.
        halves = frames.is_cuda and self.training and torch.cuda.is_bf16_supported(False)
        with torch.autocast(frames.device.type, torch.bfloat16, enabled=halves):
            features: Tensor = self.model((images - self.mean) / self.std)
        return features.float()

    def encoder(self, index: int, *, is_frozen: bool) -> Encoder:
        """A frozen backbone is not part of it: its frames have been through that already."""
        # A feature that hardly varies in the recordings must not be blown up in play.
        head = nn.BatchNorm1d(self.outputs, eps=1e-2), dense(self.outputs, 192)
        return Encoder([index], 192, *([] if is_frozen else [self.train()]), *head)


def _download(name: str) -> nn.Module:
    with needs_extra("train", "A pretrained --encoder"):
        import timm  # Takes seconds, and most trainings do not need it.

    if ":" not in name and not timm.is_model(name.removeprefix("timm/")):
        raise InputError(
            f'--encoder takes "small" or a timm model, and timm has no "{name}".'
            + did_you_mean(name, timm.list_models())
        )
    try:
        return timm.create_model(name.removeprefix("timm/"), pretrained=True, num_classes=0)
    except Exception as error:
        raise InputError(
            f"The pretrained weights of {name} could not be loaded "
            f"({shortened(describe(error), 120)}). "
            "They are downloaded from huggingface.co once; --encoder small needs no download."
        ) from error
