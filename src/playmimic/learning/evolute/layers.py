"""The dense layers between the encoders and the two heads."""

from torch import Tensor, nn
from torch.nn import functional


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
