"""Findings and the verdict, in a reader's words."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from playmimic.analysis.findings import Finding
from playmimic.analysis.verdict import Change
from playmimic.core.spec import Point
from playmimic.core.words import count
from playmimic.recordings.inquiry import Divergence
from playmimic.recordings.run import RunPlan
from playmimic.report.against import Against
from playmimic.report.names import Names
from playmimic.report.words import amount

BLAMES = {"game": "the game's fault", "unclear": "fault unclear", "bot": "the {}'s fault"}
_MOST_REASONS = 3


def place(point: Point) -> str:
    return (
        "x {:.4g}, y {:.4g}".format(*point)
        if max(map(abs, point)) < 1e4
        else "x {:.0f}, y {:.0f}".format(*point)
    )


def title_of(finding: Finding, names: Names) -> str:
    where = f" at {place(finding.position)}" if finding.position else ""
    if not finding.radius and len(set(finding.places)) > 1:
        where = ""
    if finding.kind == "stuck" and not finding.position and not finding.places:
        where = ", to judge by its picture"
    return {
        "crash": f"The game crashes{where}",
        "hang": f"The game hangs{where}",
        "stuck": f"The {names.tested} gets stuck{where or ' at scattered places'}",
        "out-of-bounds": f"The {names.tested} leaves the map{where}",
        "unreached": f"The {names.tested} never reaches the area{where}",
    }[finding.kind]


def label_of(finding: Finding, names: Names) -> str:
    """Its status and its blame."""
    status = "accepted" if finding.accepted is not None else finding.status
    return f"{status}, {BLAMES[finding.blame].format(names.tested)}"


def on_divergence(divergence: Divergence) -> str:
    return f"step {divergence.step} is the first that differs, in {divergence.what}"


def on_replays(finding: Finding) -> str:
    if not (replays := finding.replays):
        return "No replay was tried."
    rate = f"It came back in {replays.reproduced} of {count(replays.tried, 'replay')}."
    if not replays.divergence:
        return rate
    return f"{rate} The game does not repeat: {on_divergence(replays.divergence)}."


def replay_command(finding: Finding, run: Path) -> str:
    name = run.as_posix()
    return shlex.join(["playmimic", "replay", f"./{name}" if name[0] == "-" else name, finding.id])


def options_of(plan: RunPlan) -> list[str]:
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in plan.options.items()]


def ticket(finding: Finding, names: Names, plan: RunPlan, run: Path, matches: int) -> str:
    """Plain text, which every bug tracker takes."""
    moment = finding.moment
    facts = {
        "Build": plan.build,
        "Game": " ".join([plan.game, *options_of(plan)]),
        "Finding": f"{finding.id} ({label_of(finding, names)})",
        "How often": f"{finding.matches} of {count(matches, 'match')}, played by {plan.player}",
        "Where": finding.position and place(finding.position),
        "When": moment and f"step {moment.step} of the match with seed {moment.seed}",
        "Cause": finding.cause,
        "Evidence": finding.evidence,
        "To reproduce": moment and replay_command(finding, run),
        "Replays": moment and on_replays(finding),
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    log = ["", "Log:", finding.log.rstrip()] if finding.log else []
    return "\n".join([title_of(finding, names), "", *lines, *log])


def on_findings(findings: Sequence[Finding]) -> str | None:
    new = sum(finding.fails_the_run for finding in findings)
    return f"The game has {count(new, 'new fault')}." if new else None


def on_verdict(against: Against) -> str:
    earlier = against.comparison.build
    return {
        "worse": f"This build is worse than {earlier}.",
        "changed": f"This build plays differently from {earlier}, and no worse.",
        "same": f"This build plays the same as {earlier}.",
        "undecided": f"It is undecided whether this build differs from {earlier}.",
    }[against.verdict]


def reasons_for(against: Against, findings: Sequence[Finding]) -> list[str]:
    comparison = against.comparison
    if (more := comparison.more_matches) is not None:
        total = max((change.matches for change in comparison.changes), default=0) + more
        return [
            "It has no new fault and no clear change, but a real one could hide in so few matches.",
            f"About {count(more, 'more match')} of each build would settle it (--matches {total}).",
        ]
    if against.verdict == "same":
        return ["It has no new fault, and no measure moved beyond chance."]
    clear = sorted((c for c in comparison.changes if c.direction), key=lambda c: not c.is_a_fall)
    reasons = [on_findings(findings), *(on_change(c, against) for c in clear[:_MOST_REASONS])]
    if comparison.map and comparison.map.is_significant:
        reasons.append(f"{comparison.map.moved:.0%} of the time is spent in other places.")
    return [reason for reason in reasons if reason]


def on_change(change: Change, against: Against) -> str:
    title, scale = against.titles[change.measure]
    verb = {"lower": "fell", "higher": "rose", None: "went"}[change.direction]
    return f"{title} {verb} from {amount(change.before, scale)} to {amount(change.now, scale)}."
