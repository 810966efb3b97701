"""Turning toward a thing in the view, as one more kind of guess at the axes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.training.evolute.encoders import Columns
from playmimic.training.evolute.fakes import NARROWEST, Mixture, Shaped, mixture_of
from playmimic.training.evolute.layers import BIAS_GAIN
from playmimic.training.evolute.view_cnn import COLUMN_FEATURES
from playmimic.training.panning import Pan

_STATE_GAIN = 0.3


class Pointer(nn.Module):
    """Adds a bump to the proposal for each column of the view, at the turn that would face it.

    A column wins its share only where what it holds explains the turn better than the rest of the
    state does. So it learns what players turn toward, and knows that thing in any other column.
    """

    turns: Tensor  # axes: 1 for the one that turns the view

    def __init__(self, inputs: int, shaped: Shaped, across: Tensor, pan: Pan) -> None:
        super().__init__()
        self.shaped = shaped
        axes, slots = shaped.usable.shape
        self.shape = axes, 2 + slots
        facing = (across[:, None] - pan.centre) / pan.scale
        self.ahead, self.scale = -pan.centre / pan.scale, pan.scale
        self.spacing = abs(1 / (len(across) * pan.scale))
        self.register_buffer("turns", torch.eye(axes)[pan.axis])
        self.log_gain = nn.Parameter(torch.zeros(1))
        self.of_column = nn.Linear(COLUMN_FEATURES, axes * (2 + slots))
        self.of_state = nn.Linear(inputs, axes * (2 + slots), bias=False)
        self.wants = nn.Linear(inputs, COLUMN_FEATURES, bias=False)
        nn.init.zeros_(self.wants.weight)

        # A column that is further round than one step can turn puts the axis at its end.
        reached = facing.clamp(shaped.low[pan.axis], shaped.high[pan.axis])
        at_end = (shaped.notch_offsets[pan.axis, 1:] - reached).abs() < 2 * NARROWEST
        bias = torch.zeros(len(across), *self.shape)
        bias[:, pan.axis, 3:] = torch.where(at_end, 0.5, -0.5)
        self.column_bias = nn.Parameter(bias.flatten(1))

    def forward(self, guess: Mixture, state: Tensor, columns: Columns) -> Mixture:
        bumps = self.of_column(columns.features) + BIAS_GAIN * self.column_bias
        bumps = (bumps + _STATE_GAIN * self.of_state(state)[:, None]).unflatten(2, self.shape)
        wanted = (columns.features @ self.wants(state)[..., None])[..., 0] / COLUMN_FEATURES
        free = mixture_of(columns.interest + wanted, bumps, self.shaped)
        facing = self.ahead + columns.across[:, None] / self.scale * self.log_gain.exp()
        centres = facing + self.spacing * bumps[..., 0]
        widths = self.spacing * (0.1 + functional.softplus(bumps[..., 1] - 1))
        aimed = free._replace(
            centres=free.centres.lerp(centres, self.turns),
            widths=free.widths.lerp(widths, self.turns),
        )
        joined = Mixture(*(torch.cat(parts, dim=1) for parts in zip(guess, aimed, strict=True)))
        return joined._replace(log_weights=joined.log_weights.log_softmax(dim=1))
