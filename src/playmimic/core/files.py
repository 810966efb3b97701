"""Writing files so that a kill leaves the old one or the new one, never half of either."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from playmimic.core.errors import InputError

_RETRY_SECONDS = 0.01, 0.05, 0.2, 0.5, 1.0


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{folder} cannot be a folder: a file is in the way.") from error


@contextmanager
def lock_folder(folder: Path, work: str) -> Iterator[None]:
    """Keep a second process from doing the same work in a folder. A kill frees the lock."""
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another {work} is under way in {folder}. Give another --out.") from error
    try:
        yield
    finally:
        lock.release()


def publish(draft: Path, path: Path) -> None:
    """Give a complete file its real name, once it is safely on the disk."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    # Windows renames no file that is open, as a new one is for a moment in a virus scanner.
    for seconds in _RETRY_SECONDS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which becomes `path` if the block succeeds."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        publish(draft, path)
    except OSError as error:
        if error.strerror and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that a killed process left on its way to `path`."""
    for draft in path.parent.glob(f".{path.name}.*.draft"):
        draft.unlink(missing_ok=True)


def has_signature(path: Path, mark: bytes, within: int = 0) -> bool:
    """Whether a file starts with `mark`, or has it `within` so many bytes of its start."""
    with path.open("rb") as file:
        return mark in file.read(within + len(mark))


def refuse_foreign_file(path: Path, mark: bytes, command: str, within: int = 0) -> None:
    """A command replaces only a file that it wrote, which it knows by a `mark` near its start."""
    if path.is_file() and not has_signature(path, mark, within):
        raise InputError(f"{path} was not written by `{command}`. Move it, or give another --out.")


def write_bytes(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    with atomic_write(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")
