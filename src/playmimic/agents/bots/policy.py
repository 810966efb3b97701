"""A network's policy: from an observation's channels to axes and switches, with all its state."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from playmimic.agents.bots.encoding import network_input
from playmimic.agents.bots.manifest import Manifest, Recoveries
from playmimic.agents.bots.memory import VIEW_SIDE, Recall, describe_picture
from playmimic.agents.bots.network import OnnxNetwork, PolicyOutput, as_input
from playmimic.agents.bots.sampling import noise_shapes, sample_action
from playmimic.agents.bots.smoothing import ActionSmoother
from playmimic.core.arrays import Array, Bools, Floats, Values
from playmimic.core.controls import Controls, stack_channels
from playmimic.core.errors import BotError
from playmimic.core.limits import MAX_STEP_BYTES, check_limit
from playmimic.core.pictures import as_recorded, shrink_factor
from playmimic.core.spec import first_nan


class NetworkPolicy:
    """For one match. Call `decide` whenever it `is_due`, and `step` on every step."""

    def __init__(self, manifest: Manifest, network: OnnxNetwork, seed: int | None) -> None:
        self._network = network
        self._coding, self._style = coding, style = manifest.coding, manifest.style
        shapes = noise_shapes(coding, network.noise_shape)
        draws = sum(map(math.prod, (shapes.candidates, shapes.axes, *shapes.switches)))
        check_limit(MAX_STEP_BYTES, 4 * draws, "bytes of random numbers", "a decision")
        self._numbers, frames = coding.number_channels, coding.frame_channels
        offered = {f"frame_{place}": channel for place, channel in enumerate(frames)}
        offered |= {f"observation.{channel.name}": channel for channel in self._numbers + frames}
        self._channels = {name: each for name, each in offered.items() if name in network.inputs}
        self._flags = np.full((1, 1), style.history), np.full((1, 1), style.lead)

        # The game often gets the same seed, and must not share a stream with its player.
        rng = np.random.default_rng(None if seed is None else [seed, 2])
        self._smoother = ActionSmoother(coding, style, network.noise_shape, rng)
        self._recovery = coding.recoveries and StuckRecovery(coding.recoveries, rng)
        self._recall = Recall(coding.memory, takes_route=style.takes_route, seed=seed)
        self._view = coding.remembered_view
        self._state = network.initial_state()
        self._last_columns: Floats | None = None
        self._steps = 0

    @property
    def is_due(self) -> bool:
        return self._steps % self._coding.stride == 0

    def decide(self, values: Values, mask: Array | None) -> None:
        noise, cap = self._smoother.noise(), self._smoother.temperature_cap
        output, levels = self._forward(values, noise.candidates)
        if first_nan({"logits": output.logits, "offsets": output.offsets}):
            raise BotError("gave NaN")
        if mask is not None:
            legal = np.ravel(mask) > 0
            output.logits[0, ~legal & legal.any()] = -np.inf
        axes, switches = sample_action(output, levels, self._coding, self._style, noise, cap)
        if self._recovery:
            action = self._recovery.override(levels, axes + switches)
            axes, switches = list(action[: len(axes)]), [*map(int, action[len(axes) :])]
        self._smoother.set_target(axes, switches)

    def step(self) -> tuple[list[float], list[int]]:
        self._steps += 1
        return self._smoother.step()

    def dry_run(self) -> None:
        """Raises if the network does not fit the manifest. Some shapes show only when it runs."""
        network, coding = self._network, self._coding
        if unknown := network.inputs.keys() - {"numbers", "noise", *self._channels, *self._state}:
            raise ValueError(f'its network has the unknown input "{min(unknown)}"')
        zeros = {c.name: np.zeros(c.shape, c.dtype) for c in self._numbers + coding.frame_channels}
        with network.time_limit():
            output, _ = self._forward(zeros, np.full(network.noise_shape, 0.5, np.float32))
        for name, state in self._state.items():
            if state.shape != network.inputs[name] or state.dtype != np.float32:
                raise ValueError(f'its network\'s "next_{name}" does not fit "{name}"')
        options, axes = Controls(coding.spec).option_counts, len(coding.axes.each)
        if len(options) and output.logits.shape != (len(options), options.max()):
            raise ValueError('its network has no "logits" that fit its controls')
        if axes and output.offsets.shape[1:] != (axes,):
            raise ValueError('its network has no "offsets" that fit its controls')

    def _forward(self, values: Values, noise: Floats) -> tuple[PolicyOutput[Array], Floats]:
        """The network's output, and the scaled numbers. This moves the state on."""
        features = self._coding.features
        now = features.columns(stack_channels(self._numbers, values, rows=1))
        before = now if self._last_columns is None else self._last_columns
        levels = features.levels(now)
        changes = features.changes(now - before) if self._style.history else 0 * levels
        signals = levels[0]
        if view := self._view:
            picture = as_recorded(view, values[view.name], shrink_factor(view, VIEW_SIDE))
            signals = np.concatenate([signals, describe_picture(picture)])
        recalled = self._recall.update(signals)[None]
        inputs = {"numbers": network_input(levels, changes, *self._flags, recalled), "noise": noise}
        for name, channel in self._channels.items():
            value = values[channel.name]
            if channel.role != "numbers":
                value = as_recorded(channel, value, self._coding.shrink_by[channel.name])
            inputs[name] = as_input(value[None])
        output, self._state = self._network.run(inputs | self._state)
        self._last_columns = now
        return output, levels[0]


class StuckRecovery:
    """Plays a recorded recovery once the bot has tried in vain for longer than players do.

    A network that sees one moment cannot tell a bump from a minute against the same wall.
    """

    def __init__(self, recoveries: Recoveries, rng: np.random.Generator) -> None:
        self._recoveries, self._rng = recoveries, rng
        self._place: list[float] | None = None
        self._stuck_for = 0
        self._queued: list[tuple[float, ...]] = []

    def override(self, levels: Floats, action: Sequence[float]) -> Sequence[float]:
        stats = self._recoveries
        place = [levels.item(at) * unit for at, unit in zip(stats.place, stats.units, strict=False)]
        moved = math.inf if self._place is None else math.dist(place, self._place)
        self._place = place
        if moved > stats.leap:
            self._queued.clear()
        is_still = moved < stats.crawl and not self._queued
        is_stuck = is_still and is_trying_to_move(stats.pushes, np.array(action))
        self._stuck_for = self._stuck_for + 1 if is_stuck else 0
        if self._stuck_for > stats.patience:
            self._queued = list(stats.moves[self._rng.integers(len(stats.moves))])
        return self._queued.pop(0) if self._queued else action


def is_trying_to_move(pushes: Iterable[tuple[int, float, float]], actions: Floats) -> Bools:
    """Firing or turning on the spot is not trying to get anywhere."""
    trying = np.zeros(actions.shape[:-1], bool)
    for control, low, high in pushes:
        trying |= (low <= actions[..., control]) & (actions[..., control] <= high)
    return trying
