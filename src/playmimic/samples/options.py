"""What users give the sample games: options, and levels typed as rows of tiles."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from playmimic.core.errors import InputError


def check_whole_number(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def as_path(name: str, value: object, kind: str = "text file") -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be the path of a {kind}, not {value!r}.")
    return Path(value)


class TypedTile(NamedTuple):
    source: str  # what an error calls the text
    line: int
    column: int
    sign: str

    def error(self, problem: str, offset: int = 0) -> InputError:
        place = f"line {self.line}, column {self.column + offset}"
        return InputError(f"{self.source}, {place}: {problem}.")


def typed_rows(text: object, source: str) -> Iterator[list[TypedTile]]:
    """Each line that holds anything but blanks and a comment, without its indentation."""
    if not isinstance(text, str):
        raise InputError(f"{source} must be text, not {type(text).__name__}.")
    text = text.removeprefix("\ufeff").replace("\u2026", "...")  # Word joins three dots.
    for number, line in enumerate(text.splitlines(), start=1):
        if signs := line.partition(";")[0].strip():
            columns = enumerate(signs, start=line.index(signs) + 1)
            yield [TypedTile(source, number, column, sign) for column, sign in columns]


def signs_of(tiles: Iterable[TypedTile]) -> str:
    return "".join(tile.sign for tile in tiles)


def check_signs(tiles: Iterable[TypedTile], known: Sequence[str]) -> None:
    for tile in tiles:
        if tile.sign not in known:
            what = "a blank" if tile.sign.isspace() else repr(tile.sign)
            raise tile.error(f"{what} is none of the tiles ({' '.join(known)})")
