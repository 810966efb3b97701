"""A finding: one cause, with every match that met it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from pydantic import Field, JsonValue, field_serializer, model_validator

from playmimic.core.errors import InputError
from playmimic.core.privacy import Log
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.core.words import did_you_mean
from playmimic.findings.causes import Cause
from playmimic.findings.places import is_near, most_central
from playmimic.findings.trajectory import Incident, places_of
from playmimic.findings.triage_log import Divergence

Blame: TypeAlias = Literal["game", "unclear", "bot"]
Status: TypeAlias = Literal["new", "known", "fixed"]

BLAMES: tuple[Blame, ...] = get_args(Blame)  # the gravest first
SAME_PLACE = 1.5  # times a finding's radius
AT_A_NEW_PLACE = "It now happens at a place where it did not before"
_F = TypeVar("_F", bound="Finding")


class Evidence(NamedTuple):
    """Whose fault something is, and why. Printed, it is a sentence or two."""

    blame: Blame
    conclusion: str
    facts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def noting(self, remark: str) -> "Evidence":
        return self._replace(remarks=(*self.remarks, remark))

    def __str__(self) -> str:
        reasons = f": {'; '.join(self.facts)}" if self.facts else ""
        return " ".join(f"{sentence}." for sentence in (self.conclusion + reasons, *self.remarks))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A finding that has no id or status yet."""

    kind: str
    incidents: Sequence[Incident]
    evidence: Evidence
    signature: str | None = None  # what names the cause, where its place does not
    variant: str = ""  # tells two causes at one place apart
    cause: Cause | None = None  # as the game's log gives it
    message: str | None = None  # what the game, or a rule, says is wrong
    trace: str | None = None
    details: Mapping[str, JsonValue] = field(default_factory=dict)  # figures, for programs
    position: Point | None = None  # where that is not the typical incident's
    outline: Sequence[Point] = ()  # of an area
    matches_before: int = 0  # of the earlier build, that met the same
    is_regression: bool = False  # It is worse here than in the earlier build, beyond chance.
    is_split_off: bool = False  # from a known finding
    is_fatal: bool = False  # A player who meets it gets no further.
    is_trap: bool = False  # Other controls were tried, in vain.
    was_disproved: bool = False  # This build was shown to let players through.
    needs_regression_replay: bool = False  # Older matches could show that the game has changed.
    is_flaky: bool = False  # A search met it, and no replay did.
    shows_shortest: bool = False  # Its typical incident is then the one that takes fewest steps.

    @property
    def blame(self) -> Blame:
        return self.evidence.blame

    @property
    def places(self) -> list[Point]:
        return list(self.outline) or places_of(self.incidents)

    @property
    def typical(self) -> Incident:
        here = self.in_its_level
        if self.shows_shortest:  # Of two as short, the later was made plainer.
            return min(here, key=lambda one: (one.until, -one.trajectory.match.header.index))
        located = [incident for incident in here if incident.place]
        return located[most_central(places_of(located))] if located else here[0]

    @property
    def subject(self) -> str:
        return f"{self.kind} {digest_of(self.signature or '')}"

    @cached_property
    def level(self) -> str | None:
        """That of most of its incidents."""
        return mode(incident.level for incident in self.incidents)

    @property
    def in_its_level(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.level == self.level]

    @property
    def place(self) -> Point | None:
        return self.position or self.typical.place


class Moment(Stored):
    """The incident that stands for a finding."""

    file: str
    seed: int | None
    step: int
    until: int  # the step by which it was plain
    signature: str | None = None  # a digest of its cause, since one step may have several

    @classmethod
    def of(cls, incident: Incident) -> "Moment":
        match = incident.trajectory
        return cls(
            file=match.file,
            seed=match.seed,
            step=incident.step,
            until=incident.until,
            signature=incident.signature and digest_of(incident.signature),
        )


class Replays(Stored):
    tried: int
    reproduced: int
    divergence: Divergence | None  # the earliest


class Finding(Stored):
    id: str
    kind: str
    position: Point | None
    height: float | None = Field(default=None, exclude=True)  # stored as a third coordinate
    level: str | None = None
    matches: int
    blame: Blame
    status: Status = "new"
    evidence: str = ""  # for the blame
    cause: Log | None = None  # as the game gave it
    log: Log | None = None
    details: dict[str, JsonValue] = Field(default_factory=dict)  # as its kind has them
    seeds: tuple[int, ...] = ()
    places: tuple[Point, ...] = ()  # some of those where it happened
    radius: float | None = None  # within which it is the same finding; None if it has no one place
    is_scattered: bool = False  # It strikes at places far apart.
    moment: Moment | None = None
    steps: int | None = None  # of the shortest input that is known to bring it about
    inputs: tuple[str, ...] = ()  # that input, for a tester to follow
    replays: Replays | None = None
    is_flaky: bool = False
    accepted: str | None = None  # the reason that the user gave, which may be empty
    own_id: str | None = None  # where it was accepted by an old id, which fits others too
    signature: str | None = None  # a digest of its cause, by which a later run knows it
    matches_before: int | None = None  # of the earlier build, for a known one
    is_more_frequent: bool = False  # than that, beyond chance
    # For one that no match of this run met:
    may_be_luck: bool = False  # It was too rare to be sure that it is gone.
    rate: float = 0  # the share of matches that it struck when it was last met
    unseen_in: int = 0  # the matches since

    @model_validator(mode="before")
    @classmethod
    def _split_the_height_off(cls, given: Any) -> Any:
        match given:
            case {"position": [x, y, height]}:
                return given | {"position": (x, y), "height": height}
        return given

    @field_serializer("position")
    def _with_the_height(self, position: Point | None) -> tuple[float, ...] | None:
        return self.coordinates

    @property
    def coordinates(self) -> tuple[float, ...] | None:
        if self.position and self.height is not None:
            return *self.position, self.height
        return self.position

    @property
    def fails_the_run(self) -> bool:
        return self.blame == "game" and (self.status == "new" or self.is_more_frequent)

    def may_be_in(self, level: str | None) -> bool:
        return None in (level, self.level) or level == self.level

    def is_at(self, places: Sequence[Point], level: str | None) -> bool:
        if not (self.radius and self.position and self.may_be_in(level)):
            return False
        return is_near(places, [self.position, *self.places], SAME_PLACE * self.radius)


def finding_named(findings: Iterable[_F], name: str | None, source: Path) -> _F:
    """By its id, as a user has typed it after a folder."""
    known = {one.id.lower(): one for one in findings}
    if finding := known.get((name or "").strip().lower()):
        return finding
    asked = f'has no finding "{name}"' if name else "needs a finding's id after it"
    has = ", ".join(known) or "none"
    raise InputError(f"{source} {asked} (it has {has}).{did_you_mean(name or '', known)}")


def digest_of(signature: str) -> str:
    return hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:16]


def id_of_cause(kind: str, signature: str, digits: int = 4) -> str:
    digest = hashlib.sha256(f"{kind} {signature}".encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:digits]}"


def is_id_of(name: str, kind: str, signature: str) -> bool:
    return name == id_of_cause(kind, signature, len(name.rpartition("-")[2]))
