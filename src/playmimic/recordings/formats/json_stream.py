"""The items of a JSON list, one at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from playmimic.core.errors import needs_extra
from playmimic.core.progress import Advance
from playmimic.core.text import open_text
from playmimic.recordings.formats.source import DamagedError


def items_in(path: Path, noun: str, advance: Advance | None = None) -> Iterator[Any]:
    with needs_extra("formats", "Reading a JSON list"):
        import ijson

    size, done = path.stat().st_size, 0
    with open_text(path) as text:
        try:
            for done, item in enumerate(ijson.items(_AsUtf8(text), "item", use_float=True), 1):
                if advance:
                    advance(text.buffer.tell() / size, f"{noun} {done:,}")
                yield item
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise DamagedError(
                f"{path} is cut short, or is no valid JSON, at {noun} {done + 1:,}."
            ) from error


class _AsUtf8:
    def __init__(self, text: TextIO) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size // 4).encode()
