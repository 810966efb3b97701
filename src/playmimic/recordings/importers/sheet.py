"""Finding the table in a text file: its separator, its header and its rows."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mode
from typing import ClassVar, NamedTuple

from playmimic.core.errors import InputError
from playmimic.core.progress import Advance
from playmimic.core.text import open_text
from playmimic.core.words import count, shortened
from playmimic.recordings.importers.numerals import is_number
from playmimic.recordings.importers.source import DamagedError, EmptyError

# A comma with a space after it can stand beside decimal commas.
_SEPARATORS = ",", ";", "\t", "|", " ", ", "
_COMMAS = "If its numbers have commas in them, save it with semicolons between the cells."
_SEPARATOR_HINT = re.compile(r'"?sep=(.)', re.IGNORECASE)
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "average", "mean"}
_MISSING = {"nan", "inf", "-inf", "na", "n/a", "#n/a", "null", "none"}
_LINES_TO_GUESS_FROM, _ROWS_BETWEEN_PROGRESS, _ROWS_TO_PROVE_A_FORMAT = 300, 500, 10
_DECIMALS = re.compile(r"[-+]?\d*(?:[.,](\d*))?")


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet shows it
    cells: list[str]
    gap: str | None = None  # It is no step, but marks lost ones. This says why, or is empty.
    may_be_cut_from: int | None = None  # the first cell in which a wrong value is damage

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


@dataclass
class Sheet:
    """A delimited table. Another format's overrides `rows_and_gaps`."""

    row_noun: ClassVar[str] = "row"
    path: Path
    header: list[str] | None
    width: int
    first_row: Row
    separator: str = ","
    least_width: int = 0  # Some programs leave out the empty remarks at the end of a row.
    titles: Sequence[Row] = ()
    start: int = 0  # the number of the first row of data, which may be a gap before `first_row`
    notes: dict[object, str] = field(default_factory=dict)  # by topic, on how its cells were read

    def rows(self) -> Iterator[Row]:
        """The rows of data, of a table that must have no gap."""
        for row in self.rows_and_gaps():
            if row.gap is not None:
                raise DamagedError(row.gap)
            yield row

    def whole_rows(self) -> Iterator[Row]:
        return (row for row in self.rows_and_gaps() if row.gap is None)

    def rows_and_gaps(self, advance: Advance | None = None) -> Iterator[Row]:
        """Each with `width` cells. A gap has those that are known to be whole."""
        endings = Counter[tuple[int, int | None]]()
        for row, after in pairwise(chain(self._written(advance), [None])):
            assert row
            if row.gap is not None or (after is None and self._is_cut(row, endings)):
                gap = f"Row {row.number} of {self.path} is cut short ({self._quoted(row)})."
                row = Row(row.number, row.cells[:-1], gap)
            elif problem := self._problem(row):
                raise InputError(f"Row {row.number} of {self.path} {problem}")
            else:
                endings[_ending(row)] += 1
            if len(row.cells) != self.width:
                row = row._replace(cells=(row.cells + [""] * self.width)[: self.width])
            yield row

    def _written(self, advance: Advance | None) -> Iterator[Row]:
        with open_text(self.path) as text:
            for row in _split(self.path, text, self.separator, strict=True):
                if advance and row.number % _ROWS_BETWEEN_PROGRESS == 0:
                    advance(text.buffer.tell() / self.path.stat().st_size, f"row {row.number:,}")
                is_comment = row.cells[0].startswith("# ") and len(row.filled) == 1
                if row.number >= self.start and not is_comment:
                    yield row

    def _is_cut(self, last: Row, endings: Counter[tuple[int, int | None]]) -> bool:
        """Whether the last row stops sooner than every row before it."""
        cells, decimals = _ending(last)
        if last.may_be_cut_from is None:  # An editor may have ended its line since.
            return cells < self.least_width and is_number(last.cells[0])
        if len(endings) == 1 and endings.total() >= _ROWS_TO_PROVE_A_FORMAT:
            ((usual_cells, usual_decimals),) = endings
            return (cells, decimals or 0) < (usual_cells, usual_decimals or 0)
        return cells < min((cells for cells, _ in endings), default=self.least_width)

    def _problem(self, row: Row) -> str | None:
        if len(row.cells) < self.least_width:
            advice = f" {_COMMAS}" if self.separator == "," and not self.header else ""
            return (
                f"has {count(len(row.cells), 'cell')}, where the table has {self.width} "
                f"({self._quoted(row)}). Complete the row or delete it.{advice}"
            )
        if any(row.cells[self.width :]):
            is_split = _may_be_split_numbers([row], self.separator)
            advice = _COMMAS if is_split else "Give every column a name, or delete the extra cells."
            return f"has {row.width} cells, where the table has {self.width}. {advice}"
        if row.cells[: self.width] == self.header:
            return "repeats the header. Delete it, or import each table from its own file."
        if row.filled[0].casefold().rstrip(":") in _SUMMARY_ROWS:
            return f'is a "{row.filled[0]}" row, not a step. Delete it.'
        return None

    def _quoted(self, row: Row) -> str:
        return f'it reads "{shortened(self.separator.join(row.cells), 60)}"'


