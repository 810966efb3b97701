"""A bot that plays until a person, or a script in a person's place, takes over."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from playmimic.agents.players import Person, PlayerFactory, WindowAct
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Act, Game, Player

_TAKEOVER_SECONDS = 1.0  # after the last touch, since to let go may be the correction
_REACTION_SECONDS = 0.3
_MARGIN = 0.3  # of an axis's range


@dataclass(frozen=True)
class Assisted:
    bot: PlayerFactory
    helper: PlayerFactory

    def __call__(self, game: Game) -> Player:
        bot, helper, is_person = self.bot(game), self.helper(game), isinstance(self.helper, Person)
        if is_person and game.spec.turn_based:
            raise InputError("A person can --assist only in a game that runs in real time.")
        return lambda seed: _SharedControl(game, bot(seed), helper(seed), is_person)


class _SharedControl:
    def __init__(self, game: Game, bot: Act, helper: Act, is_person: bool) -> None:
        self._bot, self._helper, self._controls = bot, helper, Controls(game.spec)
        self._is_touched = game.capabilities.is_touched if is_person else None
        self._takeover_steps = max(round(_TAKEOVER_SECONDS * game.spec.nominal_rate), 1)
        self._reaction = 0 if game.spec.turn_based else _REACTION_SECONDS * game.spec.nominal_rate
        self._steps_left = self._steps_differing = 0
        low, high = self._controls.finite_ranges
        self._margin = _MARGIN * (high - low)
        self.by_bot = True

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        bots = self._bot(observation, info)  # always, so that it is ready to carry on
        if self._is_touched:
            # In a game's own window, asking for the person's action takes the keys from the bot.
            return self._helper(observation, info) if self._takes_over(self._is_touched()) else bots
        own = self._helper(observation, info)
        if isinstance(self._helper, WindowAct):
            return own if self._takes_over(self._helper.is_touched) else bots
        return own if self._takes_over(self._disagrees(own, bots)) else bots

    def _takes_over(self, wants_to: bool) -> bool:
        self._steps_left = self._takeover_steps if wants_to else self._steps_left - 1
        self.by_bot = self._steps_left <= 0
        return not self.by_bot

    def _disagrees(self, own: Any, bots: Any) -> bool:
        """Whether the bot has done something else than the script would, for long enough to see."""
        (axes, switches), (bot_axes, bot_switches) = map(self._controls.flatten_one, (own, bots))
        differs = (np.abs(axes - bot_axes) > self._margin).any() or (switches != bot_switches).any()
        self._steps_differing = self._steps_differing + 1 if differs else 0
        return self._steps_differing > self._reaction
