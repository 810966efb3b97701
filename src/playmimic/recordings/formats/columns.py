"""From the COLS that a user typed to columns of a table, and from those to channels."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from playmimic.core.errors import InputError
from playmimic.core.spec import Channel, Channels
from playmimic.core.text import CODE_PAGES
from playmimic.core.words import count, did_you_mean, quoted, shortened
from playmimic.recordings.formats.sheet import Sheet, plain

_PIXELS = (), (1,), (3,)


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
    cells = (
        f"{place}: {shortened(cell, 20)}" for place, cell in enumerate(sheet.first_row.cells, 1)
    )
    return f"has no header, so its columns go by number (the first row is {'; '.join(cells)})"


def find_columns(sheet: Sheet, option: str, typed: str | None) -> list[Column]:
    columns = [
        column
        for name in names_in(typed)
        for column in _parts(sheet, name) or [_find(sheet, option, name)]
    ]
    places = Counter(column.place for column in columns)
    for column in columns:
        if places[column.place] > 1:
            raise InputError(f"{option} names the {column} twice.")
    return columns


def _parts(sheet: Sheet, name: str) -> list[Column]:
    """`speed` stands for speed[0] and speed[1], or speed.x and speed.y, unless it is a column."""
    names, starts = (
        [plain(each) for each in sheet.header or []],
        (f"{plain(name)}[", f"{plain(name)}."),
    )
    if plain(name) in names:
        return []
    header = enumerate(zip(sheet.header or [], names, strict=True))
    return [Column(place, known) for place, (known, key) in header if key.startswith(starts)]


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


def own_channels(numbers: list[Column], pictures: dict[Column, tuple[int, int, int]]) -> Channels:
    """The observation of a table that is for no game."""
    if not pictures:
        return one_box("observation", numbers)
    channels = []
    for number, (column, shape) in enumerate(pictures.items()):
        path = (column.label, "rgb") if number else ("rgb",)
        form = {"kind": "box", "role": "rgb", "shape": shape, "dtype": "uint8"}
        names = {"name": ".".join(path), "path": path, "columns": (column.label,)}
        channels.append(Channel.model_validate(form | names | {"low": (0,), "high": (255,)}))
    boxes = one_box("observation", numbers) if numbers else ()
    return (*channels, *(box.model_copy(update={"path": (box.name,)}) for box in boxes))


def fill(
    channels: Channels, option: str, numbers: list[Column], pictures: list[Column]
) -> Channels:
    """A game's channels, each with the names of the columns that fill it."""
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
    left = {False: iter(numbers), True: iter(pictures)}

    def filled(channel: Channel) -> Channel:
        columns = islice(left[channel.is_picture], 1 if channel.is_picture else channel.size)
        return channel.model_copy(update={"columns": tuple(each.label for each in columns)})

    return tuple(map(filled, channels))
