"""The default eyes for a view that the player turns: sharp across the middle, coarse elsewhere."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from playmimic.core.arrays import Array
from playmimic.training.evolute.encoders import Columns, Encoder, Seen, convolution
from playmimic.training.evolute.layers import BIAS_GAIN, dense
from playmimic.training.evolute.tiles import Tiles

COLUMN_FEATURES = 32
_COLUMNS = 50
_BAND_SHARE = 0.27  # of the picture's height, about its middle
_TILE_FEATURES, _LAYOUT_FEATURES = 16, 64
DULL = -4.0  # the interest of an empty place; about 1 in all, over the whole band


class ViewCnn(Encoder):
    """Whatever a player turns toward starts as a few pixels on the horizon."""

    across: Tensor  # where each column is, in widths from the middle
    outputs = _LAYOUT_FEATURES

    def __init__(self, places: Sequence[int], samples: Sequence[Array]) -> None:
        super().__init__()
        self.places = places
        height, width = samples[places[0]].shape[1:3]
        self.side = side = math.ceil(width / _COLUMNS)
        # Whitening would blow up an edge that crosses a tile only once training has shifted it.
        samples = [_at_every_shift(samples[place], side) for place in places]
        rows = min(height, side * max(1, round(_BAND_SHARE * height / side)))
        self.band = slice((height - rows) // 2, (height + rows) // 2)

        fine = Tiles([each[:, self.band] for each in samples], side, _TILE_FEATURES, is_view=True)
        self.finder = nn.Sequential(
            fine,
            *convolution(_TILE_FEATURES, COLUMN_FEATURES, 3, stride=(2, 1)),
            *convolution(COLUMN_FEATURES, COLUMN_FEATURES, 3, stride=(2, 1)),
        )
        self.interest = nn.Linear(COLUMN_FEATURES, 1)
        # None for columns: it would learn that players face their targets, and blind the edges.
        self.row_bias = nn.Parameter(torch.zeros(math.ceil(fine.rows / 4), 1, 1))
        self.register_buffer("across", (torch.arange(fine.columns) + 0.5) * side / width - 0.5)

        thinned = [each[:, ::side, ::side] for each in samples]
        coarse = Tiles(thinned, 3, _TILE_FEATURES, is_view=True)
        cells = math.ceil(coarse.rows / 4) * math.ceil(coarse.columns / 4)
        self.layout = nn.Sequential(
            coarse,
            *convolution(_TILE_FEATURES, 24, 3, stride=2),
            *convolution(24, 16, 3, stride=2),
            nn.Flatten(),
            dense(16 * cells, _LAYOUT_FEATURES),
        )

    def forward(self, frames: Sequence[Tensor]) -> Seen:
        frames, across = [frames[place] for place in self.places], self.across
        if self.training:
            # On a fixed grid of tiles, it would learn its few pictures by rote.
            down, right = torch.randint(-self.side, self.side + 1, (2,)).tolist()
            frames = [_shifted(frame, down, right) for frame in frames]
            across = across - right / frames[0].shape[2]  # where each column's content really is
        return Seen(
            self.layout([frame[:, :: self.side, :: self.side] for frame in frames]),
            self._columns([frame[:, self.band] for frame in frames], across),
        )

    def _columns(self, bands: Sequence[Tensor], across: Tensor) -> Columns:
        if self.training:
            # A thing looks much the same in a mirror, even where the right action does not.
            fitting = slice(len(self.across) * self.side)
            mirrored = [_mirror_some(band[:, :, fitting]) for band in bands]
            cells = _mirror_some(self.finder(mirrored).permute(0, 2, 3, 1))
        else:
            cells = self.finder(bands).permute(0, 2, 3, 1)
        interest = 2 * (self.interest(cells) + BIAS_GAIN * self.row_bias) + DULL
        features = (interest.softmax(dim=1) * cells).sum(dim=1)
        return Columns(interest.logsumexp(dim=1)[..., 0], features, across)


def _shifted(pictures: Tensor, down: int, right: int) -> Tensor:
    """The gap repeats the edge. Wrapped round, a target at the left would show at the right."""
    moved = pictures.roll((down, right), dims=(1, 2))
    for lines, by in ((moved.movedim(1, 0), down), (moved.movedim(2, 0), right)):
        if by > 0:
            lines[:by] = lines[by]
        elif by < 0:
            lines[by:] = lines[by - 1]
    return moved


def _at_every_shift(pictures: Array, side: int) -> Array:
    each = enumerate(torch.from_numpy(pictures)[:, None])
    return torch.cat([_shifted(one, *divmod(place % side**2, side)) for place, one in each]).numpy()


def _mirror_some(batch: Tensor) -> Tensor:
    """Every other picture of a batch, left for right."""
    mirrored = batch.clone()
    mirrored[::2] = batch[::2].flip(2)
    return mirrored
