"""The network that every method starts from. As it stands, it is the paper's baseline, FF-BC."""

import copy
import io
import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from playmimic.agents.bots.network import PolicyOutput
from playmimic.core.arrays import Array
from playmimic.training.examples import Examples
from playmimic.training.networks import encoders
from playmimic.training.networks.distributions import LOG_ZERO, AxisValues, buffer
from playmimic.training.networks.encoders import Backbone, Encoded, Encoder, dense
from playmimic.training.networks.targets import TargetCnn
from playmimic.training.networks.view import AttentionPooling, ViewCnn
from playmimic.training.settings import Settings

_FREQUENCIES, _FOURIER_DROPOUT = 48, 0.2
_BLOCKS = 3
_SHIFT_WIDTH = 32


class FourierFeatures(nn.Module):
    """Of the player's position: two numbers give smooth functions, and routes have corners."""

    def __init__(self, inputs: int, columns: tuple[int, ...]) -> None:
        super().__init__()
        count = _FREQUENCIES if columns else 0
        self.columns, self.outputs = list(columns), inputs + 2 * count
        # In radians for each standard deviation of the position.
        scales = torch.logspace(math.log10(0.8), math.log10(8), count)
        self.frequencies = nn.Buffer(torch.randn(len(columns), count) * scales)
        self.dropout = nn.Dropout(_FOURIER_DROPOUT)

    def forward(self, numbers: Tensor) -> Tensor:
        if not self.columns:
            return numbers
        phases = numbers[:, self.columns] @ self.frequencies
        waves = 0.7 * torch.cat([phases.sin(), phases.cos()], dim=1)
        return torch.cat([numbers, self.dropout(waves)], dim=1)


class Bilinear(nn.Linear):
    """A layer that also multiplies its inputs, as turning an offset by a heading takes."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, 2 * outputs)

    def forward(self, numbers: Tensor) -> Tensor:
        value, gain = super().forward(numbers).chunk(2, dim=1)
        return value * (gain + 1)


class SwiGluBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.down = nn.Linear(width, width)

    def forward(self, state: Tensor) -> Tensor:
        gate, value = self.up(state).chunk(2, dim=1)
        return state.add(self.down(functional.silu(gate) * value))


class Stream(nn.Module):
    """From the telemetry and each picture, through a cascade of dense layers, to one vector."""

    def __init__(self, examples: Examples, settings: Settings, frozen: nn.ModuleDict) -> None:
        super().__init__()
        width = settings.width
        fourier = FourierFeatures(_input_size(examples), examples.position_columns)
        each = _make_encoders(examples, settings, frozen)
        first_layer = (Bilinear if settings.gated else dense)(fourier.outputs, width)
        self.telemetry, self.encoders = nn.Sequential(fourier, first_layer), nn.ModuleList(each)
        self.pooling = AttentionPooling(width) if examples.pan else None
        joined = width + sum(part.outputs for part in (*each, self.pooling) if part)
        self.cascade = nn.Sequential(nn.Linear(joined, width))
        for _ in range(_BLOCKS):
            self.cascade.append(SwiGluBlock(width) if settings.gated else dense(width, width))
        self.cascade.extend([nn.LayerNorm(width), nn.SiLU()])

    def forward(self, numbers: Tensor, frames: Sequence[Tensor]) -> Encoded:
        encoded = [encoder(frames) for encoder in self.encoders]
        telemetry = self.telemetry(numbers)
        parts = [telemetry, *(each.features for each in encoded)]
        columns = next((each.columns for each in encoded if each.columns), None)
        if self.pooling:
            pooled, columns = self.pooling(telemetry, columns)
            parts.append(pooled)
        return Encoded(self.cascade(torch.cat(parts, dim=1)), columns)


def _input_size(examples: Examples) -> int:
    """Levels and changes, the two flags, and the memory."""
    return 2 * examples.coding.features.size + 2 + examples.coding.memory.size


def _make_encoders(examples: Examples, settings: Settings, frozen: nn.ModuleDict) -> list[Encoder]:
    channels, samples = examples.coding.frame_channels, examples.sample_frames
    layouts = [(each.size, each.channels_first) for each in map(encoders.ToImage, samples)]
    depths = [index for index, channel in enumerate(channels) if channel.role == "depth"]
    made = []
    for index, channel in enumerate(channels):
        if settings.is_pretrained(channel):
            shared = getattr(frozen, str(index), None)
            backbone = shared or Backbone(settings.encoder, samples[index])
            made.append(backbone.encoder(index, is_frozen=shared is not None))
        elif channel.role != "depth":
            joins = settings.joins_depth and channel.role == "rgb"
            joined = [depth for depth in depths if joins and layouts[depth] == layouts[index]][:1]
            depths = [depth for depth in depths if depth not in joined]
            views = {examples.pointed_at: TargetCnn, examples.pan and examples.pan.view: ViewCnn}
            cnn = views.get(index, encoders.SmallCnn)
            made.append(cnn([index, *joined], samples))
    return made + [encoders.depth_cnn(index, samples[index]) for index in depths]


class StateActionLayer(nn.Module):
    """A dense layer over state and axes joined. The state's part is shared by all candidates."""

    def __init__(self, examples: Examples, inputs: int, outputs: int) -> None:
        super().__init__()
        axes, self.slots = examples.coding.axes.notch_values.shape
        self.of_state = nn.Linear(inputs, outputs)
        self.of_action = nn.Linear(axes * (1 + self.slots), outputs, bias=False)

    def forward(self, state: Tensor, at: AxisValues) -> Tensor:
        in_notch = functional.one_hot(at.notches, self.slots).flatten(2).to(at.offsets.dtype)
        action = torch.cat([at.offsets, in_notch], dim=2)
        return functional.silu(self.of_state(state)[:, None] + self.of_action(action))


