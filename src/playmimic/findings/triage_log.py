"""What was tried in the game after a playtest's matches, kept so that reports need no game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import ConfigDict, Field, ValidationError

from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.core.words import count
from playmimic.findings.places import is_near
from playmimic.recordings.run import TRIAGE_FILE

ReplayResult: TypeAlias = Literal["back", "gone", "unknown"]
"""Unknown: the replay left its old path before the place of the fault."""
RegressionResult: TypeAlias = Literal["got there", "stopped", "parted"]
"""Parted: it went another way long before the place."""


class Divergence(Stored):
    """Where a replay first differed from its match."""

    step: int
    what: str  # such as 'the channel "speed"'

    def __str__(self) -> str:
        return f"step {self.step} is the first that differs, in {self.what}"


class Replay(Stored):
    """A match's actions, given to the game again."""

    file: str
    step: int  # of the incident that it was to bring about
    subject: str | None = None  # tells apart two incidents of one step
    reproduced: bool
    divergence: Divergence | None


class Escape(Stored):
    """An attempt to get free where a player was stuck, with other controls than it used."""

    file: str
    step: int  # at which it got stuck
    result: Literal["got free", "held", "missed"]  # missed: it was not stuck there this time
    seconds: float = 0.0
    is_search: bool = False  # Its seconds are then those of many tries.


class RegressionReplay(Stored):
    """An older match that went to a place, played again in this build."""

    file: str
    step: int  # at which it had got there
    place: Point
    level: str | None = None
    result: RegressionResult


class Recheck(Stored):
    """The earlier build's match that showed a finding, played again in this build."""

    id: str
    result: ReplayResult


class Ablation(Stored):
    """The same steps, played with a control and without."""

    control: str
    level: str | None  # None: throughout
    result: Literal["same", "differs", "does not repeat", "unproven"]
    matches: int = 0  # that were played both ways
    steps: int = 0  # of those, in which it was in use

    @property
    def is_telling(self) -> bool:
        return self.result != "does not repeat" and (self.result != "same" or self.matches > 0)


class Growth(Stored):
    """Of memory, in megabytes."""

    a_step: float
    a_match: float
    total: float
    matches: int
    is_freed: bool  # when a match ends
    is_untouched: bool  # It is allocated, and not yet resident.


class Soak(Stored):
    """Match after match in one process, with no player and no recording."""

    growth: Growth | None


class BuildReplay(Stored):
    """The earlier run's actions, given to this build."""

    file: str
    seed: int | None
    divergence: Divergence | None
    position: Point | None = None
    level: str | None = None
    repeats: bool = True  # this build, on its own match
    keyframes: dict[int, str] = Field(default_factory=dict)  # by step: those that differ most


class Passage(NamedTuple):
    """What the regression replays to one place came to."""

    got_there: int
    stopped: int

    @classmethod
    def of(cls, results: Sequence[RegressionResult]) -> Self:
        return cls(results.count("got there"), results.count("stopped"))

    @property
    def is_blocked(self) -> bool:
        """One alone may have met an opponent there, in a build with other random numbers."""
        return self.stopped > 1 and not self.got_there

    @property
    def facts(self) -> list[str]:
        if self.got_there:
            return ["an older match that was played again in this build got through"]
        stopped = f"{count(self.stopped, 'older match')} played again in this build"
        return [f"{stopped} kept to the old path, up to here"] if self.stopped else []


class TriageLog(Stored):
    model_config = ConfigDict(populate_by_name=True)

    replays: tuple[Replay, ...] = ()
    escapes: tuple[Escape, ...] = ()
    regression_replays: tuple[RegressionReplay, ...] = Field(default=(), alias="retrials")
    rechecks: tuple[Recheck, ...] = ()
    ablations: tuple[Ablation, ...] = ()
    soaks: tuple[Soak, ...] = ()
    build_replays: tuple[BuildReplay, ...] = ()

    @classmethod
    def read(cls, run: Path) -> Self:
        path = run / TRIAGE_FILE
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            remedy = "Delete it, and run the playtest again."
            raise InputError(f"{path} is damaged. {remedy}") from error

    def save(self, run: Path) -> None:
        write_text(run / TRIAGE_FILE, self.model_dump_json(indent=1, by_alias=True))

    @property
    def bearing_on_blame(self) -> dict[str, Any]:
        return self.model_dump(exclude={"replays", "rechecks", "build_replays"})

    def adding(self, name: str, *entries: Any) -> Self:
        return self.model_copy(update={name: (*getattr(self, name), *entries)})

    def passage_at(self, places: Sequence[Point], level: str | None, radius: float) -> Passage:
        in_level = (one for one in self.regression_replays if one.level == level)
        there = (one for one in in_level if is_near([one.place], places, radius))
        return Passage.of([one.result for one in there])
