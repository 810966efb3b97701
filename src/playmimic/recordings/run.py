"""The folder that a playtest or an exploration leaves: what was asked for, and its matches."""

import zlib
from pathlib import Path

from pydantic import Field, ValidationError

from playmimic.core.errors import InputError, too_new
from playmimic.core.files import write_text
from playmimic.core.privacy import Location, Name, Options
from playmimic.core.stored import Stored
from playmimic.core.user_code import file_named_by
from playmimic.recordings.schema import Batch

VERSION = 1
PLAN_FILE = "run.json"
MATCHES_FOLDER = "matches"
CLIPS_FOLDER = "clips"
LOGS_FOLDER = "logs"
PREVIOUS_FOLDER = "previous"
BUILD_FILE = "build-files.json"
TRIAGE_FILE = "inquiry.json"
EXPLORATION_FILE = "exploration.json"
LEVEL_FILE = "level.png"
JSON_FILE, PAGE_FILE, JUNIT_FILE = "report.json", "report.html", "junit.xml"
SUMMARY_FILE = "summary.md"


class _Versioned(Stored):
    version: int = VERSION


class Budget(Stored):
    """Of an exploration's search. With neither, it may stop early."""

    minutes: float | None = None
    steps: int | None = None

    def is_more_than(self, other: "Budget") -> bool:
        return (self.minutes or 0) > (other.minutes or 0) or (self.steps or 0) > (other.steps or 0)


class RunPlan(_Versioned):
    batch: Batch
    game: Name
    options: Options = Field(default_factory=dict)
    player: Name  # a bot's file, or any other PLAYER, as it was typed
    player_digest: str | None = None  # of the bot's file
    code_digest: str | None = None  # of the game's and the player's FILE.py
    seed: int
    matches: int
    max_steps: int | None = None
    budget: Budget | None = None  # None: it is a playtest
    reference: Location | None = None  # the recordings to compare with
    against: Location | None = None  # the run of an earlier build
    against_batch: str | None = None  # its `batch`, since another run may take its folder
    accepted: Location | None = None  # the file of accepted findings, where one was named
    rules: Location | None = None
    build: str | None = None  # a label
    job: str | None = None  # of a suite
    folder: Location | None = None  # the working folder, from which `game` and `options` are meant
    hang_seconds: float | None = None
    keeps_pictures: bool = False
    is_finished: bool = False

    @property
    def script_digest(self) -> str | None:
        """Of the player's own FILE.py. One that it shares with the game changes with the build."""
        own = file_named_by(self.player)
        is_apart = own and own != file_named_by(self.game) and self.code_digest
        return (self.code_digest or "").split()[-1] if is_apart else None

    def has_player_of(self, other: "RunPlan") -> bool:
        """A bot is known by its contents, so that its file may move."""
        return (self.player_digest or self.player) == (other.player_digest or other.player)

    def save(self, run: Path) -> None:
        write_text(run / PLAN_FILE, self.model_dump_json(indent=2))


def level_file(run: Path, level: str | None) -> Path:
    """Its picture. A level's name may hold anything, and a file's may not."""
    if level is None:
        return run / LEVEL_FILE
    return run / f"level-{zlib.crc32(level.encode(errors='replace')):08x}.png"


def read_plan(run: Path) -> RunPlan:
    path = run / PLAN_FILE
    if not path.is_file():
        raise InputError(f"{run} is not a run of `playmimic playtest`: it has no {PLAN_FILE}.")
    try:
        text = path.read_bytes()
        # The version first: a newer run may differ in any other way.
        if (version := _Versioned.model_validate_json(text).version) <= VERSION:
            return RunPlan.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Play the run again with --overwrite.") from error
    raise too_new(run, version, VERSION)
