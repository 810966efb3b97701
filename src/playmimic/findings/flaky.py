"""What a search met, and no replay from the start brought back."""

from collections.abc import Iterator

from playmimic.explore.exploration import Exploration
from playmimic.explore.screens import Suspect
from playmimic.findings.detector import Context
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Candidate, Evidence
from playmimic.findings.trajectory import FAILURES, Incident, Trajectory

_EVIDENCE = Evidence(
    "unclear",
    "It is flaky: the search met it, and the same input from the start did not bring it back",
    remarks=("It may depend on chance, on timing, or on what the process had played before",),
)


def flaky_candidates(context: Context, exploration: Exploration) -> Iterator[Candidate]:
    """Only of suspects with a message, whose screens cannot be mistaken."""
    matches = {match.file: match for match in context.now}
    by_cause: dict[tuple[str, str], dict[Trajectory, Suspect]] = {}
    for suspect in (one for one in exploration.suspects if one.kind in DETECTORS and one.message):
        if match := matches.get(exploration.file_of(suspect.route) or ""):
            by_cause.setdefault((suspect.kind, suspect.what), {})[match] = suspect
    for (kind, what), replays in by_cause.items():
        has_failed = any(match.outcome.ending in FAILURES for match in replays)
        if not (has_failed or DETECTORS[kind].incidents_in(replays)):
            (match, suspect), *_ = replays.items()
            last = match.outcome.steps
            yield Candidate(
                kind,
                [Incident(match, last, last, match.place_at(last))],
                _EVIDENCE,
                signature=f"flaky {what}",
                message=suspect.message,
                trace=suspect.trace,
                details={kind: what},
                is_flaky=True,
            )
