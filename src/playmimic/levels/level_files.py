"""The level files that a user names, and the personas that are to play them."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from playmimic.agents.bots.file import MoveFile, bots_in, read_bot
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.players import BotPlayer, PlayerFactory, choose_player
from playmimic.core.constants import PERSON
from playmimic.core.errors import ClusterError, InputError
from playmimic.core.progress import progress
from playmimic.core.text import read_text
from playmimic.core.words import natural_key, printable
from playmimic.levels.write import CSV_FILE, JSON_FILE
from playmimic.recordings.run import PAGE_FILE
from playmimic.runner.executor import Executor
from playmimic.runner.plays import TryLevel

_OUR_FILES = JSON_FILE, CSV_FILE, PAGE_FILE
_PATIENCE, _LEAST_PATIENCE = 20, 2000  # times a usual recorded match, and steps


class LevelFile(NamedTuple):
    path: Path
    text: str


class Persona(NamedTuple):
    player: PlayerFactory
    bot: MoveManifest | None


def read_levels(given: Sequence[Path]) -> dict[str, LevelFile]:
    """By name, in the order given. A folder stands for the files in it."""
    levels: dict[str, LevelFile] = {}
    for path in (path for each in given for path in _files(each)):
        name = printable(path.stem)
        if name in levels and levels[name].path.resolve() != path.resolve():
            raise InputError(
                f'{levels[name].path} and {path} would both be the level "{name}". Rename one.'
            )
        if not (text := read_text(path)).strip():
            raise InputError(f"{path} is empty, so it is no level. Fill it, or leave it out.")
        levels[name] = LevelFile(path, text)
    return levels


def try_levels(crew: Executor, levels: dict[str, LevelFile], seed: int) -> bool:
    """A mistake in the last file must not come out only after all the others were played.

    Returns whether levels that differ begin alike, as they may where a player sees only so far.
    """
    beginnings = set()
    with progress("Reading the levels") as advance:
        for done, (path, text) in enumerate(levels.values(), start=1):
            try:
                beginnings.add(crew.ask(TryLevel(text, seed)))
            except ClusterError:
                raise
            except InputError as error:
                cause = str(error)
                if cause.startswith("The level"):
                    raise InputError(cause.replace("The level", str(path), 1)) from error
                raise InputError(f"The game cannot start the level {path}: {cause}") from error
            advance(done / len(levels))
    return len(beginnings) == 1 < len({level.text for level in levels.values()})


def choose_personas(bots: Sequence[Path], players: Sequence[str]) -> dict[str, Persona]:
    if PERSON in players:
        raise InputError("Levels are played by bots and scripts here, and not by a person.")
    choices: list[tuple[str, PlayerFactory]] = [
        (path.stem, BotPlayer(path.absolute())) for each in bots for path in _bot_files(each)
    ]
    choices += [(Path(name).name, choose_player(name)) for name in players]
    personas: dict[str, Persona] = {}
    for name, player in dict.fromkeys(choices):
        file = read_bot(player.path) if isinstance(player, BotPlayer) and player.is_file else None
        unused = next(n for n in _numbered(printable(name), len(choices)) if n not in personas)
        personas[unused] = Persona(player, file.manifest if isinstance(file, MoveFile) else None)
    return personas


def patience(personas: Iterable[Persona]) -> int:
    """Steps for a game that sets no limit, in which a walled-in player would walk for ever."""
    data = [persona.bot.trained_on for persona in personas if persona.bot]
    return max([_LEAST_PATIENCE, *(_PATIENCE * d.steps // d.matches for d in data if d.matches)])


def _numbered(name: str, most: int) -> list[str]:
    return [name, *(f"{name} {number}" for number in range(2, most + 1))]


def _files(given: Path) -> list[Path]:
    if given.is_dir():
        found = [path for path in given.glob("[!.]*") if path.name not in _OUR_FILES]
    elif given.exists():
        return [given]
    else:
        # No shell on Windows expands a pattern.
        found = list(map(Path, glob.glob(str(given))))  # noqa: PTH207 (it may be absolute)
    if files := [path for path in found if path.is_file()]:
        return sorted(files, key=lambda path: natural_key(path.name))
    raise InputError(f"{given} {'holds no files' if given.is_dir() else 'does not exist'}.")


def _bot_files(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    if files := bots_in(given):
        return files
    raise InputError(f"{given} holds no bot's file. `playmimic personas` makes a folder of them.")