class SwitchHead(nn.Module):
    """Logits for each switch. A button is a choice of two, so the loss is the paper's binary one.

    If `conditional`, it also learns how the odds shift once the axes are chosen. Drawn apart, a bot
    that is in two minds would brake with its foot on the throttle.
    """

    def __init__(self, examples: Examples, inputs: int, *, conditional: bool) -> None:
        super().__init__()
        counts = torch.tensor(examples.dataset.controls.option_counts.tolist() or [1])
        self.weights = buffer(examples.switch_weights)
        options = torch.arange(int(counts.max()))
        self.undeclared = nn.Buffer((options >= counts[:, None]) * LOG_ZERO)
        self.logits = nn.Linear(inputs, self.undeclared.numel())
        self.conditional = conditional and len(self.weights) > 0
        if self.conditional:
            self.hidden = StateActionLayer(examples, inputs, _SHIFT_WIDTH)
            self.shift = nn.Linear(_SHIFT_WIDTH, self.undeclared.numel())
            nn.init.zeros_(self.shift.weight)
            nn.init.zeros_(self.shift.bias)

    def forward(self, state: Tensor) -> Tensor:
        return torch.unflatten(self.logits(state), 1, self.undeclared.shape) + self.undeclared

    def shifts(self, state: Tensor, at: AxisValues) -> Tensor:
        """To add to the logits, for each candidate value of the axes."""
        if not self.conditional:
            return 0 * at.offsets[..., :1, None] * self.undeclared
        return torch.unflatten(self.shift(self.hidden(state, at)), 2, self.undeclared.shape)

    def loss(self, state: Tensor, axes: AxisValues, taken: Tensor) -> Tensor:
        logits = self(state)
        losses = functional.cross_entropy(logits.mT, taken, reduction="none") * self.weights
        if self.conditional:
            # Detached, or the encoders would leave to the axes whatever those give away.
            shifted = logits.detach() + self.shifts(state.detach(), axes)[:, 0]
            losses = losses + functional.cross_entropy(shifted.mT, taken, reduction="none")
        return losses.sum(dim=1)


class Candidates(NamedTuple):
    """Values of the axes that were drawn from q. The bot resamples them by p / q."""

    values: AxisValues
    log_p: Tensor  # observations x candidates
    log_q: Tensor


class AxisHead(nn.Module):
    """A model of the axes. `forward` gives `Candidates`, from uniform noise of `noise_shape`."""

    noise_shape = (1, 1)

    def loss(self, encoded: Encoded, true: AxisValues) -> Tensor:
        raise NotImplementedError


