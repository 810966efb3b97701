"""From what a user types as PLAYER to a player. A choice can be sent to a worker process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from playmimic.agents.bots.file import BotFile, MoveFile, read_bot
from playmimic.agents.bots.manifest import Style
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.movers import mover_for, ready_made
from playmimic.agents.random_play import random_player
from playmimic.agents.window.line import window_link
from playmimic.core.constants import PERSON
from playmimic.core.controls import MASK, Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Act, FrameSkip, Game, Player
from playmimic.core.spec import Spec, join
from playmimic.core.user_code import file_and_name, load_callable, names_python_file
from playmimic.core.words import did_you_mean

PlayerFactory: TypeAlias = Callable[[Game], Player]


def names_bot(name: str) -> bool:
    return not names_python_file(name) and (name.endswith(".bot") or Path(name).is_file())


def choose_player(
    name: str, ignore: tuple[str, ...] = (), bindings: Path | None = None
) -> PlayerFactory:
    if name != PERSON and names_bot(name):
        return BotPlayer(Path(name).absolute(), ignore)
    if ignore:
        raise InputError(f'--ignore is for bots, and the player "{name}" is not one.')
    if name == PERSON:
        return Person(bindings)
    if not names_python_file(name):
        return NamedPlayer(name)
    file, function = file_and_name(name)
    return ScriptPlayer(file.absolute(), function)  # A game may change its working folder.


def other_players(game: Game) -> str:
    """A sentence on who can play without a window."""
    names = ", ".join(["random", *game.scripted_players, *(game.offer("ready_made_bots") or ())])
    return f"Give --player {names}, FILE.py:NAME or a bot's file."


@dataclass(frozen=True)
class Person:
    """Whoever is at playmimic's window, or at the game's own."""

    bindings: Path | None = None

    def __call__(self, game: Game) -> Player:
        if game.hears_person:
            return lambda seed: lambda observation, info: game.offer("persons_action")()
        return lambda seed: _PersonsTurn(game.spec)


class _PersonsTurn:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.seconds: float | None = None

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        values, self.seconds, _ = window_link.take_turn()
        return join(self._spec.action, values)


@dataclass(frozen=True)
class Watched:
    """Another player, held to the pace of the window."""

    player: PlayerFactory
    from_step: int = 0  # The steps before it are played unseen, and at full speed.

    def __call__(self, game: Game) -> Player:
        player = self.player(game)
        return lambda seed: _InTurn(player(seed), self.from_step)


class _InTurn(FrameSkip):
    def __init__(self, act: Act, from_step: int) -> None:
        super().__init__(act, act.every if isinstance(act, FrameSkip) else 1)
        self._steps, self._from_step = count(), from_step

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        action = self.act(observation, info)
        if next(self._steps) >= self._from_step:
            window_link.take_turn()
        return action

    @property
    def seconds(self) -> float | None:
        return getattr(self.act, "seconds", None)


@dataclass(frozen=True)
class NamedPlayer:
    name: str

    def __call__(self, game: Game) -> Player:
        players = {"random": random_player(game.spec), **game.scripted_players}
        if self.name in players:
            return players[self.name]
        if weights := (game.offer("ready_made_bots") or {}).get(self.name):
            return ready_made(self.name, weights, game)
        guess = did_you_mean(self.name, [*players, PERSON])
        raise InputError(f'There is no player "{self.name}". {other_players(game)}{guess}')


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
    style: Style | None = None  # in place of its own

    @property
    def is_file(self) -> bool:
        """Else it may name a bot that comes with the game."""
        return self.path.exists()

    def __call__(self, game: Game) -> Player:
        if self.path.name in (game.offer("ready_made_bots") or ()) and not self.is_file:
            return NamedPlayer(self.path.name)(game)
        file = read_bot(self.path)
        if isinstance(file, MoveFile):
            return mover_for(file.manifest, self.path.name, game)

        from playmimic.agents.bots.bot import Bot

        if self.style:
            file = replace(file, manifest=file.manifest.model_copy(update={"style": self.style}))
        bot = Bot(file, self.path, self.ignore)
        bot.adopt(game.spec)
        coding = file.manifest.coding
        looks_every = coding.stride if coding.frame_channels else 0

        def start(seed: int) -> Act:
            bot.reset(seed)
            return FrameSkip(lambda observation, info: bot.act(observation), looks_every)

        return start


@dataclass(frozen=True)
class UnsavedBot:
    """One that is still being tuned or taught."""

    manifest: MoveManifest

    def __call__(self, game: Game) -> Player:
        return mover_for(self.manifest, "the bot", game)


@dataclass(frozen=True)
class IdlePlayer:
    """Leaves each control where a bot's teachers left it when they did nothing."""

    bot: Path

    def __call__(self, game: Game) -> Player:
        file = read_bot(self.bot)
        assert isinstance(file, BotFile)
        coding = file.manifest.coding
        axes = np.array([axis.rest for axis in coding.axes.each])
        switches = np.array([switch.rest for switch in coding.switches], int)
        controls = Controls(coding.spec)

        def act(observation: Any, info: dict[str, Any]) -> Any:
            taken = switches
            if controls.is_masked and not observation[MASK][switches[0]]:
                taken = np.argmax(observation[MASK], keepdims=True)
            return join(game.spec.action, controls.assemble(axes, taken))

        return lambda seed: FrameSkip(act, every=0)
