"""The FF-BC stream's head: how likely each option of each button and choice is in a state."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.training.evolute.fakes import IMPOSSIBLE, Positions, Shaped, as_features

_WIDTH = 32


class Switches(nn.Module):
    """A button is a choice of two: the cross-entropy is then the paper's binary one.

    With `follows`, it also learns how the odds shift once the axes are chosen. Drawn apart, a bot
    that is in two minds would brake with its foot on the throttle.
    """

    undeclared: Tensor
    weights: Tensor  # of each switch, in the loss

    def __init__(
        self, inputs: int, option_counts: Tensor, follows: Shaped | None, weights: Tensor
    ) -> None:
        super().__init__()
        self.register_buffer("weights", weights.float())
        self.count = len(option_counts)
        counts = option_counts if self.count else torch.ones(1)
        self.register_buffer(
            "undeclared", (torch.arange(counts.max().item()) >= counts[:, None]) * IMPOSSIBLE
        )
        self.alone = nn.Linear(inputs, self.undeclared.numel())
        self.shift = None
        if follows and self.count:
            self.shift = _Shift(inputs, follows, self.undeclared.numel())

    def forward(self, state: Tensor) -> Tensor:
        logits: Tensor = self.alone(state).unflatten(1, self.undeclared.shape)
        return logits + self.undeclared

    def shifts(self, state: Tensor, at: Positions) -> Tensor:
        """To add to the logits, for each candidate position of the axes."""
        if self.shift is None:
            return 0 * at.offsets[..., :1, None] * self.undeclared
        shifts: Tensor = self.shift(state, at).unflatten(2, self.undeclared.shape)
        return shifts

    def loss(self, state: Tensor, axes: Positions, taken: Tensor) -> Tensor:
        logits = self(state)
        losses = _cross_entropy(logits, taken) * self.weights
        if self.shift:
            # Detached, or the eyes would leave to the axes whatever those give away.
            shifted = logits.detach() + self.shifts(state.detach(), axes)[:, 0]
            losses = losses + _cross_entropy(shifted, taken)
        return losses.sum(dim=1).mean()


def _cross_entropy(logits: Tensor, taken: Tensor) -> Tensor:
    return functional.cross_entropy(logits.transpose(1, 2), taken, reduction="none")


class _Shift(nn.Module):
    def __init__(self, inputs: int, shaped: Shaped, outputs: int) -> None:
        super().__init__()
        axes, self.slots = shaped.usable.shape
        self.of_state = nn.Linear(inputs, _WIDTH)
        self.of_action = nn.Linear(axes * (1 + self.slots), _WIDTH, bias=False)
        self.out = nn.Linear(_WIDTH, outputs)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, state: Tensor, at: Positions) -> Tensor:
        hidden = self.of_state(state)[:, None] + self.of_action(as_features(at, self.slots))
        shifts: Tensor = self.out(functional.silu(hidden))
        return shifts
