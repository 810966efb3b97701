"""What a recording holds. docs/reference/file-formats.md is the written standard."""

import re
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias
from uuid import uuid4

from pydantic import Field

from playmimic.core.constants import PERSON
from playmimic.core.privacy import Log, Name, Options
from playmimic.core.spec import Spec
from playmimic.core.stored import Stored

VERSION = 2
APPLICATION_ID = 0x504C4D4D  # "PLMM"
SEALED = ".match"
UNSEALED = ".recording"

TABLES = """
CREATE TABLE about (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE steps (
    step INTEGER PRIMARY KEY,
    observation BLOB NOT NULL,
    action BLOB,
    reward BLOB NOT NULL,
    position BLOB,
    events BLOB,
    seconds BLOB,
    clock BLOB,
    by_bot BLOB,
    checksum INTEGER NOT NULL
);
CREATE TABLE frames (
    step INTEGER NOT NULL,
    channel INTEGER NOT NULL,
    data BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (step, channel)
);
"""

Ending: TypeAlias = Literal[
    "finished", "stuck", "crash", "hang", "out-of-bounds", "bot-error", "interrupted"
]

# It becomes part of a file's name, so it must not lead out of the folder.
Batch: TypeAlias = Annotated[str, Field(pattern=r"^[\w-]*$")]


class Header(Stored):
    """Known before the first step."""

    spec: Spec
    batch: Batch  # the call that made it; with `index`, the order of recording
    index: int = 0
    seed: int | None = None
    level: str | None = None  # the text that the game was reset with
    game: Name | None = None
    options: Options = Field(default_factory=dict)
    player: Name | None = None
    label: str | None = Field(default=None, exclude=True)  # for the player, from an edit
    assisted_by: str | None = None  # the bot that played whenever the player did not
    source: str | None = None  # for an import, a digest of what it came from
    source_name: str | None = None
    has_rewards: bool = True

    @property
    def who(self) -> str | None:
        """The player, in words that keep a script from being taken for a person."""
        if self.label:
            return self.label
        # Only playmimic's own commands store the game, and they know no person by name.
        is_ours = self.game is not None and self.source is None
        if is_ours and self.player and self.player != PERSON and "." not in self.player:
            return f"{self.player} (scripted)"
        return self.player

    @property
    def file_stem(self) -> str:
        return f"{self.batch}-{self.index:06d}"

    def numbered(self, index: int, first_seed: int) -> Self:
        return self.model_copy(update={"index": index, "seed": first_seed + index})


class InputStats(Stored):
    """How well the window and the devices served a person in one match."""

    dropped_steps: int  # ticks of the game's rate that passed with no step
    dead_zone: float
    drift: dict[str, float] = Field(default_factory=dict)  # where sticks rested, if not at 0


class Outcome(Stored):
    """Known when the match is over."""

    ending: Ending
    steps: int = 0
    won: bool | None = None
    out_of_time: bool = False  # ended by a time limit, not by the game's rules
    late_steps: int | None = None  # in a game that does not wait
    cause: Log | None = None  # of a crash, a hang or a bot error, in one line
    log: Log | None = None
    handling: InputStats | None = None  # where a person played in playmimic's window

    @property
    def was_played_out(self) -> bool:
        """A crash is a result. Only a match that was stopped from outside is played again."""
        return self.ending != "interrupted"


def sqlite_address(path: Path, query: str) -> str:
    uri = path.resolve().as_uri()
    if not uri.startswith("file:///"):
        # SQLite takes no host, so the server of a Windows share must be part of the path.
        uri = uri.replace("file://", "file:////", 1)
    return f"{uri}?{query}"


def refuse_code(database: sqlite3.Connection) -> None:
    """A view, a trigger or a computed column is a program, which could run for ever."""
    for kind, sql in database.execute("SELECT type, sql FROM sqlite_master"):
        if kind not in ("table", "index") or re.search(r"\b(AS|VIRTUAL)\b", sql or "", re.I):
            raise sqlite3.DatabaseError("it holds more than plain tables")


_last_batch_at = datetime.min.replace(tzinfo=UTC)


def new_batch() -> str:
    """A name that sorts by time, and that no other recorder will pick."""
    global _last_batch_at  # Several can begin within one tick of the clock on Windows.
    _last_batch_at = max(datetime.now(UTC), _last_batch_at + timedelta(microseconds=1))
    return f"{_last_batch_at:%Y%m%d-%H%M%S-%f}-{uuid4().hex[:6]}"
