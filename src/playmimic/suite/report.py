"""A build's one page, with its report.json, junit.xml and summary.md."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from playmimic.core.constants import ACCEPTED_FILE
from playmimic.core.files import write_text
from playmimic.core.privacy import scrub, without_home
from playmimic.core.words import count, printable, quoted
from playmimic.findings.accepted import line_for
from playmimic.recordings.run import JSON_FILE, JUNIT_FILE, PAGE_FILE, SUMMARY_FILE
from playmimic.report import junit, markdown, tickets
from playmimic.report.clips import MAX_CLIPS, Clip, clip_of
from playmimic.report.html import render
from playmimic.report.junit import Case
from playmimic.report.words import on_missed_checks
from playmimic.suite.history import TREND_FILE, History, run_in
from playmimic.suite.job import Outcome
from playmimic.suite.merge import Merged
from playmimic.suite.model import BuildName, SuiteData, SuiteFinding

_MAX_FINDINGS = 100
TONES = {"passed": "fixed", "failed": "fails", "error": "lesser"}


@dataclass(frozen=True)
class SuiteReport:
    data: SuiteData
    folder: Path
    history: History
    outcomes: Sequence[Outcome]
    merged: Sequence[Merged]

    @property
    def headline(self) -> str:
        data, jobs = self.data, count(len(self.data.jobs), "job")
        faults = [one for one in data.findings if one.blame == "game"]
        new = sum(one.fails_the_run for one in faults)
        fixed = sum(one.status == "fixed" for one in faults)
        alike = sum(job.result == data.result for job in data.jobs)
        told = {
            "failed": f"has {count(new, 'new fault')}" if new else f"is worse in {alike} of {jobs}",
            "error": f"could not be tested in {alike} of {jobs}",
            "passed": "passes " + {1: "its job", 2: "both jobs"}.get(alike, f"all {jobs}"),
        }[data.result]
        known = len(faults) - new - fixed
        also = [f"fixes {count(fixed, 'fault')}"] * bool(fixed)
        also += [f"still has {count(known, 'known fault')}"] * bool(known)
        if data.result == "passed" and (open_ := sum(j.verdict == "undecided" for j in data.jobs)):
            told += f", though {count(open_, 'comparison')} left it undecided"
        return f"Build {data.build} {told}." + f" It {' and '.join(also)}." * bool(also)

    @property
    def lead(self) -> list[str]:
        """What went wrong beside the findings."""
        jobs = self.data.jobs
        faulty = {job for one in self.data.findings if one.fails_the_run for job in one.jobs}
        lines = [
            " ".join([f"{job.name}:", job.headline, *job.lead[:2]])
            for job in jobs
            if (job.result != "passed" or job.verdict == "undecided") and job.name not in faulty
        ]
        if baselines := dict.fromkeys(job.against.build for job in jobs if job.against):
            lines.append(f"It was compared with build {' and '.join(baselines)}.")
        if first := [job.name for job in jobs if job.extent and not job.against]:
            which = f" for {quoted(first)}" * (len(first) < len(jobs))
            lines.append(f"No earlier build has passed{which}, so there is none to compare with.")
        return lines

    @property
    def notes(self) -> list[str]:
        """Each once, however many jobs have it."""
        jobs_by_note: dict[str, list[str]] = {}
        for job in self.data.jobs:
            for note in job.notes:
                jobs_by_note.setdefault(note, []).append(job.name)
        missed = [job.not_checked for job in self.data.jobs if job.extent]
        by_none = (
            [kind for kind in missed[0] if all(kind in one for one in missed)] if missed else []
        )
        return [
            *(f"{', '.join(names)}: {note}" for note, names in jobs_by_note.items()),
            *markdown.on_unchecked(by_none),
        ]

    def in_words(self) -> str:
        lines = [self.headline, *(f"  {sentence}" for sentence in self.lead)]
        for one in (one for one in self.data.findings if one.blame == "game"):
            lines.append(f"{one.id} ({one.label}): {one.title}. {self.story_of(one)}")
            if one.fails_the_run:
                lines += [f"  {one.cause or one.evidence}", f"  To see it: {self.command_for(one)}"]
        return "\n".join(map(printable, [*lines, *self.notes]))

    @staticmethod
    def on_error(outcome: Outcome) -> str:
        return printable(f"{outcome.job.name}: {scrub(str(outcome.error))}")

    def story_of(self, finding: SuiteFinding) -> str:
        first, last = finding.first, finding.last
        if not finding.jobs:
            span = f"builds {first.build} to" if first.build != last.build else "build"
            return f"It was in {span} {last.build}."
        since = f", since build {first.build}" * (first.number < self.data.number)
        return f"In {', '.join(finding.jobs)}{since}."

    def command_for(self, finding: SuiteFinding) -> str:
        return tickets.replay_command(finding, self.folder)

    def lines_to_accept(self, finding: SuiteFinding) -> str:
        """Each job may know it by an id of its own."""
        lines = dict.fromkeys(
            line_for(finding.model_copy(update={"id": one.id}), one.job)
            for one in finding.sightings
        )
        return "\n".join(f"{line}  # why it is accepted" for line in lines)

    def link_to(self, build: BuildName, job: str) -> str | None:
        folder = self.history.folder_of(build)
        if not (folder and (page := run_in(folder, job) / PAGE_FILE).exists()):
            return None
        return quote(Path(os.path.relpath(page, self.folder)).as_posix())

    def ticket_for(self, merged: Merged) -> str:
        finding, account = merged
        if account and account.outcome.report:
            told = tickets.ticket(account.finding, account.outcome.report.analysis)
        else:
            told = "\n".join(filter(None, [finding.title, finding.cause, finding.evidence]))
        return f"{told}\n\n{self.story_of(finding)}"

    def write(self) -> None:
        texts = {
            JUNIT_FILE: junit.xml_of(dict(self._junit_suites()), self.data.build),
            SUMMARY_FILE: self._summary(),
            PAGE_FILE: self._page(),
            JSON_FILE: self.data.model_dump_json(indent=2) + "\n",  # It makes the build count.
        }
        for name, text in texts.items():
            write_text(self.folder / name, without_home(text))

    def _junit_suites(self) -> Iterator[tuple[str, list[Case]]]:
        yield (
            "findings",
            [
                Case.of(
                    one.finding, f"{one.finding.title} ({one.finding.label})", self.ticket_for(one)
                )
                for one in self.merged
            ],
        )
        for outcome in self.outcomes:
            job, report = outcome.result, outcome.report
            cases = [Case("job", "The job runs", None if report else "error", job.headline)]
            if report:
                cases += [*junit.checks_of(report), *junit.outcomes_of(report)]
            if job.drift:
                reasons, name = (
                    " ".join(job.drift.reasons),
                    "The build is no worse than an older one",
                )
                cases.append(Case("verdict", name, "failure" if reasons else None, reasons))
            yield f"job {job.name}", cases

    def _summary(self) -> str:
        entries = [
            markdown.Entry(
                one, one.title, f"{one.label}. {self.story_of(one)[:-1]}", self.command_for(one)
            )
            for one in self.data.findings
        ]
        subject = f"suite of {count(len(self.data.jobs), 'job')}"
        return markdown.summary(subject, self.headline, self.lead, entries, self.notes)

    def _page(self) -> str:
        clips = dict(self._clips())
        return render(
            "suite",
            __package__,
            report=self,
            data=self.data,
            merged=self.merged[:_MAX_FINDINGS],
            clips=clips,
            for_script={name: clip.for_script for name, clip in clips.items()},
            tones=TONES,
            on_missed_checks=on_missed_checks,
            accepted_file=ACCEPTED_FILE,
            trend_file=TREND_FILE,
        )

    def _clips(self) -> Iterator[tuple[str, Clip]]:
        """A map is of one job, and so is left to that job's page."""
        for finding, account in self.merged[:MAX_CLIPS]:
            if account and (report := account.outcome.report) and (at := account.finding.moment):
                yield finding.id, clip_of(report.analysis, at, None, with_pictures=True)
