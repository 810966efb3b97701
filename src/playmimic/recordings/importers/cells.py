"""Reading a table's cells as numbers, times and pictures."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.spec import Channel, text_to_array
from playmimic.core.words import shortened
from playmimic.recordings.importers import numerals
from playmimic.recordings.importers.columns import Column
from playmimic.recordings.importers.numerals import MARK_NAMES, reads_either_way
from playmimic.recordings.importers.sheet import Row, Sheet
from playmimic.recordings.importers.source import DamagedError

PICTURE_PATH = re.compile(r".\.(jpe?g|png|bmp|webp|tiff?)$", re.IGNORECASE)
_MILLISECONDS = re.compile(r"(?:\b|_)ms(?:ec)?\b|milli|[a-z](?-i:Ms)$", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_ROWS_TO_GUESS_FROM, _MAX_USUAL_GAP = 2000, 5


class Cell:
    def __init__(self, sheet: Sheet, row: Row, column: Column) -> None:
        self._sheet, self._row, self._column = sheet, row, column
        self.text = row.cells[column.place]

    def __str__(self) -> str:
        return f'"{shortened(self.text, 40)}"'

    def error(self, problem: str) -> InputError:
        """`problem` may go on to say what to do, which a row that is left out has no need of."""
        where, cut_from = f"In {self._sheet.path}, {self._place}", self._row.may_be_cut_from
        if cut_from is not None and self._column.place >= cut_from:
            return DamagedError(f"{where} {problem.partition('. ')[0]}.")
        return InputError(f"{where} {problem}.")

    def note(self, topic: object, text: str) -> None:
        """Only the first note on a topic is kept."""
        self._sheet.notes.setdefault(topic, f"{self._place[0].upper()}{self._place[1:]} {text}.")

    @property
    def _place(self) -> str:
        return f"{self._sheet.row_noun} {self._row.number}, {self._column}"


class NumberReader:
    """Reads the numbers of `columns`, all with one decimal mark."""

    def __init__(self, sheet: Sheet, columns: Sequence[Column]) -> None:
        self.sheet, self._mark = sheet, _decimal_mark(sheet, columns)
        self._thousands, self._name = "," if self._mark == "." else ".", MARK_NAMES[self._mark]

    def read(self, row: Row, column: Column) -> float:
        text = row.cells[column.place]
        if (number := numerals.read_number(text, self._mark)) is None:
            cell = Cell(self.sheet, row, column)
            if not text:
                raise cell.error("is empty. Fill it in, or delete the row")
            cause = "which is not a number"
            if numerals.is_number(text):
                cause = f"but the numbers before it have a {self._name}"
            raise cell.error(f"holds {cell}, {cause}. Correct it, or delete the row")
        if self._thousands in text and reads_either_way(text):
            how = f"which was read as {number:.0f}, because other numbers have a {self._name}"
            Cell(self.sheet, row, column).note("thousands", f'holds "{text}", {how}')
        return number


def _decimal_mark(sheet: Sheet, columns: Sequence[Column]) -> str:
    ambiguous: list[Cell] = []
    for row in sheet.whole_rows():
        if proven := numerals.proven_decimal_mark(row.cells[column.place] for column in columns):
            return proven
        if not ambiguous:
            ambiguous = [
                Cell(sheet, row, c) for c in columns if reads_either_way(row.cells[c.place])
            ]
    if not ambiguous:
        return "."
    cell, mark = ambiguous[0], ambiguous[0].text[-4]
    if sheet.separator == ";":
        how = f"which was read with a {MARK_NAMES[mark]}, not as thousands"
        cell.note("decimal", f"holds {cell}, {how}")
    elif mark == ",":
        raise cell.error(
            f"holds {cell}, which may mean {cell.text.replace(',', '.')} or "
            f"{cell.text.replace(',', '')}. Save the table with decimal points and no thousands "
            "separators"
        )
    return mark


class ChannelReader:
    """Fills a channel of numbers, or of text, from its columns."""

    def __init__(self, numbers: NumberReader, channel: Channel, columns: list[Column]) -> None:
        self._numbers, self._channel, self._columns = numbers, channel, columns
        dtype, (low, high) = np.dtype(channel.dtype), channel.limits
        self._is_whole = dtype.kind != "f"
        # A limit of 0.1 is a little more or less than 0.1 as a float32.
        if slack := 0 if self._is_whole else float(np.finfo(dtype).eps):
            low, high = low - np.abs(low) * slack, high + np.abs(high) * slack
        self._declared = self._allowed = [*zip(low.tolist(), high.tolist(), strict=True)]
        # A Box's limits are often loose, so only those of its type of number are enforced.
        if channel.kind == "box" and dtype.kind != "b":
            most = np.iinfo(dtype).max if self._is_whole else float(np.finfo(dtype).max)
            self._allowed = [
                (np.iinfo(dtype).min if self._is_whole else -most, most)
            ] * channel.size

    def __call__(self, row: Row) -> Array:
        if self._channel.is_text:
            return text_to_array(row.cells[self._columns[0].place])
        values, slots = [], zip(self._columns, self._allowed, self._declared, strict=True)
        for column, (least, most), (low, high) in slots:
            values.append(number := self._numbers.read(row, column))
            if not least <= number <= most or (self._is_whole and number % 1):
                cell = Cell(self._numbers.sheet, row, column)
                raise cell.error(
                    f'holds {cell}, but the game\'s "{self._channel.name}" takes '
                    f"{'whole ' if self._is_whole else ''}numbers from {least:g} to {most:g}. "
                    "Correct it, or check the order of the columns"
                )
            if not low <= number <= high:
                Cell(self._numbers.sheet, row, column).note(
                    column,
                    f"holds {row.cells[column.place]}, outside the game's range of {low:g} to "
                    f"{high:g}. Such values are kept; check the order of the columns",
                )
        return np.array(values, self._channel.dtype).reshape(self._channel.shape)


class TimeReader:
    """Reads seconds, milliseconds, or the time of day."""

    def __init__(self, numbers: NumberReader, column: Column) -> None:
        self._numbers, self._sheet, self._column = numbers, numbers.sheet, column
        self._unit = 1e-3 if _MILLISECONDS.search(column.name or "") else 1
        self._match: object = None
        self._start = self._last = 0.0

    def rate(self) -> float:
        times: list[float] = []
        with suppress(DamagedError):
            times += map(self._seconds, islice(self._sheet.whole_rows(), _ROWS_TO_GUESS_FROM))
        gaps, cell = np.diff(times), Cell(self._sheet, self._sheet.first_row, self._column)
        usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 0
        if usual <= 0:
            raise cell.error(
                "begins times that mostly do not rise from step to step, so give --rate"
            )
        if usual >= _MAX_USUAL_GAP:
            raise cell.error(
                f"begins times that are usually {usual:g} seconds apart. If they are milliseconds, "
                'put "ms" into its name. If the game has no steady rate, give --rate'
            )
        # Not the median itself, which is off for times that were rounded.
        rate = float(f"{1 / gaps[(gaps >= 0) & (gaps < 1.6 * usual)].mean():.3g}")
        # A column that counts frames, for one, would pass for seconds.
        cell.note("rate", f"begins times that give {rate:g} steps a second. --rate overrules that")
        return rate

    def clock(self, row: Row, match: object) -> float:
        """Seconds since the first row of this `match`."""
        now = self._seconds(row)
        if match != self._match:
            self._match, self._start = match, now
        elif now < self._last:
            cell = Cell(self._sheet, row, self._column)
            raise cell.error(
                f"goes back in time, to {cell}. Sort the rows, or give --match the column that "
                "tells matches apart"
            )
        self._last = now
        return now - self._start

    def _seconds(self, row: Row) -> float:
        text = row.cells[self._column.place]
        if found := _TIME_OF_DAY.fullmatch(text):
            hours, minutes, seconds = found.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
        if ":" in text:
            with suppress(ValueError):
                moment = datetime.fromisoformat(text)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return float(self._numbers.read(row, self._column) * self._unit)


class PictureReader:
    """Opens the pictures that cells name, often by their path on another machine."""

    def __init__(self, sheet: Sheet, folder: Path, *, may_resize: bool) -> None:
        self._sheet, self._folder, self._may_resize = sheet, folder, may_resize

    def shape(self, column: Column) -> tuple[int, ...]:
        """Of the first picture that is whole."""
        damage = []
        for row in self._sheet.whole_rows():
            try:
                return np.array(self._open(Cell(self._sheet, row, column), "RGB")).shape
            except DamagedError as error:
                damage.append(error)
        raise damage[0] if damage else DamagedError(f"The {column} names no whole picture.")

    def read(self, channel: Channel, column: Column, row: Row) -> Array:
        cell, size = Cell(self._sheet, row, column), (channel.shape[1], channel.shape[0])
        picture = self._open(cell, "RGB" if channel.shape[2:] == (3,) else "L")
        if picture.size != size and not self._may_resize:
            problem = "names a picture of {} x {}, but the first is {} x {}"
            raise cell.error(problem.format(*picture.size, *size))
        return np.array(picture.resize(size, Image.Resampling.BOX)).reshape(channel.shape)

    def _open(self, cell: Cell, mode: str) -> Image.Image:
        path = self._find(cell)
        try:
            return open_picture(path, ("JPEG", "PNG", "BMP", "WEBP", "TIFF"), mode)
        except LimitError as error:
            raise cell.error(f"names {path}: {error}") from error
        except (OSError, ValueError) as error:
            raise cell.error(f"names {path}, which is damaged") from error

    def _find(self, cell: Cell) -> Path:
        """Beside the table first, by as much of the end of its path as is there."""
        text = cell.text.replace("\0", "")
        parts = [part for part in re.split(r"[\\/]", text) if part]
        places = [self._folder.joinpath(*parts[first:]) for first in range(len(parts))]
        # Path.is_file raises for another user's home folder.
        if path := next(filter(os.path.isfile, (*places, Path(text))), None):
            return path
        same_name = self._nearby.get(_folded(parts[-1]), []) if parts else []
        if len(parts) > 1 and (own := _folded(parts[-2])) in self._folders:
            # A picture that its own folder lacks must not be taken from another camera's.
            same_name = [path for path in same_name if _folded(path.parent.name) == own]
        if len(same_name) == 1:
            return same_name[0]
        problem = f"which {'is in several folders' if same_name else 'is not'} beside the table"
        raise cell.error(f'names the picture "{shortened(text, 200)}", {problem}')

    @cached_property
    def _folders(self) -> set[str]:
        return {_folded(path.name) for path in self._folder.iterdir() if path.is_dir()}

    @cached_property
    def _nearby(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in (*self._folder.glob("*.*"), *self._folder.glob("*/*.*")):
            found.setdefault(_folded(path.name), []).append(path)
        return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
