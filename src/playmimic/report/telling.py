"""Findings and the verdict, in a reader's words."""

import json
import math
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from playmimic.compare.verdict import Change
from playmimic.core.privacy import masked, missing_secrets, without_home
from playmimic.core.spec import Point
from playmimic.core.words import count
from playmimic.findings.findings import Finding
from playmimic.findings.trials import Divergence
from playmimic.recordings.run import RunPlan
from playmimic.report.against import Against
from playmimic.report.names import Names
from playmimic.report.words import amount

BLAMES = {"game": "the game's fault", "unclear": "fault unclear", "bot": "the {}'s fault"}
_NOUNS = {
    "crash": "a crash",
    "hang": "a hang",
    "stuck": "players get stuck",
    "out-of-bounds": "players leave the map",
    "unreached": "an unreached area",
}
_MOST_REASONS, _MOST_SEEDS = 3, 200


def place(point: Point) -> str:
    return (
        "x {:.4g}, y {:.4g}".format(*point)
        if max(map(abs, point)) < 1e4
        else "x {:.0f}, y {:.0f}".format(*point)
    )


def _where(finding: Finding) -> str:
    if not finding.position:
        return ", to judge by its picture" if finding.kind == "stuck" else ""
    return f" at {'scattered places such as ' * finding.is_scattered}{place(finding.position)}"


def title_of(finding: Finding, names: Names) -> str:
    where = _where(finding)
    return {
        "crash": f"The game crashes{where}",
        "hang": f"The game hangs{where}",
        "stuck": f"The {names.tested} gets stuck{where}",
        "out-of-bounds": f"The {names.tested} leaves the map{where}",
        "unreached": f"The {names.tested} never reaches the area{where}",
    }[finding.kind]


def label_of(finding: Finding, names: Names) -> str:
    """Its status and its blame."""
    status: str = "accepted" if finding.accepted is not None else finding.status
    status += " but more frequent" * finding.is_more_frequent
    status += " but not met" * (finding.status == "known" and not finding.matches)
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
    """It works from any folder."""
    folder = without_home(run.resolve().as_posix())
    return shlex.join(["playmimic", "replay", folder, finding.id])


def options_of(plan: RunPlan) -> list[str]:
    shown = masked(plan.options).items()
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in shown]


def ticket(finding: Finding, names: Names, plan: RunPlan, run: Path, matches: int) -> str:
    """Plain text, which every bug tracker takes."""
    moment, before = finding.moment, finding.matches_before
    secrets = missing_secrets(masked(plan.options))
    seeds = ", ".join(map(str, sorted(finding.seeds)[:_MOST_SEEDS]))
    facts = {
        "Build": plan.build,
        "Game": " ".join([plan.game, *options_of(plan)]),
        "Finding": f"{finding.id} ({label_of(finding, names)})",
        "How often": f"{finding.matches} of {count(matches, 'match')}, played by {plan.player}",
        "In the earlier build": before is not None and count(before, "match"),
        "Seeds": seeds + ", and more in report.json" * (len(finding.seeds) > _MOST_SEEDS),
        "Where": finding.position and place(finding.position),
        "When": moment and f"step {moment.step} of the match with seed {moment.seed}",
        "Cause": finding.cause,
        "Evidence": finding.evidence,
        "To reproduce": moment and f"{replay_command(finding, run)} {secrets}".rstrip(),
        "Replays": moment and on_replays(finding),
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    log = ["", "Log:", finding.log.rstrip()] if finding.log else []
    return "\n".join([title_of(finding, names), "", *lines, *log])


def on_findings(findings: Sequence[Finding]) -> str | None:
    new = sum(finding.fails_the_run for finding in findings)
    return f"The game has {count(new, 'new fault')}." if new else None


def on_faults(findings: Sequence[Finding], matches: int) -> list[str]:
    """A sentence for each of the new, the standing and the fixed faults of the game."""
    groups: dict[str, list[Finding]] = {}
    for finding in (one for one in findings if one.blame == "game"):
        groups.setdefault(_standing_of(finding), []).append(finding)
    sentences = []
    for standing, alike in groups.items():
        told = [_in_brief(finding, matches) for finding in alike[:_MOST_REASONS]]
        more = f"; and {len(alike) - len(told)} more" * (len(alike) > len(told))
        sentences.append(f"{standing}: {'; '.join(told)}{more}.")
    return sentences


def _standing_of(finding: Finding) -> str:
    if finding.is_more_frequent:
        return "More often than before"
    if finding.status == "known":
        return "Still there" if finding.matches else "Not met, but not shown to be fixed"
    return finding.status.capitalize()


def _in_brief(finding: Finding, matches: int) -> str:
    is_counted = finding.matches and finding.kind != "unreached"
    often = f", in {finding.matches} of {count(matches, 'match')}" if is_counted else ""
    before = f" ({finding.matches_before} before)" * finding.is_more_frequent
    return f"{_NOUNS[finding.kind]}{_where(finding)}{often}{before}"


def on_verdict(against: Against, findings: Sequence[Finding]) -> str:
    earlier = against.comparison.build
    if against.verdict == "worse":
        return f"This build is worse than {earlier}."
    faults = [one for one in findings if one.blame == "game"]
    fixed = sum(one.status == "fixed" for one in faults)
    standing = sum(one.status == "known" and one.matches > 0 for one in faults)
    also = [f"fixes {count(fixed, 'fault')}"] * bool(fixed)
    also += [f"still has {count(standing, 'known fault')}"] * bool(standing)
    verdict = {
        "changed": f"This build plays differently from {earlier}, and no worse.",
        "same": f"This build plays the same as {earlier}.",
        "undecided": f"It is undecided whether this build differs from {earlier}.",
    }[against.verdict]
    return f"{verdict} It {' and '.join(also)}." if also else verdict


def reasons_for(against: Against) -> list[str]:
    comparison = against.comparison
    if (more := comparison.more_matches) is not None:
        total = max((change.matches for change in comparison.changes), default=0) + more
        return [
            "It has no new fault and no clear change, but a real one could hide in so few matches.",
            f"About {count(more, 'more match')} of each build would settle it (--matches {total}).",
        ]
    if against.verdict == "same":
        return ["It has no new fault, and no measure moved beyond chance."]
    reasons = [
        f"The earlier run could check {checks}, and this one cannot. That needs {need}."
        for need, checks in by_need(comparison.lost_checks.items()).items()
    ]
    clear = sorted((c for c in comparison.changes if c.direction), key=lambda c: not c.is_worse)
    reasons += [on_change(change, against) for change in clear[:_MOST_REASONS]]
    if comparison.map and comparison.map.is_significant:
        reasons.append(f"{comparison.map.moved:.0%} of the time is spent in other places.")
    return reasons


def by_need(checks: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The checks that lack the same thing, as one list for each."""
    alike: dict[str, list[str]] = {}
    for check, need in checks:
        alike.setdefault(need, []).append(check)
    return {need: ", ".join(names) for need, names in alike.items()}


def on_change(change: Change, against: Against) -> str:
    title, scale = against.titles[change.measure]
    verb = {"lower": "fell", "higher": "rose", None: "went"}[change.direction]
    if not math.isclose(change.difference, change.now - change.before):
        by, seeds = amount(abs(change.difference), scale), count(change.matches, "seed")
        return f"{title} {verb} by {by}, on the {seeds} that both builds played to the end."
    return f"{title} {verb} from {amount(change.before, scale)} to {amount(change.now, scale)}."
