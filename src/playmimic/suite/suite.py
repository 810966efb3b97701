"""`suite`: run every job on a build within a time budget, and add that build to the history."""

import math
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from playmimic.compare.verdict import Verdict
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.privacy import masked
from playmimic.core.progress import remark
from playmimic.core.words import printable
from playmimic.recordings.run import read_plan
from playmimic.suite.history import History
from playmimic.suite.job import Job, Outcome
from playmimic.suite.merge import merge
from playmimic.suite.model import VERSION, BuildName, SuiteData
from playmimic.suite.prune import prune
from playmimic.suite.report import SuiteReport
from playmimic.suite.run_job import run_job, unplayed
from playmimic.suite.trend import refuse_to_replace, write_trend

_SHARE_TO_PLAY = 0.7  # of a job's time. The rest is for replaying findings, and for the report.
_VERDICTS: tuple[Verdict, ...] = "worse", "changed", "undecided", "same"  # the gravest first


def run_suite(
    jobs: Sequence[Job],
    label: str,
    out: Path,
    *,
    minutes: float | None,
    keep: int,
    new_baseline: bool,
) -> SuiteReport:
    end = time.monotonic() + 60 * (minutes or math.inf)
    # A playtest ends by itself, and so leaves the time that it does not need to the explorations.
    jobs = sorted(jobs, key=lambda job: job.run == "explore")
    make_folder(out)
    with lock_folder(out, "suite"):
        history, outcomes = History.read(out), list[Outcome]()
        refuse_to_replace(history)
        build, folder = BuildName(number=history.next_number, build=label), history.make_room(label)
        jobs = [_with_former_names(job, jobs, history) for job in jobs]
        try:
            for done, job in enumerate(jobs):
                remark(printable(f"Job {done + 1} of {len(jobs)}: {job.name}"))
                now = time.monotonic()
                deadline = now + _SHARE_TO_PLAY * (end - now) / (len(jobs) - done)
                outcomes.append(run_job(job, build, folder, history, deadline, new_baseline))
        except KeyboardInterrupt:
            why = "The suite was stopped before this job had finished."
            outcomes += [unplayed(job, history, why) for job in jobs[len(outcomes) :]]
            _publish(outcomes, build, folder, history)
            raise
        report = _publish(outcomes, build, folder, history)
        prune(history, keep)
        return report


def _with_former_names(job: Job, jobs: Sequence[Job], history: History) -> Job:
    """A job that is gone leaves its open findings to those that play the same game."""
    names, former = {one.name for one in jobs}, set()
    for sighting in (one for finding in history.open_findings for one in finding.sightings):
        if sighting.job not in names and (run := history.run_of(sighting, sighting.job)):
            plan = read_plan(run)
            if (plan.game, masked(plan.options)) == (job.game.name, masked(job.game.options)):
                former.add(sighting.job)
    return job._replace(former_names=(*former,))


def _publish(
    outcomes: Sequence[Outcome], build: BuildName, folder: Path, history: History
) -> SuiteReport:
    merged = merge(outcomes, history.open_findings, build)
    verdicts = {outcome.result.verdict for outcome in outcomes}
    history.builds[folder] = data = SuiteData(
        **dict(build),
        suite_version=VERSION,
        date=datetime.now().astimezone(),
        verdict=next((verdict for verdict in _VERDICTS if verdict in verdicts), None),
        jobs=[outcome.result for outcome in outcomes],
        findings=[one.finding for one in merged],
    )
    (report := SuiteReport(data, folder, history, outcomes, merged)).write()
    write_trend(history)
    return report
