"""The first layer of the CNNs that train from nothing."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.learning.evolute.encoders import Canvas

_MOST_TINT = 0.2


class Tiles(nn.Module):
    """Cuts pictures into tiles, and whitens each: most of a raw tile is just its brightness.

    Several pictures of one size, such as colour and depth, are seen as one. Of a view it sees the
    square roots, in which a thing in the dark keeps its contrast, and trains in varying light.
    """

    mean: Tensor
    whitening: Tensor

    def __init__(
        self, samples: Sequence[Array], side: int, outputs: int, *, is_view: bool = False
    ) -> None:
        super().__init__()
        canvases = [Canvas(sample) for sample in samples]
        self.canvases, self.is_view = nn.ModuleList(canvases), is_view
        self.colours = [canvas.channels for canvas in canvases]
        height, width = canvases[0].height, canvases[0].width
        self.shape = min(height, side), min(width, side)
        self.rows, self.columns = height // self.shape[0], width // self.shape[1]
        pictures = torch.cat(self._pictures([torch.from_numpy(sample) for sample in samples]), 1)
        tiles = functional.unfold(pictures, self.shape, stride=self.shape).transpose(1, 2)
        tiles = tiles.flatten(0, 1).double()
        mean = tiles.mean(dim=0)
        variances, directions = torch.linalg.eigh((tiles - mean).T @ (tiles - mean) / len(tiles))
        whitening = directions * (variances + 1e-4).rsqrt() @ directions.T
        self.register_buffer("whitening", whitening.float())
        self.register_buffer("mean", mean.float())
        self.mix = nn.Linear(len(whitening), outputs)

    def forward(self, frames: Sequence[Tensor]) -> Tensor:
        # The whitening goes into the few weights, and not over the many tiles.
        weights = self.mix.weight @ self.whitening
        kernels = weights.reshape(len(weights), -1, *self.shape)
        pictures = self._pictures(frames)
        if self.is_view and self.training:
            _tint(pictures[0])
        first, *others = zip(pictures, torch.split(kernels, self.colours, dim=1), strict=True)
        # One convolution for each picture is quicker than weaving their pixels together.
        mixed = functional.conv2d(*first, self.mix.bias - weights @ self.mean, self.shape)
        for other in others:
            mixed += functional.conv2d(*other, stride=self.shape)
        return mixed.relu_()

    def _pictures(self, frames: Sequence[Tensor]) -> list[Tensor]:
        pictures = [canvas(frame) for canvas, frame in zip(self.canvases, frames, strict=True)]
        return [each.abs_().sqrt_() for each in pictures] if self.is_view else pictures


def _tint(pictures: Tensor) -> None:
    """Each picture's brightness, and each of its colours, by chance."""
    luck = torch.rand_like(pictures[:, :, :1, :1]) + torch.rand_like(pictures[:, :1, :1, :1])
    pictures.mul_(1 + _MOST_TINT * (luck - 1))
