"""Where fake axis positions come from, and how dense they are.

A position is an offset and a notch number for each axis (see `Axes`). Every draw is a function
of uniform noise that is passed in, so that it can be exported, and repeated from a seed.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.agents.bots.encoding import Axes, Axis
from playmimic.core.arrays import Floats, Ints

# To compare a notch's chance with a density, it is given a width, in standard deviations.
_LOG_NOTCH_WIDTH = float(np.log(0.25))
_BINS = 48
_BUMPS = 5
_UNIFORM_SHARE = 0.15
NARROWEST = 0.01
IMPOSSIBLE = -1e4  # a logarithm of 0 that gives no NaN in a gradient


class Positions(NamedTuple):
    offsets: Tensor  # observations x candidates x axes
    notches: Tensor


def as_features(at: Positions, slots: int) -> Tensor:
    """Each axis's offset, and a 1 for the notch that it is in."""
    in_notch = functional.one_hot(at.notches, slots).flatten(2).to(at.offsets.dtype)
    return torch.cat([at.offsets, in_notch], dim=2)


def noise_width(axes: int) -> int:
    """Uniform numbers that one draw takes."""
    return 1 + 2 * axes


def draw_index(chances: Tensor, uniform: Tensor) -> Tensor:
    """Invert the cumulative sum of the last dimension."""
    cumulative = chances.cumsum(-1)
    return (cumulative[..., :-1] <= uniform[..., None] * cumulative[..., -1:]).sum(-1)


class Shaped(nn.Module):
    """The paper's fakes: a bell for a stick, a decaying tail for a trigger, and their notches."""

    low: Tensor
    high: Tensor
    chances: Tensor  # axes x (bins, then notches)
    notch_offsets: Tensor  # axes x notch numbers
    usable: Tensor  # axes x notch numbers; number 0 is unusable on an axis that is all notches

    def __init__(self, axes: Axes, offsets: Floats, notches: Ints) -> None:
        super().__init__()
        low, high = offsets.min(axis=0) - NARROWEST, offsets.max(axis=0) + NARROWEST
        slots = axes.notch_values.shape[1]
        shares = np.array([np.bincount(used, minlength=slots) for used in notches.T]) / len(notches)
        usable = shares > 0
        shares = 0.7 * shares + 0.3 * usable / usable.sum(axis=1, keepdims=True)
        edges = np.linspace(low, high, _BINS + 1, axis=1)
        shapes = np.array([_shape(*each) for each in zip(axes.each, edges, strict=True)])
        origins, scales = np.array([(axis.centre, axis.scale) for axis in axes.each]).T[..., None]
        for name, table in {
            "low": low,
            "high": high,
            "chances": np.concatenate([shapes * shares[:, :1], shares[:, 1:]], axis=1),
            "notch_offsets": np.nan_to_num((axes.notch_values - origins) / scales),
            "usable": usable,
        }.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32))

    def draw(self, noise: Tensor) -> Positions:
        which, within = noise[..., 1:].chunk(2, dim=-1)
        slots = draw_index(self.chances, which)
        offsets = self.low + (slots + within) * (self.high - self.low) / _BINS
        return self.settle(offsets, (slots - _BINS + 1).clamp(min=0))

    def log_density(self, at: Positions) -> Tensor:
        bin_width = (self.high - self.low) / _BINS
        bins = ((at.offsets - self.low) / bin_width).floor()
        in_notch = at.notches > 0
        slots = torch.where(in_notch, at.notches + _BINS - 1, bins.clamp(0, _BINS - 1).long())
        log_chance = _look_up(self.chances.log().clamp(min=IMPOSSIBLE), slots)
        free = torch.where((bins >= 0) & (bins <= _BINS), -bin_width.log(), IMPOSSIBLE)
        return (log_chance + torch.where(in_notch, -_LOG_NOTCH_WIDTH, free)).sum(-1)

    def settle(self, offsets: Tensor, notches: Tensor) -> Positions:
        """Give the axes that sit in a notch that notch's offset."""
        exact = _look_up(self.notch_offsets, notches)
        return Positions(torch.where(notches > 0, exact, offsets), notches)


