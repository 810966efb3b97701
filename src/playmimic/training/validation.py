"""How well a network foresees what the players did in the steps that it never saw."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from playmimic.agents.bots.manifest import Style
from playmimic.agents.bots.network import PolicyOutput
from playmimic.core.arrays import Ints
from playmimic.training.batches import Batch, Batches
from playmimic.training.evolute.fakes import draw_index
from playmimic.training.evolute.network import Evolute

_ROWS_AT_ONCE = 64
_DRAWS = 16


@torch.no_grad()
def weigh_rows(
    network: Evolute, batches: Batches, rows: Ints, style: Style
) -> Iterator[tuple[Batch, PolicyOutput[Tensor]]]:
    # Its own generator, so that when and whether it runs does not change the training.
    generator = torch.Generator().manual_seed(0)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        batch = batches.of(some, np.full(len(some), style.history), np.full(len(some), style.lead))
        noise = torch.rand(len(some), *network.noise_shape, generator=generator)
        yield batch, network.weigh(batch.numbers, noise.to(batches.device), batch.frames)


def held_out_error(network: Evolute, batches: Batches, rows: Ints, style: Style) -> float:
    """The Brier score of the switches plus the ranked probability score of the axes.

    Both are least for the true distribution, as the loss is. Unlike the loss, they are not ruled
    by the few steps where the network was sure and wrong, which in play cost one step each.
    """
    total = 0.0
    for batch, weighed in weigh_rows(network, batches, rows, style):
        if network.switch_count:
            taken = functional.one_hot(batch.switches, weighed.logits.shape[2])
            total += float((weighed.logits.softmax(-1) - taken).square().sum())
        if network.axis_count:
            chances = (weighed.log_p - weighed.log_q).softmax(-1)
            evenly = (torch.arange(_DRAWS, device=chances.device) + 0.5) / _DRAWS
            drawn = draw_index(chances[:, None], evenly.expand(len(chances), -1))
            offsets = weighed.offsets.take_along_dim(drawn[..., None], dim=1)
            miss = (offsets - batch.axes.offsets).abs().mean(dim=1)
            spread = (offsets - offsets.roll(_DRAWS // 2, dims=1)).abs().mean(dim=1)
            total += float((miss - spread / 2).sum())
    return total / len(rows)
