"""A trained bot at play."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.bots.decision import decide
from playmimic.bots.features import network_input
from playmimic.bots.file import BotFile, damaged, read_bot
from playmimic.bots.network import OnnxNetwork
from playmimic.core.arrays import Floats, Ints, Values
from playmimic.core.controls import MASK, Controls, side_by_side
from playmimic.core.differences import spec_difference
from playmimic.core.errors import BotError, BrokenStepError, InputError
from playmimic.core.pictures import shrink
from playmimic.core.spec import Spec, first_nan, join, split
from playmimic.core.words import quoted


def load_bot(path: str | PathLike[str], *, ignore: Collection[str] = ()) -> "Bot":
    """Open a bot's file. `ignore` names channels that the game has gained since training."""
    return Bot(read_bot(Path(path)), Path(path), ignore)


class Bot:
    """Call `reset` before each match, then `act` on every step."""

    def __init__(self, file: BotFile, path: Path, ignore: Collection[str] = ()) -> None:
        self._name = name = path.name
        self._coding = coding = file.manifest.coding
        self._style = style = file.manifest.style
        try:
            self._network = OnnxNetwork(file.network)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise damaged(path, error) from error
        self._controls = Controls(coding.spec)
        self._numbers, self._frames = coding.number_channels, coding.frame_channels
        self._ignored = {*coding.without, *ignore}
        self._known_keys = {c.path[0] for c in coding.spec.observation if c.path}
        self._known_keys |= {name.split(".")[0] for name in self._ignored}
        self._flags = np.full((1, 1), style.history), np.full((1, 1), style.lead)
        self._rests = np.array([switch.rest for switch in coding.switches], int)
        self._holds = np.array([switch.hold for switch in coding.switches], int)
        if needed := set(ignore) & {channel.name for channel in self._numbers + self._frames}:
            raise InputError(f"{name} needs {quoted(sorted(needed))}, so it cannot be ignored.")
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a match. The same seed and observations give the same actions."""
        # The game often gets the same seed, and must not share a stream with its player.
        self._rng = np.random.default_rng(None if seed is None else [seed, 2])
        self._steps = 0
        self._before: Floats | None = None

    def act(self, observation: Any) -> Any:
        """The action for this observation, in the game's own spaces."""
        since_decision = self._steps % self._coding.stride
        if since_decision == 0:
            self._axes, self._switches = self._decide(observation)
        self._steps += 1
        switches = np.where(since_decision < self._holds, self._switches, self._rests)
        return join(self._coding.spec.action, self._controls.assemble(self._axes, switches))

    def check_fit(self, game: Spec) -> None:
        """Refuse a game that is not the one that the bot learned."""
        trained = self._coding.spec
        difference = spec_difference(
            trained, game, we=self._name, they="this game", ignoring=self._ignored
        )
        if difference is None:
            return
        had, has = ({c.name for c in spec.observation} - self._ignored for spec in (trained, game))
        advice = "Record this game and train again"
        if had & has and had - has:
            advice += f", or train with --without {min(had - has)}"
        elif had < has:
            advice += f", or play on with --ignore {min(has - had)}"
        raise InputError(f"The bot does not fit the game: {difference}. {advice}.")

    def _decide(self, observation: Any) -> tuple[Floats, Ints]:
        values = self._read(observation)
        now = side_by_side(self._numbers, values, rows=1)
        levels, changes = self._coding.features(now, now if self._before is None else self._before)
        self._before = now
        weighed = self._network(
            network_input(levels, changes, *self._flags),
            self._rng.random(self._network.noise_shape, np.float32),
            [shrink(values[c.name], self._coding.shrink_by[c.name])[None] for c in self._frames],
        )
        if np.isnan(weighed.logits).any() or np.isnan(weighed.offsets).any():
            raise BotError(f"The network of {self._name} gave NaN. Train it again.")
        if self._controls.is_masked and MASK in observation:
            legal = np.ravel(observation[MASK]) > 0
            weighed.logits[0, ~legal & legal.any()] = -np.inf
        return decide(weighed, levels[0], self._coding, self._style, self._rng)

    def _read(self, observation: Any) -> Values:
        keys = list(observation) if isinstance(observation, Mapping) else []
        try:
            values = split(self._numbers + self._frames, observation)
            if unknown := [key for key in keys if key not in self._known_keys]:
                raise BrokenStepError(f"it was not trained with {quoted(unknown)}")
            if channel := first_nan(values):
                raise BrokenStepError(f'"{channel}" holds NaN')
        except BrokenStepError as error:
            has = f" (the observation has {quoted(keys)})" if keys else ""
            raise InputError(f"{self._name} cannot use this observation: {error}{has}.") from error
        return values
