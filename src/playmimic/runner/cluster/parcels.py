"""Messages between machines that share no disk, and perhaps no operating system.

A path in a message travels as a number, for which each side has a path of its own.
"""

import hashlib
import io
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

_Reference: TypeAlias = tuple[int, str]  # a place's number, and the name of a file in it or ""


class Place(NamedTuple):
    """A path on the machine that gave the command."""

    spellings: tuple[str, ...]  # in full, and from the working folder
    name: str
    digest: str | None  # of a file that is sent; else it is a folder whose new files come back


class Parcel(NamedTuple):
    message: bytes
    places: tuple[Place, ...]


class Reply(NamedTuple):
    message: bytes
    files: Mapping[_Reference, bytes]
    build: Mapping[str, str]  # digests of the game's files


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def pack(message: object, paths: list[Path], *, is_reply: bool = False) -> bytes:
    """A request adds its paths to `paths`. Those of a reply are among them, or lie in one."""

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> _Reference | None:
            if not isinstance(value, Path):
                return None
            if is_reply and value not in paths:
                return paths.index(value.parent), value.name
            if value not in paths:
                paths.append(value)
            return paths.index(value), ""

    file = io.BytesIO()
    Packer(file, pickle.HIGHEST_PROTOCOL).dump(message)
    return file.getvalue()


def unpack(message: bytes, paths: list[Path]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, reference: _Reference) -> Path:
            return paths[reference[0]] / reference[1]

    return Unpacker(io.BytesIO(message)).load()
