"""The default eyes: a CNN small enough to train from nothing on a CPU, built to find things."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.learning.evolute.encoders import Canvas, Encoder, Seen, convolution
from playmimic.learning.evolute.fakes import Positions
from playmimic.learning.evolute.layers import dense
from playmimic.learning.panning import Pan

_TILES_ACROSS = 34  # along the longer side, which sets the cost
_TILE_FEATURES, _MAP_FEATURES, _LAYOUT_FEATURES = 24, 32, 64
_SPOTS, _SPOT_FEATURES = 4, 4
_COLUMNS_IN_CELL = 3
_BIAS_GAIN = 4  # A bias over places has further to go than a weight, in the same number of steps.


class SmallCnn(Encoder):
    """Several pictures of one size, such as colour and depth, are seen as one."""

    def __init__(self, places: Sequence[int], samples: Sequence[Array], pan: Pan | None) -> None:
        super().__init__()
        self.places = places
        self.tiles = _Tiles([samples[place] for place in places])
        self.layers = nn.Sequential(
            nn.ReLU(inplace=True),
            *convolution(_TILE_FEATURES, _MAP_FEATURES, 3, stride=2),
            *convolution(_MAP_FEATURES, _MAP_FEATURES, 3, stride=1),
        )
        rows, columns = (math.ceil(tiles / 2) for tiles in self.tiles.counts)
        stride = min(3, math.ceil(max(rows, columns) / 6))
        self.layout = nn.Sequential(
            *convolution(_MAP_FEATURES, 16, 3, stride),
            nn.Flatten(),
            dense(16 * math.ceil(rows / stride) * math.ceil(columns / stride), _LAYOUT_FEATURES),
        )
        self.spots = _Spots(rows, columns)
        self.pointer = Pointer(rows, columns, self.tiles.share_of_width, pan) if pan else None
        self.outputs = _LAYOUT_FEATURES + self.spots.outputs
        self.outputs += self.pointer.outputs if self.pointer else 0

    def forward(self, frames: Sequence[Tensor]) -> Seen:
        maps = self.layers(self.tiles([frames[place] for place in self.places]))
        cells = maps.permute(0, 2, 3, 1)
        pointed = self.pointer(cells) if self.pointer else Seen(maps.new_zeros(len(maps), 0))
        features = self.layout(maps), self.spots(cells), pointed.features
        return Seen(torch.cat(features, dim=1), pointed.columns)


class _Tiles(nn.Module):
    """Cuts pictures into tiles, and whitens each: most of a raw tile is just its brightness."""

    mean: Tensor
    whitening: Tensor

    def __init__(self, samples: Sequence[Array]) -> None:
        super().__init__()
        canvases = [Canvas(sample) for sample in samples]
        self.canvases = nn.ModuleList(canvases)
        sides = canvases[0].height, canvases[0].width
        tile = math.ceil(max(sides) / _TILES_ACROSS)
        self.shape = min(sides[0], tile), min(sides[1], tile)
        self.counts = [side // length for side, length in zip(sides, self.shape, strict=True)]
        self.share_of_width = self.shape[1] / sides[1]
        pictures = self._joined([torch.from_numpy(sample) for sample in samples])
        tiles = functional.unfold(pictures, self.shape, stride=self.shape).transpose(1, 2)
        tiles = tiles.flatten(0, 1).double()
        mean = tiles.mean(dim=0)
        variances, directions = torch.linalg.eigh((tiles - mean).T @ (tiles - mean) / len(tiles))
        whitening = directions * (variances + 1e-4).rsqrt() @ directions.T
        self.register_buffer("whitening", whitening.float())
        self.register_buffer("mean", mean.float())
        self.mix = nn.Linear(len(whitening), _TILE_FEATURES)

    def forward(self, frames: Sequence[Tensor]) -> Tensor:
        # The whitening goes into the few weights, and not over the many tiles.
        weights = self.mix.weight @ self.whitening
        kernels = weights.reshape(_TILE_FEATURES, -1, *self.shape)
        bias = self.mix.bias - weights @ self.mean
        return functional.conv2d(self._joined(frames), kernels, bias, stride=self.shape)

    def _joined(self, frames: Sequence[Tensor]) -> Tensor:
        pictures = (canvas(frame) for canvas, frame in zip(self.canvases, frames, strict=True))
        # Joined with the colours last, which keeps them last in memory.
        return torch.cat([each.permute(0, 2, 3, 1) for each in pictures], 3).permute(0, 3, 1, 2)


class _Spots(nn.Module):
    """Each spot looks for one kind of thing, anywhere, and tells where it is and what is there."""

    places: Tensor
    outputs = _SPOTS * (2 + _SPOT_FEATURES + 1)

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.look = nn.Linear(_MAP_FEATURES, _SPOTS + _SPOT_FEATURES)
        self.row_bias = nn.Parameter(torch.zeros(rows, 1, _SPOTS))
        self.column_bias = nn.Parameter(torch.zeros(columns, _SPOTS))
        ranges = (torch.linspace(-3, 3, length) for length in (rows, columns))
        self.register_buffer("places", torch.cartesian_prod(*ranges))

    def forward(self, cells: Tensor) -> Tensor:
        interest, what = self.look(cells).split([_SPOTS, _SPOT_FEATURES], dim=3)
        interest = 2 * interest + _BIAS_GAIN * (self.row_bias + self.column_bias)
        interest = interest.flatten(1, 2).transpose(1, 2)
        attention = interest.softmax(dim=2)
        found = attention @ self.places, attention @ what.flatten(1, 2), _strength(interest)
        return torch.cat(found, dim=2).flatten(1)


class Pointer(nn.Module):
    """Marks the column of the picture that the player turns toward.

    What it learns of a target in one column holds in every other, and each step of the recordings
    tells it where to look. A plain CNN has to find both out from the turn alone.
    """

    places: Tensor  # of the columns, in widths from the middle

    def __init__(self, rows: int, cells: int, tile_width: float, pan: Pan) -> None:
        super().__init__()
        self.pan = pan
        self.look = nn.Linear(_MAP_FEATURES, _COLUMNS_IN_CELL)
        columns = torch.arange(cells * _COLUMNS_IN_CELL)
        self.row_bias = nn.Parameter(torch.zeros(rows, 1, 1))
        self.column_bias = nn.Parameter(torch.zeros(len(columns)))
        self.spacing = 2 * tile_width / _COLUMNS_IN_CELL
        self.register_buffer("places", (columns - 1) * self.spacing + tile_width / 2 - 0.5)
        self.outputs = len(columns) + 4

    def forward(self, cells: Tensor) -> Seen:
        interest = (self.look(cells) + _BIAS_GAIN * self.row_bias).logsumexp(dim=1).flatten(1)
        log_chances = (interest + _BIAS_GAIN * self.column_bias).log_softmax(dim=1)
        chances, places = log_chances.exp(), self.places[:, None]
        mean, peak = chances @ places, (4 * log_chances).softmax(dim=1) @ places
        sureness = log_chances.amax(dim=1, keepdim=True) + 2
        features = 8 * chances, 8 * mean, 8 * peak, sureness, _strength(interest)
        return Seen(torch.cat(features, dim=1), log_chances)

    def loss(self, log_chances: Tensor, axes: Positions) -> Tensor:
        target = self.pan.centre + self.pan.scale * axes.offsets[:, 0, self.pan.axis]
        nearness = -(((self.places - target[:, None]) / (0.65 * self.spacing)) ** 2) / 2
        # A stick at rest or at its end, or a turn past the picture's edge, points at nothing.
        points = (axes.notches[:, 0, self.pan.axis] == 0) & (target.abs() < 0.5)
        return -((log_chances + nearness).logsumexp(dim=1) * points).mean()


def _strength(interest: Tensor) -> Tensor:
    """Whether anything stands out, as a number of about unit size."""
    return 0.3 * (interest.logsumexp(dim=-1, keepdim=True) - math.log(interest.shape[-1]))
