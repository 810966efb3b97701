"""A finding in a reader's words: its title, its label, and the ticket that tells all of it."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from playmimic.core.privacy import masked, missing_secrets, without_home
from playmimic.core.words import count, level_in_words
from playmimic.findings.analysis import Analysis
from playmimic.findings.detector import Context
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding
from playmimic.findings.trajectory import visiting
from playmimic.recordings.run import RunPlan

_BLAMES = {"game": "the game's fault", "unclear": "fault unclear", "bot": "the {}'s fault"}
_MAX_NAMED, _MAX_SEEDS = 3, 200


def place(point: Sequence[float]) -> str:
    digits = ".4g" if max(map(abs, point)) < 1e4 else ".0f"
    named = zip(("x", "y", "height"), point, strict=False)
    return ", ".join(f"{name} {along:{digits}}" for name, along in named)


def where_in(level: str | None, position: Sequence[float] | None) -> str:
    parts = (
        level is not None and f"in {level_in_words(level)}",
        position and f"at {place(position)}",
    )
    return " ".join(part for part in parts if isinstance(part, str))


def _where(finding: Finding) -> str:
    if finding.is_scattered and finding.position:
        level = f" in {level_in_words(finding.level)}" if finding.level is not None else ""
        return f" at scattered places such as {place(finding.position)}{level}"
    where = f" {where_in(finding.level, finding.coordinates)}".rstrip()
    return where if finding.position else where + DETECTORS[finding.kind].without_place


def how_often(finding: Finding, context: Context) -> str:
    """Of a fault at one place, only the matches that came to its level could meet it."""
    came = len(visiting(finding.level, context.now))
    if finding.is_scattered or not finding.matches <= came < len(context.now):
        return f"{finding.matches} of {count(len(context.now), 'match')}"
    return f"{finding.matches} of the {count(came, 'match')} that came to its level"


def title_of(finding: Finding, player: str) -> str:
    return DETECTORS[finding.kind].title_of(finding, player) + _where(finding)


def label_of(finding: Finding, player: str) -> str:
    """Its status and its blame."""
    status: str = "accepted" if finding.accepted is not None else finding.status
    status += " but more frequent" * finding.is_more_frequent
    status += " but not met" * (finding.status == "known" and not finding.matches)
    status += ", flaky" * finding.is_flaky
    return f"{status}, {_BLAMES[finding.blame].format(player)}"


def on_replays(finding: Finding) -> str:
    if not (replays := finding.replays):
        return "No replay was tried." if DETECTORS[finding.kind].max_replays else ""
    rate = f"It came back in {replays.reproduced} of {count(replays.tried, 'replay')}."
    if not replays.divergence:
        return rate
    return f"{rate} The game does not repeat: {replays.divergence}."


def replay_command(finding: Finding, run: Path) -> str:
    """It works from any folder."""
    folder = without_home(run.resolve().as_posix())
    return shlex.join(["playmimic", "replay", folder, finding.id])


def options_of(plan: RunPlan) -> list[str]:
    shown = masked(plan.options).items()
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in shown]


def ticket(finding: Finding, analysis: Analysis) -> str:
    """Plain text, which every bug tracker takes."""
    plan, run, player = analysis.plan, analysis.run, analysis.context.player
    moment, before = finding.moment, finding.matches_before
    secrets = missing_secrets(masked(plan.options))
    seeds = ", ".join(map(str, sorted(finding.seeds)[:_MAX_SEEDS]))
    often = how_often(finding, analysis.context)
    facts = {
        "Build": plan.build,
        "Game": " ".join([plan.game, *options_of(plan)]),
        "Finding": f"{finding.id} ({label_of(finding, player)})",
        "How often": not plan.budget and f"{often}, played by {plan.player}",
        "In the earlier build": before is not None and count(before, "match"),
        "Seeds": seeds + ", and more in report.json" * (len(finding.seeds) > _MAX_SEEDS),
        "Level": finding.level,
        "Where": finding.coordinates and place(finding.coordinates),
        "When": moment and f"step {moment.step} of the match with seed {moment.seed}",
        "Cause": finding.cause,
        "Evidence": finding.evidence,
        "To reproduce": moment and f"{replay_command(finding, run)} {secrets}".rstrip(),
        "Replays": moment and on_replays(finding),
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    log = ["", "Log:", finding.log.rstrip()] if finding.log else []
    steps = [f"{number}. {line}" for number, line in enumerate(finding.inputs, start=1)]
    steps = ["", "Steps, from the start of that match:", *steps] if steps else []
    return "\n".join([title_of(finding, player), "", *lines, *steps, *log])


def on_faults(findings: Sequence[Finding], context: Context) -> list[str]:
    """A sentence for each of the new, the standing and the fixed faults of the game."""
    groups: dict[str, list[Finding]] = {}
    for finding in (one for one in findings if one.blame == "game"):
        groups.setdefault(_standing_of(finding), []).append(finding)
    sentences = []
    for standing, alike in groups.items():
        told = [_in_brief(finding, context) for finding in alike[:_MAX_NAMED]]
        more = f"; and {len(alike) - len(told)} more" * (len(alike) > len(told))
        sentences.append(f"{standing}: {'; '.join(told)}{more}.")
    return sentences


def _standing_of(finding: Finding) -> str:
    if finding.is_more_frequent:
        return "More often than before"
    if finding.status == "known":
        return "Still there" if finding.matches else "Not met, but not shown to be fixed"
    return finding.status.capitalize()


def _in_brief(finding: Finding, context: Context) -> str:
    is_counted = finding.matches and DETECTORS[finding.kind].is_per_match
    is_counted = is_counted and not context.exploration
    often = f", in {how_often(finding, context)}" if is_counted else ""
    before = f" ({finding.matches_before} before)" * finding.is_more_frequent
    return f"{DETECTORS[finding.kind].noun_of(finding)}{_where(finding)}{often}{before}"
