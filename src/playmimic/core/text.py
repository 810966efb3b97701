"""Reading text files in whichever encoding an editor or a spreadsheet saved them."""

import io
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from playmimic.core.errors import InputError

CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "gb18030", "cp949", "cp950", "cp874"),
)
"""What Windows calls "ANSI" in one country or another."""
_UNICODE = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"
_PRIOR: dict[str | None, int] = {
    "Windows-1252": 3
}  # One accent fits many, and this is the commonest.
_PACKED = {"zip": "a workbook or a zip archive", "gzip": "a compressed file"}
# Stretches of ASCII would drown a table's few accents, and a power cut's NULs look like binary.
_NOISE = re.compile(rb"(?<=[\t-?])[\t-\x7f]{2,}[\t-?]|\0{8,}|(?<=[\t-\x7f]{4})\0+")


def read_text(path: Path) -> str:
    """A whole file, with every kind of line ending turned into "\\n"."""
    try:
        with open_text(path, errors="strict") as text:
            return text.read()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is cut short, or mixes {error.encoding} with another encoding. "
            "Save it again as UTF-8."
        ) from error


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Put a path or a pattern between 'single quotes'." if "\\" in text else ""
        raise InputError(f"{path} cannot be read: {error}.{hint}") from error


@contextmanager
def open_text(
    path: Path, errors: str = "replace"
) -> Iterator["io.TextIOWrapper[io.BufferedReader]"]:
    """For a log, which may be huge, or cut within a letter. `.buffer.tell()` gives the progress."""
    import chardet  # Slow to import, and most commands read no text.

    with open_bytes(path) as file:
        guesses = chardet.detect_all(
            _sample(file), ignore_threshold=True, include_encodings=(*_UNICODE, *CODE_PAGES)
        )
        found = max(guesses, key=lambda one: one["confidence"] * _PRIOR.get(one["encoding"], 1))
        if not found["encoding"]:
            kind = _PACKED.get(str(found["mime_type"]).rpartition("/")[2], "a workbook or binary")
            raise InputError(f"{path} is {kind}, not a text file. Save or unpack it as one.")
        file.seek(0)
        with io.TextIOWrapper(file, found["encoding"], errors) as text:
            yield text


def open_bytes(path: Path) -> io.BufferedReader:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). If another program has it open, close it."
        ) from error


def _sample(file: BinaryIO) -> bytes:
    """The first words that are not plain ASCII, which may be on the last line."""
    blocks = iter(lambda: file.read(1 << 16), b"")
    telling = (block for block in blocks if not block.isascii() or b"\0" in block)
    return _NOISE.sub(b"", b"".join(islice(telling, 4)))
