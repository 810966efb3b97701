"""One finding for each fault, however many jobs and builds have met it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playmimic.findings.finding import BLAMES, Finding
from playmimic.findings.history import gravity
from playmimic.report import tickets
from playmimic.suite.job import Outcome
from playmimic.suite.matching import is_same_fault
from playmimic.suite.model import BuildName, Sighting, SuiteFinding

BUILDS_UNSEEN = 10
"""After so many builds with no sign of it, a fault that no replay can settle is taken as fixed."""


class Account(NamedTuple):
    """What one job says of a fault."""

    outcome: Outcome
    finding: Finding

    @property
    def is_met(self) -> bool:
        return bool(self.finding.matches or self.finding.fails_the_run)

    @property
    def player(self) -> str:
        return self.outcome.report.analysis.context.player if self.outcome.report else "bot"


class Merged(NamedTuple):
    finding: SuiteFinding
    shown_by: Account | None  # a job of this build that has a match with it


@dataclass
class _Fault:
    old: SuiteFinding | None
    accounts: list[Account] = field(default_factory=list)

    def takes(self, new: Account) -> bool:
        if any(one.outcome is new.outcome and one.is_met for one in self.accounts):
            return False  # That job has told the two apart.
        return any(
            is_same_fault(one.finding, new.finding, is_same_map=_share_a_map(one, new))
            for one in self.accounts
            if one.is_met or new.finding.blame == "game"
        )


def merge(
    outcomes: Sequence[Outcome], olds: Sequence[SuiteFinding], build: BuildName
) -> list[Merged]:
    """The gravest first. `olds` are the open findings of the last build."""
    faults = [
        _Fault(
            old, [Account(job, job.followed[old.id]) for job in outcomes if old.id in job.followed]
        )
        for old in olds
    ]
    for account in _unfollowed(outcomes):
        if fault := next((fault for fault in faults if fault.takes(account)), None):
            fault.accounts.append(account)
        else:
            faults.append(_Fault(None, [account]))
    taken = {old.id for old in olds}
    merged = [_merged(fault, build, taken) for fault in faults]
    return sorted(merged, key=lambda one: gravity(one.finding))


def _unfollowed(outcomes: Sequence[Outcome]) -> Iterator[Account]:
    for outcome in outcomes:
        followed = {(one.id, one.moment) for one in outcome.followed.values()}
        for finding in outcome.report.data.findings if outcome.report else ():
            if finding.moment and (finding.id, finding.moment) not in followed:
                yield Account(outcome, finding)


def _share_a_map(one: Account, other: Account) -> bool:
    """A level's name says so. Without one, any option may have chosen another map."""
    ours, theirs = one.outcome.job.game, other.outcome.job.game
    is_named = None not in (one.finding.level, other.finding.level)
    return ours.name == theirs.name and (is_named or ours.options == theirs.options)


def _merged(fault: _Fault, build: BuildName, taken: set[str]) -> Merged:
    old, met = fault.old, sorted((one for one in fault.accounts if one.is_met), key=_precedence)
    now = [
        Sighting(**dict(build), job=one.outcome.job.name, id=one.finding.id)
        for one in met
        if one.finding.moment
    ]
    told_anew = (
        one for one in fault.accounts if one.finding.moment or one.finding.status == "fixed"
    )
    settled = {name for one in told_anew for name in one.outcome.job.names}
    standing = [one for one in old.sightings if one.job not in settled] if old else []
    if met:
        told, name = met[0].finding, old.id if old else _free_id(met[0], taken)
        title = tickets.title_of(told, met[0].player)
    else:
        assert old
        told, name, title = _unmet(old, fault.accounts, standing, build), old.id, old.title
    fields: dict[str, Any] = dict(told)
    fields |= {"id": name, "matches": sum(one.finding.matches for one in met)}
    finding = SuiteFinding(
        **{key: fields[key] for key in Finding.model_fields},
        title=title,
        label=tickets.label_of(told, met[0].player if met else "bot"),
        jobs=tuple(one.outcome.job.name for one in met),
        sightings=(*now, *standing) or (old.sightings if old else ()),
        first=old.first if old else now[0],
        last=build if met or not old else old.last,
    )
    return Merged(finding, next((one for one in met if one.finding.moment), None))


def _precedence(account: Account) -> tuple[bool, int, bool, float]:
    """The gravest account, and of those the one with the shortest way there."""
    one = account.finding
    return not one.fails_the_run, BLAMES.index(one.blame), not one.inputs, one.steps or 0


def _free_id(account: Account, taken: set[str]) -> str:
    """Two maps may each have a fault at the same place."""
    name = account.finding.id
    name = f"{name}@{account.outcome.job.name}" if name in taken else name
    while name in taken:
        name += "+"
    taken.add(name)
    return name


def _unmet(
    old: SuiteFinding, accounts: Sequence[Account], standing: Sequence[Sighting], build: BuildName
) -> Finding:
    """It is fixed once each job that had met it has shown that."""
    doubts = [one.finding for one in accounts if one.finding.status != "fixed"]
    told = next(iter(doubts or (one.finding for one in accounts if not standing)), None)
    if told and not standing:
        return told
    status, evidence = "known", told.evidence if told else "No job could look for it in this build."
    if build.number - old.last.number >= BUILDS_UNSEEN:
        status = "fixed"
        evidence = f"No job has met it in {BUILDS_UNSEEN} builds, and no replay could tell."
    unseen = {"matches": 0, "moment": None, "is_more_frequent": False, "may_be_luck": True}
    return (told or old).model_copy(update=unseen | {"status": status, "evidence": evidence})
