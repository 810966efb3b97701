"""Writing CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path

from playmimic.core.files import atomic_write

_FORMULA_STARTS = tuple("=+-@\t\r")


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    with (
        atomic_write(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
