"""The ways to find candidate positions in play. Each becomes part of the bot's network."""

import math
from itertools import product

import torch
from torch import Tensor, nn

from playmimic.core.errors import InputError
from playmimic.training.evolute.energy import Context, Energy
from playmimic.training.evolute.fakes import Positions, draw_index, noise_width
from playmimic.training.settings import Inference

CANDIDATES = 1024
_GUIDED_CANDIDATES = 128  # A proposal puts nearly all of them where they count.
_MOST_GRID_AXES = 4
_MOST_PINS = 201
_NO_GRAD_ROUNDS = 3
_NO_GRAD_SIGMA = 0.16  # of each axis's range
_NO_GRAD_ETA = 0.5


class Sampling(nn.Module):
    def __init__(self, energy: Energy) -> None:
        super().__init__()
        self.noise_shape = (
            _GUIDED_CANDIDATES if energy.proposal else CANDIDATES,
            noise_width(energy.axes),
        )

    def forward(
        self, energy: Energy, context: Context, noise: Tensor
    ) -> tuple[Positions, Tensor, Tensor]:
        return energy.candidates(context, noise)


class GridSearch(nn.Module):
    """The paper's Algorithm 2: the lowest energy on a grid of evenly spaced pins and notches."""

    offsets: Tensor
    notches: Tensor
    noise_shape = (1, 1)

    def __init__(self, energy: Energy) -> None:
        super().__init__()
        if energy.axes > _MOST_GRID_AXES:
            raise InputError(
                f"A grid over {energy.axes} axes is too large to search. "
                "Use --inference sample or --inference no-grad."
            )
        shaped = energy.shaped
        free_axes = max(1, int(shaped.usable[:, 0].sum()))  # A key needs no pins.
        pins = min(_MOST_PINS, math.ceil(CANDIDATES ** (1 / free_axes)))
        along = []
        for low, high, usable in zip(shaped.low, shaped.high, shaped.usable, strict=True):
            free = torch.linspace(low, high, pins).tolist() if usable[0] else []
            notched = [(0.0, number) for number in range(1, len(usable)) if usable[number]]
            along.append([(offset, 0) for offset in free] + notched)
        grid = torch.tensor(list(product(*along)))[None]
        for name, part in shaped.settle(grid[..., 0], grid[..., 1].long())._asdict().items():
            self.register_buffer(name, part)

    def forward(
        self, energy: Energy, context: Context, noise: Tensor
    ) -> tuple[Positions, Tensor, Tensor]:
        grid = Positions(*(p.expand(len(noise), -1, -1) for p in (self.offsets, self.notches)))
        return _lowest(grid, energy.log_p(context, grid))


class NoGrad(nn.Module):
    """The paper's Algorithm 3: resample by energy, add noise that shrinks, and take the lowest."""

    def __init__(self, energy: Energy) -> None:
        super().__init__()
        self.noise_shape = CANDIDATES, (1 + _NO_GRAD_ROUNDS) * noise_width(energy.axes)

    def forward(
        self, energy: Energy, context: Context, noise: Tensor
    ) -> tuple[Positions, Tensor, Tensor]:
        shaped = energy.shaped
        span = shaped.high - shaped.low
        first, *rounds = noise.chunk(1 + _NO_GRAD_ROUNDS, dim=-1)
        which, within = first[..., 1:].chunk(2, dim=-1)
        at = shaped.settle(shaped.low + within * span, draw_index(shaped.usable, which))
        for done, uniform in enumerate(rounds):
            chances = energy.log_p(context, at).softmax(-1)
            offsets, notches = _take(at, draw_index(chances[:, None], uniform[..., 0]))
            offsets = offsets + _normal(uniform) * span * _NO_GRAD_SIGMA * _NO_GRAD_ETA**done
            at = shaped.settle(offsets.maximum(shaped.low).minimum(shaped.high), notches)
        return _lowest(at, energy.log_p(context, at))


def make_search(energy: Energy, inference: Inference | None) -> Sampling | GridSearch | NoGrad:
    if inference == "sample":
        return Sampling(energy)
    if inference == "grid" or (inference is None and energy.axes <= 3):
        return GridSearch(energy)
    return NoGrad(energy)


def _normal(uniform: Tensor) -> Tensor:
    """Box and Muller's transform, since ONNX has no inverse error function."""
    radius, turn = uniform[..., 1:].chunk(2, dim=-1)
    return (-2 * (1 - radius).log()).sqrt() * (2 * math.pi * turn).cos()


def _take(at: Positions, chosen: Tensor) -> Positions:
    places = chosen[..., None].expand(-1, -1, at.offsets.shape[2])
    return Positions(at.offsets.gather(1, places), at.notches.gather(1, places))


def _lowest(at: Positions, log_p: Tensor) -> tuple[Positions, Tensor, Tensor]:
    best, chosen = log_p.max(dim=1, keepdim=True)
    return _take(at, chosen), best, torch.zeros_like(best)
