"""Crashes and hangs, by cause."""

import re

from playmimic.analysis.findings import Kind, Lead
from playmimic.analysis.outings import Case, Incident
from playmimic.recordings.schema import Outcome

# Addresses, coordinates and names of things differ between two crashes of one cause. A number
# after these words says which crash it is.
_PARTICULARS = re.compile(
    r"(\b(?:signal|status|code|errno) -?\d+)|0x[0-9a-f]+|-?\d+(?:\.\d*)?(?:e[-+]?\d+)?|'[^']*'",
    re.IGNORECASE,
)
_RAISED_IN = re.compile(r'^  File ".*", line \d+, in (.+(?:\n    .+)?)$', re.MULTILINE)
_SIGNALLED_IN = re.compile(r'^Current thread.*\n +File ".*", line \d+ in (.+)$', re.MULTILINE)


def failures(case: Case) -> list[Lead]:
    alike: dict[tuple[Kind, str], list[Incident]] = {}
    for outing in case.now:
        outcome = outing.outcome
        if outcome.ending in ("crash", "hang"):
            incident = Incident(outing, outcome.steps, outcome.steps, outing.last_position)
            alike.setdefault((outcome.ending, signature_of(outcome)), []).append(incident)
    return [
        Lead(kind, incidents, "game", _evidence(kind, incidents[0]), signature)
        for (kind, signature), incidents in alike.items()
    ]


def signature_of(outcome: Outcome) -> str:
    """The same for one cause in every build, so it holds no line number or file name."""
    if outcome.ending == "hang":
        # A busy game is caught in another function each time.
        return "in a step" if outcome.steps else "in the reset"
    log = outcome.log or ""
    raised = _RAISED_IN.findall(log) if log.startswith("Traceback") else []
    origins = _SIGNALLED_IN.findall(log) or raised or [""]  # a function, and its line's text
    gist = _PARTICULARS.sub(lambda found: found[1] or "#", f"{outcome.cause} in {origins[-1]}")
    return "".join(gist.split())


def _evidence(kind: Kind, incident: Incident) -> str:
    what = "crashed" if kind == "crash" else "stopped answering"
    if not incident.step:
        return f"The game {what} while it started a match, before any action."
    return (
        f"The game {what} on an action that it declares, which no player should be able to cause."
    )
