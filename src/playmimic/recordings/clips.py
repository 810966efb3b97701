"""The pictures that are kept of a bot's match: a few a second, around what went wrong."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.run import CLIPS_FOLDER
from playmimic.recordings.schema import sqlite_address

_T = TypeVar("_T")
_PICTURES_A_SECOND = 10
_SECONDS_BEFORE, _SECONDS_AFTER = 3, 2


def clip_stride(spec: Spec) -> int:
    return max(1, round(spec.nominal_rate / _PICTURES_A_SECOND))


def clip_around(step: int, spec: Spec) -> range:
    """The steps that a clip shows. It may reach past the end of its match."""
    before, after = (round(s * spec.nominal_rate) for s in (_SECONDS_BEFORE, _SECONDS_AFTER))
    return range(max(0, step - before), step + after + 1)


def drawn_clip_folder(run: Path, match: Match) -> Path:
    """Holds STEP.jpg for each picture that a replay of the match drew."""
    return run / CLIPS_FOLDER / match.path.stem


def stored_scans(match: Match, reader: TypeAdapter[dict[str, _T]]) -> dict[str, _T]:
    """By the detector's kind. They count steps from the file's first, so a trim voids them."""
    with closing(match.connect()) as database:
        row = database.execute("SELECT json FROM about WHERE name = 'scans'").fetchone()
    try:
        return reader.validate_json(row[0]) if row and not match.edit.keep else {}
    except ValidationError as error:
        raise InputError(f"{match.path} is damaged (its scans cannot be read).") from error


def keep_pictures(match: Match, windows: Sequence[range], scans: str | None = None) -> None:
    """Drop every picture outside these steps, and store what detectors saw in them.

    A kill leaves the file as it was.
    """
    places = {channel.name: place for place, channel in enumerate(match.spec.observation)}
    unwanted = [
        (step, places[name])
        for step, name in match.picture_checksums()
        if not any(step in window for window in windows)
    ]
    if not (unwanted or scans):
        return
    try:
        with atomic_write(match.path) as draft:
            shutil.copyfile(match.path, draft)
            with closing(sqlite3.connect(sqlite_address(draft, "mode=rw"), uri=True)) as database:
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                with database:
                    database.executemany(
                        "DELETE FROM frames WHERE step = ? AND channel = ?", unwanted
                    )
                    if scans:
                        database.execute("REPLACE INTO about VALUES ('scans', ?)", [scans])
                database.execute("VACUUM")
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot write a recording in {match.path.parent}: {error}.") from error
