"""Stuck players in a game that gives no position, as it told them from its picture."""

from playmimic.core.game import STILL_VIEW_SECONDS, VIEW_FREED, VIEW_STUCK
from playmimic.core.words import count
from playmimic.findings.findings import Lead
from playmimic.findings.outings import Case, Incident, StillSpell, matches_of
from playmimic.recordings.match import Match, Track

STILL_VIEW = "a still view"


def still_spells_of(match: Match, track: Track) -> list[StillSpell]:
    if not match.spec.watches_view:
        return []
    steps = round(STILL_VIEW_SECONDS * match.spec.nominal_rate)
    freed = max((step for step, name in track.events if name == VIEW_FREED), default=-1)
    stuck = (step for step, name in track.events if name == VIEW_STUCK)
    spells = [StillSpell(max(step - steps, 0), step, step < freed) for step in stuck]
    # The picture of a game that has frozen is still too, and so is that of one that is won.
    has_other_cause = match.outcome.ending == "hang" or match.outcome.won
    return [spell for spell in spells if spell.was_freed or not has_other_cause]


def still_views(case: Case) -> list[Lead]:
    incidents = [
        Incident(outing, spell.start, spell.until, None)
        for outing in case.now
        for spell in outing.still_spells
    ]
    if not incidents:
        return []
    freed = sum(spell.was_freed for outing in case.now for spell in outing.still_spells)
    facts = [
        f"the picture hardly changed while the {case.player} worked the controls, in "
        + count(matches_of(incidents), "match"),
        f"it got going again {freed} of {count(len(incidents), 'time')}",
    ]
    for name, side in (("earlier build", case.earlier), (case.reference, case.people)):
        if side:
            met = sum(bool(outing.still_spells) for outing in side)
            facts.append(f"in the {name} that happened in {met} of {count(len(side), 'match')}")
    evidence = f"Without a position, it cannot be told whose fault that is: {'; '.join(facts)}."
    return [Lead("stuck", incidents, "unclear", evidence, STILL_VIEW)]
