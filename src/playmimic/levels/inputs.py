"""The level files that a user names, and the personas that are to play them."""

import glob
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playmimic.agents.bots.file import MoveFile, bots_in, read_bot
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.players import BotPlayer, PlayerFactory, choose_player
from playmimic.core.constants import PATIENCE, PERSON
from playmimic.core.errors import ClusterError, InputError
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.core.text import read_text
from playmimic.core.words import natural_key, printable
from playmimic.recordings.run import PAGE_FILE
from playmimic.runner.executor import Executor
from playmimic.runner.rollouts import reset_level

PLANNER = "planner"
JSON_FILE, CSV_FILE = "levels.json", "levels.csv"


class LevelFile(NamedTuple):
    path: Path
    text: str


class Persona(NamedTuple):
    player: PlayerFactory | None  # None: it only plans
    bot: MoveManifest | None
    patience: int = 0  # moves. With 0 it never plans.


def read_levels(given: Sequence[Path]) -> dict[str, LevelFile]:
    """By name, in the order given. A folder stands for the files in it."""
    levels: dict[str, LevelFile] = {}
    for path in (path for each in given for path in _level_files(each)):
        _refuse_twin(levels, name := printable(path.stem), path)
        if not (text := read_text(path)).strip():
            raise InputError(f"{path} is empty, so it is no level. Fill it, or leave it out.")
        levels[name] = LevelFile(path, text)
    return levels


def _level_files(given: Path) -> list[Path]:
    if given.is_dir():
        found = [
            path
            for path in given.glob("[!.]*")
            if path.name not in (JSON_FILE, CSV_FILE, PAGE_FILE)
        ]
    elif given.exists():
        return [given]
    else:  # No shell on Windows expands a pattern.
        found = list(map(Path, glob.glob(str(given))))  # noqa: PTH207 (it may be absolute)
    if files := [path for path in found if path.is_file()]:
        return sorted(files, key=lambda path: (natural_key(path.stem), path))
    raise InputError(f"{given} {'holds no files' if given.is_dir() else 'does not exist'}.")


def split_collections(executor: Executor, files: dict[str, LevelFile]) -> dict[str, LevelFile]:
    """The levels of a file that holds several are named after it, with their numbers."""
    texts = executor.ask(partial(_split, [file.text for file in files.values()]))
    levels: dict[str, LevelFile] = {}
    for (stem, file), own in zip(files.items(), texts, strict=True):
        for number, text in enumerate(own, start=1):
            name = f"{stem}-{number}" if len(own) > 1 else stem
            _refuse_twin(levels, name, file.path)
            levels[name] = file._replace(text=text)
    return levels


def _split(texts: list[str], game: Game, heartbeat: Heartbeat) -> list[Sequence[str]]:
    parts = map(game.capabilities.split_levels or (lambda text: ()), texts)
    return [own if len(own) > 1 else [text] for text, own in zip(texts, parts, strict=True)]


def _refuse_twin(levels: dict[str, LevelFile], name: str, path: Path) -> None:
    if name in levels and (other := levels[name].path).resolve() != path.resolve():
        raise InputError(f'{other} and {path} would both be the level "{name}". Rename one.')


def check_levels(executor: Executor, levels: dict[str, LevelFile], seed: int) -> bool:
    """A mistake in the last file must not come out only after all the others were played.

    Returns whether levels that differ begin alike, as they may where a player sees only so far.
    """
    digests = set()
    with progress("Reading the levels") as advance:
        for done, (path, text) in enumerate(levels.values(), start=1):
            try:
                digests.add(executor.ask(partial(reset_level, text, seed)))
            except ClusterError:
                raise
            except InputError as error:
                if str(error).startswith("The level"):
                    raise InputError(str(error).replace("The level", str(path), 1)) from error
                raise InputError(f"The game cannot start the level {path}: {error}") from error
            advance(done / len(levels))
    return len(digests) == 1 < len({level.text for level in levels.values()})


def choose_personas(
    bots: Sequence[Path], players: Sequence[str], patience: int | None = None
) -> dict[str, Persona]:
    """A `patience` makes every bot that weighs moves plan, or with 0 none."""
    if not (bots or players):
        return {PLANNER: Persona(None, None, patience or PATIENCE)}
    if PERSON in players:
        raise InputError("Levels are played by bots and scripts here, and not by a person.")
    named: list[tuple[str, PlayerFactory]] = []
    for bot in bots:
        if not (files := bots_in(bot) if bot.is_dir() else [bot]):
            raise InputError(f"{bot} holds no bot's file. `playmimic personas` makes some.")
        named += [(path.stem, BotPlayer(path.absolute())) for path in files]
    named += [(Path(name).name, choose_player(name)) for name in players]
    personas: dict[str, Persona] = {}
    for name, player in dict.fromkeys(named):
        file = read_bot(player.path) if isinstance(player, BotPlayer) and player.is_file else None
        numbered = map(printable, [name, *(f"{name} {n}" for n in range(2, len(named) + 1))])
        unused = next(each for each in numbered if each not in personas)
        personas[unused] = Persona(player, None)
        if isinstance(file, MoveFile):
            own = PATIENCE * bool(file.manifest.plans_after) if patience is None else patience
            personas[unused] = Persona(player, file.manifest, own)
    return personas


def default_max_steps(personas: Iterable[Persona]) -> int:
    """For a game that sets no limit, in which a walled-in player would walk for ever."""
    recorded = [persona.bot.trained_on for persona in personas if persona.bot]
    return max([2000, *(20 * each.steps // each.matches for each in recorded if each.matches)])
