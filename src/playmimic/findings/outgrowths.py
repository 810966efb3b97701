"""A new fault beside a known or accepted one, which would else be gathered into it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from playmimic.compare.estimates import chance_of_rise
from playmimic.core.spec import Point
from playmimic.findings.accepted import Acceptance
from playmimic.findings.findings import SAME_PLACE, Finding, Lead
from playmimic.findings.outings import Case, Incident, Outing, matches_of
from playmimic.findings.places import gaps_between, is_near, spots, visits_to

_FEWEST_EXITS = 3
_CHANCE = 0.05  # It is already proved to be a fault, and only whether it is new is asked.


def kept_apart(
    lead: Lead, case: Case, earlier: Sequence[Finding], accepted: Sequence[Acceptance]
) -> list[Lead]:
    """A part for each known finding that it spans, and one for what is new."""
    is_local = lead.kind in ("stuck", "out-of-bounds") and not lead.signature
    if not (is_local and lead.blame == "game" and case.yardstick):
        return [lead]
    near = case.yardstick.near
    known = [
        old.places
        for old in earlier
        if (old.kind, old.blame) == (lead.kind, "game") and old.matches and old.radius
        if is_near(lead.places, old.places, SAME_PLACE * near)
    ]
    lead, *new = _split(lead, case, [*chain(*known)], accepted, near)
    if len(known) < 2:
        return [lead, *new]
    nearest = np.argmin([gaps_between(lead.places, [np.array(each)]) for each in known], axis=0)
    parts = ([*compress(lead.incidents, nearest == old)] for old in np.unique(nearest))
    return [*(replace(lead, incidents=part) for part in parts), *new]


def _split(
    lead: Lead, case: Case, met: Sequence[Point], accepted: Sequence[Acceptance], near: float
) -> list[Lead]:
    if case.earlier and met:
        beyond = _away_from(met, lead, near / 2)
        is_new = bool(beyond) and (_was_passed(beyond, case) or _is_beyond_chance(beyond, case))
    else:
        lines = [line.position for line in accepted if line.kind == lead.kind and line.position]
        beyond = _away_from(lines, lead, near)
        rest = [one.place for one in lead.incidents if one.place and one not in beyond]
        places = [one.place for one in beyond if one.place]
        # With nothing to compare, only a spot of its own is not just more of a long fault.
        fewest = 1 if lead.kind == "stuck" else _FEWEST_EXITS
        is_new = len(beyond) >= fewest and len(spots(places, near)) == 1
        is_new = is_new and not is_near(places, rest, near)
    if not is_new or len(beyond) == len(lead.incidents):
        return [lead]
    evidence = f"{lead.evidence} It lies beside a known finding, and is not part of it."
    return [
        replace(lead, incidents=[one for one in lead.incidents if one not in beyond]),
        replace(lead, incidents=beyond, evidence=evidence, is_outgrowth=True),
    ]


def _away_from(places: Sequence[Point], lead: Lead, radius: float) -> list[Incident]:
    return [one for one in lead.incidents if one.place and not is_near([one.place], places, radius)]


def _was_passed(beyond: Sequence[Incident], case: Case) -> bool:
    """Whether one of these matches came the very same way in the earlier build, and went on."""
    before = {outing.seed: outing for outing in case.earlier}

    def went_on(incident: Incident, then: Outing) -> bool:
        step = incident.step
        was_held = any(spell.start <= incident.until and step <= spell.end for spell in then.spells)
        is_same = np.array_equal(then.path[: step + 1], incident.outing.path[: step + 1])
        return is_same and len(then.path) > step + 1 and not (was_held or step in then.exits)

    return any(went_on(one, before[one.outing.seed]) for one in beyond if one.outing.seed in before)


def _is_beyond_chance(beyond: Sequence[Incident], case: Case) -> bool:
    """Among the matches, or among the visits to those very places."""
    assert case.yardstick
    places, struck = [one.place for one in beyond if one.place], matches_of(beyond)
    now, before = (
        visits_to(places, case.yardstick.very_near, side).passed
        for side in (case.now, case.earlier)
    )
    chances = (
        chance_of_rise(struck, len(case.now), 0, len(case.earlier)),
        chance_of_rise(struck, struck + now, 0, before),
    )
    return min(chances) < _CHANCE
