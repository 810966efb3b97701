"""A trained bot at play."""

import math
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.bots.decision import noise_shapes, sample_action
from playmimic.agents.bots.features import network_input
from playmimic.agents.bots.file import BotFile, damaged, read_bot
from playmimic.agents.bots.memory import capped_for_loading
from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.agents.bots.network import OnnxNetwork
from playmimic.agents.bots.recoveries import StuckRecovery
from playmimic.agents.bots.smoothing import ActionSmoother
from playmimic.core.arrays import Floats, Ints, Values, clamp
from playmimic.core.controls import MASK, Controls, stack_channels
from playmimic.core.differences import mismatch_advice, spec_difference
from playmimic.core.errors import BotError, BrokenStepError, InputError
from playmimic.core.limits import MAX_STEP_BYTES, LimitError, check_limit
from playmimic.core.pictures import as_recorded, shrunk_shape
from playmimic.core.spec import Channel, Spec, first_nan, join, split
from playmimic.core.words import quoted


def load_bot(path: str | PathLike[str], *, ignore: Collection[str] = ()) -> "Bot | MoveBot":
    """Open a bot's file. `ignore` names channels that the game has gained since training."""
    file = read_bot(Path(path))
    if isinstance(file, BotFile):
        return Bot(file, Path(path), ignore)
    return MoveBot(file.manifest, Path(path).name)


class Bot:
    """Call `reset` before each match, then `act` on every step."""

    def __init__(self, file: BotFile, path: Path, ignore: Collection[str] = ()) -> None:
        self._name = name = path.name
        self._coding = coding = file.manifest.coding
        self._style = style = file.manifest.style
        try:
            self._network = _tried_network(file)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise damaged(path, error) from error
        self._action = tuple(map(_as_played, coding.spec.action))
        self._controls = Controls(coding.spec.model_copy(update={"action": self._action}))
        self._numbers, self._frames = coding.number_channels, coding.frame_channels
        self._ignored = {*coding.without, *ignore}
        self._known_keys: set[str | int] | None = {
            *(channel.path[0] for channel in coding.spec.observation if channel.path),
            *(name.split(".")[0] for name in self._ignored),
        }
        self._flags = np.full((1, 1), style.history), np.full((1, 1), style.lead)
        if needed := set(ignore) & {channel.name for channel in self._numbers + self._frames}:
            raise InputError(f"{name} needs {quoted(sorted(needed))}, so it cannot be ignored.")
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a match. The same seed and observations give the same actions."""
        # The game often gets the same seed, and must not share a stream with its player.
        rng = np.random.default_rng(None if seed is None else [seed, 2])
        self._hands = ActionSmoother(self._coding, self._style, self._network.noise_shape, rng)
        recoveries = self._coding.recoveries
        self._impatience = recoveries and StuckRecovery(recoveries, rng)
        self._steps = 0
        self._before: Floats | None = None

    def act(self, observation: Any) -> Any:
        """The action for this observation, in the game's own spaces."""
        if self._steps % self._coding.stride == 0:
            try:
                self._hands.decided(*self._decide(observation))
            except LimitError as error:
                raise InputError(f"{self._name} cannot play on: {error}.") from error
        self._steps += 1
        axes, switches = self._hands.move()
        axes = clamp(axes, self._controls.axis_low, self._controls.axis_high)
        return join(self._action, self._controls.assemble(axes, switches))

    def adopt(self, game: Spec) -> None:
        """Take on a game's nesting, types and limits, or refuse one that the bot did not learn."""
        trained = self._coding.spec
        if difference := spec_difference(
            trained, game, we=self._name, they="this game", ignoring=self._ignored
        ):
            advice = mismatch_advice(trained, game, self._ignored)
            raise InputError(f"The bot does not fit the game: {difference}. {advice}.")
        channels = {channel.name: channel for channel in game.observation}
        controls = {control.name: control for control in game.action}
        self._numbers, self._frames = (
            tuple(own.model_copy(update={"path": channels[own.name].path}) for own in each)
            for each in (self._numbers, self._frames)
        )
        self._known_keys = None
        self._action = game.action
        in_own_order = tuple(controls[control.name] for control in trained.action)
        self._controls = Controls(game.model_copy(update={"action": in_own_order}))

    def _decide(self, observation: Any) -> tuple[Floats, Ints]:
        values = self._read(observation)
        now = stack_channels(self._numbers, values, rows=1)
        levels, changes = self._coding.features(now, now if self._before is None else self._before)
        self._before = now
        luck = self._hands.luck()
        weighed = self._network(
            network_input(levels, changes, *self._flags),
            luck.candidates,
            [
                as_recorded(c, values[c.name], self._coding.shrink_by[c.name])[None]
                for c in self._frames
            ],
        )
        if np.isnan(weighed.logits).any() or np.isnan(weighed.offsets).any():
            raise BotError(f"The network of {self._name} gave NaN. Train it again.")
        if self._controls.is_masked and MASK in observation:
            legal = np.ravel(observation[MASK]) > 0
            weighed.logits[0, ~legal & legal.any()] = -np.inf
        axes, switches = sample_action(
            weighed, levels[0], self._coding, self._style, luck, self._hands.warmest
        )
        if not self._impatience:
            return axes, switches
        action = self._impatience.overrule(levels[0], np.concatenate([axes, switches]))
        return action[: len(axes)], action[len(axes) :].astype(int)

    def _read(self, observation: Any) -> Values:
        keys = list(observation) if isinstance(observation, Mapping) else []
        read = (key for key in keys if not isinstance(observation[key], str))
        try:
            values = split(self._numbers + self._frames, observation)
            if self._known_keys and (unknown := [k for k in read if k not in self._known_keys]):
                raise BrokenStepError(f"it was not trained with {quoted(unknown)}")
            if channel := first_nan(values):
                raise BrokenStepError(f'"{channel}" holds NaN')
        except BrokenStepError as error:
            has = f" (the observation has {quoted(keys)})" if keys else ""
            raise InputError(f"{self._name} cannot use this observation: {error}{has}.") from error
        return values


def _tried_network(file: BotFile) -> OnnxNetwork:
    """One that has decided once within the limits, so that no match is begun with another."""
    coding = file.manifest.coding
    numbers = np.zeros((1, 2 * coding.features.size + 2), np.float32)
    frames = [
        np.zeros((1, *shrunk_shape(each.shape, coding.shrink_by[each.name])), each.dtype)
        for each in coding.frame_channels
    ]
    with capped_for_loading(len(file.network)):
        network = OnnxNetwork(file.network)
        luck = noise_shapes(coding, network.noise_shape)
        draws = sum(map(math.prod, (luck.candidates, luck.axes, *luck.switches)))
        check_limit(MAX_STEP_BYTES, 4 * draws, "bytes of random numbers", "a decision")
        network.try_once(numbers, frames)
    return network


def _as_played(control: Channel) -> Channel:
    """A table's numbers are float64, which a float32 Box refuses. Both kinds take float32."""
    is_guessed = control.columns and control.dtype == "float64" and np.isinf(control.high).all()
    return control.model_copy(update={"dtype": "float32"}) if is_guessed else control
