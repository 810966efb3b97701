"""JSON Lines, or a JSON list of objects, as a table. Nested parts become columns of their own."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from playmimic.core.errors import InputError
from playmimic.core.progress import Advance
from playmimic.core.text import open_text
from playmimic.core.words import shortened
from playmimic.recordings.formats.json_stream import items_in
from playmimic.recordings.formats.sheet import Row, Sheet, lines_and_gaps
from playmimic.recordings.formats.source import DamagedError, NothingThereError


@dataclass(frozen=True)
class JsonSheet(Sheet):
    def rows_and_gaps(self, advance: Advance | None = None) -> Iterator[Row]:
        header = self.header or []
        known = set(header)
        for number, cells in _objects(self.path, advance):
            if isinstance(cells, DamagedError):
                yield Row(number, [""] * self.width, gap=str(cells))
                continue
            # A longer list would otherwise be cut to fit the first row's.
            for name in cells.keys() - known:
                if name.endswith("]") and f"{name.rpartition('[')[0]}[0]" in known:
                    raise InputError(f'Row {number} of {self.path} has "{name}", unlike the first.')
            yield Row(number, [cells.get(name, "") for name in header])


def is_json(path: Path) -> bool:
    with open_text(path) as text:
        return "".join(text.read(4096).split()).startswith(("{", "[{"))


def find_json_sheet(path: Path) -> JsonSheet:
    objects = _objects(path, None)
    number, cells = next(objects, (0, {}))
    if isinstance(cells, DamagedError):
        raise cells
    if not cells:
        raise NothingThereError(f"{path} is empty.")
    # A table that is saved column by column would be read as one very wide step.
    if all(name[-1:] == "]" or "." in name for name in cells) and not next(objects, None):
        raise InputError(
            f"{path} holds a single JSON object, and each step needs one of its own. "
            'In pandas, save it with orient="records".'
        )
    first = Row(number, list(cells.values()))
    return JsonSheet(path, ",", list(cells), len(cells), len(cells), first, [])


def _objects(
    path: Path, advance: Advance | None
) -> Iterator[tuple[int, dict[str, str] | DamagedError]]:
    with open_text(path) as text:
        is_list = text.read(4096).lstrip().startswith("[")
    items = enumerate(items_in(path, "row", advance), 1) if is_list else _lines(path, advance)
    number = 0
    try:
        for number, item in items:
            if not isinstance(item, dict | DamagedError):
                raise InputError(
                    f"Row {number} of {path} is {shortened(repr(item), 40)}, and not a JSON object."
                )
            yield number, dict(cells_of("", item)) if isinstance(item, dict) else item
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


def cells_of(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from cells_of(f"{name}.{key}" if name else key, part)
    elif isinstance(value, list):
        for place, part in enumerate(value):
            yield from cells_of(f"{name}[{place}]", part)
    else:
        yield name, "" if value is None else str(value).strip()
