"""`crash` and `hang`: the game did not finish a step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from playmimic.core.spec import Point
from playmimic.findings.causes import Cause, cause_of
from playmimic.findings.detector import Context, Detector
from playmimic.findings.finding import (
    AT_A_NEW_PLACE,
    Candidate,
    Evidence,
    Finding,
    Moment,
    digest_of,
)
from playmimic.findings.places import MIN_AT_A_PLACE, is_near, new_places, spots
from playmimic.findings.released import may_be_the_same
from playmimic.findings.trajectory import Incident, Trajectory, places_of, spots_of, visits_to
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Outcome

_SHARE_AT_PLACES = 0.75


class _Failure(Detector):
    verb: ClassVar[str]
    ends_match = True
    min_to_split = None

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        if match.outcome.ending == self.kind:
            step = match.outcome.steps
            yield Incident(match, step, step, match.place_at(step), detail=cause_of(match.outcome))

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterator[Candidate]:
        by_cause: dict[Cause, list[Incident]] = {}
        for incident in incidents:
            by_cause.setdefault(incident.detail, []).append(incident)
        for cause, alike in by_cause.items():
            evidence = self.blame(alike, context)
            whole = Candidate(
                self.kind, alike, evidence, cause.signature, cause=cause, is_fatal=True
            )
            # Two faults that are both met now are not one that an edit has moved.
            causes = {cause, *(moved for moved in cause.shifted if moved not in by_cause)}
            for candidate in _by_place(whole, cause, context) if cause.is_silent else [whole]:
                met = [
                    one
                    for one in self.incidents_in(context.any_earlier)
                    if one.detail in causes
                    or may_be_the_same(one.trajectory.outcome, candidate.typical.trajectory.outcome)
                ]
                if cause.is_silent and not _is_same_place(places_of(met), candidate, context):
                    met = []
                yield from _old_and_new(candidate, met, cause, context)

    def blame(self, incidents: Sequence[Incident], context: Context) -> Evidence:
        when = "on an action that it declares, which no player should be able to cause"
        if not incidents[0].step:
            when = "while it started a match, before any action"
        return Evidence("game", f"The game {self.verb} {when}")

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        then, now = original.outcome, replay.outcome
        if not then.ending == now.ending == self.kind:
            return now.ending == self.kind  # A flaky one's own match did not fail.
        cause = cause_of(now)
        return cause_of(then) in (cause, *cause.shifted) or may_be_the_same(then, now)

    def distance(self, old: Finding, candidate: Candidate, context: Context) -> float | None:
        if not candidate.cause or old.details:  # One of the two is flaky.
            return super().distance(old, candidate, context)
        signature = old.signature or _released_signature(old, candidate, candidate.cause)
        causes = candidate.cause, *candidate.cause.shifted
        same = next((cause for cause in causes if digest_of(cause.signature) == signature), None)
        if not same or (same.is_silent and not _is_same_place(old.places, candidate, context)):
            return None
        if same.is_silent and old.radius and not old.may_be_in(candidate.level):
            return None
        if same != candidate.cause:
            return math.inf  # Only if nothing fits better.
        return math.dist(candidate.place, old.position) if candidate.place and old.position else 0

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        return candidate.is_split_off


class Crash(_Failure):
    kind = screen = "crash"
    title = "The game crashes"
    noun = "a crash"
    check = "The game does not crash"
    verb = "crashed"


class Hang(_Failure):
    kind = screen = "hang"
    title = "The game hangs"
    noun = "a hang"
    check = "The game does not hang"
    verb = "stopped answering"
    max_replays = 2  # Each takes --hang-seconds.


def _by_place(candidate: Candidate, cause: Cause, context: Context) -> list[Candidate]:
    """One for each place that brings it about, unless it can strike anywhere."""
    if not context.scale:
        return [candidate]
    located = [one for one in candidate.incidents if one.place]
    near, bound = context.scale.near, []
    for here in spots_of(located, near):
        passed = visits_to(places_of(here), near / 4, context.in_level(here[0].level).now).passed
        if len(here) >= MIN_AT_A_PLACE or (len(here) > 1 and not passed):
            bound.append(here)
    if len(bound) > MIN_AT_A_PLACE or sum(map(len, bound)) < _SHARE_AT_PLACES * len(located):
        return [candidate]
    parts = [
        replace(candidate, incidents=each, signature=None, variant=cause.signature)
        for each in bound
    ]
    rest = [one for one in candidate.incidents if all(one not in each for each in bound)]
    return [*parts, replace(candidate, incidents=rest)] if rest else parts


def _old_and_new(
    candidate: Candidate, met: Sequence[Incident], cause: Cause, context: Context
) -> Iterator[Candidate]:
    """One stack can be behind many hangs, so at a new place it is taken for a new one."""
    new: set[Point] = set()
    if candidate.signature and context.scale and not (cause.is_exception or context.exploration):
        new.update(new_places(candidate.places, places_of(met), context.scale.near))
    if stayed := [one for one in candidate.incidents if one.place not in new]:
        yield replace(candidate, incidents=stayed, matches_before=len(met))
    if moved := [one for one in candidate.incidents if one.place in new]:
        evidence = candidate.evidence.noting(AT_A_NEW_PLACE)
        yield replace(candidate, incidents=moved, evidence=evidence, is_split_off=True)


def _is_same_place(places: Sequence[Point], candidate: Candidate, context: Context) -> bool:
    """Whether a silent failure that struck at these places may be this one."""
    if not (places and candidate.places and context.scale):
        return True
    near = context.scale.near
    if is_near(candidate.places, places, 2 * near):
        return True
    kept_to_its_place = len(places) > 1 and len(spots(places, near)) < len(places) / 2 + 1
    return not (kept_to_its_place or (len(places) == 1 and not candidate.signature))


def _released_signature(old: Finding, candidate: Candidate, cause: Cause) -> str:
    """The first release stored none, so it is read from the finding's log."""
    typical = candidate.typical
    then = Outcome(ending=typical.trajectory.outcome.ending, steps=(old.moment or typical).step)
    then = then.model_copy(update={"cause": old.cause, "log": old.log})
    is_alike = any(may_be_the_same(then, one.trajectory.outcome) for one in candidate.incidents)
    return digest_of((cause if is_alike else cause_of(then)).signature)
