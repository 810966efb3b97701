"""The files that a build is made of, and their digests.

A Python game's are those that its worker is seen to load. A program cannot be seen to load any, so
its files are all those in its folders. Between machines, only some of either can be compared.
"""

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
from typing import Any, TypeAlias

from playmimic.core.constants import ACCEPTED_FILE
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.user_code import file_named_by, names_program
from playmimic.recordings.run import PLAN_FILE

Digests: TypeAlias = Mapping[str, str]
"""By path. A game's own output has `WRITTEN`, and a file that changed under it `UNKNOWN`."""
WRITTEN, UNKNOWN, _ABSENT = "written", "unknown", "absent"
FOLDER = "/*"  # ends the name of a folder with all that is in it

_MAX_FILES = 200_000
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND
_SYSTEM_FOLDERS = "/proc/", "/sys/", "/dev/", "/run/"
# A bot is no part of the game, and has a digest of its own.
_NEVER_LOADED = ".nbi", ".nbc", ".bot", ".match", ".recording"
_NEVER_IN_A_PROGRAM = ".log", ".pyc", ".bot", ".match", ACCEPTED_FILE
_CODE_AND_ASSETS = {
    *(".exe", ".dll", ".so", ".x86_64", ".jar", ".py", ".lua", ".js"),
    *(".pck", ".gd", ".tscn", ".tres", ".assets", ".unity3d", ".pak", ".ucas", ".wad"),
}


def digest_of(path: Path, unchanged_since: float = math.inf) -> str:
    try:
        if path.is_dir():
            names = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
            return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]
        if not path.is_file():
            return _ABSENT
        with path.open("rb") as file:
            if path.suffix == ".py":  # Git changes its line ends on a cluster's Windows machines.
                digest = hashlib.sha256(file.read().replace(b"\r\n", b"\n"))
            else:
                digest = hashlib.file_digest(file, "sha256")
        is_newer = unchanged_since < path.stat().st_mtime_ns <= time.time_ns()
        return UNKNOWN if is_newer else digest.hexdigest()[:16]
    except OSError:
        return _ABSENT


def current_digests(names: Iterable[str], game: Game, heartbeat: Heartbeat) -> Digests:
    """A task, since on a cluster only the workers have the game."""
    digests = {}
    for name in names:
        digests[name] = digest_of(Path(name))
        heartbeat.beat(heartbeat.phase)
    return digests


def is_games_code(name: str) -> bool:
    is_installed = bool({"site-packages", "dist-packages"} & set(Path(name).parts))
    is_ours = Path(name).is_relative_to(Path(__file__).parents[1])
    return name.endswith(".py") and not (is_installed or is_ours)


def track_loads(file: Path, heartbeat: Heartbeat) -> None:
    """In a worker: write down each file when it is opened, so that a crash loses none."""
    log, seen = file.open("ab", buffering=0), set()

    def hook(event: str, given: tuple[Any, ...]) -> None:
        if event not in _LOADED_BY:
            return
        with suppress(OSError, TypeError, ValueError):  # It would be raised in the game.
            is_output = event == "open" and bool(given[2] & _WRITING)
            for name in () if heartbeat.phase is Phase.SCANNING else _LOADED_BY[event](given):
                entry = os.path.abspath(os.fsdecode(name)), is_output  # noqa: PTH100
                if entry not in seen:
                    seen.add(entry)
                    log.write(json.dumps(entry).encode() + b"\n")

    sys.addaudithook(hook)


def _listed(given: tuple[Any, ...]) -> tuple[Any, ...]:
    # Python lists every folder that it imports from, and the run may lie in one.
    return () if "importlib" in sys._getframe(2).f_code.co_filename else given[:1]


def _started(given: tuple[Any, ...]) -> Iterator[Any]:
    program, arguments, folder, _ = given
    if program and (found := shutil.which(program)):
        yield found
    for word in arguments if isinstance(arguments, list | tuple) else ():
        if os.path.isfile(path := os.path.join(folder or "", os.fsdecode(word))):  # noqa: PTH113, PTH118
            yield path


