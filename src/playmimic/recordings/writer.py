"""Writing one match, a step at a time."""

import json
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder, publish
from playmimic.core.game import Step
from playmimic.recordings import codec
from playmimic.recordings.handling import Handling
from playmimic.recordings.schema import (
    APPLICATION_ID,
    SEALED,
    TABLES,
    UNSEALED,
    Ending,
    Header,
    Outcome,
    sqlite_address,
    version_for,
)
from playmimic.recordings.signals import SignalEncoder


class Manner(NamedTuple):
    """How an action came about."""

    seconds: float | None = None  # of thought
    by_bot: bool = False  # in the player's place


PLAINLY = Manner()


class MatchWriter:
    """Call `saw` and `did` in turn, then `finish`. Each `did` survives a kill once it returns."""

    keeps_manner = True

    def __init__(self, folder: Path, header: Header, *, keep_pictures: bool = True) -> None:
        make_folder(folder)
        self.path = folder / (header.file_stem + UNSEALED)
        self.steps = 0
        self._spec, self._is_imported = header.spec, header.source is not None
        self._numbers = codec.number_channels(header.spec)
        channels = list(enumerate(header.spec.observation))
        self._frames = [
            (place, channel)
            for place, channel in channels
            if channel.role != "numbers" and (keep_pictures or not channel.is_picture)
        ]
        view = [(place, channel) for place, channel in channels if channel.role == "rgb"][:1]
        self._filmed = self._frames if keep_pictures else self._frames + view
        self.film_every = 0
        """Without `keep_pictures`, the view is still kept in every so many steps."""
        self._seen: Step | None = None
        self._late_steps: int | None = None
        self._signals, self._has_signals = SignalEncoder(), False
        with self._writing():
            self._database = connect_alone(self.path, wait_seconds=10)
            self._database.executescript(
                f"PRAGMA journal_mode = MEMORY; BEGIN; {TABLES}"
                f"PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {version_for(header.spec)};"
            )
            self._database.execute(
                "INSERT INTO about VALUES ('header', ?)", [header.model_dump_json()]
            )
            self._database.commit()
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute("SELECT * FROM steps")  # Makes the log file.

    def saw(self, step: Step) -> None:
        self._seen = step
        if step.clock is not None and not self._is_imported:
            self._late_steps = (self._late_steps or 0) + step.is_late

    def did(self, action: Values, manner: Manner = PLAINLY) -> None:
        """Store an action with the observation that it was taken on, before the game gets it."""
        self._write_row(codec.pack(self._spec.action, action), manner)
        self.steps += 1

    def finish(
        self,
        ending: Ending,
        cause: str | None = None,
        log: str | None = None,
        handling: Handling | None = None,
    ) -> Path:
        """Seal the match under its final name."""
        last = self._seen
        if last is not None:
            self._write_row(None, PLAINLY)
        self._flush()
        outcome = Outcome(
            ending=ending,
            won=last.won if last else None,
            out_of_time=ending == "finished" and last is not None and last.truncated,
            late_steps=self._late_steps,
            cause=cause,
            log=log,
            handling=handling,
        )
        with self._writing():
            return seal(self._database, self.path, outcome)

    def discard(self) -> None:
        self._flush()
        self._database.close()
        self.path.unlink(missing_ok=True)

    def _write_row(self, action: bytes | None, manner: Manner) -> None:
        assert self._seen is not None, "an action needs an observation before it"
        self._store(self.steps, self._seen, action, manner)
        self._seen = None

    def _flush(self) -> None:
        """Wait for every row that `_store` has put off. Here it puts off none."""

    def _store(self, number: int, step: Step, action: bytes | None, manner: Manner) -> None:
        blobs = (
            codec.pack(self._numbers, step.values),
            action,
            struct.pack("<d", step.reward),
            None if step.position is None else struct.pack("<2d", *step.position),
            json.dumps(step.events).encode() if step.events else None,
            None if manner.seconds is None else struct.pack("<d", manner.seconds),
            None if step.clock is None else struct.pack("<d", step.clock),
            b"\1" if manner.by_bot else None,
        )
        with self._writing(), self._database as database:
            database.execute(
                "INSERT OR REPLACE INTO steps (step, observation, action, reward, position, "
                "events, seconds, clock, by_bot, checksum) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (number, *blobs, codec.checksum(*blobs)),
            )
            if signals := self._signals.encode(step.signals):
                if not self._has_signals:
                    database.execute("ALTER TABLE steps ADD COLUMN signals BLOB")
                    self._has_signals = True
                database.execute("UPDATE steps SET signals = ? WHERE step = ?", (signals, number))
            is_filmed = self.film_every and number % self.film_every == 0
            for place, channel in self._filmed if is_filmed else self._frames:
                data = codec.encode_frame(channel, step.values[channel.name])
                database.execute(
                    "INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?)",
                    (number, place, data, codec.checksum(data)),
                )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write a recording in {self.path.parent}: {error}.") from error


def connect_alone(path: Path, wait_seconds: float, *, create: bool = True) -> sqlite3.Connection:
    """A connection that shuts all others out, which is how a reader knows that a writer lives.

    It also lets the write-ahead log work without shared memory, which network drives lack.
    """
    address = sqlite_address(path, "mode=rwc" if create else "mode=rw")
    database = sqlite3.connect(address, timeout=wait_seconds, check_same_thread=False, uri=True)
    try:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")
    except sqlite3.Error:
        database.close()
        raise
    return database


def seal(database: sqlite3.Connection, path: Path, outcome: Outcome) -> Path:
    """Fold the log into one self-contained file. An outcome that is already there stands."""
    (steps,) = database.execute("SELECT count(action) FROM steps").fetchone()
    outcome = outcome.model_copy(update={"steps": steps})
    with database:
        database.execute(
            "INSERT OR IGNORE INTO about VALUES ('outcome', ?)", [outcome.model_dump_json()]
        )
        about = dict(database.execute("SELECT name, json FROM about"))
        database.execute(
            "INSERT OR IGNORE INTO about VALUES ('checksum', ?)", [codec.about_checksum(about)]
        )
    database.execute("PRAGMA journal_mode = MEMORY")
    database.close()
    sealed = path.with_suffix(SEALED)
    try:
        publish(path, sealed)
    except FileNotFoundError:
        # A reader may have seen the lock go, and finished the job.
        if not sealed.exists():
            raise
    return sealed
