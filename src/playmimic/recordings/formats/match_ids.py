"""Telling from a table's --match column where one match ends and the next begins."""

import re

from playmimic.core.words import shortened
from playmimic.recordings.formats.cells import CellReader
from playmimic.recordings.formats.columns import Column
from playmimic.recordings.formats.sheet import Row

_EMPTY_FRACTION = re.compile(r"[.,]0+$")


class MatchIds:
    """An id that comes back starts a new match, because logs that count from 0 get joined."""

    def __init__(self, cells: CellReader, columns: list[Column]) -> None:
        self._cells = cells
        self._columns = columns
        self._known: set[str] = set()
        self._current: str | None = None
        self._matches = 0
        self._rows_in_match = 0
        self._returns = 0
        self._hasty_returns = 0

    def number(self, row: Row) -> int:
        """The number of the match that a row is in. Call it once for each row, in order."""
        if row.gap is not None and not all(row.cells[column.place] for column in self._columns):
            return self._matches
        name = " ".join(self._id(row, column) for column in self._columns)
        if name != self._current:
            if name in self._known:
                self._came_back(row, name)
            self._known.add(name)
            self._current = name
            self._matches += 1
            self._rows_in_match = 0
        self._rows_in_match += 1
        return self._matches

    def _id(self, row: Row, column: Column) -> str:
        if not row.cells[column.place]:
            raise self._cells.error(row, column, "is empty. Every row must name its match")
        return _EMPTY_FRACTION.sub("", row.cells[column.place])

    def _came_back(self, row: Row, name: str) -> None:
        self._returns += 1
        self._hasty_returns += self._rows_in_match == 1
        what = f'goes back to "{shortened(name, 40)}"'
        if self._hasty_returns > max(1, self._returns / 2):
            raise self._cells.error(
                row,
                self._columns[0],
                f"{what} after a single row, so the matches seem to be mixed together. "
                "Sort the rows by match and then by time, or give --match another column",
            )
        self._cells.note("return", row, self._columns[0], f"{what}. Each return is a new match")
