"""The `trap` of a game with no position: the match goes on, and no control has any effect."""

from collections.abc import Iterator
from dataclasses import replace

from playmimic.core.words import count
from playmimic.explore.exploration import Probe
from playmimic.explore.instructions import instructions
from playmimic.explore.routes import Hold, Route
from playmimic.findings.detector import Context
from playmimic.findings.finding import Candidate, Evidence, Finding, digest_of
from playmimic.findings.searches import probed

TITLE, NOUN = "The game locks up", "a lock-up"
RESULTS = {
    "found": "after that input, the game responds",
    "ran out": "after that input, no control has any effect",
    "unsettled": "the match's time ran out before every control was tried",
}
_IN_VAIN = "it shows the same whichever control is used, and waiting changes nothing"
_ADVICE = "If it waits for a control that the game's file does not list, add that"


def candidates(kind: str, context: Context) -> Iterator[Candidate]:
    """One that is not explained is told only where none is."""
    found = [*probed("respond", context)]
    for probe, incident in sorted(found, key=lambda each: not each[0].is_explained)[:1]:
        if probe.is_from_the_start:
            evidence = Evidence(
                "game", "A match is locked up from its start", (_IN_VAIN,), (_ADVICE,)
            )
        elif press := _press_in_words(probe, context):
            cause = f"One input locks it up ({press})"
            evidence = Evidence("game", cause, (_IN_VAIN,), (_ADVICE,))
        else:
            doubt = "This may be an ending that the game does not report"
            facts = f"it comes after {count(probe.route.steps, 'step')}", _IN_VAIN
            evidence = Evidence("unclear", doubt, facts)
        incident = replace(incident, signature=(signature := _signature(probe, context)))
        details = {"is_a_lock_up": True}
        yield Candidate(kind, [incident], evidence, signature, details=details, is_fatal=True)


def is_one(finding: Finding) -> bool:
    return "is_a_lock_up" in finding.details


def is_gone(old: Finding, context: Context) -> bool:
    return any(
        (probe.goal, probe.result) == ("respond", "found")
        and digest_of(_signature(probe, context)) == old.signature
        for probe in (context.exploration.probes if context.exploration else ())
    )


def _signature(probe: Probe, context: Context) -> str:
    return f"{NOUN} {probe.is_from_the_start} {_press_in_words(probe, context)}"


def _press_in_words(probe: Probe, context: Context) -> str:
    if not (probe.press and context.exploration):
        return ""
    route, names = Route(0, (Hold(probe.press, 1),)), context.exploration.action_names
    return instructions(route, context.now[0].match.spec, names)[0]
