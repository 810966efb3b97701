"""Finding the table in a text file: its separator, its header and its rows."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode

from playmimic.core.errors import InputError
from playmimic.core.progress import Advance
from playmimic.core.text import open_text
from playmimic.core.words import count
from playmimic.formats.numerals import is_number
from playmimic.formats.source import DamagedError, NothingThereError

# A comma with a space after it can stand beside decimal commas.
_SEPARATORS = ",", ";", "\t", "|", " ", ", "
_COMMAS = "If its numbers have commas in them, save it with semicolons between the cells."
_SEPARATOR_HINT = re.compile(r'"?sep=(.)', re.IGNORECASE)
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "average", "mean"}
_GAPS = {"nan", "inf", "-inf", "na", "n/a", "#n/a", "null", "none"}
_LINES_TO_GUESS_FROM = 300
_ROWS_BETWEEN_PROGRESS = 500


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # from 1, as a spreadsheet shows it
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    header: list[str] | None
    width: int
    least_width: int  # Some programs leave out the empty remarks at the end of a row.
    first_row: Row
    titles: list[Row]

    def rows(self, advance: Advance | None = None) -> Iterator[Row]:
        """The rows of data, each with `width` cells."""
        size = self.path.stat().st_size
        with open_text(self.path) as text:
            last_line = ""
            lines = (last_line := line for line in text)
            for row in _split(self.path, lines, self.separator, strict=True):
                if row.number < self.first_row.number:
                    continue
                if advance and row.number % _ROWS_BETWEEN_PROGRESS == 0:
                    advance(text.buffer.tell() / size, f"row {row.number:,}")
                if len(row.filled) == 1 and row.cells[0].startswith("# "):
                    continue
                self._check(row, unfinished=not last_line.endswith("\n"))
                yield Row(row.number, (row.cells + [""] * self.width)[: self.width])

    def _check(self, row: Row, unfinished: bool) -> None:
        where = f"Row {row.number} of {self.path}"
        if len(row.cells) < self.least_width:
            problem = (
                f"{where} has {count(len(row.cells), 'cell')}, where the table has {self.width} "
                f'(it reads "{self.separator.join(row.cells):.60}")'
            )
            if unfinished:
                raise DamagedError(f"{problem}, so the file is cut short.")
            advice = f" {_COMMAS}" if self.separator == "," and not self.header else ""
            raise InputError(f"{problem}. Complete the row or delete it.{advice}")
        if any(row.cells[self.width :]):
            advice = (
                _COMMAS
                if self.separator == ","
                else "Give every column a name, or delete the extra cells."
            )
            raise InputError(
                f"{where} has {row.width} cells, where the table has {self.width}. {advice}"
            )
        if row.cells[: self.width] == self.header:
            raise InputError(
                f"{where} repeats the header. Delete it, or import each table from its own file."
            )
        if row.filled[0].casefold().rstrip(":") in _SUMMARY_ROWS:
            raise InputError(f'{where} is a "{row.filled[0]}" row, not a step. Delete it.')


def plain(name: str) -> str:
    """A column's name without the differences that nobody means."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_sheet(path: Path, names: Collection[str]) -> Sheet:
    """`names` are those of the columns that the user expects, which help to find the header."""
    with open_text(path) as text:
        lines = list(islice(text, _LINES_TO_GUESS_FROM))
    separator = _separator(path, lines)
    rows = list(_split(path, lines, separator))
    if not rows:
        raise NothingThereError(f"{path} is empty.")
    if rows[0].filled[0].startswith(("{", "[[", "[{", "<")) or rows[0].filled == ["["]:
        raise InputError(f"{path} looks like JSON or XML, not a table. Save it as CSV.")
    start, has_header = _start_by_names(rows, names) or _start_by_numbers(rows)
    data = rows[start:]
    if not data:
        raise InputError(f"{path} has no rows of numbers.")
    header = None
    width = _usual_length(data)
    if has_header:
        header = rows[start - 1].cells[: rows[start - 1].width]
        header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
        width = len(header)
    least_width = max(_number_columns(data, width), default=width - 1) + 1
    return Sheet(path, separator, header, width, least_width, data[0], rows[: start - has_header])


def _split(path: Path, lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    if separator == " ":
        lines = (line.lstrip(" ") for line in lines)
    if separator == ", ":
        lines, separator = (line.replace(", ", "\t") for line in lines), "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, given in enumerate(reader, 1):
            # Joined files have a byte-order mark in the middle, and DOS ends a file with Ctrl-Z.
            cells = [cell.strip("\ufeff\u200b\x1a").strip() for cell in given]
            if any(cells) and not _SEPARATOR_HINT.match(cells[0] + separator):
                yield Row(number, cells)
    except csv.Error as error:
        raise InputError(
            f'Row {number + 1} of {path} has a quotation mark (") out of place, or is not part of '
            "a table. Correct the row or delete it."
        ) from error


def _separator(path: Path, lines: list[str]) -> str:
    if lines and (hint := _SEPARATOR_HINT.match(lines[0])) and hint[1] != '"':
        return hint[1]

    def length_of_numbers(separator: str) -> int:
        # Splitting "1,5;2,5" at its commas gives as many numbers, but shorter ones.
        try:
            rows = [row for row in _split(path, lines, separator) if len(row.cells) > 1]
        except InputError:
            return 0
        return sum(len(cell) for row in rows for cell in row.cells if is_number(cell))

    return max(_SEPARATORS, key=length_of_numbers)


def _start_by_names(rows: list[Row], names: Collection[str]) -> tuple[int, bool] | None:
    wanted = {plain(name) for name in names if name and not is_number(name)}
    found = [len(wanted.intersection(map(plain, row.cells))) for row in rows]
    best = found.index(max(found))
    # One name alone may as well be a word in a title, which is seldom as wide as the table.
    is_wide = len(rows[best].filled) >= max(_usual_length(rows) - 1, 3)
    is_header = found[best] > 1 or (found[best] and is_wide and _counts_columns(rows[best]))
    return (best + 1, True) if is_header else None


def _counts_columns(row: Row) -> bool:
    """pandas names the columns of an array 0, 1, 2..., which would pass for a step."""
    return ("0", "1") in pairwise(row.cells)


def _start_by_numbers(rows: list[Row]) -> tuple[int, bool]:
    """Where the data starts, and whether the row above it is a header."""
    columns = _number_columns(rows, _usual_length(rows))

    def is_data(row: Row) -> bool:
        numbers = sum(is_number(row.cells[place]) for place in columns if place < len(row.cells))
        # A damaged first row must be named, not passed over as a title.
        first = row.filled[0]
        return 2 * numbers >= max(len(columns), 1) or is_number(first) or plain(first) in _GAPS

    start = next((place for place, row in enumerate(rows) if is_data(row)), len(rows))
    return start, start > 0 and len(rows[start - 1].filled) > max(1, len(columns) / 2)


def _usual_length(rows: list[Row]) -> int:
    return mode([len(row.cells) for row in rows if any(map(is_number, row.cells))] or [0])


def _number_columns(rows: list[Row], width: int) -> list[int]:
    numbers = Counter(
        place for row in rows for place, cell in enumerate(row.cells[:width]) if is_number(cell)
    )
    most = max(numbers.values(), default=0)
    return [place for place, times in numbers.items() if 2 * times >= most]
