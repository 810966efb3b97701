"""From a run's matches to its candidates, with a new fault kept apart from a known one nearby."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from playmimic.compare.estimates import p_of_rise
from playmimic.compare.paths import DistanceScale
from playmimic.core.spec import Point
from playmimic.findings.accepted import Acceptance
from playmimic.findings.detector import Context
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import BLAMES, SAME_PLACE, Candidate
from playmimic.findings.flaky import flaky_candidates
from playmimic.findings.places import gaps_between, is_near, spots
from playmimic.findings.trajectory import Incident, Trajectory, matches_of, places_of, visits_to

_SIGNIFICANT = 0.05  # It is already proved to be a fault, and only whether it is new is asked.


def find_candidates(context: Context, accepted: Sequence[Acceptance] = ()) -> list[Candidate]:
    """The game's faults first, and then the most frequent."""
    found: list[Candidate] = []
    for detector in DETECTORS.values():
        for scope in context.by_level() if detector.is_by_level else [context]:
            found = detector.detect(scope, found)
    if context.exploration:
        found += flaky_candidates(context, context.exploration)
        found = [replace(one, shows_shortest=True) for one in found]
    parts = (part for one in found for part in _split(one, context.in_level(one.level), accepted))
    return sorted(parts, key=lambda one: (BLAMES.index(one.blame), -len(one.incidents)))


def _split(
    candidate: Candidate, context: Context, accepted: Sequence[Acceptance]
) -> list[Candidate]:
    """A part for each known finding that it spans, and one for what is new."""
    fewest, scale = DETECTORS[candidate.kind].min_to_split, context.scale
    if not (fewest and scale) or candidate.signature or candidate.blame != "game":
        return [candidate]
    known = [
        old.places
        for old in context.earlier_findings
        if (old.kind, old.blame) == (candidate.kind, "game") and old.matches and old.radius
        if is_near(candidate.places, old.places, SAME_PLACE * scale.near)
    ]
    if context.earlier and known:
        new = _away_from([*chain(*known)], candidate, scale.near / 2)
        is_new = new and (_was_passed(new, context) or _is_significant(new, context, scale))
    else:
        lines = [
            line.position for line in accepted if line.kind == candidate.kind and line.position
        ]
        new = _away_from(lines, candidate, scale.near)
        others = places_of(one for one in candidate.incidents if one not in new)
        # With nothing to compare, only a spot of its own is not just more of a long fault.
        is_new = len(new) >= fewest and len(spots(places_of(new), scale.near)) == 1
        is_new = is_new and not is_near(places_of(new), others, scale.near)
    parts = []
    if is_new and len(new) < len(candidate.incidents):
        evidence = candidate.evidence.noting(
            "It lies beside a known finding, and is not part of it"
        )
        parts = [replace(candidate, incidents=new, evidence=evidence, is_split_off=True)]
        candidate = replace(candidate, incidents=[i for i in candidate.incidents if i not in new])
    if len(known) < 2:
        return [candidate, *parts]
    nearest = np.argmin(
        [gaps_between(candidate.places, [np.array(each)]) for each in known], axis=0
    )
    shares = ([*compress(candidate.incidents, nearest == old)] for old in np.unique(nearest))
    return [*(replace(candidate, incidents=share) for share in shares), *parts]


def _away_from(places: Sequence[Point], candidate: Candidate, radius: float) -> list[Incident]:
    located = (one for one in candidate.incidents if one.place)
    return [one for one in located if not is_near(places_of([one]), places, radius)]


def _was_passed(incidents: Sequence[Incident], context: Context) -> bool:
    """Whether one of these matches came the very same way in the earlier build, and went on."""
    before = {match.seed: match for match in context.earlier}

    def went_on(incident: Incident, then: Trajectory) -> bool:
        step = incident.step
        was_held = any(one.overlaps(range(step, incident.until + 1)) for one in then.stuck)
        is_same = np.array_equal(then.path[: step + 1], incident.trajectory.path[: step + 1])
        return is_same and len(then.path) > step + 1 and not (was_held or step in then.exits)

    return any(went_on(one, then) for one in incidents if (then := before.get(one.trajectory.seed)))


def _is_significant(incidents: Sequence[Incident], context: Context, scale: DistanceScale) -> bool:
    """Among the matches, or among the visits to those very places."""
    places, struck = places_of(incidents), matches_of(incidents)
    sides = context.now, context.earlier
    now, before = (visits_to(places, scale.very_near, side).passed for side in sides)
    by_matches = p_of_rise(struck, len(context.now), 0, len(context.earlier))
    return min(by_matches, p_of_rise(struck, struck + now, 0, before)) < _SIGNIFICANT
