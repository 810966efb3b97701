"""Giving each finding an id that lasts from build to build, and a status."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from playmimic.analysis.accepted import Acceptance
from playmimic.analysis.findings import Finding, Lead
from playmimic.analysis.outings import Case, paths_of
from playmimic.analysis.places import gaps_between, spots, within
from playmimic.core.arrays import Floats
from playmimic.core.spec import Point
from playmimic.core.words import count

_CELLS_ALONG_DIAGONAL = 6
_OFF_CENTRE = 0.382  # Designers put things at round numbers, which must not lie between two cells.
_SAME_PLACE = 1.5  # times a finding's radius
_ON_THE_SPOT = 0.25  # of a finding's radius
_LEAST_REACHED = 0.2  # of an area
_LUCK = 0.05
_FEWEST_AT_A_NEW_PLACE = 3
_ORDER = {"game": 0, "unclear": 1, "bot": 2}


def with_history(
    leads: Sequence[Lead], case: Case, earlier: Sequence[Finding], accepted: Sequence[Acceptance]
) -> list[Finding]:
    """The gravest first, and the fixed ones last."""
    # One that was last marked fixed by what may be luck has never been shown to be gone.
    open_before = [old for old in earlier if old.status != "fixed" or old.may_be_luck]
    taken = {old.id for old in open_before} | {one.id for one in accepted if one.position}
    findings: list[Finding] = []
    for lead in sorted(leads, key=lambda lead: (_ORDER[lead.blame], -len(lead.incidents))):
        finding = lead.as_finding("", case)
        used = {other.id for other in findings}
        olds = (old for old in open_before if old.id not in used and _is_same(old, lead))
        if old := min(olds, key=partial(_distance, finding), default=None):
            finding = _carried_on(finding, lead, old, case)
        else:
            name = next(name for name in _ids(lead, case) if name not in taken | used)
            finding = finding.model_copy(update={"id": name})
        findings.append(_with_acceptance(finding, accepted, used))
    present = {finding.id for finding in findings}
    absent = [
        o for o in earlier if o.id not in present and o.status != "fixed" and o.blame != "bot"
    ]
    findings += [_with_acceptance(_unseen(old, case), accepted, present) for old in absent]
    closed = [
        one for one in findings if (one.kind, one.blame) == ("unreached", "game") and one.matches
    ]
    return sorted((one for one in findings if not _is_part_of(one, closed)), key=_gravity)


def _distance(finding: Finding, old: Finding) -> float:
    return math.dist(finding.position, old.position) if finding.position and old.position else 0


def _is_part_of(finding: Finding, closed: Sequence[Finding]) -> bool:
    """A player who pushes at a wall that is known to be new has found nothing more."""
    is_bump = finding.kind == "stuck" and finding.blame != "game"
    return is_bump and any(_is_at(area, finding.places) for area in closed)


def _gravity(finding: Finding) -> tuple[bool, int, bool, int, str]:
    is_fixed, is_known = finding.status == "fixed", finding.status == "known"
    return is_fixed, _ORDER[finding.blame], is_known, -finding.matches, finding.id


def id_of_cause(kind: str, signature: str, digits: int = 4) -> str:
    digest = hashlib.sha256(f"{kind} {signature}".encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:digits]}"


def _ids(lead: Lead, case: Case) -> Iterator[str]:
    """The first that no other finding has is taken."""
    for digits in range(4, 64):
        if lead.signature or not (lead.place and case.yardstick):
            yield id_of_cause(lead.kind, lead.signature or "", digits)
        else:
            side = 2.0 ** (
                round(math.log2(case.yardstick.size / _CELLS_ALONG_DIAGONAL)) + 4 - digits
            )
            cell = [math.floor(along / side + _OFF_CENTRE) for along in lead.place]
            yield id_of_cause(lead.kind, f"{side} {cell}")


def _is_same(old: Finding, lead: Lead) -> bool:
    if lead.signature:
        digits = len(old.id.rpartition("-")[2])
        return old.id == id_of_cause(lead.kind, lead.signature, digits)
    return old.kind == lead.kind and _is_at(old, lead.places)


def _is_at(finding: Finding, places: Sequence[Point]) -> bool:
    if not (finding.radius and finding.position and places):
        return False
    own = [finding.position, *finding.places]
    return bool(within(np.array(places), own, _SAME_PLACE * finding.radius))


def _carried_on(finding: Finding, lead: Lead, old: Finding, case: Case) -> Finding:
    changes: dict[str, object] = {"id": old.id, "status": "known"}
    if (
        finding.blame == "game"
        and old.blame != "game"
        and (old.blame == "bot" or lead.is_worse_here)
    ):
        changes["status"] = "new"  # A fault has appeared where the player was only clumsy.
    elif lead.kind == "unreached" and lead.is_worse_here:
        changes["status"] = "new"  # More is closed than before.
    elif case.yardstick and lead.signature and _has_spread(lead, old, case.yardstick.near):
        evidence = f"{finding.evidence} It now happens at a place where it did not before."
        changes |= {"status": "new", "evidence": evidence}
    elif old.blame == "game" and finding.blame != "game" and not lead.was_disproved:
        # Its proof was a change from the build before, and nothing has changed since.
        facts = finding.evidence.partition(": ")[2]
        changes |= {
            "blame": "game",
            "evidence": f"It was the game's fault before, and remains: {facts}",
        }
    return finding.model_copy(update=changes)


def _has_spread(lead: Lead, old: Finding, near: float) -> bool:
    """Two hangs or signals look alike, but one that kept to its place has not moved by itself."""
    if len(old.places) < 2 or len(spots(old.places, near)) > 1:
        return False
    elsewhere = [p for p in lead.places if not within(np.array([p]), old.places, 2 * near)]
    return any(len(group) >= _FEWEST_AT_A_NEW_PLACE for group in spots(elsewhere, near))


def _with_acceptance(finding: Finding, accepted: Sequence[Acceptance], used: set[str]) -> Finding:
    for one in accepted:
        if one.position and finding.radius:
            fits = one.kind == finding.kind and _is_at(finding, [one.position])
        else:
            fits = one.id == finding.id
        if fits and finding.status != "fixed":
            name = finding.id if one.id in used else one.id
            return finding.model_copy(
                update={"id": name, "status": "known", "accepted": one.reason}
            )
    return finding


def _unseen(old: Finding, case: Case) -> Finding:
    """One of the earlier build's that no match of this run shows."""
    blank = {"seeds": (), "moment": None, "replays": None, "accepted": None}
    paths = paths_of(case.now)
    gaps: Floats = np.zeros(1)  # from each of its places to the nearest path, in its radius
    if paths and old.radius and old.places:
        gaps = gaps_between(old.places, paths) / old.radius
    if old.kind == "unreached" and (gaps < _ON_THE_SPOT).mean() < _LEAST_REACHED:
        evidence = f"As in the earlier build, no match of these {len(case.now)} went there."
        still = {"status": "known", "evidence": evidence, "matches": len(case.now)}
        return old.model_copy(update=blank | still)
    whole = sum(outing.outcome.ending == "finished" for outing in case.now)
    # Another player's run says nothing of how often this one would meet it.
    rate = old.matches / len(case.earlier) if case.earlier else 0
    may_be_luck = bool((1 - rate) ** whole > _LUCK or gaps.min() > 1)
    evidence = (
        f"It was in {count(old.matches, 'match')} of the earlier build, and is in none of these "
        f"{len(case.now)}{', which may be luck' * may_be_luck}."
    )
    fixed = {"status": "fixed", "evidence": evidence, "matches": 0, "may_be_luck": may_be_luck}
    return old.model_copy(update=blank | fixed)
