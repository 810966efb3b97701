"""A bot that plays until a person, or a script in a person's place, takes over."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from playmimic.agents.players import Person, PlayerFactory
from playmimic.agents.window.line import window_link
from playmimic.core.arrays import Floats
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Act, Game, Player
from playmimic.core.spec import join

_SECONDS_KEPT = 1.0  # after the last touch, since to let go may be the correction
_SECONDS_TO_NOTICE = 0.3
_FAR = 0.3  # of an axis's range


@dataclass(frozen=True)
class Assisted:
    bot: PlayerFactory
    helper: PlayerFactory

    def __call__(self, game: Game) -> Player:
        bot = self.bot(game)
        if not isinstance(self.helper, Person):
            script = self.helper(game)
            return lambda seed: _WithScript(game, bot(seed), script(seed))
        if game.spec.turn_based:
            raise InputError("A person can --assist only in a game that runs in real time.")
        return lambda seed: _WithPerson(game, bot(seed))


class _Shared(ABC):
    def __init__(self, game: Game, bot: Act) -> None:
        self._game, self._bot = game, bot
        self._steps_kept = max(round(_SECONDS_KEPT * game.spec.nominal_rate), 1)
        self._steps_left = 0
        self.by_bot = True

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        action = self._bot(observation, info)  # always, so that it is ready to carry on
        wants_control = self._wants_control(observation, info, action)
        self._steps_left = self._steps_kept if wants_control else self._steps_left - 1
        self.by_bot = self._steps_left <= 0
        return action if self.by_bot else self._own_action()

    @abstractmethod
    def _wants_control(self, observation: Any, info: dict[str, Any], bots: Any) -> bool: ...

    @abstractmethod
    def _own_action(self) -> Any: ...


class _WithPerson(_Shared):
    def _wants_control(self, observation: Any, info: dict[str, Any], bots: Any) -> bool:
        if self._game.hears_person:
            return bool(self._game.offer("is_touched")())
        self._move = window_link.take_turn()
        return bool(self._move.is_touched)

    def _own_action(self) -> Any:
        if self._game.hears_person:
            return self._game.offer("persons_action")()
        return join(self._game.spec.action, self._move.values)


class _WithScript(_Shared):
    """It takes over once the bot has done something else than it would, for long enough to see."""

    def __init__(self, game: Game, bot: Act, script: Act) -> None:
        super().__init__(game, bot)
        self._script, self._controls = script, Controls(game.spec)
        low, high = self._controls.finite_ranges
        self._far = np.append(_FAR * (high - low), np.zeros(len(self._controls.option_counts)))
        self._patience = 0 if game.spec.turn_based else _SECONDS_TO_NOTICE * game.spec.nominal_rate
        self._steps_apart = 0

    def _wants_control(self, observation: Any, info: dict[str, Any], bots: Any) -> bool:
        self._action = self._script(observation, info)
        is_apart = (np.abs(self._row(self._action) - self._row(bots)) > self._far).any()
        self._steps_apart = self._steps_apart + 1 if is_apart else 0
        return self._steps_apart > self._patience

    def _own_action(self) -> Any:
        return self._action

    def _row(self, action: Any) -> Floats:
        return np.concatenate(self._controls.flatten_one(action))