def _ending(row: Row) -> tuple[int, int | None]:
    """How many cells it has, and how many decimals the last has, if that is a number."""
    number = _DECIMALS.fullmatch(row.cells[-1])
    return len(row.cells), number and len(number[1] or "")


def _may_be_split_numbers(rows: list[Row], separator: str) -> bool:
    pairs = (pair for row in rows for pair in pairwise(row.cells))
    return separator == "," and any(a.lstrip("-").isdecimal() and b.isdecimal() for a, b in pairs)


def plain(name: str) -> str:
    """A column's name without the differences that nobody means."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_sheet(path: Path, names: Collection[str]) -> Sheet:
    """`names` are those of the columns that the user expects, which help to find the header."""
    with open_text(path) as text:
        lines = list(islice(text, _LINES_TO_GUESS_FROM))
    separator = _separator(path, lines)
    written = list(_split(path, lines, separator))
    rows = [row for row in written if row.gap is None]
    if not rows:
        raise EmptyError(f"{path} is empty.")
    if rows[0].filled[0].startswith(("{", "[[", "[{", "<")) or rows[0].filled == ["["]:
        raise InputError(f"{path} looks like JSON or XML, not a table. Save it as CSV.")
    start, has_header = _start_by_names(rows, names) or _start_by_numbers(rows)
    if not (data := rows[start:]):
        raise InputError(f"{path} has no rows of numbers.")
    header, width = None, _usual_length(data)
    if has_header:
        header = rows[start - 1].cells[: rows[start - 1].width]
        header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
        if not (cells := _cells_beyond(header, data, separator)):
            width = len(header)
        elif names and all(name.isdecimal() for name in names):
            header, has_header, width = None, False, cells
        else:
            raise InputError(
                f"The header of {path} has {count(len(header), 'name')}, but every row has "
                f"{cells} cells, so it cannot be told which name is whose. Give every column a "
                "name, or give the columns by number."
            )
    least_width = max(_number_columns(data, width), default=width - 1) + 1
    # A damaged row at the top is part of the table, and must be told of like any other.
    first = next(row for row in written if not start or row.number > rows[start - 1].number)
    titles = rows[: start - has_header]
    return Sheet(path, header, width, data[0], separator, least_width, titles, first.number)


def _cells_beyond(header: list[str], data: list[Row], separator: str) -> int | None:
    """How many cells the rows have, if all have more than the header has names."""
    rows = [row for row in data if len(row.cells) > 1 and row.may_be_cut_from is None]
    cells = max((row.width for row in rows), default=0)
    if cells <= len(header) or any(len(row.cells) < cells for row in rows):
        return None
    has_points = any("." in cell and is_number(cell) for row in rows for cell in row.cells)
    has_commas = cells > len(header) + 1 and _may_be_split_numbers(rows, separator)
    return None if has_commas and not has_points else cells


def lines_and_gaps(lines: Iterable[str]) -> Iterator[str]:
    """A power cut leaves a run of NULs for what was lost. It ends a line, and stays as one NUL."""
    for line in lines:
        *cut, rest = re.split("\0+", line) if "\0" in line else [line]
        yield from (f"{part}\0" for part in cut)
        if rest.strip() or not cut:
            yield rest


def _split(path: Path, lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    if separator == " ":
        lines = (line.lstrip(" ") for line in lines)
    if separator == ", ":
        lines, separator = (line.replace(", ", "\t") for line in lines), "\t"
    last = ""
    lines = (last := line for line in lines_and_gaps(lines))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = lines_read = 0
    try:
        for number, given in enumerate(reader, 1):
            lines_read = reader.line_num
            # Joined files have a byte-order mark in the middle, and DOS ends a file with Ctrl-Z.
            cells = [cell.strip("\ufeff\u200b\x1a\0").strip() for cell in given]
            if last.endswith("\0"):
                yield Row(number, cells, gap="")
            elif any(cells) and not _SEPARATOR_HINT.match(cells[0] + separator):
                yield Row(number, cells, None, None if last.endswith("\n") else len(cells) - 1)
    except csv.Error as error:
        if reader.line_num == lines_read + 1 and not last.endswith("\n") and last.count('"') % 2:
            yield Row(number + 1, [last.strip("\0")], gap="")
            return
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
        return sum(
            len(cell) for row in rows for cell in row.cells if is_number(cell.rstrip("% \xa0"))
        )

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
        return 2 * numbers >= max(len(columns), 1) or is_number(first) or plain(first) in _MISSING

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
