"""Which optimizer moves which weights. A group's `speed` multiplies the learning rate."""

from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from playmimic.training.evolute.encoders import Backbone
from playmimic.training.evolute.network import Evolute
from playmimic.training.muon import Muon

_BACKBONE_SPEED = 0.2  # Pretrained weights are nearly right already.
_MUON_SPEED = 3.0
_NARROWEST_FOR_MUON = 16


def make_optimizers(network: Evolute, weight_decay: float, *, muon: bool) -> list[Optimizer]:
    """Muon halves the updates that a CNN needs, but would double the cost of one without."""
    pretrained = {
        weights
        for part in network.modules()
        if isinstance(part, Backbone)
        for weights in part.parameters()
    }
    matrices = [
        part.weight
        for part in network.streams.modules()
        if muon and isinstance(part, nn.Linear | nn.Conv2d) and part.weight not in pretrained
        if min(part.weight.flatten(1).shape) >= _NARROWEST_FOR_MUON
    ]
    taken = set(matrices)
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for weights in network.parameters():
        if weights.requires_grad and weights not in taken:
            speed = _BACKBONE_SPEED if weights in pretrained else 1.0
            groups.setdefault((speed, weight_decay * (weights.dim() > 1)), []).append(weights)
    optimizers: list[Optimizer] = [
        AdamW([_group(each, *key) for key, each in groups.items()], betas=(0.9, 0.99), fused=True)
    ]
    if matrices:
        optimizers.append(Muon([_group(matrices, _MUON_SPEED, weight_decay)]))
    return optimizers


def _group(weights: list[Tensor], speed: float, weight_decay: float) -> dict[str, object]:
    return {"params": weights, "speed": speed, "weight_decay": weight_decay}
