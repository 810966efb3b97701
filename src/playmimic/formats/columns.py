"""From the COLS that a user typed to columns of a table, and from those to channels."""

import math
from dataclasses import dataclass

from playmimic.core.errors import InputError
from playmimic.core.spec import Channel, Channels
from playmimic.core.text import CODE_PAGES
from playmimic.core.words import count, did_you_mean, quoted
from playmimic.formats.sheet import Sheet, plain


@dataclass(frozen=True)
class Column:
    place: int  # from 0
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"column {self.place + 1}"

    def __str__(self) -> str:
        return f'column "{self.name}"' if self.name else self.label


def names_in(typed: str | None) -> list[str]:
    return [name.strip() for name in (typed or "").split(",") if name.strip()]


def columns_in_words(sheet: Sheet) -> str:
    if sheet.header:
        return f"has the columns {quoted(sheet.header)}"
    cells = (f"{place}: {cell:.20}" for place, cell in enumerate(sheet.first_row.cells, 1))
    return f"has no header, so its columns go by number (the first row is {'; '.join(cells)})"


def find_columns(sheet: Sheet, option: str, typed: str | None) -> list[Column]:
    columns = [_find(sheet, option, name) for name in names_in(typed)]
    for column in columns:
        if sum(other.place == column.place for other in columns) > 1:
            raise InputError(f"{option} names the {column} twice.")
    return columns


def _find(sheet: Sheet, option: str, name: str) -> Column:
    header = sheet.header or []
    places = [place for place, known in enumerate(header) if known == name] or [
        place for place, known in enumerate(header) if plain(known) == plain(name)
    ]
    if len(places) > 1:
        numbers = " or ".join(str(place + 1) for place in places)
        raise InputError(
            f'{sheet.path} has {len(places)} columns named "{name}". '
            f"Give {option} the number of the right one: {numbers}."
        )
    if places:
        return Column(places[0], header[places[0]])
    if name.isdecimal() and 1 <= int(name) <= sheet.width:
        return Column(int(name) - 1, header[int(name) - 1] if header else None)
    # A header is often too short to tell its code page from, but the typed name settles it.
    for place, known in enumerate(header):
        if _spellings(known) & _spellings(name):
            return Column(place, name)
    raise InputError(
        f'{option} names the column "{name}", but {sheet.path} {columns_in_words(sheet)}.'
        + did_you_mean(name, header)
    )


def _spellings(name: str) -> set[bytes]:
    encoded = (name.encode(code_page, "replace") for code_page in CODE_PAGES)
    return {spelling for spelling in encoded if b"?" not in spelling}


def one_box(name: str, columns: list[Column]) -> Channels:
    box = Channel(
        name=name,
        path=(),
        kind="box",
        shape=(len(columns),),
        dtype="float64",
        low=(-math.inf,),
        high=(math.inf,),
        columns=tuple(column.label for column in columns),
    )
    return (box,)


def fill(channels: Channels, option: str, columns: list[Column]) -> Channels:
    """A game's channels, each with the names of the columns that fill it."""
    for channel in channels:
        if channel.is_picture:
            raise InputError(
                f'The game shows the picture "{channel.name}", which a table of numbers cannot '
                "fill. Record it with `playmimic record`, or import without --game."
            )
    needed = sum(channel.size for channel in channels)
    if len(columns) != needed:
        parts = ", ".join(f'{channel.size} for "{channel.name}"' for channel in channels)
        raise InputError(
            f"{option} names {count(len(columns), 'column')}, but the game needs {needed}, "
            f"in this order: {parts}."
        )
    labels = (column.label for column in columns)
    return tuple(
        channel.model_copy(update={"columns": tuple(next(labels) for _ in range(channel.size))})
        for channel in channels
    )
