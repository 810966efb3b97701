"""Reading text files in whichever encoding an editor or a spreadsheet saved them."""

import codecs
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
"""What Windows calls "ANSI" in one country or another, the commonest first."""

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "a compressed file",
}
_BLOCK_BYTES = 1 << 20
_LINES_TO_GUESS_FROM = 200


def read_text(path: Path) -> str:
    """A whole file, with every kind of line ending turned into "\\n"."""
    with open_text(path) as text:
        return text.read()


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Put a path or a pattern between 'single quotes'." if "\\" in text else ""
        raise InputError(f"{path} cannot be read: {error}.{hint}") from error


@contextmanager
def open_text(path: Path) -> Iterator["io.TextIOWrapper[io.BufferedReader]"]:
    """As `read_text`, for a file too large to hold. `.buffer.tell()` says how far it has got."""
    with open_bytes(path) as file:
        encoding = _encoding(path, file)
        file.seek(0)
        try:
            with io.TextIOWrapper(file, encoding) as text:
                yield text
        except UnicodeDecodeError as error:
            raise InputError(
                f"{path} is cut short, or mixes {encoding} with another encoding. "
                "Save it again as UTF-8."
            ) from error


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


def _encoding(path: Path, file: BinaryIO) -> str:
    start = file.read(4096)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    for mark, kind in _NOT_TEXT.items():
        if start.startswith(mark):
            raise InputError(f"{path} is {kind}, not text. Save or unpack it as a text file.")
    # A run of NULs is what a power cut leaves, and no sign of UTF-16.
    if b"\0" in re.sub(rb"\0{4,}|\0+$", b"", start):
        return _unmarked_utf16(path, start)
    return "utf-8" if _is_utf8(file) else _code_page(path, file)


def _unmarked_utf16(path: Path, start: bytes) -> str:
    # In UTF-16, every other byte of digits and Latin letters is zero.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) < len(start) / 4:
        raise InputError(f"{path} is not a text file.")
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_utf8(file: BinaryIO) -> bool:
    # The first accent may be on the last line, so all of it is tried.
    file.seek(0)
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(_BLOCK_BYTES), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _code_page(path: Path, file: BinaryIO) -> str:
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    file.seek(0)
    sample = b"".join(islice((line for line in file if not line.isascii()), _LINES_TO_GUESS_FROM))
    if _looks_western(sample):
        return CODE_PAGES[0]
    guess = from_bytes(sample, cp_isolation=list(CODE_PAGES), threshold=1.0).best()
    if guess is None:
        raise InputError(f"{path} is in an encoding that playmimic cannot tell. Save it as UTF-8.")
    return guess.encoding


def _looks_western(sample: bytes) -> bool:
    """A few accents are too little to guess from. Other scripts come in runs of high bytes."""
    high = bytes(byte >= 0x80 for byte in sample)
    return b"\1\1\1" not in high and "\ufffd" not in sample.decode(CODE_PAGES[0], "replace")
