"""Writing one match a step at a time, and sealing it, also after its writer was killed."""

import json
import sqlite3
import struct
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder, publish
from playmimic.core.game import Step
from playmimic.core.spec import DEFAULT_RATE
from playmimic.recordings import codec, schema
from playmimic.recordings.schema import SEALED, UNSEALED, Ending, Header, InputStats, Outcome
from playmimic.recordings.signals import SignalEncoder


class ActionInfo(NamedTuple):
    seconds: float | None = None  # of thought
    by_bot: bool = False  # in the player's place


NO_INFO = ActionInfo()


class Observer:
    """Is told each step of a match, and the action taken on it. This one only counts them."""

    steps = 0  # the actions so far
    keeps_action_info = False
    picture_stride = 0  # for a writer that keeps no other pictures: the steps between two `rgb`

    def on_step(self, step: Step) -> None:
        pass

    def on_action(self, action: Values, info: ActionInfo = NO_INFO) -> None:
        self.steps += 1


class MatchWriter(Observer):
    """Call `on_step` and `on_action` in turn, then `finish`. A stored action survives a kill."""

    keeps_action_info = True

    def __init__(self, folder: Path, header: Header, *, keep_pictures: bool = True) -> None:
        make_folder(folder)
        self.path = folder / (header.file_stem + UNSEALED)
        self._spec, self._is_imported = header.spec, header.source is not None
        self._numbers = codec.number_channels(header.spec)
        frames = [(at, c) for at, c in enumerate(header.spec.observation) if c.role != "numbers"]
        self._frames = [(at, c) for at, c in frames if keep_pictures or not c.is_picture]
        view = [(at, c) for at, c in frames if c.role == "rgb" and not keep_pictures]
        self._frames_with_view = self._frames + view[:1]
        self._seen: Step | None = None
        self._late_steps: int | None = None
        self._signals, self._has_signals = SignalEncoder(), False
        # The oldest version that can hold it, so that earlier releases open what they can.
        version = 2 if header.spec.text_names else 1
        with self._writing():
            self._database = database = _connect_exclusive(self.path, "rwc", wait_seconds=10)
            database.executescript(
                f"PRAGMA journal_mode = MEMORY; BEGIN; {schema.TABLES}"
                f"PRAGMA application_id = {schema.APPLICATION_ID}; PRAGMA user_version = {version};"
            )
            database.execute("INSERT INTO about VALUES ('header', ?)", [header.model_dump_json()])
            database.commit()
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("SELECT * FROM steps")  # Makes the log file.
            database.isolation_level = None

    def on_step(self, step: Step) -> None:
        self._seen = step
        if step.clock is not None and not self._is_imported:
            self._late_steps = (self._late_steps or 0) + step.is_late

    def on_action(self, action: Values, info: ActionInfo = NO_INFO) -> None:
        """Store an action with the observation that it was taken on, before the game gets it."""
        assert self._seen is not None, "an action needs an observation before it"
        self._store(self.steps, self._seen, codec.pack(self._spec.action, action), info)
        self.steps, self._seen = self.steps + 1, None

    def finish(
        self,
        ending: Ending,
        cause: str | None = None,
        log: str | None = None,
        handling: InputStats | None = None,
    ) -> Path:
        """Seal the match under its final name."""
        if (last := self._seen) is not None:
            self._store(self.steps, last, None, NO_INFO)
            self._seen = None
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
            return _seal(self._database, self.path, outcome)

    def discard(self) -> None:
        self._flush()
        self._database.close()
        self.path.unlink(missing_ok=True)

    def _flush(self) -> None:
        """Wait for every row that `_store` has put off. Here it puts off none."""

    def _store(self, number: int, step: Step, action: bytes | None, info: ActionInfo) -> None:
        blobs = (
            codec.pack(self._numbers, step.values),
            action,
            struct.pack("<d", step.reward),
            None if step.position is None else struct.pack("<2d", *step.position),
            json.dumps(step.events).encode() if step.events else None,
            None if info.seconds is None else struct.pack("<d", info.seconds),
            None if step.clock is None else struct.pack("<d", step.clock),
            b"\1" if info.by_bot else None,
        )
        row, signals = (number, *blobs, codec.checksum(*blobs)), self._signals.encode(step.signals)
        keeps_view = self.picture_stride and number % self.picture_stride == 0
        frames = self._frames_with_view if keeps_view else self._frames
        with self._writing(), self._database as database:
            if frames or signals:  # Most steps are one row, which needs no transaction of its own.
                database.execute("BEGIN")
            database.execute(
                "INSERT OR REPLACE INTO steps (step, observation, action, reward, position, "
                "events, seconds, clock, by_bot, checksum) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                row,
            )
            for place, channel in frames:
                data = codec.encode_frame(channel, step.values[channel.name])
                database.execute(
                    "INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?)",
                    (number, place, data, codec.checksum(data)),
                )
            if signals:
                if not self._has_signals:
                    database.execute("ALTER TABLE steps ADD COLUMN signals BLOB")
                    self._has_signals = True
                database.execute("UPDATE steps SET signals = ? WHERE step = ?", (signals, number))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write a recording in {self.path.parent}: {error}.") from error