def _shape(axis: Axis, edges: Floats) -> Floats:
    centres = (edges[1:] + edges[:-1]) / 2
    rest = 0.0 if axis.anchor else (axis.rest - axis.centre) / axis.scale
    spread = np.hypot(1, rest)  # of the players' positions, about the rest
    is_trigger = not axis.anchor and axis.rest in (axis.low, axis.high)
    distance = np.abs(centres - rest) / spread
    shape = np.exp(-distance if is_trigger else -(distance**2) / 2)
    return np.asarray((1 - _UNIFORM_SHARE) * shape / shape.sum() + _UNIFORM_SHARE / _BINS)


def _look_up(table: Tensor, slots: Tensor) -> Tensor:
    """table[axis, slot], for slots whose last dimension is the axis."""
    axes, width = table.shape
    return table.flatten()[slots + width * torch.arange(axes, device=slots.device)]


class Mixture(NamedTuple):
    """A first guess at what the players do in each state: a mixture of logistic bumps."""

    log_weights: Tensor  # observations x components
    centres: Tensor  # observations x components x axes
    widths: Tensor
    log_notches: Tensor  # observations x components x axes x notch numbers

    def draw(self, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Offsets and notch numbers, still to be settled."""
        which, within = noise[..., 1:].chunk(2, dim=-1)
        component = draw_index(self.log_weights.exp()[:, None], noise[..., 0])
        chosen = functional.one_hot(component, self.log_weights.shape[1]).to(noise.dtype)
        chances = (chosen @ self.log_notches.exp().flatten(2)).reshape(*which.shape, -1)
        within = within.clamp(1e-4, 1 - 1e-4)
        offsets = chosen @ self.centres + chosen @ self.widths * (within / (1 - within)).log()
        return offsets, draw_index(chances, which)

    def log_density(self, at: Positions) -> Tensor:
        # The many components go last, and there is no softplus or where over them: ONNX Runtime
        # is several times as quick with that.
        centres, widths = (each.transpose(1, 2)[:, None] for each in (self.centres, self.widths))
        distance = ((at.offsets[..., None] - centres) / widths).abs()
        bump = -distance - 2 * (1 + (-distance).exp()).log() - widths.log()
        is_free = (at.notches == 0).to(bump.dtype)[..., None]
        log_shape = (is_free * bump).sum(2) - _LOG_NOTCH_WIDTH * (1 - is_free).sum(2)
        in_notch = functional.one_hot(at.notches, self.log_notches.shape[3]).to(bump.dtype)
        log_chance = in_notch.flatten(2) @ self.log_notches.flatten(2).transpose(1, 2)
        return (self.log_weights[:, None] + log_chance + log_shape).logsumexp(-1)


class Proposal(nn.Module):
    """Gives each state's Mixture. Fakes near the true action are the ones that teach the most."""

    def __init__(self, inputs: int, shaped: Shaped) -> None:
        super().__init__()
        self.shaped = shaped
        axes, slots = shaped.usable.shape
        self.shape = _BUMPS, axes, 2 + slots
        self.weights = nn.Linear(inputs, _BUMPS)
        self.bumps = nn.Linear(inputs, _BUMPS * axes * (2 + slots))

    def forward(self, state: Tensor) -> Mixture:
        bumps = self.bumps(state).unflatten(1, self.shape)
        return mixture_of(self.weights(state).log_softmax(-1), bumps, self.shaped)


def mixture_of(log_weights: Tensor, bumps: Tensor, shaped: Shaped) -> Mixture:
    """The last dimension of `bumps` holds a centre, a width, and a logit for each notch number."""
    return Mixture(
        log_weights=log_weights,
        centres=bumps[..., 0],
        widths=NARROWEST + functional.softplus(bumps[..., 1] - 1),
        log_notches=(bumps[..., 2:] + (1 - shaped.usable) * IMPOSSIBLE).log_softmax(-1),
    )
