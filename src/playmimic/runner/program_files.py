"""The files of a game that is a program of its own, which cannot be seen to load them."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from playmimic.connectors.programs.plan import WindowPlan, read_plan
from playmimic.connectors.programs.program import find_program
from playmimic.core.game import Game
from playmimic.findings.accepted import ACCEPTED_FILE
from playmimic.recordings.run import PLAN_FILE
from playmimic.runner.build_files import UNKNOWN, WRITTEN, Digests
from playmimic.runner.pulse import Pulse
from playmimic.runner.worker import GameChoice

FOLDER = "/*"  # ends the name of a folder with all that is in it
_MOST_FILES = 200_000
_OUTPUTS = ".log", ".bot", ".match", ".pyc", ACCEPTED_FILE


def program_digests(choice: GameChoice, game: Game, pulse: Pulse) -> Digests:
    """Of the folders of its TOML file, its program and the files that its command names."""
    home = Path(choice.name).absolute().parent
    plan = read_plan(Path(choice.name), choice.options)
    words = find_program(plan, home), *(word.rpartition("=")[2] for word in plan.command[1:])
    named = [home / word for word in words if word and os.path.exists(home / word)]  # noqa: PTH110
    folders = {home, *(path if path.is_dir() else path.parent for path in named)}
    folders -= {Path(each) for each in (*os.get_exec_path(), "/usr/games")} - {home}
    log = plan.log.file if isinstance(plan, WindowPlan) else None
    outputs = {os.path.normpath(home / Path(log).expanduser()): WRITTEN} if log else {}
    return outputs | {f"{each}{FOLDER}": _stamp(each, outputs) for each in folders}


def _stamp(folder: Path, outputs: Digests) -> str:
    """By sizes and times, since a build may have many gigabytes."""
    digest = hashlib.sha256()
    for number, path in enumerate(_files_in(folder)):
        if number > _MOST_FILES:
            return UNKNOWN
        if os.path.normpath(path) not in outputs:
            with suppress(OSError):
                facts = path.stat()
                digest.update(
                    repr((path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)).encode()
                )
    return digest.hexdigest()[:16]


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        inner = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in inner if not Path(parent, name, PLAN_FILE).exists()]
        yield from (Path(parent, name) for name in sorted(files) if not name.endswith(_OUTPUTS))
