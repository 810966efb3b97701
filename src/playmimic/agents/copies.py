"""Copies of a match in play, for any game that Python can copy."""

import copy
from collections.abc import Collection
from typing import Any, Self

import gymnasium
import numpy as np

from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.game import NEXT_LEVEL, Step, read_step
from playmimic.core.spec import Spec


class Copies:
    """A `playmimic.core.batch.Batch`. The copies do not share the game's luck, or foresee it."""

    def __init__(
        self,
        matches: list[tuple[gymnasium.Env[Any, Any], Step]],
        spec: Spec,
        bot: MoveBot,
        rng: np.random.Generator,
    ) -> None:
        self._matches, self._spec, self._bot, self._rng = matches, spec, bot, rng

    def look(self, columns: Collection[int]) -> tuple[Floats, Bools]:
        sights = [self._bot.moves.read(step.observation) for _, step in self._matches]
        features, legal = map(np.concatenate, zip(*sights, strict=True))
        return features, legal

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        self._matches = [
            (env, read_step(self._spec, env.step(self._bot.as_action(move))))
            for (env, _), move in zip(self._matches, actions, strict=True)
        ]
        steps = [step for _, step in self._matches]
        return (
            np.array([step.reward for step in steps]),
            np.array([step.is_last or NEXT_LEVEL in step.events for step in steps]),
            np.array([bool(step.won) or NEXT_LEVEL in step.events for step in steps]),
        )

    def positions(self) -> Floats:
        return np.array([step.position or (np.nan, np.nan) for _, step in self._matches])

    def take(self, rows: Ints) -> Self:
        matches = [(self._copy(self._matches[row][0]), self._matches[row][1]) for row in rows]
        return type(self)(matches, self._spec, self._bot, self._rng)

    def _copy(self, env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
        shared = env.observation_space, env.action_space, env.metadata, env.spec
        known: dict[int, Any] = {id(each): each for each in shared}
        known[id(env.unwrapped.np_random)] = self._rng
        return copy.deepcopy(env, known)
