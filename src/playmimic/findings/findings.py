"""A finding: one cause, with every match that met it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from playmimic.core.privacy import Log
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.findings.causes import Cause
from playmimic.findings.outings import Case, Incident, matches_of
from playmimic.findings.places import most_central, spots
from playmimic.findings.trials import Divergence

Kind: TypeAlias = Literal["crash", "hang", "stuck", "out-of-bounds", "unreached"]
Blame: TypeAlias = Literal["game", "unclear", "bot"]
Status: TypeAlias = Literal["new", "known", "fixed"]

SAME_PLACE = 1.5  # times a finding's radius
OBSTACLE = "obstacle"  # the variant of a stuck spot that has a way out
_MOST_PLACES = 50


class Moment(Stored):
    """The incident that stands for a finding."""

    file: str
    seed: int | None
    step: int
    until: int  # the step by which it was plain


class Replays(Stored):
    tried: int
    reproduced: int
    divergence: Divergence | None  # the earliest


class Finding(Stored):
    id: str
    kind: Kind
    position: Point | None
    matches: int
    blame: Blame
    status: Status = "new"
    evidence: str = ""  # for the blame
    cause: Log | None = None  # of a crash or a hang, as the game gave it
    log: Log | None = None
    seeds: tuple[int, ...] = ()
    places: tuple[Point, ...] = ()  # some of those where it happened
    radius: float | None = None  # within which it is the same finding; None if it has no one place
    is_scattered: bool = False  # It strikes at places far apart.
    moment: Moment | None = None
    replays: Replays | None = None
    accepted: str | None = None  # the reason that the user gave, which may be empty
    own_id: str | None = None  # where it was accepted by an old id, which fits others too
    signature: str | None = None  # a digest of its cause, by which a later run knows it
    matches_before: int | None = None  # of the earlier build, for a known one
    is_more_frequent: bool = False  # than that, beyond chance
    # For one that no match of this run met:
    may_be_luck: bool = False  # It was too rare to be sure that it is gone.
    rate: float = 0  # the share of matches that it struck when it was last met
    unseen_in: int = 0  # the matches since

    @property
    def fails_the_run(self) -> bool:
        return self.blame == "game" and (self.status == "new" or self.is_more_frequent)

    @property
    def replays_exactly(self) -> bool:
        return not (self.replays and self.replays.divergence)


def digest_of(signature: str) -> str:
    return hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Lead:
    """A finding that has no id or status yet."""

    kind: Kind
    incidents: Sequence[Incident]
    blame: Blame
    evidence: str
    signature: str | None = None  # what names the cause, where its place does not
    position: Point | None = None  # where that is not the typical incident's
    outline: Sequence[Point] = ()  # of an area
    is_worse_here: bool = False  # than in the earlier build, beyond chance
    has_way_out: bool = False  # A player who meets it can play on.
    is_trap: bool = False  # Other controls were tried, in vain.
    was_disproved: bool = False  # This build was shown to let players through.
    variant: str = ""  # tells two causes at one place apart
    is_outgrowth: bool = False  # It was split from a known finding.
    cause: Cause | None = None  # of a crash or a hang
    struck_before: int = 0  # the matches of the earlier build that met the same

    @property
    def places(self) -> list[Point]:
        return list(self.outline) or [one.place for one in self.incidents if one.place]

    @property
    def typical(self) -> Incident:
        located = [incident for incident in self.incidents if incident.place]
        places = [incident.place for incident in located if incident.place]
        return located[most_central(places)] if located else self.incidents[0]

    @property
    def place(self) -> Point | None:
        return self.position or self.typical.place

    def as_finding(self, name: str, case: Case) -> Finding:
        typical, places = self.typical, self.places
        outing = typical.outing
        near = case.yardstick.near if case.yardstick else None
        seeds = dict.fromkeys(one.outing.seed for one in self.incidents)
        return Finding(
            id=name,
            kind=self.kind,
            position=self.place,
            matches=len(case.now) if self.kind == "unreached" else matches_of(self.incidents),
            blame=self.blame,
            evidence=self.evidence,
            cause=outing.outcome.cause if self.cause else None,
            log=outing.outcome.log if self.cause else None,
            seeds=tuple(seed for seed in seeds if seed is not None),
            places=tuple(places[:: len(places) // _MOST_PLACES + 1]),
            radius=None if self.signature else near,
            is_scattered=bool(self.signature and near and len(spots(places, near)) > 1),
            moment=Moment(
                file=outing.file, seed=outing.seed, step=typical.step, until=typical.until
            ),
            replays=self._replays(case),
            signature=digest_of(self.signature or self.variant),
        )

    def _replays(self, case: Case) -> Replays | None:
        ours = {(incident.outing.file, incident.step) for incident in self.incidents}
        tried = [one for one in case.inquiry.replays if (one.file, one.step) in ours]
        if not tried:
            return None
        parted = [one.divergence for one in tried if one.divergence]
        return Replays(
            tried=len(tried),
            reproduced=sum(one.reproduced for one in tried),
            divergence=min(parted, key=lambda one: one.step, default=None),
        )