class RegressionHead(AxisHead):
    """One candidate, fitted by squared error."""

    def __init__(self, examples: Examples, settings: Settings, view: Encoder | None) -> None:
        super().__init__()
        self.linear = nn.Linear(settings.width, max(len(examples.coding.axes.each), 1))

    def forward(self, encoded: Encoded, noise: Tensor) -> Candidates:
        offsets = self.linear(encoded.features)[:, None]
        zeros = torch.zeros_like(offsets[..., 0])
        # `+ 0`, since each output of an ONNX graph must be a tensor of its own.
        return Candidates(AxisValues(offsets, torch.zeros_like(offsets).long()), zeros, zeros + 0)

    def loss(self, encoded: Encoded, true: AxisValues) -> Tensor:
        return torch.square(self.linear(encoded.features) - true.offsets[:, 0]).sum(dim=1)


class PolicyNetwork(nn.Module):
    """A subclass sets `axis_head`, or overrides `predict` and `loss`."""

    axis_head: Callable[[Examples, Settings, Encoder | None], AxisHead] = RegressionHead

    def __init__(self, examples: Examples, settings: Settings) -> None:
        super().__init__()
        coding, self.numbers = examples.coding, _input_size(examples)
        # The backbones that do not learn, by their channel's index. The streams share them.
        self.frozen = nn.ModuleDict()
        for index, channel in enumerate(coding.frame_channels):
            if settings.is_pretrained(channel) and not settings.fine_tune:
                backbone = Backbone(settings.encoder, examples.sample_frames[index])
                self.frozen[str(index)] = backbone.requires_grad_(False)
        head = self.axis_head if coding.axes.each else RegressionHead
        has_both = head is not RegressionHead and bool(coding.switches)
        is_split = has_both and settings.separate_streams
        streams = [Stream(examples, settings, self.frozen) for _ in range(2 if is_split else 1)]
        self.streams = nn.ModuleList(streams)  # the first for the switches, the last for the axes
        views = (each for each in streams[-1].encoders if isinstance(each, ViewCnn | TargetCnn))
        view = next(views, None)
        self.axes = head(examples, settings, view)
        self.switches = SwitchHead(examples, settings.width, conditional=has_both and not is_split)
        self.noise_shape = self.axes.noise_shape
        self.to(memory_format=torch.channels_last)

    def forward(self, numbers: Tensor, noise: Tensor, *frames: Tensor) -> tuple[Tensor, ...]:
        """What the bot's file computes. Training runs the frozen backbones once, beforehand."""
        inputs = list(frames)
        for index, backbone in self.frozen.items():
            inputs[int(index)] = backbone(frames[int(index)])
        return tuple(self.predict(numbers, noise, inputs))

    def predict(self, numbers: Tensor, noise: Tensor, frames: list[Tensor]) -> PolicyOutput[Tensor]:
        encoded = [stream(numbers, frames) for stream in self.streams]
        state, (at, log_p, log_q) = encoded[0].features, self.axes(encoded[-1], noise)
        shifts = self.switches.shifts(state, at)
        return PolicyOutput(self.switches(state), shifts, at.offsets, at.notches, log_p, log_q)

    def loss(
        self, numbers: Tensor, frames: list[Tensor], axes: AxisValues, switches: Tensor
    ) -> Tensor:
        """For each example."""
        encoded = [stream(numbers, frames) for stream in self.streams]
        loss = numbers.new_zeros(len(numbers))
        if switches.numel():
            loss += self.switches.loss(encoded[0].features, axes, switches)
        if axes.offsets.numel():
            loss += self.axes.loss(encoded[-1], axes)
        return loss


def to_onnx(network: PolicyNetwork, samples: Sequence[Array]) -> bytes:
    """The network for one observation at a time. `samples` holds frames of each picture channel."""
    network = copy.deepcopy(network).cpu().eval()
    inputs = (
        torch.zeros(1, network.numbers),
        torch.full((1, *network.noise_shape), 0.5),
        *(torch.from_numpy(sample[:1]) for sample in samples),
    )
    file = io.BytesIO()
    # Tracing takes a fifth of the newer exporter's time, which counts against --minutes. It warns
    # of each size that it fixes, and all are meant to be fixed.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            inputs,
            file,  # type: ignore[arg-type]
            input_names=["numbers", "noise", *(f"frame_{place}" for place in range(len(samples)))],
            output_names=list(PolicyOutput._fields),
            dynamo=False,
            opset_version=17,
        )
    return file.getvalue()
