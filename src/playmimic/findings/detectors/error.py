"""`error`: the game printed or logged an error, and played on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from playmimic.core.logs import engine_call, errors_in, may_hold_errors
from playmimic.core.words import count, shortened
from playmimic.findings.causes import error_signature
from playmimic.findings.detector import NEEDS_A_NEW_RUN, Context, Detector, Sources
from playmimic.findings.finding import Candidate, Evidence
from playmimic.findings.trajectory import FAILURES, Incident, Trajectory, matches_of
from playmimic.runner.monitors.log import LOG
from playmimic.runner.monitors.match import PROCESS

_MAX_MESSAGE, _MAX_VARIANTS = 500, 3


class _Logged(NamedTuple):
    message: str
    text: str  # with its trace
    times: int  # in the match


class Error(Detector):
    kind = screen = "error"
    title = "The game logs an error"
    noun = "an error in the log"
    check = "The game logs no error"
    keeps_to_its_place = False

    def lacks(self, sources: Sources) -> str | None:
        return None if PROCESS in sources.signals else NEEDS_A_NEW_RUN

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """The first time for each message."""
        signals = match.signals()
        if not any(may_hold_errors(text) for _, text in signals.spans(LOG)):
            return
        second, first, times = round(match.match.spec.nominal_rate), {}, dict[str, int]()
        for error in errors_in(signals.texts(LOG).items()):
            signature = error_signature(error.message or "", error.text)
            times[signature] = times.get(signature, 0) + 1
            if signature not in first:
                first[signature] = error
        # Last words belong to the crash or the hang. A program may take a moment to die.
        is_program = any(name.startswith("program") for _, name in signals.spans(PROCESS))
        has_failed = match.outcome.ending in FAILURES and is_program
        last_survived = match.outcome.steps - second * has_failed
        for signature, error in first.items():
            if (step := error.step) <= last_survived:
                message = shortened(error.message or "", _MAX_MESSAGE)
                if call := engine_call(error.text):
                    message += f" (in {call.file}:{call.line})"
                logged = _Logged(message, error.text, times[signature])
                until = min(step + second, match.outcome.steps)
                yield Incident(match, step, until, match.place_at(step), signature, logged)

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterator[Candidate]:
        before = self.incidents_in(context.any_earlier)
        for candidate in super().group(incidents, context):
            message, text, _ = candidate.typical.detail
            yield replace(
                candidate,
                message=message,
                trace=text,
                details={"times": sum(one.detail.times for one in candidate.incidents)},
                matches_before=matches_of(i for i in before if i.signature == candidate.signature),
            )

    def blame(self, incidents: Sequence[Incident], context: Context) -> Evidence:
        times = count(sum(one.detail.times for one in incidents), "time")
        facts = [f"it did so {times} in {count(matches_of(incidents), 'match')}"]
        if len(variants := [*dict.fromkeys(one.detail.message for one in incidents)]) > 1:
            shown = (f'"{shortened(each, 80)}"' for each in variants[:_MAX_VARIANTS])
            facts.append(f"the message varies, as in {', '.join(shown)}")
        return Evidence("game", "The game reported an error of its own, and played on", (*facts,))
