"""Whether each finding is new, known or fixed, and whether a known one strikes more often."""

from collections.abc import Collection, Sequence

from playmimic.compare.estimates import holm, p_of_rise
from playmimic.compare.verdict import FALSE_ALARMS
from playmimic.core.words import count
from playmimic.explore.exploration import Exploration
from playmimic.explore.instructions import instructions
from playmimic.explore.routes import Route
from playmimic.findings.accepted import Acceptance
from playmimic.findings.detector import Context
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import (
    AT_A_NEW_PLACE,
    BLAMES,
    Candidate,
    Evidence,
    Finding,
    Moment,
    Replays,
    Status,
    digest_of,
)
from playmimic.findings.identity import Identity, identify
from playmimic.findings.places import MIN_AT_A_PLACE, gaps_between, new_places, spots
from playmimic.findings.trajectory import Incident, matches_of, paths_of, places_of, went_alike
from playmimic.runner.monitors.rules import SOMETIMES

_MAX_PLACES = 50
_LUCK = 0.05  # A fault is gone once chance would miss it in so many matches this seldom.
_OF_ITS_RUN = (
    "moment",
    "steps",
    "inputs",
    "replays",
    "seeds",
    "matches_before",
    "is_more_frequent",
    "may_be_luck",
)


def with_history(
    candidates: Sequence[Candidate],
    context: Context,
    accepted: Sequence[Acceptance] = (),
    reported: Sequence[Finding] = (),
) -> list[Finding]:
    """The gravest first. `reported` are those of this run's last report, whose ids are kept."""
    identities = list(identify(candidates, context, accepted, reported))
    findings = [_finding(*each, context) for each in zip(candidates, identities, strict=True)]
    met = {one.id for one in identities} | {one.earlier.id for one in identities if one.earlier}
    reasons = {line.id: line.reason for line in accepted}
    for old in context.earlier_findings:
        is_missed = old.id not in met and old.status != "fixed" and old.blame != "bot"
        if is_missed and (unseen := _unseen(old, context)):
            reason = reasons.get(old.id) if unseen.status == "known" else None
            findings.append(unseen.model_copy(update={"accepted": reason}))
    causes = (
        one
        for one in findings
        if not any(DETECTORS[other.kind].explains(other, one) for other in findings)
    )
    return sorted(causes, key=gravity)


def with_rises(
    findings: Sequence[Finding], context: Context, accepted_before: Collection[str]
) -> list[Finding]:
    """A fault that was accepted after the earlier run, which lacked it, has no rate to keep to."""
    # A match that another fault ended had no chance to meet this one.
    sides = context.now, context.any_earlier
    now, before = (sum(one.ran_its_course for one in side) for side in sides)

    def p_value(struck: int, struck_before: int) -> float:
        tries = min(struck + now, len(sides[0])), min(struck_before + before, len(sides[1]))
        return p_of_rise(struck, tries[0], struck_before, tries[1])

    tested = {
        one.id: p_value(one.matches, one.matches_before or 0)
        for one in findings
        if (one.status, one.blame) == ("known", "game") and one.moment
        if DETECTORS[one.kind].is_per_match
        if one.matches_before is not None or one.id in accepted_before
    }
    p_values = dict(zip(tested, holm([*tested.values()], [1] * len(tested)), strict=True))

    def judged(finding: Finding) -> Finding:
        is_rise = p_values[finding.id] < FALSE_ALARMS
        changes = {"matches_before": finding.matches_before or 0, "is_more_frequent": is_rise}
        return finding.model_copy(update=changes)

    return sorted((judged(one) if one.id in tested else one for one in findings), key=gravity)


def gravity(finding: Finding) -> tuple[bool, bool, int, bool, int, str]:
    is_tolerated = finding.status == "known" and not finding.is_more_frequent
    is_fixed, blame = finding.status == "fixed", BLAMES.index(finding.blame)
    return is_fixed, not finding.matches, blame, is_tolerated, -finding.matches, finding.id


