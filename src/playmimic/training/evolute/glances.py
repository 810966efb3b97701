"""Looking over a view's columns for what the player needs now."""

import math

import torch
from torch import Tensor, nn

from playmimic.training.evolute.encoders import Columns
from playmimic.training.evolute.layers import strength
from playmimic.training.evolute.view_cnn import COLUMN_FEATURES, DULL

_GLANCES = 3
_AHEAD_SHARE = 0.12  # of the columns, on each side of the middle
_FIRST_GAIN = 0.3


class Glances(nn.Module):
    """Each finds one kind of thing, and the telemetry says which: a weapon, or else a target."""

    outputs = _GLANCES * (COLUMN_FEATURES + 3) + COLUMN_FEATURES

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.wants = nn.Linear(inputs, _GLANCES * COLUMN_FEATURES)
        self.wants.weight.data *= _FIRST_GAIN

    def forward(self, telemetry: Tensor, columns: Columns) -> tuple[Tensor, Columns]:
        """What was found and where, and the columns as the first glance rates them."""
        features, across = columns.features, columns.across
        wants = self.wants(telemetry).unflatten(1, (_GLANCES, COLUMN_FEATURES))
        wanted = wants @ features.transpose(1, 2) / math.sqrt(COLUMN_FEATURES)
        interest = columns.interest[:, None] + wanted
        attention = interest.softmax(dim=2)
        margin = math.floor((0.5 - _AHEAD_SHARE) * len(across))
        found = (  # each of about unit size
            (attention @ features).flatten(1),
            4 * attention @ across,
            # Whether to fire depends on how far off a target is, to either side.
            8 * attention @ across.abs() - 1,
            strength(interest - DULL)[..., 0],
            features[:, margin : len(across) - margin].amax(dim=1),
        )
        return torch.cat(found, dim=1), columns._replace(interest=interest[:, 0])
