"""Giving each finding an id that lasts from build to build, and a status."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from playmimic.core.spec import Point
from playmimic.findings.accepted import Acceptance
from playmimic.findings.causes import cause_of
from playmimic.findings.failures import AT_A_NEW_PLACE, is_same_place, new_places
from playmimic.findings.findings import OBSTACLE, SAME_PLACE, Finding, Lead, digest_of
from playmimic.findings.ids import had_released_id, id_of_cause, ids_for, is_named_by
from playmimic.findings.outings import Case
from playmimic.findings.places import is_near
from playmimic.findings.released import may_be_the_same
from playmimic.findings.unseen import unseen
from playmimic.recordings.schema import Outcome

_ORDER = {"game": 0, "unclear": 1, "bot": 2}
_T = TypeVar("_T", Finding, Acceptance)


def with_history(
    leads: Sequence[Lead],
    case: Case,
    earlier: Sequence[Finding],
    accepted: Sequence[Acceptance],
    reported: Sequence[Finding] = (),
) -> list[Finding]:
    """The gravest first. `reported` are those of this run's last report, whose ids are kept."""
    leads = sorted(leads, key=lambda lead: (_ORDER[lead.blame], -len(lead.incidents)))
    # One that was last marked fixed by what may be luck has never been shown to be gone.
    open_before = [old for old in earlier if old.status != "fixed" or old.may_be_luck]
    olds = _pairs(leads, open_before, lambda old, lead: _gap(old, lead, case))
    own = [one for one in reported if one.moment]
    names = _pairs(leads, own, lambda old, lead: _gap(old, lead, case, is_own=True))
    named = {one.id: one for one in (*own, *earlier)}

    def cover(line: Acceptance, lead: Lead) -> float | None:
        """An id that a run has given names that run's finding, and nothing else."""
        if line.id not in named:
            return _cover(line, lead, case)
        known = (side.get(leads.index(lead)) for side in (olds, names))
        if any(one is named[line.id] for one in known):
            return 0
        is_open = any(named[line.id] is one for one in (*olds.values(), *names.values()))
        return None if is_open else _gap(named[line.id], lead, case)

    lines = _pairs(leads, list({line.id: line for line in accepted}.values()), cover)
    given = {n: old.id for n, old in olds.items()} | {n: line.id for n, line in lines.items()}
    taken = {old.id for old in open_before} | {line.id for line in accepted}
    given |= {n: one.id for n, one in names.items() if n not in given and one.id not in taken}
    findings: list[Finding] = []
    for number, lead in enumerate(leads):
        taken |= set(given.values())
        if number not in given:
            given[number] = next(id for id in ids_for(lead, case.yardstick) if id not in taken)
        finding = _with_status(lead.as_finding(given[number], case), lead, olds.get(number), case)
        findings.append(
            _accepted(finding, lead, lines[number], case) if number in lines else finding
        )

    present = {*given.values(), *(old.id for old in olds.values())}
    reasons = {line.id: line.reason for line in accepted}
    for old in earlier:
        is_missed = old.id not in present and old.status != "fixed" and old.blame != "bot"
        if is_missed and (gone := unseen(old, case)):
            reason = reasons.get(old.id) if gone.status == "known" else None
            findings.append(gone.model_copy(update={"accepted": reason}))
    closed = [
        one for one in findings if (one.kind, one.blame) == ("unreached", "game") and one.matches
    ]
    return sorted((one for one in findings if not _is_part_of(one, closed)), key=gravity)


def gravity(finding: Finding) -> tuple[bool, bool, int, bool, int, str]:
    is_tolerated = finding.status == "known" and not finding.is_more_frequent
    is_fixed, blame = finding.status == "fixed", _ORDER[finding.blame]
    return is_fixed, not finding.matches, blame, is_tolerated, -finding.matches, finding.id


def _pairs(
    leads: Sequence[Lead], others: Sequence[_T], gap: Callable[[_T, Lead], float | None]
) -> dict[int, _T]:
    """One to one, the closest first, by the lead's number."""
    gaps = [
        (found, number, row)
        for number, lead in enumerate(leads)
        for row, other in enumerate(others)
        if other.kind == lead.kind and (found := gap(other, lead)) is not None
    ]
    pairs: dict[int, int] = {}
    for _, number, row in sorted(gaps):
        if number not in pairs and row not in pairs.values():
            pairs[number] = row
    return {number: others[row] for number, row in pairs.items()}