def _finding(candidate: Candidate, identity: Identity, context: Context) -> Finding:
    status, evidence, matches_before = _status(candidate, identity.earlier, context)
    typical, here = candidate.typical, candidate.in_its_level
    places = list(candidate.outline) or places_of(here)
    near = context.scale.near if context.scale else None
    outcome = typical.trajectory.outcome
    seeds = dict.fromkeys(one.trajectory.seed for one in candidate.incidents)
    is_per_match = DETECTORS[candidate.kind].is_per_match
    is_in_many = len(here) < len(candidate.incidents) or (near and len(spots(places, near)) > 1)
    visitors = context.in_level(candidate.level).now if candidate.place else context.now
    replays, explored = _replays(candidate, context), context.exploration
    has_input = is_per_match and not str(candidate.signature).startswith(SOMETIMES)
    has_input &= not candidate.is_flaky
    return Finding(
        id=identity.id,
        kind=candidate.kind,
        position=candidate.place,
        height=typical.trajectory.height_at(typical.step) if candidate.place else None,
        level=candidate.level if is_per_match or candidate.place else None,
        matches=matches_of(candidate.incidents) if is_per_match else len(visitors),
        blame=evidence.blame,
        status="known" if identity.acceptance else status,
        evidence=str(evidence),
        cause=outcome.cause if candidate.cause else candidate.message,
        log=outcome.log if candidate.cause else candidate.trace,
        details=dict(candidate.details),
        seeds=tuple(seed for seed in seeds if seed is not None),
        places=tuple(places[:: len(places) // _MAX_PLACES + 1]),
        radius=None if candidate.signature else near,
        is_scattered=bool(candidate.signature and is_in_many),
        moment=Moment.of(typical),
        steps=min(one.until for one in here) if has_input else None,
        inputs=_inputs(typical, explored) if explored and has_input else (),
        replays=replays,
        is_flaky=candidate.is_flaky or bool(explored and replays and not replays.reproduced),
        accepted=identity.acceptance.reason if identity.acceptance else None,
        own_id=identity.own_id,
        signature=digest_of(candidate.signature or candidate.variant),
        matches_before=matches_before,
    )


def _inputs(incident: Incident, exploration: Exploration) -> tuple[str, ...]:
    match = incident.trajectory.match
    route = Route.of(match, match.spec).cut(0, incident.until)
    return tuple(instructions(route, match.spec, exploration.action_names))


def _status(
    candidate: Candidate, old: Finding | None, context: Context
) -> tuple[Status, Evidence, int | None]:
    evidence, before, cause = candidate.evidence, candidate.matches_before, candidate.cause
    if not old:
        return ("known", evidence, before) if cause and before else ("new", evidence, None)
    # The first release counted several causes as one.
    before = (before or old.matches) if cause else max(before, old.matches)
    # Other failures than exceptions have been split by place already.
    is_whole = candidate.signature and (not cause or cause.is_exception)
    if is_whole and not context.exploration and _has_spread(old, candidate, context):
        return "new", evidence.noting(AT_A_NEW_PLACE), before
    if old.blame == "game" != evidence.blame and not candidate.was_disproved:
        # Its proof was a change from the build before, and nothing has changed since.
        evidence = Evidence("game", "It was the game's fault before, and remains", evidence.facts)
    return "known", evidence, before


def _has_spread(old: Finding, candidate: Candidate, context: Context) -> bool:
    if old.is_scattered or not (context.scale and DETECTORS[old.kind].keeps_to_its_place):
        return False
    here = [one for one in candidate.incidents if old.may_be_in(one.level)]
    if len(old.places) > 1 and len(candidate.incidents) - len(here) >= MIN_AT_A_PLACE:
        return True
    return bool(new_places(places_of(here), old.places, context.scale.near))


def _replays(candidate: Candidate, context: Context) -> Replays | None:
    ours = {(incident.trajectory.file, incident.step) for incident in candidate.incidents}
    tried = [one for one in context.triage.replays if (one.file, one.step) in ours]
    tried = [one for one in tried if one.subject in (None, candidate.subject)]
    if not tried:
        return None
    parted = [one.divergence for one in tried if one.divergence]
    return Replays(
        tried=len(tried),
        reproduced=sum(one.reproduced for one in tried),
        divergence=min(parted, key=lambda one: one.step, default=None),
    )


def _unseen(old: Finding, context: Context) -> Finding | None:
    """It is fixed only where the game has changed. None where nothing can be said of it."""
    detector, now = DETECTORS[old.kind], context.now
    share = old.matches / len(context.any_earlier) if context.any_earlier else 0
    rate = share if old.matches else old.rate

    def judged(status: Status, evidence: str, **more: object) -> Finding:
        reset = {name: Finding.model_fields[name].default for name in _OF_ITS_RUN}
        told = {"matches": 0, "rate": rate, "status": status, "evidence": evidence}
        return old.model_copy(update=reset | told | more)

    if old.kind in context.unchecked:
        return judged("known", "It was in the earlier build, and this run could not look for it.")
    there = context.in_level(old.level) if old.radius else context
    if not there.now:
        return judged("known", "It was in the earlier build, and no match reached its level.")
    if detector.is_of_path and old.matches and went_alike(now, context.earlier, old.seeds):
        evidence = "The matches that showed it in the earlier build went the very same way."
        return judged("known", evidence, matches=old.matches, seeds=old.seeds)
    if review := detector.review(old, there):
        matches, evidence = review
        return judged("known" if matches else "fixed", evidence, matches=matches)
    recheck = next((one.result for one in context.triage.rechecks if one.id == old.id), None)
    if recheck == "back":
        evidence = "No match met it, but it came back when the earlier build's match was replayed."
        return judged("known", evidence, unseen_in=0)
    was = f"in {count(old.matches, 'match')} of the earlier build" if old.matches else "met before"
    evidence = f"It was {was}, and is in none of these {len(now)}"
    if recheck == "gone":
        return judged("fixed", f"{evidence}. A replay of the earlier build's match got past it.")

    if detector.was_false_alarm(old, there):
        return None
    again = [match for match in now if match.seed in old.seeds]
    if again and not any(match.ran_its_course for match in again):
        evidence = "Another fault now ends the matches that showed it, so it may lie behind that."
        return judged("known", evidence, may_be_luck=True, seeds=old.seeds)
    unseen_in = sum(match.ran_its_course for match in now) + (0 if old.matches else old.unseen_in)
    is_rare = (1 - rate) ** unseen_in > _LUCK
    if not is_rare and _was_visited(old, there):
        return judged("fixed", f"{evidence}.")
    evidence += ", which may be luck."
    # Without the game, the same seed that goes another way is the only sign of a change.
    repeats = not (old.replays and old.replays.divergence)
    if recheck is None and repeats and context.earlier and again:
        return judged("fixed", evidence, may_be_luck=True)
    if not old.matches and (old.blame != "game" or not is_rare):
        return None
    return judged("known", evidence, may_be_luck=True, unseen_in=unseen_in)


def _was_visited(old: Finding, context: Context) -> bool:
    if old.radius and old.places and (paths := paths_of(context.now)):
        return bool(gaps_between(old.places, paths).min() <= old.radius)
    return True
