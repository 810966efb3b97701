"""A trained bot, in a game's own spaces."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.bots.file import BotFile, damaged, read_bot
from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.agents.bots.network import OnnxNetwork, capped_for_loading
from playmimic.agents.bots.policy import NetworkPolicy
from playmimic.core.arrays import Values, clamp
from playmimic.core.controls import MASK, Controls
from playmimic.core.differences import mismatch_advice, spec_difference
from playmimic.core.errors import BotError, BrokenStepError, InputError
from playmimic.core.limits import LimitError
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
        self._name, self._manifest, coding = path.name, file.manifest, file.manifest.coding
        try:
            # No match is begun with a network that has not run once within the limits.
            with capped_for_loading(len(file.network)):
                self._network = OnnxNetwork(file.network)
                NetworkPolicy(file.manifest, self._network, None).dry_run()
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise damaged(path, error) from error
        self._action = tuple(map(_as_played, coding.spec.action))
        self._controls = Controls(coding.spec.model_copy(update={"action": self._action}))
        self._seen = coding.number_channels + coding.frame_channels
        self._ignored = {*coding.without, *ignore}
        self._known_keys: set[str | int] | None = {
            *(channel.path[0] for channel in coding.spec.observation if channel.path),
            *(name.split(".")[0] for name in self._ignored),
        }
        if needed := sorted(set(ignore) & {channel.name for channel in self._seen}):
            raise InputError(f"{self._name} needs {quoted(needed)}, so it cannot be ignored.")
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a match. The same seed and observations give the same actions."""
        self._policy = NetworkPolicy(self._manifest, self._network, seed)

    def act(self, observation: Any) -> Any:
        """The action for this observation, in the game's own spaces."""
        if self._policy.is_due:
            try:
                values = self._read(observation)
                is_masked = self._controls.is_masked and MASK in observation
                self._policy.decide(values, observation[MASK] if is_masked else None)
            except LimitError as error:
                raise InputError(f"{self._name} cannot play on: {error}.") from error
            except BotError as error:
                raise BotError(f"The network of {self._name} {error}. Train it again.") from error
        axes, switches = self._policy.step()
        allowed = clamp(np.array(axes), self._controls.axis_low, self._controls.axis_high)
        return join(self._action, self._controls.assemble(allowed, np.array(switches, int)))

    def adopt(self, game: Spec) -> None:
        """Take on a game's nesting, types and limits, or refuse one that the bot did not learn."""
        trained = self._manifest.coding.spec
        if difference := spec_difference(
            trained, game, we=self._name, they="this game", ignoring=self._ignored
        ):
            advice = mismatch_advice(trained, game, self._ignored)
            raise InputError(f"The bot does not fit the game: {difference}. {advice}.")
        paths = {channel.name: channel.path for channel in game.observation}
        self._seen = tuple(own.model_copy(update={"path": paths[own.name]}) for own in self._seen)
        self._known_keys, self._action = None, game.action
        controls = {control.name: control for control in game.action}
        in_own_order = tuple(controls[control.name] for control in trained.action)
        self._controls = Controls(game.model_copy(update={"action": in_own_order}))

    def _read(self, observation: Any) -> Values:
        keys = list(observation) if isinstance(observation, Mapping) else []
        read = (key for key in keys if not isinstance(observation[key], str))
        try:
            values = split(self._seen, observation)
            if self._known_keys and (unknown := [k for k in read if k not in self._known_keys]):
                raise BrokenStepError(f"it was not trained with {quoted(unknown)}")
            if channel := first_nan(values):
                raise BrokenStepError(f'"{channel}" holds NaN')
        except BrokenStepError as error:
            has = f" (the observation has {quoted(keys)})" if keys else ""
            raise InputError(f"{self._name} cannot use this observation: {error}{has}.") from error
        return values


def _as_played(control: Channel) -> Channel:
    """A table's numbers are float64, which a float32 Box refuses. Both kinds take float32."""
    is_guessed = control.columns and control.dtype == "float64" and np.isinf(control.high).all()
    return control.model_copy(update={"dtype": "float32"}) if is_guessed else control
