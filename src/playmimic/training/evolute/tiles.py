"""The first layer of the CNNs that train from nothing."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.training.evolute.encoders import Canvas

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
        # Tinted too, or whitening would blow up the colours that only tinting brings in.
        pictures = self._pictures([torch.from_numpy(sample) for sample in samples])
        tiles = functional.unfold(torch.cat(pictures, 1), self.shape, stride=self.shape)
        tiles = tiles.transpose(1, 2).flatten(0, 1).double()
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
        first, *others = zip(pictures, torch.split(kernels, self.colours, dim=1), strict=True)
        # One convolution for each picture is quicker than weaving their pixels together.
        mixed = functional.conv2d(*first, self.mix.bias - weights @ self.mean, self.shape)
        for other in others:
            mixed += functional.conv2d(*other, stride=self.shape)
        return mixed.relu_()

    def _pictures(self, frames: Sequence[Tensor]) -> list[Tensor]:
        pictures = [canvas(frame) for canvas, frame in zip(self.canvases, frames, strict=True)]
        if self.is_view:
            pictures = [each.abs_().sqrt_() for each in pictures]
            if self.training:
                pictures[0] *= _random_tints(pictures[0])
        return pictures


def _random_tints(pictures: Tensor) -> Tensor:
    """A factor for each colour of each picture."""
    hue, brightness = (torch.rand_like(pictures[:, :colours, :1, :1]) for colours in (None, 1))
    return 1 + _MOST_TINT * (hue + brightness - 1)
