"""The encoder for a picture that is pointed at, and the proposal that reads its cells."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.core.arrays import Array
from playmimic.training.examples import Examples
from playmimic.training.networks.distributions import Mixture, Prior
from playmimic.training.networks.encoders import Columns, Encoded, SmallCnn, ToImage

_FEATURES = 32


class TargetCnn(SmallCnn):
    """It also gives each cell of its feature map, with its x and y from 0 to 1."""

    def __init__(self, indices: Sequence[int], samples: Sequence[Array]) -> None:
        super().__init__(indices, samples)
        sides = zip(ToImage(samples[indices[0]]).size, self.patch, self.cells, strict=True)
        down, across = ((2 * torch.arange(n) + 0.5) * patch / side for side, patch, n in sides)
        self.places = nn.Buffer(torch.cartesian_prod(down, across).flip(1))
        self.saliency = nn.Linear(_FEATURES, 1)

    def read(self, maps: Tensor) -> Encoded:
        cells = maps.flatten(2).transpose(1, 2)
        columns = Columns(2 * self.saliency(cells)[..., 0], cells, self.places)
        return super().read(maps)._replace(columns=columns)


class TargetProposal(nn.Module):
    """Adds a component to the proposal for each cell, with the pointer in that cell.

    The cells share their weights, so what is learned of a thing holds wherever it lies.
    """

    def __init__(self, inputs: int, prior: Prior, places: Tensor, examples: Examples) -> None:
        super().__init__()
        (axes, slots), pointer = prior.usable.shape, examples.dataset.controls.pointer
        self.prior, self.shape = prior, (axes, 2 + slots)
        own = [examples.coding.axes.each[column] for column in pointer]
        centres, scales = torch.tensor([(axis.centre, axis.scale) for axis in own]).T
        spread = torch.eye(axes)[pointer]  # from x and y to all axes
        self.is_pointer = nn.Buffer(spread.sum(dim=0))
        self.centres = nn.Buffer((places - centres) / scales @ spread)
        self.spacing = nn.Buffer((places[1, 0] - places[0, 0]) / scales @ spread)
        self.of_cell = nn.Linear(_FEATURES, axes * (2 + slots))
        self.of_state = nn.Linear(inputs, axes * (2 + slots), bias=False)
        self.query = nn.Linear(inputs, _FEATURES, bias=False)  # which kind of thing is wanted now
        nn.init.zeros_(self.query.weight)

    def forward(self, proposal: Mixture, state: Tensor, columns: Columns) -> Mixture:
        saliency, features, _ = columns
        others = self.of_state(state)[:, None].unflatten(2, self.shape)
        raw = self.of_cell(features).unflatten(2, self.shape)
        scores = (features @ self.query(state)[..., None])[..., 0] / _FEATURES
        free = Mixture.of(saliency + scores, raw + 0.3 * others, self.prior)
        centres = self.centres + self.spacing * raw[..., 0].tanh()
        widths = self.spacing * (0.05 + 0.5 * functional.softplus(raw[..., 1] - 1))
        aimed = free._replace(
            centres=free.centres.lerp(centres, self.is_pointer),
            widths=free.widths.lerp(widths, self.is_pointer),
        )
        return proposal.joined(aimed)
