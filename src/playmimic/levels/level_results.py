"""A table of how real players did on each level."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from playmimic.core.errors import InputError
from playmimic.core.progress import remark
from playmimic.core.words import count, did_you_mean, quoted, shortened
from playmimic.recordings.importers.numerals import proven_decimal_mark, read_number
from playmimic.recordings.importers.sheet import Row, find_sheet, plain

_LEVEL, _RATE, _WINS, _PLAYS = "level", "win_rate", "wins", "plays"
_ALSO = {"name": _LEVEL, "winrate": _RATE, "win-rate": _RATE, "win_%": _RATE, "win_rate_%": _RATE}
_ALSO |= {"win_rate_(%)": _RATE, "won": _WINS, "attempts": _PLAYS, "matches": _PLAYS}


class LevelResult(NamedTuple):
    win_rate: float
    plays: float | None


def read_level_results(path: Path, levels: Collection[str]) -> dict[str, LevelResult]:
    """By the level's name. Rows with no figures, or for no level of `levels`, are remarked on."""
    sheet = find_sheet(path, (_LEVEL, _RATE, _WINS, _PLAYS, *_ALSO))
    header = [_ALSO.get(plain(name), plain(name)) for name in sheet.header or ()]
    if _LEVEL not in header or not (_RATE in header or {_WINS, _PLAYS} <= {*header}):
        raise InputError(
            f'{path} needs the column "{_LEVEL}", and "{_RATE}" or else "{_WINS}" and "{_PLAYS}" '
            f"(it has {quoted(sheet.header or ())})."
        )
    rows = list(sheet.rows())
    in_percent = _RATE in header and "%" in (sheet.header or [])[header.index(_RATE)]
    table = _Table(path, header, rows, in_percent)
    names = {plain(level): level for level in levels}
    results: dict[str, LevelResult] = {}
    unknown: list[str] = []
    unplayed: list[str] = []
    for row in rows:
        if not (typed := plain(table.cell(row, _LEVEL).removeprefix("'"))):
            raise table.wrong(row, _LEVEL, "a level's name")
        file = Path(typed.replace("\\", "/"))
        is_numbered = file.suffix[1:].isdigit()  # 1.5 is no file of the level 1.
        name = names.get(typed) or names.get(file.name if is_numbered else file.stem)
        if name in results:
            raise InputError(f'Row {row.number} of {path} gives the level "{name}" a second time.')
        if not name:
            unknown.append(table.cell(row, _LEVEL))
        elif table.is_unplayed(row):
            unplayed.append(f'row {row.number} ("{name}")')
        else:
            results[name] = table.result(row)
    if unplayed:
        remark(f"{path} has empty cells for results, so it leaves out {', '.join(unplayed)}.")
    elif rows and not results:
        first = table.cell(rows[0], _LEVEL)
        raise InputError(
            f'{path} names none of the levels that are rated: its first is "{first}".'
            + did_you_mean(first, levels)
        )
    if unknown:
        remark(
            f"{path} has {count(len(unknown), 'row')} for no level that is rated, such as "
            f'"{unknown[0]}".{did_you_mean(unknown[0], set(levels) - results.keys())}'
        )
    return results


class _Table:
    def __init__(self, path: Path, header: list[str], rows: list[Row], in_percent: bool) -> None:
        self._path, self._header, self._in_percent = path, header, in_percent
        figures = [self.cell(row, name) for row in rows for name in (_RATE, _WINS, _PLAYS)]
        self._mark = proven_decimal_mark(cell.rstrip("% \u00a0") for cell in figures)

    def cell(self, row: Row, column: str) -> str:
        return row.cells[self._header.index(column)] if column in self._header else ""

    def is_unplayed(self, row: Row) -> bool:
        has_plays = self.cell(row, _PLAYS) not in ("", "0")
        return not (has_plays or self.cell(row, _WINS) or self.cell(row, _RATE))

    def result(self, row: Row) -> LevelResult:
        """An empty cell beside filled ones may mean 0 or unknown, and so is refused."""
        has_counts = self.cell(row, _WINS) and self.cell(row, _PLAYS)
        by_counts = has_counts or _RATE not in self._header
        plays = self._number(row, _PLAYS) if by_counts or self.cell(row, _PLAYS) else None
        if plays is not None and (plays < 1 or plays % 1):
            raise self.wrong(row, _PLAYS, "a whole number above 0")
        if by_counts and plays:
            if not 0 <= (wins := self._number(row, _WINS)) <= plays or wins % 1:
                raise self.wrong(row, _WINS, "a whole number from 0 to the plays")
            return LevelResult(wins / plays, plays)
        is_percent = self._in_percent or self.cell(row, _RATE).endswith("%")
        if not 0 <= (rate := self._number(row, _RATE) / (100 if is_percent else 1)) <= 1:
            raise self.wrong(row, _RATE, "from 0 to 1, or from 0% to 100%")
        return LevelResult(rate, plays)

    def _number(self, row: Row, column: str) -> float:
        cell = self.cell(row, column).rstrip("% \u00a0")
        # With nothing else to go by, 1,200 is a count of over a thousand, and 0,125 is a share.
        guess = "," if ("," in cell) == (column == _RATE) else "."
        if (number := read_number(cell, self._mark or guess)) is None:
            raise self.wrong(row, column, "a number")
        return number

    def wrong(self, row: Row, column: str, wanted: str) -> InputError:
        found = f'"{shortened(cell, 40)}"' if (cell := self.cell(row, column)) else "empty"
        return InputError(
            f'In row {row.number} of {self._path}, "{column}" is {found}, but must be {wanted}.'
        )