_LOADED_BY: dict[str, Any] = {
    "open": lambda given: given[:1],
    "ctypes.dlopen": lambda given: given[:1],
    "sqlite3.connect": lambda given: [name for name in given if not str(name).startswith("file:")],
    "import": lambda given: given[1:2],  # a compiled module
    "os.listdir": _listed,
    "os.scandir": _listed,
    "subprocess.Popen": _started,
}


class LoadedFiles:
    """What `track_loads` has written down, read from outside the worker."""

    def __init__(self, file: Path) -> None:
        file.touch()
        self._file, self._offset, self._began = file, 0, file.stat().st_mtime_ns
        self._digests: dict[str, str] = {}
        self._outputs: set[str] = set()

    def digests(self) -> Digests:
        with self._file.open("rb") as log:
            log.seek(self._offset)
            lines = [line for line in log if line.endswith(b"\n")]
        self._offset += sum(map(len, lines))
        for line in lines:
            try:
                self._add(*json.loads(line))
            except ValueError:  # A full disk has cut it short.
                self._digests[str(self._file)] = UNKNOWN
        return dict(self._digests)

    def _add(self, name: str, is_output: bool) -> None:
        if name.endswith(".pyc") and not is_output:
            with suppress(ValueError):
                name = source_from_cache(name)
        path, stdlib = Path(name), sysconfig.get_path("stdlib")
        is_python = path.is_relative_to(stdlib) and "site-packages" not in name
        is_scratch = "__pycache__" in path.parts or path.is_relative_to(self._file.parent)
        is_other = f"{name}/".startswith(_SYSTEM_FOLDERS) or name.endswith(_NEVER_LOADED)
        if is_python or is_scratch or is_other:
            return
        if is_output:
            self._outputs.add(name)
        if name in self._outputs:
            if name in self._digests or not is_output:  # One that is never read is no part.
                self._digests[name] = WRITTEN
        elif name not in self._digests:
            self._digests[name] = digest_of(path, unchanged_since=self._began)


def folder_digest(folder: Path, outputs: Digests) -> str:
    """By sizes and times, since a build may have many gigabytes."""
    digest = hashlib.sha256()
    for number, path in enumerate(_program_files(folder)):
        if number > _MAX_FILES:
            return UNKNOWN
        if os.path.normpath(path) not in outputs:
            with suppress(OSError):
                stat = path.stat()
                facts = path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
                digest.update(repr(facts).encode())
    return digest.hexdigest()[:16]


def _program_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        inner = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in inner if not Path(parent, name, PLAN_FILE).exists()]
        yield from (Path(parent, n) for n in sorted(files) if not n.endswith(_NEVER_IN_A_PROGRAM))


def code_digests(game: str) -> Digests:
    """What machines can compare before a match. Their saves, settings and logs differ."""
    if not (file := file_named_by(game)):
        return {}
    beside = _program_files(file.parent) if names_program(game) else ()
    code = (path for path in beside if path.suffix in _CODE_AND_ASSETS and _is_delivered(path))
    return {path.as_posix(): digest_of(path) for path in (file, *code) if path.is_file()}


def portable(loaded: Digests) -> Digests:
    """What machines can compare after one, by names from the working folder."""
    home, paths = Path.cwd(), {Path(name): digest for name, digest in loaded.items()}
    return {
        name.as_posix(): digest
        for path, digest in paths.items()
        if path.is_relative_to(home) and path.is_file() and digest not in (UNKNOWN, WRITTEN)
        if _is_delivered(name := path.relative_to(home))
    }


def _is_delivered(path: Path) -> bool:
    is_hidden = any(part.startswith(".") and part != ".." for part in path.parts)
    return not (is_hidden or path.suffix == ".log" or "site-packages" in path.parts)
