"""From the COLS that a user typed to columns of a table, and from those to channels."""

import math
from collections import Counter
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from playmimic.core.errors import InputError
from playmimic.core.spec import Channel, Channels
from playmimic.core.text import CODE_PAGES
from playmimic.core.words import count, did_you_mean, quoted, shortened
from playmimic.recordings.importers.sheet import Sheet, plain

_PIXELS = (), (1,), (3,)


class Column(NamedTuple):
    place: int  # from 0
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"column {self.place + 1}"

    def __str__(self) -> str:
        return f'column "{self.name}"' if self.name else self.label


Filled: TypeAlias = list[tuple[Channel, list[Column]]]


def names_in(typed: str | None) -> list[str]:
    return [name.strip() for name in (typed or "").split(",") if name.strip()]


def columns_in_words(sheet: Sheet) -> str:
    if sheet.header:
        return f"has the columns {quoted(sheet.header)}"
    cells = (f"{n}: {shortened(cell, 20)}" for n, cell in enumerate(sheet.first_row.cells, 1))
    return f"has no header, so its columns go by number (the first row is {'; '.join(cells)})"


def find_columns(sheet: Sheet, option: str, typed: str | None) -> list[Column]:
    columns = [column for name in names_in(typed) for column in _named(sheet, option, name)]
    places = Counter(column.place for column in columns)
    if twice := [column for column in columns if places[column.place] > 1]:
        raise InputError(f"{option} names the {twice[0]} twice.")
    return columns


def _named(sheet: Sheet, option: str, name: str) -> list[Column]:
    header = {Column(place, known): plain(known) for place, known in enumerate(sheet.header or ())}
    key = plain(name)
    found = [c for c in header if c.name == name] or [c for c in header if header[c] == key]
    if len(found) > 1:
        raise InputError(
            f'{sheet.path} has {len(found)} columns named "{name}". Give {option} the number of '
            f"the right one: {' or '.join(str(column.place + 1) for column in found)}."
        )
    # `speed` stands for speed[0] and speed[1], or speed.x and speed.y, unless it is a column.
    if found := found or [c for c in header if header[c].startswith((f"{key}[", f"{key}."))]:
        return found
    if name.isdecimal() and 1 <= int(name) <= sheet.width:
        return [Column(int(name) - 1, sheet.header[int(name) - 1] if sheet.header else None)]
    # A header is often too short to tell its code page from, but the typed name settles it.
    if found := [c for c in header if _spellings(c.name or "") & _spellings(name)]:
        return [Column(found[0].place, name)]
    raise InputError(
        f'{option} names the column "{name}", but {sheet.path} {columns_in_words(sheet)}.'
        + did_you_mean(name, sheet.header or ())
    )


def _spellings(name: str) -> set[bytes]:
    encoded = (name.encode(code_page, "replace") for code_page in CODE_PAGES)
    return {spelling for spelling in encoded if b"?" not in spelling}


def default_channels(
    side: str, numbers: int, pictures: list[tuple[str, tuple[int, ...]]]
) -> Channels:
    """For a table that is for no game: a channel for each picture, and one for all the numbers."""
    channels: list[Channel] = []
    for label, shape in pictures:
        path = (label, "rgb") if channels else ("rgb",)
        picture = partial(Channel, kind="box", role="rgb", dtype="uint8", low=(0,), high=(255,))
        channels.append(picture(name=".".join(path), path=path, shape=shape))
    if numbers:
        box = partial(Channel, kind="box", dtype="float64", low=(-math.inf,), high=(math.inf,))
        channels.append(box(name=side, path=(side,) if pictures else (), shape=(numbers,)))
    return tuple(channels)


def fill(channels: Channels, option: str, numbers: list[Column], pictures: list[Column]) -> Filled:
    """Deals the columns out to the channels, in order."""
    shown = [channel for channel in channels if channel.is_picture]
    if len(shown) != len(pictures):
        has = "".join(f' the picture "{channel.name}",' for channel in shown) or " no picture,"
        raise InputError(
            f"The game shows{has} and {option} names {count(len(pictures), 'column')} with the "
            "paths of pictures. It needs one for each."
        )
    if odd := next((c for c in shown if c.dtype != "uint8" or c.shape[2:] not in _PIXELS), None):
        raise InputError(f'The game\'s "{odd.name}" is not of a kind that a picture file can fill.')
    if len(numbers) == sum(each.size for each in channels if not (each.is_picture or each.is_text)):
        channels = tuple(each for each in channels if not each.is_text)  # No bot needs it.
    rest = [channel for channel in channels if not channel.is_picture]
    if len(numbers) != (needed := sum(channel.size for channel in rest)):
        parts = ", ".join(f'{channel.size} for "{channel.name}"' for channel in rest)
        raise InputError(
            f"{option} names {count(len(numbers), 'column')}, but the game needs {needed}, "
            f"in this order: {parts}."
        )
    filled, numbers_left, pictures_left = [], iter(numbers), iter(pictures)
    for channel in channels:
        own = [next(pictures_left)] if channel.is_picture else [*islice(numbers_left, channel.size)]
        filled.append((channel.model_copy(update={"columns": tuple(c.label for c in own)}), own))
    return filled
