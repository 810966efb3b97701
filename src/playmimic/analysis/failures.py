"""Crashes and hangs, by cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from playmimic.analysis.causes import Cause, cause_of
from playmimic.analysis.findings import Kind, Lead
from playmimic.analysis.outings import Case, Incident, Outing
from playmimic.analysis.places import is_near, spots, visits_to
from playmimic.analysis.released import may_be_the_same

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

    def struck_before(lead: Lead) -> int:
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
            return 0
        return len(met)

    return [replace(lead, struck_before=struck_before(lead)) for lead in leads]


def is_same_place(places: Sequence[tuple[float, float]], lead: Lead, case: Case) -> bool:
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
