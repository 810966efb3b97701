"""Players made from a bot that weighs moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.agents.bots.moves.manifest import MoveManifest, Values
from playmimic.core.errors import InputError
from playmimic.core.game import Act, FrameSkip, Game
from playmimic.core.moves import Moves


@dataclass(frozen=True)
class MovePlayer:
    """A `Player` whose bot can also be asked for many matches at once."""

    bot: MoveBot

    def __call__(self, seed: int) -> Act:
        self.bot.reset(seed)
        return _Moving(self.bot)


class _Moving(FrameSkip):
    def __init__(self, bot: MoveBot) -> None:
        super().__init__(lambda observation, info: bot.act(observation), every=0)
        self._bot = bot

    @property
    def seconds(self) -> float | None:
        return self._bot.seconds


def mover_for(manifest: MoveManifest, name: str, game: Game) -> MovePlayer:
    bot = MoveBot(manifest, name)
    bot.adopt(game.spec)
    return MovePlayer(bot)


def ready_made(name: str, weights: Mapping[str, Any], game: Game) -> MovePlayer:
    """A q-mimic bot that a game brings along, as a weight for "bias" and for some features."""
    names = Moves.of(game.spec, f"A game with the bot {name}").names
    if unknown := sorted(weights.keys() - {"bias", *names}):
        raise InputError(f'The game\'s bot {name} weighs "{unknown[0]}", which is no feature.')
    columns = tuple(column for column, feature in enumerate(names) if feature in weights)
    values = Values(bias=weights.get("bias", 0), weights=tuple(weights[names[c]] for c in columns))
    manifest = MoveManifest(method="q-mimic", spec=game.spec, columns=columns, values=values)
    return mover_for(manifest, name, game)
