"""Reading one sealed match."""

import json
import operator
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from playmimic.core.arrays import Array, Bools, Floats, Values
from playmimic.core.errors import InputError, too_new
from playmimic.core.game import HEIGHT
from playmimic.core.limits import limit_error_in
from playmimic.core.pictures import as_rgb
from playmimic.core.spec import Spec, array_to_text, join
from playmimic.core.words import shortened
from playmimic.recordings import codec, schema
from playmimic.recordings.schema import Header, Outcome
from playmimic.recordings.signals import Signals

_NAN = np.array(np.nan, "<f8").tobytes()


@dataclass(frozen=True)
class Track:
    """A match without its frames.

    Row t is what the game gave before action t. Most matches have one more row than actions.
    """

    observations: Values
    actions: Values
    rewards: Floats
    positions: Floats | None  # NaN in a row that had none
    events: list[tuple[int, str]]  # row and name
    seconds: Floats  # that each action took to think of; NaN where that is not known
    clock: Floats  # seconds into the match at which each row was seen, or NaN
    by_bot: Bools  # for each action: whether a bot took it in the player's place

    @property
    def earnings(self) -> Floats:
        """The reward that followed each action. The first has any that came with the start too."""
        earned = np.append(self.rewards[1:], 0)[: len(self.seconds)]
        earned[:1] += self.rewards[:1]
        return earned


class Edit(NamedTuple):
    keep: tuple[int, int] | None = None  # from one step up to another
    without: tuple[str, ...] = ()  # channels, which go, and single values, which become 0
    action_lag: int = 0  # steps by which each action was logged after its observation
    player: str | None = None


def _floats(blobs: Iterable[bytes | None], width: int = 1) -> Floats:
    return np.frombuffer(b"".join(blob or width * _NAN for blob in blobs), "<f8")


@lru_cache(maxsize=64)
def _shared(spec: Spec) -> Spec:
    """Thousands of matches need only one copy."""
    return spec


