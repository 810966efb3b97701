"""The encoder for a view that the player turns, and the layers that read its columns."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.training.examples import Pan
from playmimic.training.networks.distributions import MIN_WIDTH, Mixture, Prior
from playmimic.training.networks.encoders import (
    BIAS_GAIN,
    Columns,
    Encoded,
    Encoder,
    PatchEmbedding,
    conv,
    dense,
    presence,
)

_COLUMNS, _FEATURES = 50, 32
_BAND_SHARE = 0.27  # of the picture's height, about its middle
_BACKGROUND = -4.0  # the saliency of an empty cell; about 1 in all, over the whole band
_QUERIES = 3
_AHEAD_SHARE = 0.12  # of the columns, on each side of the middle


class ViewCnn(Encoder):
    """Sharp across the middle, since a target starts as a few pixels on the horizon."""

    def __init__(self, indices: Sequence[int], samples: Sequence[Array]) -> None:
        super().__init__(indices, 64)
        height, width = samples[indices[0]].shape[1:3]
        self.side = side = math.ceil(width / _COLUMNS)
        # Whitening would blow up an edge that crosses a patch only once training has shifted it.
        samples = [_at_every_shift(samples[index], side) for index in indices]
        rows = min(height, side * max(1, round(_BAND_SHARE * height / side)))
        self.band = slice((height - rows) // 2, (height + rows) // 2)

        fine = PatchEmbedding([each[:, self.band] for each in samples], side, 16, is_view=True)
        self.finder = nn.Sequential(
            fine, conv(16, _FEATURES, stride=(2, 1)), conv(_FEATURES, _FEATURES, stride=(2, 1))
        )
        self.saliency = nn.Linear(_FEATURES, 1)
        # None for columns: it would learn that players face their targets, and blind the edges.
        self.row_bias = nn.Parameter(torch.zeros(math.ceil(fine.rows / 4), 1, 1))
        self.across = nn.Buffer((torch.arange(fine.columns) + 0.5) * side / width - 0.5)

        coarse = PatchEmbedding([each[:, ::side, ::side] for each in samples], 3, 16, is_view=True)
        cells = math.ceil(coarse.rows / 4) * math.ceil(coarse.columns / 4)
        convolutions = conv(16, 24, stride=2), conv(24, 16, stride=2)
        self.layout = nn.Sequential(coarse, *convolutions, nn.Flatten(), dense(16 * cells, 64))

    def forward(self, frames: Sequence[Tensor]) -> Encoded:
        frames = [frames[index] for index in self.indices]
        across: Tensor = self.across
        if self.training:
            # On a fixed grid of patches, it would memorise its few pictures.
            down, right = torch.randint(-self.side, self.side + 1, (2,)).tolist()
            frames = [_shifted(frame, down, right) for frame in frames]
            across = across - right / frames[0].shape[2]  # where each column's content really is
        layout = self.layout([frame[:, :: self.side, :: self.side] for frame in frames])
        bands = [frame[:, self.band] for frame in frames]
        if self.training:
            # A thing looks much the same in a mirror, even where the right action does not.
            bands = [_flip_half(band[:, :, : len(across) * self.side]) for band in bands]
        cells = self.finder(bands).permute(0, 2, 3, 1)
        cells = _flip_half(cells) if self.training else cells
        saliency = 2 * (self.saliency(cells) + BIAS_GAIN * self.row_bias) + _BACKGROUND
        features = (saliency.softmax(dim=1) * cells).sum(dim=1)
        return Encoded(layout, Columns(saliency.logsumexp(dim=1)[..., 0], features, across))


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
    return torch.cat([_shifted(one, *divmod(index % side**2, side)) for index, one in each]).numpy()


def _flip_half(batch: Tensor) -> Tensor:
    """Every other picture of a batch, left for right."""
    flipped = batch.clone()
    flipped[::2] = batch[::2].flip(2)
    return flipped


class AttentionPooling(nn.Module):
    """Each query finds one kind of thing, and the telemetry says which: a weapon, or a target."""

    outputs = _QUERIES * (_FEATURES + 3) + _FEATURES

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.queries = nn.Linear(inputs, _QUERIES * _FEATURES)
        self.queries.weight.data *= 0.3

    def forward(self, telemetry: Tensor, columns: Columns) -> tuple[Tensor, Columns]:
        """What was found and where, and the columns as the first query rates them."""
        saliency, features, across = columns
        queries = self.queries(telemetry).unflatten(1, (_QUERIES, _FEATURES))
        scores = queries @ features.transpose(1, 2) / math.sqrt(_FEATURES)
        saliency = saliency[:, None] + scores
        attention = saliency.softmax(dim=2)
        margin = math.floor((0.5 - _AHEAD_SHARE) * len(across))
        found = (  # each of about unit size
            (attention @ features).flatten(1),
            4 * attention @ across,
            # Whether to fire depends on how far off a target is, to either side.
            8 * attention @ across.abs() - 1,
            presence(saliency - _BACKGROUND)[..., 0],
            features[:, margin : len(across) - margin].amax(dim=1),
        )
        return torch.cat(found, dim=1), columns._replace(saliency=saliency[:, 0])


class TurnProposal(nn.Module):
    """Adds a component to the proposal for each column, at the turn that would face it.

    A column wins its share only where what it holds explains the turn better than the rest of the
    state does. So it learns what players turn toward, and knows that thing in any other column.
    """

    def __init__(self, inputs: int, prior: Prior, across: Tensor, pan: Pan) -> None:
        super().__init__()
        axes, slots = prior.usable.shape
        self.prior, self.pan, self.shape = prior, pan, (axes, 2 + slots)
        self.turns = nn.Buffer(torch.eye(axes)[pan.axis])  # 1 for the axis that turns the view
        self.log_gain = nn.Parameter(torch.zeros(1))
        self.of_column = nn.Linear(_FEATURES, axes * (2 + slots))
        self.of_state = nn.Linear(inputs, axes * (2 + slots), bias=False)
        self.query = nn.Linear(inputs, _FEATURES, bias=False)
        nn.init.zeros_(self.query.weight)

        # A column that is further round than one step can turn puts the axis at its end.
        facing = (across[:, None] - pan.centre) / pan.scale
        reached = facing.clamp(prior.low[pan.axis], prior.high[pan.axis])
        at_end = (prior.notch_offsets[pan.axis, 1:] - reached).abs() < 2 * MIN_WIDTH
        bias = torch.zeros(len(across), *self.shape)
        bias[:, pan.axis, 3:] = torch.where(at_end, 0.5, -0.5)
        self.column_bias = nn.Parameter(bias.flatten(1))

    def forward(self, proposal: Mixture, state: Tensor, columns: Columns) -> Mixture:
        (saliency, features, across), pan = columns, self.pan
        raw = self.of_column(features) + BIAS_GAIN * self.column_bias
        raw = (raw + 0.3 * self.of_state(state)[:, None]).unflatten(2, self.shape)
        scores = (features @ self.query(state)[..., None])[..., 0] / _FEATURES
        free = Mixture.of(saliency + scores, raw, self.prior)
        facing = -pan.centre / pan.scale + across[:, None] / pan.scale * self.log_gain.exp()
        spacing = abs(1 / (len(self.column_bias) * pan.scale))
        centres = facing + spacing * raw[..., 0]
        widths = spacing * (0.1 + functional.softplus(raw[..., 1] - 1))
        aimed = free._replace(
            centres=free.centres.lerp(centres, self.turns),
            widths=free.widths.lerp(widths, self.turns),
        )
        return proposal.joined(aimed)