def _gap(old: Finding, lead: Lead, case: Case, *, is_own: bool = False) -> float | None:
    """None unless they have one cause."""
    if lead.cause:
        return _gap_between_failures(old, lead, case) if is_own or not lead.is_outgrowth else None
    if lead.signature:
        digits = len(old.id.rpartition("-")[2])
        return 0 if old.id == id_of_cause(lead.kind, lead.signature, digits) else None
    if not (lead.place and old.position and _is_at(old, lead.places)):
        return None
    return math.dist(lead.place, old.position) if is_own or not _is_other(old, lead) else None


def _gap_between_failures(old: Finding, lead: Lead, case: Case) -> float | None:
    assert lead.cause
    causes = lead.cause, *lead.cause.shifted
    signature = old.signature
    if signature is None:  # of the first release
        steps = old.moment.step if old.moment else lead.typical.step
        then = Outcome(ending=lead.typical.outing.outcome.ending, steps=steps)
        then = then.model_copy(update={"cause": old.cause, "log": old.log})
        is_alike = any(may_be_the_same(then, one.outing.outcome) for one in lead.incidents)
        signature = digest_of((lead.cause if is_alike else cause_of(then)).signature)
    same = next((cause for cause in causes if digest_of(cause.signature) == signature), None)
    if not same or (same.is_silent and not is_same_place(old.places, lead, case)):
        return None
    if same != lead.cause:
        return math.inf  # Only if nothing fits better.
    return math.dist(lead.place, old.position) if lead.place and old.position else 0


def _is_other(old: Finding, lead: Lead) -> bool:
    """Whether the game has a fault at an old finding's place that it did not have before."""
    if lead.blame != "game":
        return False
    if lead.is_outgrowth or old.blame == "bot":
        return True
    if lead.is_worse_here and (old.blame != "game" or lead.kind == "unreached"):
        return True
    return old.signature == digest_of(OBSTACLE) and lead.is_trap


def _cover(line: Acceptance, lead: Lead, case: Case) -> float | None:
    """How far a line is from what it accepts, or None if it is for something else."""
    yardstick = case.yardstick
    if is_named_by(line.id, line.position, lead, yardstick):
        if lead.signature or not (line.position and lead.place and yardstick):
            return float(line.id != next(ids_for(lead, yardstick)))
        reach = yardstick.very_near if lead.is_outgrowth else SAME_PLACE * yardstick.near
        is_there = is_near(lead.places, [line.position], reach)
        return math.dist(lead.place, line.position) if is_there else None
    return math.inf if had_released_id(line.id, lead) else None


def _is_part_of(finding: Finding, closed: Sequence[Finding]) -> bool:
    """A player who pushes at a wall that is known to be new has found nothing more."""
    is_bump = finding.kind == "stuck" and finding.blame != "game"
    return is_bump and any(_is_at(area, finding.places) for area in closed)


def _is_at(finding: Finding, places: Sequence[Point]) -> bool:
    if not (finding.radius and finding.position):
        return False
    return is_near(places, [finding.position, *finding.places], SAME_PLACE * finding.radius)


def _with_status(finding: Finding, lead: Lead, old: Finding | None, case: Case) -> Finding:
    if not (old or (lead.cause and lead.struck_before)):
        return finding
    before = old.matches if old else 0
    # The first release counted several causes as one.
    before = (lead.struck_before or before) if lead.cause else max(lead.struck_before, before)
    changes: dict[str, object] = {"status": "known", "matches_before": before}
    if old and _has_spread(lead, old, case):
        changes |= {"status": "new", "evidence": f"{finding.evidence} {AT_A_NEW_PLACE}"}
    elif old and old.blame == "game" and finding.blame != "game" and not lead.was_disproved:
        # Its proof was a change from the build before, and nothing has changed since.
        facts = finding.evidence.partition(": ")[2]
        changes |= {
            "blame": "game",
            "evidence": f"It was the game's fault before, and remains: {facts}",
        }
    return finding.model_copy(update=changes)


def _has_spread(lead: Lead, old: Finding, case: Case) -> bool:
    """Other failures than exceptions have been split by place already."""
    is_whole = lead.signature and (not lead.cause or lead.cause.is_exception)
    near = case.yardstick and case.yardstick.near
    return bool(is_whole and near and new_places(lead.places, old.places, near))


def _accepted(finding: Finding, lead: Lead, line: Acceptance, case: Case) -> Finding:
    changes = {"status": "known", "accepted": line.reason}
    if had_released_id(line.id, lead) and not is_named_by(line.id, None, lead, case.yardstick):
        changes["own_id"] = next(ids_for(lead, case.yardstick))
    return finding.model_copy(update=changes)
