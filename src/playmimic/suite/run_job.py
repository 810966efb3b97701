"""Running one job on one build, against its baseline and against its anchor."""

import time
from collections.abc import Iterator
from pathlib import Path

from playmimic.compare.estimates import Estimate
from playmimic.compare.verdict import MAIN_MEASURES
from playmimic.core.errors import BotError, InputError, describe
from playmimic.core.privacy import scrub
from playmimic.core.words import count
from playmimic.findings.analysis import analyse, read_earlier
from playmimic.report import words
from playmimic.report.report import Report
from playmimic.report.verdict import compare_builds
from playmimic.report.write import warnings_on
from playmimic.suite.follow_up import follow_up
from playmimic.suite.history import History, run_in
from playmimic.suite.job import Job, Outcome
from playmimic.suite.model import BuildName, Drift, JobResult, Reading

_MAX_EVENTS = 6


def run_job(
    job: Job, build: BuildName, folder: Path, history: History, deadline: float, is_adopted: bool
) -> Outcome:
    """`is_adopted` makes this run the baseline and the anchor, whatever it shows."""
    began, last = time.monotonic(), _last_result(job, history)
    baseline = history.run_of(last.baseline, job.name)
    try:
        if last.baseline and not (baseline or is_adopted):
            raise InputError(
                f'Its baseline, the run of build "{last.baseline.build}", is gone. Restore it, or '
                "start anew from this build with --new-baseline."
            )
        run = run_in(folder, job.name)
        report = job.play(
            out=run, build=build.build, job=job.name, against=baseline, deadline=deadline
        )
        followed = dict(follow_up(job, report, history))
        drift, keeps_anchor = _drift(job, report, last.anchor, history)
    except (InputError, BotError) as error:
        return unplayed(job, history, scrub(describe(error)), error)

    is_back = any(one.fails_the_run for one in followed.values())
    fails = report.fails or is_back or bool(drift and drift.reasons)
    failure = next((BotError(one.cause) for one in report.data.bot_failures), None)
    played, earlier = report.analysis.plan.matches, report.analysis.earlier
    is_too_short = played < min(job.matches, earlier.plan.matches if earlier else 0)
    is_baseline = not failure and (is_adopted or not (fails or is_too_short))
    is_anchor = is_baseline and job.run == "playtest" and (is_adopted or not keeps_anchor)
    headline, *lead = _in_words(report, drift, is_back)
    result = JobResult(
        name=job.name,
        run=job.run,
        result="failed" if fails else "error" if failure else "passed",
        headline=headline,
        lead=tuple(lead),
        notes=(*_limits(job, report, last.anchor, history), *warnings_on(report)),
        not_checked=report.analysis.missed_checks,
        extent=_extent(report),
        seconds=time.monotonic() - began,
        verdict="worse" if fails and not report.fails else report.data.verdict,
        against=last.baseline if baseline else None,
        drift=drift,
        measures=dict(_measures(report)),
        baseline=build if is_baseline else last.baseline,
        anchor=build if is_anchor else last.anchor,
    )
    return Outcome(job, result, report, failure, followed)


def unplayed(job: Job, history: History, why: str, error: Exception | None = None) -> Outcome:
    return Outcome(
        job, _last_result(job, history).model_copy(update={"headline": why}), error=error
    )


def _last_result(job: Job, history: History) -> JobResult:
    """With only what is handed on. A job of another kind begins anew."""
    blank = JobResult(name=job.name, run=job.run, result="error", headline="")
    if (last := history.latest_of(job.name)) and last.run == job.run:
        return blank.model_copy(update={"baseline": last.baseline, "anchor": last.anchor})
    return blank


def _in_words(report: Report, drift: Drift | None, is_back: bool) -> list[str]:
    """The headline, and then the lead. The findings are told elsewhere."""
    data, falls = report.data, drift.reasons if drift else []
    lead = report.lead_without_faults
    if report.fails:
        return [report.headline, *lead, *falls]
    if drift and falls:
        return [f"In small steps, the game has become worse than {drift.against.build}.", *falls]
    if is_back:
        return ["A fault of an earlier build is still there, and has not been accepted."]
    if data.bot_failures:
        return [f"The player failed: {data.bot_failures[0].cause}"]
    if report.against or data.coverage:
        return [report.headline, *lead]
    return ["The playtest found no new fault of the game.", *lead]


def _drift(
    job: Job, report: Report, anchor: BuildName | None, history: History
) -> tuple[Drift | None, bool]:
    """With whether the anchor stays. A better run, a far fuller one or a new bot replaces it."""
    analysis = report.analysis
    if not (anchor and (folder := history.run_of(anchor, job.name))):
        return None, False
    older = read_earlier(folder, analysis.run)
    if not older.plan.has_player_of(analysis.plan):
        return None, False
    is_the_baseline = analysis.earlier and analysis.earlier.folder.samefile(folder)
    compared = report.against if is_the_baseline else None
    compared = compared or compare_builds(analyse(analysis.run, folder), older)
    changes = [one for one in compared.comparison.changes if one.direction]
    falls = [one for one in changes if one.is_worse]
    is_better = not falls and any(one.measure in MAIN_MEASURES for one in changes)
    reasons = [f"Since {anchor.build}: {words.on_change(one, compared)}" for one in falls]
    drift = None if is_the_baseline else Drift(against=anchor, changes=changes, reasons=reasons)
    return drift, not (is_better or analysis.plan.matches >= 2 * older.plan.matches)


def _limits(job: Job, report: Report, anchor: BuildName | None, history: History) -> Iterator[str]:
    if anchor and not history.run_of(anchor, job.name):
        yield f"The run of build {anchor.build} is gone, so small steps down count from here."
    if (played := report.analysis.plan.matches) < job.matches:
        yield f"There was time for only {played} of its {count(job.matches, 'match')}."


def _extent(report: Report) -> str:
    coverage = report.data.coverage
    return (
        count(coverage.places, "situation")
        if coverage
        else count(len(report.data.matches), "match")
    )


def _measures(report: Report) -> Iterator[tuple[str, Reading]]:
    """An exploration's matches were picked for what they show, so their averages mean nothing."""

    def plain(title: str, value: float) -> Reading:
        return Reading(title=title, scale="count", estimate=Estimate(value, None, 1))

    if coverage := report.data.coverage:
        yield "places", plain("Situations", coverage.places)
    else:
        main = [one for one in report.measures if one.key in (*MAIN_MEASURES, "kills")]
        for one in *main, *[one for one in report.measures if one.event][:_MAX_EVENTS]:
            if one.tested:
                yield (
                    one.key,
                    Reading(title=one.title, scale=one.scale, estimate=one.tested.estimate),
                )
    if cost := report.data.step_cost:
        yield "step_cost", plain("Milliseconds a step", 1000 * cost.median)
