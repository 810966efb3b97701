"""The dense layers between the encoders and the two heads."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

BIAS_GAIN = 4  # A bias over places has further to go than a weight, in the same number of steps.
_WAVES = 48
_WAVES_DROPPED = 0.2


class Waves(nn.Module):
    """Adds sines of the player's position, some long and some short.

    From two plain numbers a network learns only smooth things, and a route has corners.
    """

    frequencies: Tensor

    def __init__(self, inputs: int, place: tuple[int, ...]) -> None:
        super().__init__()
        self.place = list(place)
        waves = _WAVES if place else 0
        # In radians for each standard deviation of the position.
        scales = torch.logspace(math.log10(0.8), math.log10(8), waves)
        self.register_buffer("frequencies", torch.randn(len(place), waves) * scales)
        self.outputs = inputs + 2 * waves

    def forward(self, numbers: Tensor) -> Tensor:
        if not self.place:
            return numbers
        phases = numbers[:, self.place] @ self.frequencies
        waves = 0.7 * torch.cat([phases.sin(), phases.cos()], dim=1)
        return torch.cat([numbers, functional.dropout(waves, _WAVES_DROPPED, self.training)], dim=1)


class Products(nn.Module):
    """A layer that also multiplies its inputs, as turning an offset by a heading takes."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.both = nn.Linear(inputs, 2 * width)

    def forward(self, numbers: Tensor) -> Tensor:
        value, gain = self.both(numbers).chunk(2, dim=1)
        product: Tensor = value * (1 + gain)
        return product


class Gated(nn.Module):
    """A residual SwiGLU block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.both = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, state: Tensor) -> Tensor:
        gate, value = self.both(self.norm(state)).chunk(2, dim=1)
        change: Tensor = self.out(functional.silu(gate) * value)
        return state + change


def dense(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU())


def strength(interest: Tensor) -> Tensor:
    """Whether anything stands out, as a number of about unit size."""
    return 0.3 * (interest.logsumexp(dim=-1, keepdim=True) - math.log(interest.shape[-1]))
