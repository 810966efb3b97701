"""Faults that last for a stretch of steps, such as slowness, and are known by where they do."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playmimic.compare.paths import as_point, strides_of
from playmimic.core.game import NEXT_LEVEL
from playmimic.core.spec import Point
from playmimic.findings.detector import Context, Detector
from playmimic.findings.finding import BLAMES, Candidate, Evidence, Finding, digest_of
from playmimic.findings.places import chains, is_near, within
from playmimic.findings.trajectory import Incident, Trajectory, visiting

_POINTS_OF_A_STRETCH = 12
_LINK = 1.5  # times a spot's radius
_MIN_SCATTERED = 3  # places, that are taken for one fault
_SECONDS_BEFORE_A_CUT = 0.5


class Stretch(NamedTuple):
    """The detail of such an incident."""

    symptom: str
    strength: float  # more is worse
    outline: Sequence[Point]  # along its way through the level in which it began
    is_bounded: bool  # It began after the match did, and ended before.


def incident_of(
    match: Trajectory, first: int, last: int, symptom: str, strength: float
) -> Incident:
    path = match.path
    steps = np.flatnonzero(match.is_in(match.level_at(first), len(path)))
    steps = steps[(steps >= first) & (steps <= last)]
    chosen = steps[
        np.linspace(0, len(steps) - 1, min(len(steps), _POINTS_OF_A_STRETCH)).astype(int)
    ]
    outline = list(map(as_point, path[chosen]))
    is_bounded = last < match.outcome.steps - match.match.spec.nominal_rate
    # One that lasts to the end was set off where it began. Any other lies in the middle of its way.
    place = outline[len(outline) // 2 * is_bounded] if outline else None
    return Incident(
        match, first, last, place, detail=Stretch(symptom, strength, outline, is_bounded)
    )


def begins_at_a_cut(incident: Incident, context: Context, lag_seconds: float) -> bool:
    """At the start or end of a match or a level, a respawn, or an event that speaks of loading."""
    match = incident.trajectory
    rate = match.match.spec.nominal_rate
    first = incident.step - max(round(lag_seconds * rate), 2)
    last = incident.step + math.ceil(_SECONDS_BEFORE_A_CUT * rate)
    loads = (
        t for t, name in match.outcomes().events if name == NEXT_LEVEL or "load" in _words(name)
    )
    if any(
        first <= step <= last
        for step in (0, match.outcome.steps, *(s.steps.start for s in match.stays), *loads)
    ):
        return True
    strides = strides_of(match.path[max(first, 0) : last + 1])
    return bool(context.scale and (strides > context.scale.teleport).any())


def _words(event: str) -> list[str]:
    return [
        word.removesuffix("ing").removesuffix("ed") for word in re.findall("[a-z]+", event.lower())
    ]


def outline_of(incidents: Iterable[Incident]) -> list[Point]:
    return [point for incident in incidents for point in incident.detail.outline]


def by_place(incidents: Sequence[Incident], context: Context) -> list[list[Incident]]:
    """In groups whose ways touch. Without positions, a level is one place."""
    groups: list[list[Incident]] = []
    for level in dict.fromkeys(one.level for one in incidents):
        here = [one for one in incidents if one.level == level]
        owners = [number for number, one in enumerate(here) for _ in one.detail.outline]
        linked = [{number for number, one in enumerate(here) if not one.detail.outline}]
        for chain in chains(outline_of(here), _LINK * context.scale.near if context.scale else 0):
            members = {owners[point] for point in chain}
            joined = members.union(*(each for each in linked if each & members))
            linked = [*(each for each in linked if not each & members), joined]
        groups += [[here[number] for number in sorted(each)] for each in linked if each]
    return groups


def beside(
    incidents: Sequence[Incident], others: Iterable[Incident], context: Context
) -> list[Incident]:
    """Those of the others that are at the same place."""
    outline, level = outline_of(incidents), incidents[0].level
    reach = _LINK * context.scale.near if context.scale else 0
    in_level = (one for one in others if None in (level, one.level) or one.level == level)
    return [one for one in in_level if not outline or is_near(one.detail.outline, outline, reach)]


def visitors(
    incidents: Sequence[Incident], matches: Sequence[Trajectory], context: Context
) -> list[Trajectory]:
    """The matches that came to the very place."""
    level, places = incidents[0].level, [one.place for one in incidents if one.place]
    there = visiting(level, matches)
    if not (places and context.scale):
        return there
    ways = (one.path[one.is_in(level, len(one.path))] for one in there)
    return [
        one
        for one, way in zip(there, ways, strict=True)
        if within(way, places, context.scale.very_near)
    ]


class StretchDetector(Detector):
    """A finding's variant is its symptom, and so is its signature if it has no one place."""

    min_to_split = None
    keeps_to_its_place = False

    def candidate(self, incidents: Sequence[Incident], evidence: Evidence) -> Candidate:
        symptom, outline = incidents[0].detail.symptom, outline_of(incidents)
        signature = None if outline else symptom
        return Candidate(
            self.kind, incidents, evidence, signature, variant=symptom, outline=outline
        )

    def gathered(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """One symptom at many places has one cause, such as a texture that is used in them all."""
        if len(candidates) < _MIN_SCATTERED and all(one.outline for one in candidates):
            return list(candidates)
        first = min(candidates, key=lambda one: (BLAMES.index(one.blame), -len(one.incidents)))
        incidents = [incident for one in candidates for incident in one.incidents]
        evidence = first.evidence
        if len(candidates) > 1:
            evidence = evidence.noting(f"The same shows at {len(candidates)} places")
        return [
            replace(
                first, incidents=incidents, evidence=evidence, signature=first.variant, outline=()
            )
        ]

    def known(self, incidents: Sequence[Incident], context: Context) -> Finding | None:
        """The earlier build's finding of this symptom, at this place."""
        symptom, outline = digest_of(incidents[0].detail.symptom), outline_of(incidents)
        alike = (old for old in context.open_findings(self.kind) if old.signature == symptom)
        return next(
            (o for o in alike if not o.radius or o.is_at(outline, incidents[0].level)), None
        )

    def distance(self, old: Finding, candidate: Candidate, context: Context) -> float | None:
        if old.signature != digest_of(candidate.variant):
            return None
        if candidate.signature or not old.radius:
            return math.inf  # Only if nothing fits better.
        return super().distance(old, candidate, context)

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        has_spread = bool(old.radius and candidate.signature)
        return candidate.blame == "game" and (
            has_spread or (old.blame != "game" and candidate.is_regression)
        )
