"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

_TRUTHS = {"true": 1, "false": 0}
_TIDY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"})
_WHOLE = re.compile(r"[+-]?[0-9]{1,20}")
_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+"
    fraction = rf"[{decimal}][0-9]+"
    return re.compile(rf"[+-]?(?:(?:[0-9]+|{grouped})(?:{fraction})?|{fraction})([eE][+-]?[0-9]+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
MARK_NAMES = {".": "decimal point", ",": "decimal comma"}


def read_number(cell: str, decimal: str) -> float | None:
    """None where the cell is not a finite number. An int stays one, so that it stays exact."""
    if _WHOLE.fullmatch(cell):
        return int(cell)
    if not cell.isascii():
        cell = cell.translate(_TIDY)
    if decimal == ".":
        cell = cell.removesuffix(".")  # NumPy prints 3.0 as "3.".
    if not _PATTERNS[decimal].fullmatch(cell):
        return _TRUTHS.get(cell.casefold())
    number = float(cell.translate(_AS_PYTHON[decimal]))
    return number if math.isfinite(number) else None


def is_number(cell: str) -> bool:
    return any(read_number(cell, mark) is not None for mark in MARK_NAMES)


def reads_either_way(cell: str) -> bool:
    """Whether the cell is like 1,234: a little over one, or over a thousand."""
    return _EITHER_WAY.fullmatch(cell.translate(_TIDY)) is not None


def proven_decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that is a number with one decimal mark only."""
    for cell in cells:
        marks = [mark for mark in MARK_NAMES if read_number(cell, mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None
