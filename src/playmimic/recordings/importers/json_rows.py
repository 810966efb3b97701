"""JSON Lines, or a JSON list of objects, as a table. Nested parts become columns of their own."""

import json
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from playmimic.core.errors import InputError, needs_extra
from playmimic.core.progress import Advance
from playmimic.core.text import open_text
from playmimic.core.words import brief, shortened
from playmimic.recordings.importers.sheet import Row, Sheet, lines_and_gaps
from playmimic.recordings.importers.source import DamagedError, EmptyError


class _JsonSheet(Sheet):
    def rows_and_gaps(self, advance: Advance | None = None) -> Iterator[Row]:
        header = dict.fromkeys(self.header or ())
        for number, cells in _objects(self.path, advance):
            if isinstance(cells, DamagedError):
                yield Row(number, [""] * self.width, gap=str(cells))
                continue
            # A longer list would otherwise be cut to fit the first row's.
            for name in cells.keys() - header:
                if name.endswith("]") and f"{name.rpartition('[')[0]}[0]" in header:
                    raise InputError(f'Row {number} of {self.path} has "{name}", unlike the first.')
            yield Row(number, [cells.get(name, "") for name in header])


def is_json(path: Path) -> bool:
    return _start_of(path).startswith(("{", "[{"))


def find_json_sheet(path: Path) -> Sheet:
    objects = _objects(path, None)
    number, cells = next(objects, (0, {}))
    if isinstance(cells, DamagedError):
        raise cells
    if not cells:
        raise EmptyError(f"{path} is empty.")
    # A table that is saved column by column would be read as one very wide step.
    if all(name[-1:] == "]" or "." in name for name in cells) and not next(objects, None):
        raise InputError(
            f"{path} holds a single JSON object, and each step needs one of its own. "
            'In pandas, save it with orient="records".'
        )
    return _JsonSheet(path, list(cells), len(cells), Row(number, list(cells.values())))


def flatten(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each leaf as a column's name and its cell."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from flatten(part, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for place, part in enumerate(value):
            yield from flatten(part, f"{name}[{place}]")
    else:
        yield name, "" if value is None else str(value).strip()


def list_items(path: Path, noun: str, advance: Advance | None) -> Iterator[tuple[int, Any]]:
    """Those of a JSON list, one at a time, each with its number from 1."""
    with needs_extra("formats", "Reading a JSON list"):
        import ijson

    size, number = path.stat().st_size, 0
    with open_text(path) as text:
        utf8 = SimpleNamespace(read=lambda size: text.read(size // 4).encode())
        try:
            for number, item in enumerate(ijson.items(utf8, "item", use_float=True), 1):
                if advance:
                    advance(text.buffer.tell() / size, f"{noun} {number:,}")
                yield number, item
        except (ijson.JSONError, UnicodeDecodeError) as error:
            where = f"{noun} {number + 1:,}"
            raise DamagedError(f"{path} is cut short, or is no valid JSON, at {where}.") from error


def _start_of(path: Path) -> str:
    with open_text(path) as text:
        return "".join(text.read(4096).split())


def _objects(
    path: Path, advance: Advance | None
) -> Iterator[tuple[int, dict[str, str] | DamagedError]]:
    number, is_list = 0, _start_of(path).startswith("[")
    try:
        for number, item in list_items(path, "row", advance) if is_list else _lines(path, advance):
            if not isinstance(item, dict | DamagedError):
                raise InputError(f"Row {number} of {path} is {brief(item)}, and not a JSON object.")
            yield number, dict(flatten(item)) if isinstance(item, dict) else item
    except DamagedError as error:
        yield number + 1, error


def _lines(path: Path, advance: Advance | None) -> Iterator[tuple[int, Any]]:
    size = path.stat().st_size
    with open_text(path) as text:
        lines = enumerate(lines_and_gaps(text), 1)
        written = ((number, line.lstrip("\ufeff")) for number, line in lines if line.strip())
        for (number, line), (after, _) in pairwise(chain(written, [(0, "")])):
            if advance:
                advance(text.buffer.tell() / size, f"row {number:,}")
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                where, reads = f"Row {number} of {path}", shortened(line.strip("\0\n "), 60)
                looks_whole = line.endswith("\n") and line.rstrip(", \n").endswith("}")
                if looks_whole or (after and not line.endswith("\0")):
                    raise InputError(
                        f'{where} is no whole JSON object (it reads "{reads}"). Each step needs '
                        "a line of its own."
                    ) from error
                yield number, DamagedError(f'{where} is cut short (it reads "{reads}").')
