"""Showing that every machine has the same build, by the files under its working folder."""

from collections.abc import Mapping
from pathlib import Path

from playmimic.core.errors import ClusterError
from playmimic.core.user_code import file_named_by, names_program
from playmimic.runner.build import UNKNOWN, WRITTEN, Digests, digest_of

# Not every file, since saves, settings and logs differ between machines.
_PROGRAM_FILES = {
    *(".exe", ".dll", ".so", ".x86_64", ".jar", ".py", ".lua", ".js"),
    *(".pck", ".gd", ".tscn", ".tres", ".assets", ".unity3d", ".pak", ".ucas", ".wad"),
}


def own_files(game: str) -> Digests:
    """Those that are known before a match has been played."""
    if not (file := file_named_by(game)):
        return {}
    beside = file.parent.rglob("*") if names_program(game) else ()
    paths = file, *(path for path in beside if path.suffix in _PROGRAM_FILES and _is_games(path))
    return {path.as_posix(): digest_of(path) for path in paths if path.is_file()}


def portable(loaded: Digests) -> Digests:
    """By names that mean the same on another machine."""
    paths = {Path(name): digest for name, digest in loaded.items()}
    return {
        name.as_posix(): digest
        for path, digest in paths.items()
        if path.is_relative_to(Path.cwd()) and path.is_file() and digest not in (UNKNOWN, WRITTEN)
        if _is_games(name := path.relative_to(Path.cwd()))
    }


class OneBuild:
    """Each file must be as this machine has it, or else as the first worker that had it."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}

    def hold(self, worker: str, files: Mapping[str, str]) -> None:
        for name, digest in files.items():
            if name not in self._first:
                theirs = f"the worker {worker}", digest
                is_here = Path(name).is_file()
                self._first[name] = ("this machine", digest_of(Path(name))) if is_here else theirs
            holder, wanted = self._first[name]
            if digest != wanted:
                raise ClusterError(
                    f"The worker {worker} has another version of {name} than {holder}. "
                    "Deliver one build to all."
                )


def _is_games(path: Path) -> bool:
    is_hidden = any(part.startswith(".") and part != ".." for part in path.parts)
    return not (is_hidden or path.suffix == ".log" or "site-packages" in path.parts)
