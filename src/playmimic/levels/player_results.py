"""A table of how real players did on each level."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from playmimic.core.errors import InputError
from playmimic.core.progress import remark
from playmimic.core.words import count, did_you_mean, quoted, shortened
from playmimic.recordings.importers.numerals import proven_decimal_mark, read_number
from playmimic.recordings.importers.sheet import Row, find_sheet, plain

_LEVEL, _RATE, _WINS, _PLAYS = _COLUMNS = "level", "win_rate", "wins", "plays"
_SYNONYMS = {"name": _LEVEL, "won": _WINS, "attempts": _PLAYS, "matches": _PLAYS}
_SYNONYMS |= dict.fromkeys(["winrate", "win-rate", "win_%", "win_rate_%", "win_rate_(%)"], _RATE)


class PlayerResult(NamedTuple):
    win_rate: float
    plays: float | None


def read_player_results(path: Path, levels: Collection[str]) -> dict[str, PlayerResult]:
    """By the level's name. Rows with no figures, or for no level of `levels`, are remarked on."""
    table, names = _ResultTable(path), {plain(level): level for level in levels}
    results: dict[str, PlayerResult] = {}
    unknown, unplayed = [], []
    for row in table.rows:
        level, rate, wins, plays = (table.cell(row, column) for column in _COLUMNS)
        if not (typed := plain(level.removeprefix("'"))):
            raise table.error(row, _LEVEL, "a level's name")
        file = Path(typed.replace("\\", "/"))
        is_numbered = file.suffix[1:].isdigit()  # 1.5 is no file of the level 1.
        name = names.get(typed) or names.get(file.name if is_numbered else file.stem)
        if name in results:
            raise InputError(f'Row {row.number} of {path} gives the level "{name}" a second time.')
        if not name:
            unknown.append(level)
        elif rate or wins or plays not in ("", "0"):
            results[name] = table.result(row)
        else:
            unplayed.append(f'row {row.number} ("{name}")')
    if unplayed:
        remark(f"{path} has empty cells for results, so it leaves out {', '.join(unplayed)}.")
    if unknown:
        first = f'"{unknown[0]}".{did_you_mean(unknown[0], set(levels) - results.keys())}'
        if not (results or unplayed):
            raise InputError(f"{path} names none of the rated levels: its first is {first}")
        rows = count(len(unknown), "row")
        remark(f"{path} has {rows} for no level that is rated, such as {first}")
    return results


class _ResultTable:
    def __init__(self, path: Path) -> None:
        sheet = find_sheet(path, (*_COLUMNS, *_SYNONYMS))
        typed = sheet.header or []
        header = [_SYNONYMS.get(name, name) for name in map(plain, typed)]
        if _LEVEL not in header or not (_RATE in header or {_WINS, _PLAYS} <= {*header}):
            raise InputError(
                f'{path} needs the column "{_LEVEL}", and "{_RATE}" or else "{_WINS}" and '
                f'"{_PLAYS}" (it has {quoted(typed)}).'
            )
        self.rows, self._path, self._header = list(sheet.rows()), path, header
        self._in_percent = _RATE in header and "%" in typed[header.index(_RATE)]
        figures = (self.cell(row, name) for row in self.rows for name in (_RATE, _WINS, _PLAYS))
        self._mark = proven_decimal_mark(cell.rstrip("% \u00a0") for cell in figures)

    def cell(self, row: Row, column: str) -> str:
        return row.cells[self._header.index(column)] if column in self._header else ""

    def result(self, row: Row) -> PlayerResult:
        """An empty cell beside filled ones may mean 0 or unknown, and so is refused."""
        by_counts = (self.cell(row, _WINS) and self.cell(row, _PLAYS)) or _RATE not in self._header
        plays = self._number(row, _PLAYS) if by_counts or self.cell(row, _PLAYS) else None
        if plays is not None and (plays < 1 or plays % 1):
            raise self.error(row, _PLAYS, "a whole number above 0")
        if by_counts and plays:
            if not 0 <= (wins := self._number(row, _WINS)) <= plays or wins % 1:
                raise self.error(row, _WINS, "a whole number from 0 to the plays")
            return PlayerResult(wins / plays, plays)
        is_percent = self._in_percent or self.cell(row, _RATE).endswith("%")
        if not 0 <= (rate := self._number(row, _RATE) / (100 if is_percent else 1)) <= 1:
            raise self.error(row, _RATE, "from 0 to 1, or from 0% to 100%")
        return PlayerResult(rate, plays)

    def _number(self, row: Row, column: str) -> float:
        cell = self.cell(row, column).rstrip("% \u00a0")
        # With nothing else to go by, 1,200 is a count of over a thousand, and 0,125 is a share.
        guess = "," if ("," in cell) == (column == _RATE) else "."
        if (number := read_number(cell, self._mark or guess)) is None:
            raise self.error(row, column, "a number")
        return number

    def error(self, row: Row, column: str, wanted: str) -> InputError:
        found = f'"{shortened(cell, 40)}"' if (cell := self.cell(row, column)) else "empty"
        return InputError(
            f'In row {row.number} of {self._path}, "{column}" is {found}, but must be {wanted}.'
        )
