"""Reading a table's cells into the values of channels."""

from dataclasses import dataclass

import numpy as np

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError
from playmimic.core.spec import Channel, Channels, text_to_array
from playmimic.core.words import shortened
from playmimic.recordings.formats.columns import Column
from playmimic.recordings.formats.numerals import (
    MARK_NAMES,
    is_number,
    proven_decimal_mark,
    read_number,
    reads_either_way,
)
from playmimic.recordings.formats.sheet import Row, Sheet
from playmimic.recordings.formats.source import DamagedError


@dataclass(frozen=True, slots=True)
class _Slot:
    """One value of a channel, and the column that fills it."""

    column: Column
    low: float
    high: float
    # A Box's limits are often loose, so only those of its type of number are enforced.
    least: float
    most: float
    whole: bool


class CellReader:
    """Reads the numbers of `columns`, all with one decimal mark."""

    def __init__(self, sheet: Sheet, columns: list[Column]) -> None:
        self._sheet = sheet
        self._notes: dict[object, str] = {}
        self._decimal = self._decimal_mark(columns)
        self._thousands = "," if self._decimal == "." else "."

    @property
    def notes(self) -> list[str]:
        """What was read in a way that the user should know of."""
        return list(self._notes.values())

    def number(self, row: Row, column: Column) -> float:
        cell = row.cells[column.place]
        number = read_number(cell, self._decimal)
        if not cell:
            raise self.error(row, column, "is empty. Fill it in, or delete the row")
        if number is None:
            cause = (
                f"but the numbers before it have a {MARK_NAMES[self._decimal]}"
                if is_number(cell)
                else "which is not a number"
            )
            raise self.error(
                row,
                column,
                f'holds "{shortened(cell, 40)}", {cause}. Correct it, or delete the row',
            )
        if self._thousands in cell and reads_either_way(cell):
            self.note(
                "thousands",
                row,
                column,
                f'holds "{cell}", which was read as {number:.0f}, because other numbers have a '
                f"{MARK_NAMES[self._decimal]}",
            )
        return number

    def error(self, row: Row, column: Column, problem: str) -> InputError:
        """`problem` may go on to say what to do, which a row that is left out has no need of."""
        where = f"In {self._sheet.path}, row {row.number}, {column}"
        if row.may_be_cut_from is not None and column.place >= row.may_be_cut_from:
            return DamagedError(f"{where} {problem.partition('. ')[0]}.")
        return InputError(f"{where} {problem}.")

    def note(self, topic: object, row: Row, column: Column, text: str) -> None:
        """Only the first note on a topic is kept."""
        self._notes.setdefault(topic, f"Row {row.number}, {column} {text}.")

    def _decimal_mark(self, columns: list[Column]) -> str:
        doubt: tuple[Row, Column] | None = None
        for row in self._sheet.whole_rows():
            if mark := proven_decimal_mark(row.cells[column.place] for column in columns):
                return mark
            doubt = doubt or next(
                ((row, c) for c in columns if reads_either_way(row.cells[c.place])), None
            )
        return self._likely_mark(*doubt) if doubt else "."

    def _likely_mark(self, row: Row, column: Column) -> str:
        cell = row.cells[column.place]
        mark = cell[-4]
        if self._sheet.separator == ";":
            text = f'holds "{cell}", which was read with a {MARK_NAMES[mark]}, not as thousands'
            self.note("decimal", row, column, text)
        elif mark == ",":
            raise self.error(
                row,
                column,
                f'holds "{cell}", which may mean {cell.replace(",", ".")} or '
                f"{cell.replace(',', '')}. Save the table with decimal points and no thousands "
                "separators",
            )
        return mark


class ChannelReader:
    """Fills an observation's or an action's channels from their columns, in order."""

    def __init__(self, cells: CellReader, channels: Channels, columns: list[Column]) -> None:
        self._cells = cells
        remaining = iter(columns)
        self._slots = [
            (
                channel,
                [
                    _slot(channel, next(remaining), low, high)
                    for low, high in zip(*channel.limits, strict=True)
                ],
            )
            for channel in channels
        ]

    def read(self, row: Row) -> Values:
        return {channel.name: self._array(row, channel, slots) for channel, slots in self._slots}

    def _array(self, row: Row, channel: Channel, slots: list[_Slot]) -> Array:
        if channel.is_text:
            return text_to_array(row.cells[slots[0].column.place])
        values = [self._value(row, channel, slot) for slot in slots]
        return np.array(values, channel.dtype).reshape(channel.shape)

    def _value(self, row: Row, channel: Channel, slot: _Slot) -> float:
        number = self._cells.number(row, slot.column)
        cell = row.cells[slot.column.place]
        if not slot.least <= number <= slot.most or (slot.whole and number % 1):
            raise self._cells.error(
                row,
                slot.column,
                f'holds "{shortened(cell, 40)}", but the game\'s "{channel.name}" takes '
                f"{'whole ' if slot.whole else ''}numbers from {slot.least:g} to {slot.most:g}. "
                "Correct it, or check the order of the columns",
            )
        if not slot.low <= number <= slot.high:
            self._cells.note(
                slot.column,
                row,
                slot.column,
                f"holds {cell}, outside the game's range of {slot.low:g} to {slot.high:g}. "
                "Such values are kept; check the order of the columns",
            )
        return number


def _slot(channel: Channel, column: Column, low: float, high: float) -> _Slot:
    dtype = np.dtype(channel.dtype)
    least, most = low, high = float(low), float(high)
    if channel.kind == "box" and dtype.kind == "f":
        most = float(np.finfo(dtype).max)
        least = -most
        # A limit of 0.1 is a little more or less than 0.1 as a float32.
        slack = float(np.finfo(dtype).eps)
        low, high = low - abs(low) * slack, high + abs(high) * slack
    elif channel.kind == "box" and dtype.kind != "b":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return _Slot(column, low, high, least, most, whole=dtype.kind != "f")
