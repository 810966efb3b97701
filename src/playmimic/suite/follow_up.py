"""Looking for the findings of failed builds, of which a job's baseline knows nothing."""

from collections.abc import Iterator, Mapping, Sequence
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
    faults = [one for one in own if one.matches and one.blame == "game"]
    missed: dict[Path, dict[str, SuiteFinding]] = {}
    for old in history.open_findings:
        for sighting in (one for one in old.sightings if one.job in job.names):
            run = history.run_of(sighting, sighting.job)
            if run and earlier and earlier.folder.samefile(run):
                rechecks = report.analysis.triage.rechecks
                yield old.id, _judged(_by_id(own, sighting.id, old), rechecks)
            elif met := next((one for one in faults if is_same_fault(old, one)), None):
                yield old.id, _judged(met, ())
            elif run:
                missed.setdefault(run, {})[sighting.id] = old
    for run, olds in missed.items():
        yield from _recheck(job, report, run, olds)


def _recheck(
    job: Job, report: Report, run: Path, olds: Mapping[str, SuiteFinding]
) -> Iterator[tuple[str, Finding]]:
    """This run is held against the one that last showed them. `olds` go by their ids there."""
    rechecks = [Recheck(id=name, result=_replay(job, run, name)) for name in olds]
    beside = analyse(report.analysis.run, run)
    told = beside.knowing(beside.triage.model_copy(update={"rechecks": rechecks})).findings
    faults = {one.moment: one for one in report.data.findings if one.blame == "game"}
    for name, old in olds.items():
        now = _by_id(told, name, old)
        now = (now.moment and faults.get(now.moment)) or now.model_copy(update={"moment": None})
        yield old.id, _judged(now, rechecks)


def _judged(finding: Finding, rechecks: Sequence[Recheck]) -> Finding:
    """A fault fails each build until it is fixed or accepted, even if the baseline has it."""
    is_there = finding.matches or Recheck(id=finding.id, result="back") in rechecks
    if is_there and finding.status == "known" and finding.accepted is None:
        return finding.model_copy(update={"status": "new"})
    return finding


def _by_id(findings: Sequence[Finding], name: str, old: Finding) -> Finding:
    """A run leaves out a finding that it shows to have been a false alarm, or shifts its blame."""
    why = "Nothing in this run shows a fault of the game there."
    gone = old.model_copy(update={"status": "fixed", "matches": 0, "moment": None, "evidence": why})
    return next((one for one in findings if (one.id, one.blame) == (name, "game")), gone)


def _replay(job: Job, run: Path, name: str) -> ReplayResult:
    remark(f"No match met {name}, so the one that last showed it is replayed.")
    game = job.game
    overrides = Overrides(game.name, game.options, game.hang_seconds, watch=False, rules=job.rules)
    with suppress(InputError):  # as when the game now has other controls
        return replay(run, name, overrides).result or "unknown"
    return "unknown"
