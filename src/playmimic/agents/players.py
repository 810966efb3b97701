"""From what a user types as PLAYER to a player, by a factory that can be sent to a worker."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from playmimic.agents.bots.file import BotFile, MoveFile, read_bot
from playmimic.agents.bots.manifest import PlayStyle
from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.agents.bots.moves.manifest import LinearQ, MoveManifest
from playmimic.agents.person.link import window_link
from playmimic.core.arrays import Floats, Ints
from playmimic.core.capabilities import ControlHints
from playmimic.core.constants import PERSON
from playmimic.core.controls import MASK, Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Act, FrameSkip, Game, Player
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec, join
from playmimic.core.user_code import file_and_name, load_callable, names_python_file
from playmimic.core.words import did_you_mean

if TYPE_CHECKING:
    from playmimic.agents.bots.bot import Bot

PlayerFactory: TypeAlias = Callable[[Game], Player]

_RANDOM_HOLD_SECONDS = 0.4  # on average
_BUTTONS_AT_ONCE = 2


def choose_player(
    name: str, ignore: tuple[str, ...] = (), bindings: Path | None = None
) -> PlayerFactory:
    """Paths are made absolute, since a game may change its working folder."""
    is_script = names_python_file(name)
    if name != PERSON and not is_script and (name.endswith(".bot") or Path(name).is_file()):
        return BotPlayer(Path(name).absolute(), ignore)
    if ignore:
        raise InputError(f'--ignore is for bots, and the player "{name}" is not one.')
    if is_script:
        file, function = file_and_name(name)
        return ScriptPlayer(file.absolute(), function)
    return Person(bindings) if name == PERSON else NamedPlayer(name)


def other_players(game: Game) -> str:
    """A sentence on who can play without a window."""
    names = ["random", *game.capabilities.scripted_players, *game.capabilities.ready_made_bots]
    return f"Give --player {', '.join(names)}, FILE.py:NAME or a bot's file."


@dataclass(frozen=True)
class Person:
    """Whoever is at playmimic's window, or at the game's own."""

    bindings: Path | None = None

    def __call__(self, game: Game) -> Player:
        if persons_action := game.capabilities.persons_action:
            return lambda seed: lambda observation, info: persons_action()
        return lambda seed: WindowAct(game.spec)


@dataclass
class WindowAct:
    """Asks playmimic's window for each action."""

    spec: Spec
    seconds: float | None = None
    is_touched: bool = False

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        values, self.seconds, self.is_touched = window_link.take_turn()
        return join(self.spec.action, values)


@dataclass(frozen=True)
class Watched:
    """Another player, held to the pace of the window."""

    player: PlayerFactory
    from_step: int = 0  # The steps before it are played unseen, and at full speed.

    def __call__(self, game: Game) -> Player:
        player = self.player(game)
        return lambda seed: _PacedAct(player(seed), self.from_step)


class _PacedAct(FrameSkip):
    def __init__(self, act: Act, unseen_steps: int) -> None:
        super().__init__(act, act.every if isinstance(act, FrameSkip) else 1)
        self._unseen_steps = unseen_steps

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        action = self.act(observation, info)
        self.seconds = getattr(self.act, "seconds", None)
        self._unseen_steps -= 1
        if self._unseen_steps < 0:
            window_link.take_turn()
        return action


@dataclass(frozen=True)
class NamedPlayer:
    name: str

    def __call__(self, game: Game) -> Player:
        hints = game.try_controls() if self.name == "random" else None
        players = {"random": random_player(game.spec, hints), **game.capabilities.scripted_players}
        if self.name in players:
            return players[self.name]
        if weights := game.capabilities.ready_made_bots.get(self.name):
            return UnsavedBot(_ready_made(self.name, weights, game.spec), self.name)(game)
        guess = did_you_mean(self.name, [*players, PERSON])
        raise InputError(f'There is no player "{self.name}". {other_players(game)}{guess}')


def _ready_made(name: str, weights: Mapping[str, float], spec: Spec) -> MoveManifest:
    """A q-mimic bot that a game brings along, as a weight for "bias" and for some features."""
    names = Moves.of(spec, f"A game with the bot {name}").names
    if unknown := weights.keys() - {"bias", *names}:
        raise InputError(f'The game\'s bot {name} weighs "{min(unknown)}", which is no feature.')
    columns = tuple(column for column, feature in enumerate(names) if feature in weights)
    values = LinearQ(bias=weights.get("bias", 0), weights=tuple(weights[names[c]] for c in columns))
    return MoveManifest(method="q-mimic", spec=spec, columns=columns, values=values)