class Match:
    """One recorded match. Holds no file open, and reads its steps only when asked."""

    edit = Edit()
    first_step = 0  # of its file

    def __init__(self, path: Path) -> None:
        self.path = path
        self._address = schema.sqlite_address(path, "immutable=1")
        with self._open() as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
                raise ValueError("it is not a playmimic recording")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > schema.VERSION:
                raise too_new(path, version, schema.VERSION)
            schema.refuse_code(database)
            about = dict(database.execute("SELECT name, json FROM about"))
            header = Header.model_validate_json(about.get("header", ""))
            self.outcome = Outcome.model_validate_json(about.get("outcome", ""))
            if about.get("checksum") not in (None, codec.about_checksum(about)):
                raise ValueError("its header fails its checksum")
        self.spec = _shared(header.spec)
        self.header = header.model_copy(update={"spec": self.spec})

    def __len__(self) -> int:
        return self.outcome.steps

    def __repr__(self) -> str:
        return f"<Match {self.path.name}: seed {self.seed}, {len(self)} steps>"

    @property
    def seed(self) -> int | None:
        return self.header.seed

    def observation(self, t: int) -> Any:
        """What the player saw before action `t`. `len(match)` gives the last, if it was stored."""
        t = self._row(t, len(self._track.rewards))
        values: dict[str, Array | None] = {
            name: rows[t, ...] for name, rows in self._track.observations.items()
        }
        if len(values) < len(self.spec.observation):
            with closing(self.connect()) as database:
                for place, channel in enumerate(self.spec.observation):
                    if channel.name not in values:
                        values[channel.name] = self.read_frame(database, place, t)
        return join(self.spec.observation, values)

    def action(self, t: int) -> Any:
        t = self._row(t, len(self))
        values = {name: rows[t, ...] for name, rows in self._track.actions.items()}
        return join(self.spec.action, values)

    def read_track(self) -> Track:
        with self._open() as database:
            rows = database.execute(
                "SELECT observation, action, reward, position, events, seconds, clock, by_bot, "
                "checksum FROM steps ORDER BY step"
            ).fetchall()
            for step, row in enumerate(rows):
                if codec.checksum(*row[:-1]) != row[-1]:
                    raise ValueError(f"step {step} fails its checksum")
            columns: list[Any] = [*zip(*rows, strict=True)] or [()] * 9
            seen, done, rewards, places, events, seconds, clock, by_bot, _ = columns
            actions = [blob for blob in done if blob is not None]
            if len(actions) != len(self):
                raise ValueError(f"it holds {len(actions)} of its {len(self)} steps")
            return Track(
                observations=codec.unpack(codec.number_channels(self.spec), seen),
                actions=codec.unpack(self.spec.action, actions),
                rewards=np.frombuffer(b"".join(rewards), "<f8"),
                positions=_floats(places, 2).reshape(-1, 2) if any(places) else None,
                events=[
                    (t, name) for t, own in enumerate(events) if own for name in json.loads(own)
                ],
                seconds=_floats(seconds[: len(self)]),
                clock=_floats(clock),
                by_bot=np.array([*map(bool, by_bot[: len(self)])], bool),
            )

    def read_signals(self) -> Signals:
        with self._open() as database:
            (rows,) = database.execute("SELECT count(*) FROM steps").fetchone()
            columns = [column[1] for column in database.execute("PRAGMA table_info(steps)")]
            query = "SELECT step, signals FROM steps WHERE signals IS NOT NULL ORDER BY step"
            return Signals.decode(database.execute(query) if "signals" in columns else (), rows)

    def read_coordinates(self) -> Floats | None:
        """Each row's position, with its height where the game gave one."""
        positions, heights = self.read_track().positions, self.read_signals().numbers(HEIGHT)
        if positions is None or not heights:
            return positions
        column = [heights.get(row, np.nan) for row in range(len(positions))]
        return np.column_stack([positions, column])

    def texts(self, name: str) -> list[str]:
        """What a text channel held in each row."""
        return [*map(array_to_text, self.read_frames(name, range(len(self._track.rewards))))]

    def read_frames(self, name: str, steps: Iterable[int], shrink_by: int = 1) -> Iterator[Array]:
        """A channel's frames in these steps, without those that were not kept."""
        place = [channel.name for channel in self.spec.observation].index(name)
        with closing(self.connect()) as database:
            frames = (self.read_frame(database, place, t, shrink_by) for t in steps)
            yield from (frame for frame in frames if frame is not None)

    def pictures(self, steps: Iterable[int] | None = None) -> Iterator[tuple[int, Array]]:
        """Those that were kept, each with its step, as H x W x 3 bytes. Colour before depth."""
        channels = [each for each in enumerate(self.spec.observation) if each[1].is_picture]
        for place, _ in sorted(channels, key=lambda each: each[1].role != "rgb")[:1]:
            with closing(self.connect()) as database:
                for step in range(len(self) + 1) if steps is None else steps:
                    if (frame := self.read_frame(database, place, step)) is not None:
                        yield step, as_rgb(frame)

    def step_checksums(self) -> list[tuple[int]]:
        """Far quicker than reading the steps, to see that two matches went alike."""
        with self._open() as database:
            return database.execute("SELECT checksum FROM steps ORDER BY step").fetchall()

    def picture_checksums(self) -> dict[tuple[int, str], int]:
        """Of each picture that was kept, by its step and its channel's name."""
        names = {place: c.name for place, c in enumerate(self.spec.observation) if c.is_picture}
        with self._open() as database:
            rows = database.execute("SELECT step, channel, checksum FROM frames").fetchall()
        return {(step, names[place]): checksum for step, place, checksum in rows if place in names}

    def check_structure(self) -> None:
        """Checksums miss a damaged index, which makes a picture look as if it was not kept."""
        with self._open() as database:
            if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise ValueError("its tables do not hold together")

    def connect(self) -> sqlite3.Connection:
        """A connection for `read_frame`, for callers that read many."""
        with self._reading():
            return sqlite3.connect(self._address, uri=True, check_same_thread=False)

    def read_frame(
        self, database: sqlite3.Connection, place: int, t: int, shrink_by: int = 1
    ) -> Array | None:
        """The frame of the observation's channel number `place`, or None if it was not kept."""
        with self._reading():
            row = database.execute(
                "SELECT data, checksum FROM frames WHERE step = ? AND channel = ?", (t, place)
            ).fetchone()
            channel = self.spec.observation[place]
            if row is None and channel.is_text:
                raise ValueError(f"the text of step {t} is missing")
            if row is None:
                return None
            if codec.checksum(row[0]) != row[1]:
                noun = "text" if channel.is_text else "picture"
                raise ValueError(f"the {noun} of step {t} fails its checksum")
            return codec.decode_frame(channel, row[0], shrink_by)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._reading(), closing(self.connect()) as database:
            yield database

    @cached_property
    def _track(self) -> Track:
        return self.read_track()

    def _row(self, t: int, rows: int) -> int:
        t = operator.index(t)
        if not -len(self) <= t < rows:
            raise IndexError(f"This match has {len(self)} steps, so there is no step {t}.")
        # Both count back from the last action, so that the pairs stay together.
        return t + len(self) if t < 0 else t

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError, RecursionError) as error:
            if limit := limit_error_in(error):
                raise InputError(f"{self.path} is too large to read: {limit}.") from error
            if isinstance(error, InputError):
                raise
            cause = shortened(str(error).partition("\n")[0], 80)
            if isinstance(error, ValidationError):
                cause = "its header cannot be read"
            raise InputError(
                f"{self.path} is damaged ({cause}). Move it out of its folder to use the rest."
            ) from error
