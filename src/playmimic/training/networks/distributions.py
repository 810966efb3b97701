"""The distributions over axis values that negatives and candidates are drawn from.

Every draw is a function of uniform noise that is passed in, so that it can be exported, and
repeated from a seed. One draw takes `1 + 2 * axes` numbers of it.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.agents.bots.encoding import Axis
from playmimic.core.arrays import Floats
from playmimic.training.examples import Examples

MIN_WIDTH = 0.01
LOG_ZERO = -1e4  # a logarithm of 0 that gives no NaN in a gradient
# To compare a notch's chance with a density, it is given a width, in standard deviations.
_LOG_NOTCH_WIDTH = float(np.log(0.25))
_BINS = 48
_UNIFORM_SHARE = 0.15


class AxisValues(NamedTuple):
    """An offset and a notch number for each axis (see `Axes`)."""

    offsets: Tensor  # observations x candidates x axes
    notches: Tensor


def draw_index(chances: Tensor, uniform: Tensor) -> Tensor:
    """Invert the cumulative sum of the last dimension."""
    cumulative = chances.cumsum(-1)
    return (cumulative[..., :-1] <= uniform[..., None] * cumulative[..., -1:]).sum(-1)


class Prior(nn.Module):
    """The paper's negatives: Gaussian for a stick, exponential for a trigger, and notches."""

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        axes = examples.coding.axes
        offsets, notches = axes.encode(examples.axes, examples.levels)
        low, high = offsets.min(axis=0) - MIN_WIDTH, offsets.max(axis=0) + MIN_WIDTH
        slots = axes.notch_values.shape[1]
        shares = np.array([np.bincount(used, minlength=slots) for used in notches.T]) / len(notches)
        usable = shares > 0
        shares = 0.7 * shares + 0.3 * usable / usable.sum(axis=1, keepdims=True)
        edges = np.linspace(low, high, _BINS + 1, axis=1)
        bins = np.array(list(map(_bin_chances, axes.each, edges))) * shares[:, :1]
        origins, scales = np.array([(axis.centre, axis.scale) for axis in axes.each]).T[..., None]
        self.low, self.high = buffer(low), buffer(high)
        self.chances = buffer(np.hstack([bins, shares[:, 1:]]))  # axes x (bins, then notches)
        # These two are axes x notch numbers. Number 0 is unusable on an axis that is all notches.
        self.usable = buffer(usable)
        self.notch_offsets = buffer(np.nan_to_num((axes.notch_values - origins) / scales))

    def draw(self, noise: Tensor) -> AxisValues:
        which, within = noise[..., 1:].chunk(2, dim=-1)
        slots = draw_index(self.chances, which)
        offsets = self.low + (slots + within) * (self.high - self.low) / _BINS
        return self.snap(offsets, (slots - _BINS + 1).clamp(min=0))

    def log_density(self, at: AxisValues) -> Tensor:
        bin_width = (self.high - self.low) / _BINS
        bins = ((at.offsets - self.low) / bin_width).floor()
        in_notch = at.notches > 0
        slots = torch.where(in_notch, at.notches + _BINS - 1, bins.clamp(0, _BINS - 1).long())
        log_chance = _look_up(self.chances.log().clamp(min=LOG_ZERO), slots)
        free = torch.where((bins >= 0) & (bins <= _BINS), -bin_width.log(), LOG_ZERO)
        return (log_chance + torch.where(in_notch, -_LOG_NOTCH_WIDTH, free)).sum(-1)

    def snap(self, offsets: Tensor, notches: Tensor) -> AxisValues:
        """Give the axes that sit in a notch that notch's offset."""
        exact = _look_up(self.notch_offsets, notches)
        return AxisValues(torch.where(notches > 0, exact, offsets), notches)


def buffer(values: object) -> Tensor:
    return nn.Buffer(torch.tensor(values, dtype=torch.float32))


def _bin_chances(axis: Axis, edges: Floats) -> Floats:
    centres = (edges[1:] + edges[:-1]) / 2
    rest = 0.0 if axis.anchor else (axis.rest - axis.centre) / axis.scale
    distance = np.abs(centres - rest) / np.hypot(1, rest)  # by the players' spread about the rest
    is_trigger = not axis.anchor and axis.rest in (axis.low, axis.high)
    shape = np.exp(-distance if is_trigger else -(distance**2) / 2)
    return np.asarray((1 - _UNIFORM_SHARE) * shape / shape.sum() + _UNIFORM_SHARE / _BINS)


def _look_up(table: Tensor, slots: Tensor) -> Tensor:
    """table[axis, slot], for slots whose last dimension is the axis."""
    axes, width = table.shape
    return table.flatten()[slots + width * torch.arange(axes, device=slots.device)]


class Mixture(NamedTuple):
    """For each observation, a mixture of logistics, each with its own chances of the notches."""

    log_weights: Tensor  # observations x components
    centres: Tensor  # observations x components x axes
    widths: Tensor
    log_notches: Tensor  # observations x components x axes x notch numbers

    @classmethod
    def of(cls, log_weights: Tensor, raw: Tensor, prior: Prior) -> Self:
        """The last dimension of `raw` has a centre, a width, and a logit for each notch number."""
        centres, widths = raw[..., 0], MIN_WIDTH + functional.softplus(raw[..., 1] - 1)
        log_notches = (raw[..., 2:] + (1 - prior.usable) * LOG_ZERO).log_softmax(-1)
        return cls(log_weights, centres, widths, log_notches)

    def joined(self, other: "Mixture") -> "Mixture":
        """With the other's components, whose weights need not add up."""
        both = Mixture(*(torch.cat(parts, dim=1) for parts in zip(self, other, strict=True)))
        return both._replace(log_weights=both.log_weights.log_softmax(dim=1))

    def draw(self, noise: Tensor, prior: Prior) -> AxisValues:
        which, within = noise[..., 1:].chunk(2, dim=-1)
        component = draw_index(self.log_weights.exp()[:, None], noise[..., 0])
        chosen = functional.one_hot(component, self.log_weights.shape[1]).to(noise.dtype)
        chances = (chosen @ self.log_notches.exp().flatten(2)).reshape(*which.shape, -1)
        within = within.clamp(1e-4, 1 - 1e-4)
        offsets = chosen @ self.centres + chosen @ self.widths * (within / (1 - within)).log()
        return prior.snap(offsets, draw_index(chances, which))

    def log_density(self, at: AxisValues) -> Tensor:
        # The many components go last, and there is no softplus or where over them: ONNX Runtime
        # is several times as quick with that.
        centres, widths = (each.transpose(1, 2)[:, None] for each in (self.centres, self.widths))
        distance = ((at.offsets[..., None] - centres) / widths).abs()
        logistic = -distance - 2 * (1 + (-distance).exp()).log() - widths.log()
        is_free = (at.notches == 0).to(logistic.dtype)[..., None]
        log_shape = (is_free * logistic).sum(2) - _LOG_NOTCH_WIDTH * (1 - is_free).sum(2)
        in_notch = functional.one_hot(at.notches, self.log_notches.shape[3]).to(logistic.dtype)
        log_chance = in_notch.flatten(2) @ self.log_notches.flatten(2).transpose(1, 2)
        return (self.log_weights[:, None] + log_chance + log_shape).logsumexp(-1)
