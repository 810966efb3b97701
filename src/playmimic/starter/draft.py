"""What is known of a game after a look at its folder."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playmimic.core.words import natural_key

GAME_FILE = "game.toml"
_NOT_THE_GAMES = {"addons", "node_modules", "site-packages", "Library", "Packages", "__pycache__"}
_PACKAGE = Path(__file__).parents[1]


@dataclass
class Draft:
    what: str  # as "a Godot 4 project"
    template: str | None  # of its game.toml, if it needs one
    values: dict[str, Any] = field(default_factory=dict)  # for that
    game: str = GAME_FILE
    is_real_time: bool = False
    done: list[str] = field(default_factory=list)  # to the folder, in words
    guesses: list[str] = field(default_factory=list)  # that its user should look over
    need: str | None = None  # without which `check` will refuse it


def files_in(folder: Path, *endings: str, depth: int = 20) -> list[Path]:
    """The game's own, the shallowest first."""
    found = (path for path in _walk(folder, depth) if path.suffix.lower() in endings)
    return sorted(found, key=lambda path: (len(path.parts), natural_key(str(path))))


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_deep = len(Path(parent).relative_to(folder).parts) >= depth
        folders[:] = [
            name
            for name in folders
            if not (is_deep or name.startswith(".") or name in _NOT_THE_GAMES)
            if not Path(parent, name, "pyvenv.cfg").exists()
        ]
        yield from (Path(parent, name) for name in names)


def text_of(path: Path) -> str:
    """Of a source file, in which only ASCII words are looked for."""
    return path.read_text("utf-8-sig", errors="replace")


def found_in(text: str, pattern: str) -> list[Any]:
    """Each once, in their order."""
    return [*dict.fromkeys(re.findall(pattern, text))]


def copy_addon(name: str, target: Path) -> None:
    """From engines/, which a wheel holds inside the package and a clone beside it."""
    places = _PACKAGE / "engines" / name, _PACKAGE.parents[1] / "engines" / name
    shutil.copytree(next(filter(Path.is_dir, places)), target)


def command_for(program: Path, folder: Path) -> str:
    return f"./{program.relative_to(folder).as_posix()}"
