"""Such a bot at play."""

import secrets
from typing import Any

import numpy as np

from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.bots.moves.policy import Policy, cues, draw
from playmimic.core.differences import channel_difference
from playmimic.core.errors import BrokenStepError, InputError
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec, join

_LONGEST_THOUGHT = np.log(600)  # of its seconds


class MoveBot:
    """Call `reset` before each match, then `act` on every step."""

    def __init__(self, manifest: MoveManifest, name: str) -> None:
        self.manifest, self.policy = manifest, Policy(manifest)
        self.moves, self._name = manifest.moves, name
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a match. The same seed and observations give the same actions."""
        self._seeds = np.array([secrets.randbits(62) if seed is None else seed], np.uint64)
        self._taken: list[int] = []

    def act(self, observation: Any) -> Any:
        """The action for this observation, in the game's own space."""
        try:
            features, legal = self.moves.read(observation)
            seen = self.policy.seen(features, legal)
        except BrokenStepError as error:
            raise InputError(f"{self._name} cannot use this observation: {error}.") from error
        chances = self.policy.chances(seen, legal, self._seeds)
        self._weighed = seen, legal, chances
        self._taken.append(int(draw(chances, self._seeds, len(self._taken))[0]))
        return self.as_action(self._taken[-1])

    def as_action(self, move: int) -> Any:
        control = self.moves.control
        return join((control,), {control.name: np.array(self.moves.first + move, control.dtype)})

    @property
    def seconds(self) -> float | None:
        """How long its players might have thought about its last move. Never its own time."""
        if not (self.manifest.thinking and self._taken):
            return None
        steps, thinking = len(self._taken), self.manifest.thinking
        flags = np.array([[steps == 1], [len(set(self._taken[-2:])) > 1]])
        usual = (cues(*self._weighed, flags[0], flags[1]) @ thinking.weights).item()
        rng = np.random.default_rng([int(self._seeds[0]), steps])
        return float(rng.lognormal(min(usual, _LONGEST_THOUGHT), thinking.spread))

    def adopt(self, game: Spec) -> None:
        """Refuse a game whose moves it did not learn. It looks at no other channel."""
        ours, theirs = self.moves, Moves.of(game, f"A game for {self._name}")
        sides = {"we": self._name, "they": "this game"}
        difference = channel_difference(
            (ours.features,), (theirs.features,), noun="channel", **sides
        ) or channel_difference((ours.control,), (theirs.control,), noun="control", **sides)
        if self.manifest.spec.feature_names and game.feature_names and not difference:
            changed = (c for c in self.manifest.columns if ours.names[c] != theirs.names[c])
            if (column := next(changed, None)) is not None:
                difference = (
                    f'feature {column} is "{ours.names[column]}" in {self._name}, but '
                    f'"{theirs.names[column]}" in this game'
                )
        if difference:
            raise InputError(
                f"The bot does not fit the game: {difference}. Record this game and train again."
            )
        self.moves = theirs
