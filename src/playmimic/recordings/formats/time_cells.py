"""A table's column of times: seconds, milliseconds, or the time of day."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from playmimic.core.words import shortened
from playmimic.recordings.formats.cells import CellReader
from playmimic.recordings.formats.columns import Column
from playmimic.recordings.formats.sheet import Row, Sheet
from playmimic.recordings.formats.source import DamagedError

_MILLISECONDS = re.compile(r"(?:\b|_)ms(?:ec)?\b|milli|[a-z](?-i:Ms)$", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_ROWS_TO_GUESS_FROM, _LONGEST_USUAL_GAP = 2000, 5


class TimeReader:
    def __init__(self, cells: CellReader, column: Column) -> None:
        self._cells, self._column = cells, column
        self._unit = 1e-3 if _MILLISECONDS.search(column.name or "") else 1
        self._start: float | None = None
        self._last = 0.0

    def rate(self, sheet: Sheet) -> float:
        times: list[float] = []
        with suppress(DamagedError):
            times += map(self._seconds, islice(sheet.whole_rows(), _ROWS_TO_GUESS_FROM))
        gaps = np.diff(times)
        usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 0
        if usual <= 0:
            problem = "begins times that mostly do not rise from row to row, so give --rate"
            raise self._cells.error(sheet.first_row, self._column, problem)
        if usual >= _LONGEST_USUAL_GAP:
            raise self._cells.error(
                sheet.first_row,
                self._column,
                f"begins times that are usually {usual:g} seconds apart. If they are milliseconds, "
                'put "ms" into its name. If the game has no steady rate, give --rate',
            )
        # Not the median itself, which is off for times that were rounded.
        rate = float(f"{1 / gaps[(gaps >= 0) & (gaps < 1.6 * usual)].mean():.3g}")
        # A column that counts frames, for one, would pass for seconds.
        text = f"begins times that give {rate:g} steps a second. --rate overrules that"
        self._cells.note("rate", sheet.first_row, self._column, text)
        return rate

    def begin_match(self) -> None:
        self._start = None

    def clock(self, row: Row) -> float:
        now = self._seconds(row)
        if self._start is None:
            self._start = now
        elif now < self._last:
            raise self._cells.error(
                row,
                self._column,
                f'goes back in time, to "{shortened(row.cells[self._column.place], 40)}". '
                "Sort the rows, or give --match the column that tells matches apart",
            )
        self._last = now
        return now - self._start

    def _seconds(self, row: Row) -> float:
        cell = row.cells[self._column.place]
        if found := _TIME_OF_DAY.fullmatch(cell):
            return (
                3600 * int(found[1] or 0) + 60 * int(found[2]) + float(found[3].replace(",", "."))
            )
        if ":" in cell:
            with suppress(ValueError):
                moment = datetime.fromisoformat(cell)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return float(self._cells.number(row, self._column) * self._unit)
