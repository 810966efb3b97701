"""`rule`: one of the user's `always_` rules was broken, or a `sometimes_` rule was never met."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from playmimic.core.words import count
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.finding import Candidate, Evidence, Finding
from playmimic.findings.matches import trajectory_of
from playmimic.findings.replays import ReplaySession
from playmimic.findings.trajectory import Incident, Trajectory, matches_of
from playmimic.findings.triage_log import ReplayResult
from playmimic.runner.monitors.rules import ALWAYS, BROKEN, MET, RULES, SOMETIMES


class Rule(Detector):
    """An incident's signature is the rule's name, and its detail the rule's docstring."""

    kind = screen = "rule"
    title = "The rule {rule} does not hold"
    noun = "{rule} does not hold"
    check = "Every rule holds"
    is_optional = True

    def lacks(self, sources: Sources) -> str | None:
        return None if RULES in sources.signals else "a file of --rules"

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """The first step that broke each rule, and the last of a match that never met one."""
        signals, rules = match.signals(), _rules_of(match)
        first: dict[str, int] = {}
        for rows, names in signals.spans(BROKEN):
            first = dict.fromkeys(names.split(), rows.start) | first
        for name, step in first.items():
            yield Incident(match, step, step, match.place_at(step), name, rules.get(name))
        for name in sorted(rules.keys() - _met_in(match)):
            if name.startswith(SOMETIMES) and (last := len(signals.rows) - 1):
                yield Incident(match, last, last, None, name, rules[name])

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterator[Candidate]:
        met = {name for match in context.now for name in _met_in(match)} if incidents else ()
        for candidate in super().group([i for i in incidents if i.signature not in met], context):
            name, summary = candidate.signature, candidate.typical.detail
            yield replace(candidate, message=summary or None, details={"rule": name})

    def blame(self, incidents: Sequence[Incident], context: Context) -> Evidence:
        name, matches = incidents[0].signature or "", count(matches_of(incidents), "match")
        how = "returned false in" if name.startswith(ALWAYS) else "was never true, in all of"
        if not (search := context.exploration):
            return Evidence("game", f"{name} {how} {matches}")
        if name.startswith(ALWAYS):
            return Evidence("game", f"{name} returned false")
        if search.has_run_out or search.has_levelled_off:
            return Evidence("game", f"{name} was never true in the whole search")
        return Evidence("unclear", f"{name} was not yet true when the search ran out of time")

    def review(self, old: Finding, context: Context) -> tuple[int, str] | None:
        name = str(old.details.get("rule"))
        if not any(name in _rules_of(match) for match in context.now):
            return 0, f"{name} is no longer among the rules."
        return (0, f"{name} was true in this run.") if name.startswith(SOMETIMES) else None

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str] | None:
        """Any one match can meet a `sometimes_` rule."""
        if not (name := str(finding.details.get("rule"))).startswith(SOMETIMES):
            return None
        plans = [(game.replay_job(one.match, len(one.match)), one) for one in context().now]
        replays = game.play("Replaying every match", plans)
        met = sum(name in _met_in(trajectory_of(again)) for _, again in replays if again)
        why = f"{name} was true in {met or 'none'} of {count(len(plans), 'replay')}"
        return "gone" if met else "back", why


def _rules_of(match: Trajectory) -> dict[str, str]:
    return dict(*(json.loads(text) for _, text in match.signals().spans(RULES)[:1]))


def _met_in(match: Trajectory) -> set[str]:
    return {name for _, names in match.signals().spans(MET) for name in names.split()}
