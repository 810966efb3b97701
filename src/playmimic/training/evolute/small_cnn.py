"""The default eyes for a picture that does not pan: a CNN small enough to train on a CPU."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from playmimic.core.arrays import Array
from playmimic.training.evolute.encoders import Canvas, Encoder, Seen, convolution
from playmimic.training.evolute.layers import BIAS_GAIN, dense, strength
from playmimic.training.evolute.tiles import Tiles

_TILES_ACROSS = 34  # along the longer side, which sets the cost
_TILE_FEATURES, _MAP_FEATURES, _LAYOUT_FEATURES = 24, 32, 64
_SPOTS, _SPOT_FEATURES = 4, 4


class SmallCnn(Encoder):
    def __init__(self, places: Sequence[int], samples: Sequence[Array]) -> None:
        super().__init__()
        self.places = places
        canvas = Canvas(samples[places[0]])
        side = math.ceil(max(canvas.height, canvas.width) / _TILES_ACROSS)
        tiles = Tiles([samples[place] for place in places], side, _TILE_FEATURES)
        self.maps = nn.Sequential(
            tiles,
            *convolution(_TILE_FEATURES, _MAP_FEATURES, 3, stride=2),
            *convolution(_MAP_FEATURES, _MAP_FEATURES, 3, stride=1),
        )
        rows, columns = math.ceil(tiles.rows / 2), math.ceil(tiles.columns / 2)
        stride = min(3, math.ceil(max(rows, columns) / 6))
        self.layout = nn.Sequential(
            *convolution(_MAP_FEATURES, 16, 3, stride),
            nn.Flatten(),
            dense(16 * math.ceil(rows / stride) * math.ceil(columns / stride), _LAYOUT_FEATURES),
        )
        self.spots = _Spots(rows, columns)
        self.outputs = _LAYOUT_FEATURES + self.spots.outputs

    def forward(self, frames: Sequence[Tensor]) -> Seen:
        maps = self.maps([frames[place] for place in self.places])
        return Seen(torch.cat([self.layout(maps), self.spots(maps.permute(0, 2, 3, 1))], dim=1))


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
        interest = 2 * interest + BIAS_GAIN * (self.row_bias + self.column_bias)
        interest = interest.flatten(1, 2).transpose(1, 2)
        attention = interest.softmax(dim=2)
        found = attention @ self.places, attention @ what.flatten(1, 2), strength(interest)
        return torch.cat(found, dim=2).flatten(1)