class QueuedWriter(MatchWriter):
    """Writes from a thread, so that a slow disk does not hold up a person's game.

    A kill loses at most a second of play: beyond that, `on_action` waits for the disk.
    """

    def __init__(self, folder: Path, header: Header, *, keep_pictures: bool = True) -> None:
        super().__init__(folder, header, keep_pictures=keep_pictures)
        # Where a step may last for any time, none is left waiting.
        self._most = 0 if header.spec.turn_based else int(header.spec.rate or DEFAULT_RATE)
        self._thread = ThreadPoolExecutor(1)
        self._queue: deque[Future[None]] = deque()

    def _store(self, number: int, step: Step, action: bytes | None, info: ActionInfo) -> None:
        self._queue.append(self._thread.submit(super()._store, number, step, action, info))
        self._shorten_to(self._most)

    def _flush(self) -> None:
        self._shorten_to(0)
        self._thread.shutdown()

    def _shorten_to(self, rows: int) -> None:
        while self._queue and (len(self._queue) > rows or self._queue[0].done()):
            self._queue.popleft().result()  # Raises the error of a write that failed.


def recover(
    path: Path, ending: Ending, cause: str | None = None, log: str | None = None
) -> Path | None:
    """Seal a match as far as it got. None where it is still being written, or never began."""
    had_log = path.with_name(path.name + "-wal").exists()
    # Its writer may seal and rename it at any moment.
    try:
        if path.stat().st_size == 0 or path.is_symlink():  # Sealing would write where it leads.
            return None
        with closing(_connect_exclusive(path, "rw", wait_seconds=0)) as database:
            schema.refuse_code(database)
            ended = database.execute("SELECT 1 FROM about WHERE name = 'outcome'").fetchone()
            if not (had_log or ended):
                warnings.warn(
                    f"{path} was never sealed, and its file ending in -wal is missing, so it may "
                    "have lost its last steps.",
                    stacklevel=2,
                )
            return _seal(database, path, Outcome(ending=ending, cause=cause, log=log))
    except FileNotFoundError:
        return None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY or not path.exists():
            return None
        raise InputError(f"{path} cannot be sealed: {error}.") from error


def _connect_exclusive(path: Path, mode: str, wait_seconds: float) -> sqlite3.Connection:
    """Shutting all others out is how a reader knows that a writer lives.

    It also lets the write-ahead log work without shared memory, which network drives lack.
    """
    address = schema.sqlite_address(path, f"mode={mode}")
    database = sqlite3.connect(address, timeout=wait_seconds, check_same_thread=False, uri=True)
    try:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _seal(database: sqlite3.Connection, path: Path, outcome: Outcome) -> Path:
    """Fold the log into one self-contained file. An outcome that is already there stands."""
    (steps,) = database.execute("SELECT count(action) FROM steps").fetchone()
    outcome = outcome.model_copy(update={"steps": steps})
    insert = "INSERT OR IGNORE INTO about VALUES (?, ?)"
    with database:
        database.execute("BEGIN")
        database.execute(insert, ("outcome", outcome.model_dump_json()))
        about = dict(database.execute("SELECT name, json FROM about"))
        database.execute(insert, ("checksum", codec.about_checksum(about)))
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
