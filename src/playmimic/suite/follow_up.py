"""Looking for the findings of failed builds, of which a job's baseline knows nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.progress import remark
from playmimic.findings.analysis import analyse
from playmimic.findings.finding import Finding
from playmimic.findings.triage_log import Recheck, ReplayResult
from playmimic.playtest.replay import Overrides, replay
from playmimic.report.report import Report
from playmimic.suite.history import History
from playmimic.suite.job import Job
from playmimic.suite.matching import is_same_fault
from playmimic.suite.model import SuiteFinding


def follow_up(job: Job, report: Report, history: History) -> Iterator[tuple[str, Finding]]:
    """What has become of each open finding that this job has met, by its id in the last build."""
    earlier, own = report.analysis.earlier, report.data.findings
    missed: dict[Path, dict[str, SuiteFinding]] = {}
    for old in history.open_findings:
        for sighting in (one for one in old.sightings if one.job == job.name):
            run = history.run_of(sighting, job.name)
            if run and earlier and earlier.folder.samefile(run):
                yield old.id, _by_id(own, sighting.id, old)
            elif met := next((one for one in own if one.matches and is_same_fault(old, one)), None):
                yield old.id, met
            elif run:
                missed.setdefault(run, {})[sighting.id] = old
    for run, olds in missed.items():
        results = {name: _replay(job, run, name) for name in olds}
        beside = analyse(report.analysis.run, run)
        rechecks = [Recheck(id=name, result=result) for name, result in results.items()]
        told = beside.knowing(beside.triage.model_copy(update={"rechecks": rechecks})).findings
        tolerated = {*report.data.accepted, *(one.id for one in own)}
        for name, old in olds.items():
            now = _by_id(told, name, old)
            now = next((one for one in own if now.moment and one.moment == now.moment), now)
            is_there = now.status != "fixed" and (now.matches or results[name] == "back")
            if is_there and now not in own and name not in tolerated:
                now = now.model_copy(update={"status": "new", "moment": None})
            yield old.id, now


def _by_id(findings: Sequence[Finding], name: str, old: Finding) -> Finding:
    """A run leaves out a finding that it shows to have been a false alarm."""
    why = "This run has no sign of it, and nothing to show that it was a fault."
    gone = old.model_copy(update={"status": "fixed", "matches": 0, "moment": None, "evidence": why})
    return next((one for one in findings if one.id == name), gone)


def _replay(job: Job, run: Path, name: str) -> ReplayResult:
    remark(f"No match met {name}, so the one that last showed it is replayed.")
    game = job.game
    overrides = Overrides(game.name, game.options, game.hang_seconds, watch=False, rules=job.rules)
    with suppress(InputError):  # as when the game now has other controls
        return replay(run, name, overrides).result or "unknown"
    return "unknown"
