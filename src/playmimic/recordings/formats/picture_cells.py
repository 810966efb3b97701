"""Cells that name pictures, often by their path on another machine."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.spec import Channel
from playmimic.core.words import shortened
from playmimic.recordings.formats.cells import CellReader
from playmimic.recordings.formats.columns import Column
from playmimic.recordings.formats.sheet import Row
from playmimic.recordings.formats.source import DamagedError

_FORMATS = "JPEG", "PNG", "BMP", "WEBP", "TIFF"
_PICTURE = re.compile(r".\.(jpe?g|png|bmp|webp|tiff?)$", re.IGNORECASE)


def names_picture(cell: str) -> bool:
    return _PICTURE.search(cell) is not None


class PictureReader:
    def __init__(self, cells: CellReader, folder: Path) -> None:
        self._cells, self._folder = cells, folder

    def shape(self, rows: Iterable[Row], column: Column) -> tuple[int, int, int]:
        """Of the first picture that is whole."""
        damage = []
        for row in rows:
            try:
                picture = self._open(row, column, "RGB")
                return picture.height, picture.width, 3
            except DamagedError as error:
                damage.append(error)
        raise damage[0] if damage else DamagedError(f"The {column} names no whole picture.")

    def read(self, row: Row, column: Column, channel: Channel, *, may_resize: bool) -> Array:
        picture = self._open(row, column, "RGB" if channel.shape[2:] == (3,) else "L")
        if picture.size != (size := (channel.shape[1], channel.shape[0])):
            if not may_resize:
                problem = "names a picture of {} x {}, but the first is {} x {}"
                raise self._cells.error(row, column, problem.format(*picture.size, *size))
            picture = picture.resize(size, Image.Resampling.BOX)
        return np.array(picture).reshape(channel.shape)

    def _open(self, row: Row, column: Column, mode: str) -> Image.Image:
        path = self._find(row, column)
        try:
            return open_picture(path, _FORMATS, mode)
        except LimitError as error:
            raise self._cells.error(row, column, f"names {path}: {error}") from error
        except (OSError, ValueError) as error:
            raise self._cells.error(row, column, f"names {path}, which is damaged") from error

    def _find(self, row: Row, column: Column) -> Path:
        """Beside the table first, by as much of the end of its path as is there."""
        cell = row.cells[column.place].replace("\0", "")
        parts = [part for part in re.split(r"[\\/]", cell) if part]
        places = [self._folder.joinpath(*parts[first:]) for first in range(len(parts))]
        # Path.is_file raises for another user's home folder.
        if path := next(filter(os.path.isfile, (*places, Path(cell))), None):
            return path
        namesakes = self._nearby.get(_plain(parts[-1]), []) if parts else []
        if len(parts) > 1 and (own := _plain(parts[-2])) in self._folders:
            # A picture that its own folder lacks must not be taken from another camera's.
            namesakes = [path for path in namesakes if _plain(path.parent.name) == own]
        if len(namesakes) == 1:
            return namesakes[0]
        problem = "is in several folders" if namesakes else "is not"
        raise self._cells.error(
            row,
            column,
            f'names the picture "{shortened(cell, 200)}", which {problem} beside the table',
        )

    @cached_property
    def _folders(self) -> set[str]:
        return {_plain(path.name) for path in self._folder.iterdir() if path.is_dir()}

    @cached_property
    def _nearby(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in (*self._folder.glob("*.*"), *self._folder.glob("*/*.*")):
            found.setdefault(_plain(path.name), []).append(path)
        return found


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
