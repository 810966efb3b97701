"""Crashes and hangs, by cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from playmimic.core.spec import Point
from playmimic.findings.causes import Cause, cause_of
from playmimic.findings.findings import Kind, Lead
from playmimic.findings.outings import Case, Incident, Outing
from playmimic.findings.places import is_near, spots, visits_to
from playmimic.findings.released import may_be_the_same

AT_A_NEW_PLACE = "It now happens at a place where it did not before."
_FEWEST_AT_A_PLACE = 3
_SHARE_AT_PLACES = 0.75


def failures(case: Case) -> list[Lead]:
    alike: dict[tuple[Kind, Cause], list[Incident]] = {}
    for kind, incident in _failed(case.now):
        alike.setdefault((kind, cause_of(incident.outing.outcome)), []).append(incident)
    leads = []
    for (kind, cause), incidents in alike.items():
        evidence = _evidence(kind, incidents[0])
        lead = Lead(kind, incidents, "game", evidence, cause.signature, cause=cause)
        leads += _by_place(lead, case) if cause.is_silent else [lead]
    before = [(kind, one, cause_of(one.outing.outcome)) for kind, one in _failed(case.any_earlier)]

    def met_before(lead: Lead) -> list[Incident]:
        assert lead.cause
        # Two faults that are both met now are not one that an edit has moved.
        moved = (cause for cause in lead.cause.shifted if (lead.kind, cause) not in alike)
        causes, outcome = {lead.cause, *moved}, lead.typical.outing.outcome
        met = [
            one
            for kind, one, cause in before
            if kind == lead.kind
            and (cause in causes or may_be_the_same(one.outing.outcome, outcome))
        ]
        places = [one.place for one in met if one.place]
        if lead.cause.is_silent and not is_same_place(places, lead, case):
            return []
        return met

    return [part for lead in leads for part in _since(met_before(lead), lead, case)]


def _since(met: Sequence[Incident], lead: Lead, case: Case) -> list[Lead]:
    """One stack can be behind many hangs, so at a new place it is taken for a new one."""
    lead = replace(lead, struck_before=len(met))
    if not (lead.cause and lead.signature and case.yardstick) or lead.cause.is_exception:
        return [lead]
    new = set(new_places(lead.places, [one.place for one in met if one.place], case.yardstick.near))
    old = replace(lead, incidents=[one for one in lead.incidents if one.place not in new])
    moved = replace(
        lead,
        incidents=[one for one in lead.incidents if one.place in new],
        evidence=f"{lead.evidence} {AT_A_NEW_PLACE}",
        is_outgrowth=True,
        struck_before=0,
    )
    return [part for part in (old, moved) if part.incidents]


def new_places(now: Sequence[Point], before: Sequence[Point], near: float) -> list[Point]:
    """A fault that kept to its place has not moved by itself."""
    if len(before) < 2 or len(spots(before, near)) > 1:
        return []
    elsewhere = [place for place in now if not is_near([place], before, 2 * near)]
    has_spot = any(len(spot) >= _FEWEST_AT_A_PLACE for spot in spots(elsewhere, near))
    return elsewhere if has_spot else []


def is_same_place(places: Sequence[Point], lead: Lead, case: Case) -> bool:
    """Whether a silent failure that struck at these places may be this one."""
    if not (places and lead.places and case.yardstick):
        return True
    near = case.yardstick.near
    if is_near(lead.places, places, 2 * near):
        return True
    kept_to_its_place = len(places) > 1 and len(spots(places, near)) < len(places) / 2 + 1
    return not (kept_to_its_place or (len(places) == 1 and not lead.signature))


def _failed(outings: Sequence[Outing]) -> Iterator[tuple[Kind, Incident]]:
    for outing in outings:
        outcome = outing.outcome
        if outcome.ending in ("crash", "hang"):
            yield (
                outcome.ending,
                Incident(outing, outcome.steps, outcome.steps, outing.last_position),
            )


def _by_place(lead: Lead, case: Case) -> list[Lead]:
    """One for each place that brings it about, unless it can strike anywhere."""
    located = [one for one in lead.incidents if one.place]
    if not (case.yardstick and lead.cause):
        return [lead]
    near, bound = case.yardstick.near, []
    for spot in spots(lead.places, near):
        passed = visits_to([lead.places[number] for number in spot], near / 4, case.now).passed
        if len(spot) >= _FEWEST_AT_A_PLACE or (len(spot) > 1 and not passed):
            bound.append([located[number] for number in spot])
    if len(bound) > _FEWEST_AT_A_PLACE or sum(map(len, bound)) < _SHARE_AT_PLACES * len(located):
        return [lead]
    leads = [
        replace(lead, incidents=each, signature=None, variant=lead.cause.signature)
        for each in bound
    ]
    rest = [one for one in lead.incidents if all(one not in each for each in bound)]
    return [*leads, replace(lead, incidents=rest)] if rest else leads


def _evidence(kind: Kind, incident: Incident) -> str:
    what = "crashed" if kind == "crash" else "stopped answering"
    if not incident.step:
        return f"The game {what} while it started a match, before any action."
    return (
        f"The game {what} on an action that it declares, which no player should be able to cause."
    )
