"""The files that a build is made of, as far as a worker is seen to load them."""

import hashlib
import json
import math
import os
import shutil
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from playmimic.connectors.programs.program import find_program
from playmimic.connectors.registry import read_config
from playmimic.connectors.window.config import WindowConfig
from playmimic.core.constants import ACCEPTED_FILE
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.recordings.run import PLAN_FILE

if TYPE_CHECKING:
    from playmimic.runner.worker import GameConfig

Digests: TypeAlias = Mapping[str, str]
"""By path. A game's own output has `WRITTEN`, and a file that changed under it `UNKNOWN`."""
WRITTEN, UNKNOWN, _ABSENT = "written", "unknown", "absent"

_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND
_NO_PART = "/proc/", "/sys/", "/dev/", "/run/"
_CACHES = ".nbi", ".nbc", ".bot"  # A bot is no part of the game, and has a digest of its own.


def note_loads(file: Path) -> None:
    """In a worker: write down each file when it is opened, so that a crash loses none."""
    log, seen = file.open("ab", buffering=0), set()

    def note(name: object, is_output: bool) -> None:
        if isinstance(name, str | bytes | os.PathLike):
            entry = os.path.abspath(os.fsdecode(name)), is_output  # noqa: PTH100
            if entry not in seen:
                seen.add(entry)
                log.write(json.dumps(entry).encode() + b"\n")

    def hook(event: str, given: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            with suppress(OSError, TypeError, ValueError):  # It would be raised in the game.
                for name in _EVENTS[event](given):
                    note(name, is_output=event == "open" and bool(given[2] & _WRITING))

    sys.addaudithook(hook)


def _listed(given: tuple[Any, ...]) -> tuple[Any, ...]:
    # Python lists every folder that it imports from, and the run may lie in one.
    return () if "importlib" in sys._getframe(2).f_code.co_filename else given[:1]


def _started(given: tuple[Any, ...]) -> Iterator[Any]:
    program, arguments, folder, _ = given
    yield shutil.which(program) if program else None
    for word in arguments if isinstance(arguments, list | tuple) else ():
        if os.path.isfile(path := os.path.join(folder or "", os.fsdecode(word))):  # noqa: PTH113, PTH118
            yield path


_EVENTS: dict[str, Any] = {
    "open": lambda given: given[:1],
    "ctypes.dlopen": lambda given: given[:1],
    "sqlite3.connect": lambda given: [name for name in given if not str(name).startswith("file:")],
    "import": lambda given: given[1:2],  # a compiled module
    "os.listdir": _listed,
    "os.scandir": _listed,
    "subprocess.Popen": _started,
}


class Loads:
    """What one worker has loaded, read from outside."""

    def __init__(self, file: Path) -> None:
        file.touch()
        self._file, self._read, self._began = file, 0, file.stat().st_mtime_ns
        self._digests: dict[str, str] = {}
        self._outputs: set[str] = set()

    def digests(self) -> Digests:
        with self._file.open("rb") as log:
            log.seek(self._read)
            lines = [line for line in log if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        for line in lines:
            try:
                name, is_output = json.loads(line)
            except ValueError:  # A full disk has cut it short.
                self._digests[str(self._file)] = UNKNOWN
                continue
            if name.endswith(".pyc") and not is_output:
                with suppress(ValueError):
                    name = source_from_cache(name)
            if not _is_part(name, self._file.parent):
                continue
            if is_output:
                self._outputs.add(name)
            if name in self._outputs:
                if name in self._digests or not is_output:  # One that is never read is no part.
                    self._digests[name] = WRITTEN
            elif name not in self._digests:
                self._digests[name] = digest_of(Path(name), unchanged_since=self._began)
        return dict(self._digests)


def digest_of(path: Path, unchanged_since: int | None = None) -> str:
    try:
        if path.is_dir():
            names = sorted(name for name in os.listdir(path) if name != "__pycache__")  # noqa: PTH208
            return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]
        if not path.is_file():
            return _ABSENT
        with path.open("rb") as file:
            if path.suffix == ".py":  # Git changes its line ends on a cluster's Windows machines.
                digest = hashlib.sha256(file.read().replace(b"\r\n", b"\n"))
            else:
                digest = hashlib.file_digest(file, "sha256")
        is_newer = (unchanged_since or math.inf) < path.stat().st_mtime_ns <= time.time_ns()
        return UNKNOWN if is_newer else digest.hexdigest()[:16]
    except OSError:
        return _ABSENT


def current_digests(names: Iterable[str], game: Game, pulse: Heartbeat) -> Digests:
    """A task, since on a cluster only the workers have the game."""
    digests = {}
    for name in names:
        digests[name] = digest_of(Path(name))
        pulse.beat(pulse.phase)
    return digests


def is_games_code(name: str) -> bool:
    is_installed = bool({"site-packages", "dist-packages"} & set(Path(name).parts))
    is_ours = Path(name).is_relative_to(Path(__file__).parents[1])
    return name.endswith(".py") and not (is_installed or is_ours)


def _is_part(name: str, scratch: Path) -> bool:
    path = Path(name)
    is_python = path.is_relative_to(sysconfig.get_path("stdlib")) and "site-packages" not in name
    is_cache = "__pycache__" in path.parts or name.endswith(_CACHES)
    is_scratch = path.is_relative_to(scratch) or path.suffix in (".match", ".recording")
    return not (is_python or is_cache or is_scratch or name.startswith(_NO_PART))


FOLDER = "/*"  # ends the name of a folder with all that is in it
_MOST_FILES = 200_000
_OUTPUTS = ".log", ".bot", ".match", ".pyc", ACCEPTED_FILE


def program_digests(choice: "GameConfig", game: Game, pulse: Heartbeat) -> Digests:
    """Of the folders of its TOML file, its program and the files that its command names."""
    home = Path(choice.name).absolute().parent
    plan = read_config(Path(choice.name), choice.options)
    words = find_program(plan, home), *(word.rpartition("=")[2] for word in plan.command[1:])
    named = [home / word for word in words if word and os.path.exists(home / word)]  # noqa: PTH110
    folders = {home, *(path if path.is_dir() else path.parent for path in named)}
    folders -= {Path(each) for each in (*os.get_exec_path(), "/usr/games")} - {home}
    log = plan.log.file if isinstance(plan, WindowConfig) else None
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