def random_player(spec: Spec, hints: ControlHints | None = None) -> Player:
    """Random actions, each held for a moment: enough to try any game."""
    controls = Controls(spec)
    low, high = controls.finite_ranges
    mean_hold = 1.0 if spec.turn_based else _RANDOM_HOLD_SECONDS * spec.nominal_rate
    weights, opening, *_ = hints or ControlHints()
    chances = np.array(weights) * min(0.5, _BUTTONS_AT_ONCE / (sum(weights) or 1))

    def start(seed: int) -> Act:
        # The game gets the same seed, and must not share a stream with its player.
        rng, first = np.random.default_rng([seed, 1]), iter(opening)

        def draw() -> tuple[Floats, Ints]:
            axes = rng.uniform(low, high)
            if weights:
                return axes, (rng.random(len(chances)) < chances).astype(int)
            return axes, rng.integers(controls.option_counts)

        axes, switches = draw()

        def act(observation: Any, info: dict[str, Any]) -> Any:
            nonlocal axes, switches
            if (action := next(first, None)) is not None:
                return action
            if change := rng.random() * mean_hold < 1:
                before, (axes, switches) = axes, draw()
                if controls.pointer and rng.random() < 0.5:  # Or every click would be a drag.
                    axes[controls.pointer] = before[controls.pointer]
            if controls.is_masked:
                legal = np.flatnonzero(observation[MASK])
                if legal.size and (change or switches[0] not in legal):
                    switches = rng.choice(legal, 1)
            return join(spec.action, controls.assemble(axes, switches))

        return FrameSkip(act, every=0)

    return start


@dataclass(frozen=True)
class ScriptPlayer:
    file: Path
    function: str

    def __call__(self, game: Game) -> Player:
        return load_callable(self.file, self.function)


@dataclass(frozen=True)
class BotPlayer:
    path: Path
    ignore: tuple[str, ...] = ()
    style: PlayStyle | None = None  # in place of its own

    @property
    def is_file(self) -> bool:
        """Else it may name a bot that comes with the game."""
        return self.path.exists()

    def __call__(self, game: Game) -> Player:
        if self.path.name in game.capabilities.ready_made_bots and not self.is_file:
            return NamedPlayer(self.path.name)(game)
        file = read_bot(self.path)
        if isinstance(file, MoveFile):
            return UnsavedBot(file.manifest, self.path.name)(game)

        from playmimic.agents.bots.bot import Bot  # Only a network needs ONNX Runtime.

        if self.style:
            file = replace(file, manifest=file.manifest.model_copy(update={"style": self.style}))
        bot, coding = Bot(file, self.path, self.ignore), file.manifest.coding
        bot.adopt(game.spec)
        return lambda seed: _BotAct(bot, seed, coding.stride if coding.frame_channels else 0)


@dataclass(frozen=True)
class UnsavedBot:
    """A bot that weighs moves, from its manifest alone."""

    manifest: MoveManifest
    name: str = "the bot"

    def __call__(self, game: Game) -> Player:
        bot = MoveBot(self.manifest, self.name)
        bot.adopt(game.spec)
        return MovePlayer(bot)


@dataclass(frozen=True)
class MovePlayer:
    """A `Player` whose bot can also be asked for many matches at once."""

    bot: MoveBot

    def __call__(self, seed: int) -> Act:
        return _BotAct(self.bot, seed, every=0)


class _BotAct(FrameSkip):
    def __init__(self, bot: "Bot | MoveBot", seed: int, every: int) -> None:
        # A reset replaces all of a bot's state, so matches share only what never changes.
        self._bot = own = copy(bot)
        own.reset(seed)
        super().__init__(lambda observation, info: own.act(observation), every)

    @property
    def seconds(self) -> float | None:
        return getattr(self._bot, "seconds", None)


@dataclass(frozen=True)
class IdlePlayer:
    """Leaves each control where a bot's teachers left it when they did nothing."""

    bot: Path

    def __call__(self, game: Game) -> Player:
        file = read_bot(self.bot)
        assert isinstance(file, BotFile)
        coding = file.manifest.coding
        axes, rests = np.split(coding.rests, [len(coding.axes.each)])
        controls = Controls(coding.spec)

        def act(observation: Any, info: dict[str, Any]) -> Any:
            switches = rests.astype(int)
            if controls.is_masked and not observation[MASK][switches[0]]:
                switches[0] = np.argmax(observation[MASK])
            return join(game.spec.action, controls.assemble(axes, switches))

        return lambda seed: FrameSkip(act, every=0)
