"""Sealing the matches that a killed recorder left open."""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.recordings.schema import UNSEALED, Ending, Outcome, refuse_code
from playmimic.recordings.writer import connect_alone, seal


def recover_folder(folder: Path) -> None:
    for path in folder.glob(f"*{UNSEALED}"):
        try:
            recover(path, "interrupted")
        except (InputError, OSError) as error:
            warnings.warn(f"An unfinished match is left out. {error}", stacklevel=2)


def recover(
    path: Path, ending: Ending, cause: str | None = None, log: str | None = None
) -> Path | None:
    """Seal a match as far as it got. None where it is still being written, or never began."""
    had_log = path.with_name(path.name + "-wal").exists()
    # Its writer may seal and rename it at any moment.
    try:
        if path.stat().st_size == 0 or path.is_symlink():  # Sealing would write where it leads.
            return None
        with closing(connect_alone(path, wait_seconds=0, create=False)) as database:
            refuse_code(database)
            ended = database.execute("SELECT 1 FROM about WHERE name = 'outcome'").fetchone()
            if not (had_log or ended):
                warnings.warn(
                    f"{path} was never sealed, and its file ending in -wal is missing, so it may "
                    "have lost its last steps.",
                    stacklevel=2,
                )
            return seal(database, path, Outcome(ending=ending, cause=cause, log=log))
    except FileNotFoundError:
        return None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY or not path.exists():
            return None
        raise InputError(f"{path} cannot be sealed: {error}.") from error
