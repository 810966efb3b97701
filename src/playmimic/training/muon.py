"""Muon (Jordan et al., 2024): momentum whose step is as large in weak directions as in strong.

PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

_MOMENTUM = 0.9
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's step, so that both take like rates
_QUINTIC = 3.4445, -4.775, 2.0315
_ROUNDS = 4


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: ParamsT) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                state = self.state[weights]
                if not state:
                    state["momentum"] = torch.zeros_like(weights)
                momentum = state["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
                step = _orthogonal(weights.grad.lerp(momentum, _MOMENTUM).flatten(1))
                size = group["lr"] * _ADAM_STEP_SIZE * max(step.shape) ** 0.5
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(step.reshape(weights.shape), alpha=size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        higher = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix
