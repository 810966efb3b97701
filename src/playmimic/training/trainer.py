"""A network being trained: one update at a time, saved and restored exactly."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from playmimic.core.errors import BotError
from playmimic.core.files import atomic_write
from playmimic.core.stored import Stored
from playmimic.training.batches import Batch
from playmimic.training.evolute.network import Evolute

_WARM_UP_SHARE = 0.02
_AVERAGE_EVERY = 4
_NORM_MOMENTUM = 0.1


class Standing(Stored):
    """How far training has come."""

    fingerprint: str  # of the recordings and the settings
    updates: int = 0
    share: float = 0.0  # of the whole schedule
    seconds: float = 0.0
    checks: int = 0
    checked_rows: int = 0
    errors: tuple[float, ...] = ()  # on the held-out steps, at each check so far


class Trainer:
    def __init__(
        self,
        network: Evolute,
        optimizers: Sequence[Optimizer],
        learning_rate: float,
        fingerprint: str,
    ) -> None:
        self.network = network.train()
        # A running average of the weights plays more steadily than the last ones.
        self.average = copy.deepcopy(network, {id(network.frozen): network.frozen}).eval()
        self.standing = Standing(fingerprint=fingerprint)
        self.kept: dict[str, dict[str, Tensor]] = {}
        self._learning_rate = learning_rate
        self._live, self._averaged = (
            [tensor for tensor in _own_state(each).values() if tensor.is_floating_point()]
            for each in (network, self.average)
        )
        self._parameters = [each for each in network.parameters() if each.requires_grad]
        self._optimizers = optimizers
        self._norm_layers = [m for m in network.modules() if isinstance(m, nn.BatchNorm2d)]

    def update(self, batch: Batch, updates_left: float) -> None:
        """Learn from one batch, and move along the schedule so as to end after `updates_left`."""
        updates, share = self.standing.updates + 1, self.standing.share
        share = 1.0 if updates_left <= 1 else share + (1 - share) / updates_left
        rate = min(1, share / _WARM_UP_SHARE) * (0.51 + 0.49 * math.cos(math.pi * share))
        for group in (group for each in self._optimizers for group in each.param_groups):
            group["lr"] = self._learning_rate * rate * group["speed"]

        for norm_layer in self._norm_layers:
            # A plain mean at first, or the made-up first variance of 1 would drown a small one.
            norm_layer.momentum = max(_NORM_MOMENTUM, 1 / updates)
        self.network.zero_grad()
        torch.autograd.backward(self.network.loss(*batch))
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, 5.0, foreach=True)
        if not norm.isfinite():
            raise BotError(f"Training broke down at update {updates}: its gradient is not finite.")
        for optimizer in self._optimizers:
            optimizer.step()

        if updates % _AVERAGE_EVERY == 0 or share == 1:
            # It spans about the last twentieth of the updates so far.
            with torch.no_grad():
                weight = min(1.0, 20 * _AVERAGE_EVERY / updates)
                torch._foreach_lerp_(self._averaged, self._live, weight)
        self.note(updates=updates, share=share)

    def note(self, **changes: object) -> None:
        self.standing = self.standing.model_copy(update=changes)

    def keep(self, name: str) -> None:
        self.kept[name] = {key: value.clone() for key, value in _own_state(self.average).items()}

    def recall(self, name: str) -> Evolute:
        """The network as it was kept. Training cannot go on after this."""
        self.average.load_state_dict(self.kept[name], strict=False)
        return self.average

    def save(self, path: Path) -> None:
        parts = {
            "network": _own_state(self.network),
            "average": _own_state(self.average),
            "random": _random_state(),
            **{f"kept {name}": state for name, state in self.kept.items()},
            **{
                f"optimizer {place} {number}": state
                for place, optimizer in enumerate(self._optimizers)
                for number, state in optimizer.state_dict()["state"].items()
            },
        }
        tensors = {
            f"{part}/{key}": tensor.to("cpu", copy=True).contiguous()
            for part, state in parts.items()
            for key, tensor in state.items()
        }
        with atomic_write(path) as draft:
            draft.write_bytes(save(tensors, {"standing": self.standing.model_dump_json()}))

    def restore(self, path: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            for name in file.keys():  # noqa: SIM118 (not a dict)
                part, key = name.split("/")
                parts.setdefault(part, {})[key] = file.get_tensor(name).clone()
        self.network.load_state_dict(parts["network"], strict=False)
        self.average.load_state_dict(parts["average"], strict=False)
        self.kept = _named(parts, "kept ")
        for place, optimizer in enumerate(self._optimizers):
            states = _named(parts, f"optimizer {place} ")
            numbered = {int(number): state for number, state in states.items()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": numbered})
            _match_layouts(optimizer)
        torch.set_rng_state(parts["random"]["cpu"])
        if "cuda" in parts["random"] and torch.cuda.is_available():
            torch.cuda.set_rng_state(parts["random"]["cuda"])
        self.standing = read_standing(path)


def read_standing(path: Path) -> Standing:
    with safe_open(path, "pt") as file:
        return Standing.model_validate_json(file.metadata()["standing"])


def _own_state(network: Evolute) -> dict[str, Tensor]:
    state = network.state_dict()
    return {key: tensor for key, tensor in state.items() if not key.startswith("frozen.")}


def _match_layouts(optimizer: Optimizer) -> None:
    """A file holds no memory layout, and the fused Adam takes that of the weights for granted."""
    for weights, state in optimizer.state.items():
        for name, tensor in state.items():
            if tensor.shape == weights.shape:
                state[name] = torch.empty_like(weights).copy_(tensor)


def _random_state() -> dict[str, Tensor]:
    on_gpu = {"cuda": torch.cuda.get_rng_state()} if torch.cuda.is_available() else {}
    return {"cpu": torch.get_rng_state(), **on_gpu}


def _named(parts: dict[str, dict[str, Tensor]], prefix: str) -> dict[str, dict[str, Tensor]]:
    return {
        name.removeprefix(prefix): part for name, part in parts.items() if name.startswith(prefix)
    }
