"""Which optimizer moves which weights, and for how long."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from playmimic.training.networks.encoders import Backbone
from playmimic.training.networks.policy import PolicyNetwork

_BACKBONE_LR_SCALE = 0.2  # Pretrained weights are nearly right already.
_MUON_LR_SCALE, _MUON_MOMENTUM = 3.0, 0.9
_NARROWEST_FOR_MUON = 16
_ADAM_RMS = 0.2  # the usual root mean square of Adam's step, so that both take like rates
_MIN_UPDATES = 20  # so that even a budget spent on starting up leaves a bot
_UNTIMED_UPDATES = 5  # The first ones also load libraries and fill caches.


def make_optimizers(network: PolicyNetwork, *, muon: bool) -> list[Optimizer]:
    """Each parameter group has an `lr_scale`, which multiplies the learning rate."""
    backbones = (part for part in network.modules() if isinstance(part, Backbone))
    pretrained = {weights for backbone in backbones for weights in backbone.parameters()}
    matrices = [
        part.weight
        for part in network.streams.modules()
        if muon and isinstance(part, nn.Linear | nn.Conv2d) and part.weight not in pretrained
        if min(part.weight.flatten(1).shape) >= _NARROWEST_FOR_MUON
    ]
    others = defaultdict(list)
    for weights in network.parameters():
        if weights.requires_grad and weights not in set(matrices):
            others[_BACKBONE_LR_SCALE if weights in pretrained else 1.0].append(weights)
    groups = [{"params": each, "lr_scale": scale} for scale, each in others.items()]
    adam = Adam(groups, betas=(0.9, 0.99), fused=True)
    defaults = {"lr": 0.0, "lr_scale": _MUON_LR_SCALE}
    return [adam, Muon(matrices, defaults)] if matrices else [adam]


class Muon(Optimizer):
    """Momentum whose step is as large in weak directions as in strong (Jordan et al., 2024).

    PyTorch's takes no convolutions. It and timm's work in bfloat16, which most CPUs only emulate.
    """

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if not (state := self.state[weights]):
                    state["momentum"] = torch.zeros_like(weights)
                momentum = state["momentum"].lerp_(weights.grad, 1 - _MUON_MOMENTUM)
                step = _orthogonalise(weights.grad.lerp(momentum, _MUON_MOMENTUM).flatten(1))
                size = group["lr"] * _ADAM_RMS * max(step.shape) ** 0.5
                weights.sub_(step.reshape(weights.shape), alpha=size)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by a quintic Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        higher = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, higher, matrix, beta=3.4445)
    return matrix


class Schedule:
    """Training ends by the plan or by the clock, whichever comes first."""

    def __init__(self, planned: int, done: int, deadline: float) -> None:
        self._planned, self._deadline = planned, deadline
        self._timed_from, self._since = done + _UNTIMED_UPDATES, 0.0

    def updates_left(self, done: int) -> float:
        now, by_plan = time.monotonic(), self._planned - done
        if done <= self._timed_from:
            self._since = now
            return by_plan
        by_clock = (self._deadline - now) * (done - self._timed_from) / (now - self._since + 1e-9)
        return min(by_plan, max(by_clock, _MIN_UPDATES - done))
