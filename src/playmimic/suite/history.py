"""The folder that holds a suite's builds, each with its report and a run for each job."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from playmimic.core.errors import InputError, too_new
from playmimic.findings.finding import finding_named
from playmimic.recordings.run import JSON_FILE
from playmimic.suite.model import VERSION, BuildName, JobResult, SuiteData, SuiteFinding

JOBS_FOLDER, TREND_FILE = "jobs", "trend.html"
_MAX_NAME = 100
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')  # on any system


class _Versioned(BaseModel):
    suite_version: int


@dataclass
class History:
    folder: Path
    builds: dict[Path, SuiteData]  # the oldest first

    @classmethod
    def read(cls, folder: Path) -> "History":
        builds = {jobs.parent: read_build(jobs.parent) for jobs in folder.glob(f"*/{JOBS_FOLDER}")}
        finished = [(path, data) for path, data in builds.items() if data]
        return cls(folder, dict(sorted(finished, key=lambda pair: pair[1].number)))

    @property
    def next_number(self) -> int:
        return max((data.number for data in self.builds.values()), default=0) + 1

    @property
    def open_findings(self) -> list[SuiteFinding]:
        latest = [*self.builds.values()][-1:]
        return [finding for data in latest for finding in data.findings if finding.is_open]

    def latest_of(self, job: str) -> JobResult | None:
        results = (one for data in reversed(self.builds.values()) for one in data.jobs)
        return next((one for one in results if one.name == job), None)

    def folder_of(self, name: BuildName) -> Path | None:
        return next((at for at, data in self.builds.items() if data.number == name.number), None)

    def run_of(self, name: BuildName | None, job: str) -> Path | None:
        """None once it has been pruned or deleted."""
        folder = name and self.folder_of(name)
        return run if folder and ((run := run_in(folder, job)) / JSON_FILE).exists() else None

    def make_room(self, label: str) -> Path:
        """The folder for a build. An earlier one with this label moves aside, and still counts."""
        folder = self.folder / folder_name(label)
        if earlier := next(
            (at for at in self.builds if folder.exists() and at.samefile(folder)), None
        ):
            names = (folder.with_name(f"{folder.name}~{number}") for number in count(1))
            aside = earlier.rename(next(name for name in names if not name.exists()))
            self.builds = {aside if at == earlier else at: data for at, data in self.builds.items()}
        is_unfinished = (folder / JOBS_FOLDER).is_dir() and not (folder / JSON_FILE).exists()
        is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
        if folder.name == TREND_FILE or not (is_free or is_unfinished):
            raise InputError(f"{folder} is no build of a suite. Give another --build or --out.")
        (folder / JOBS_FOLDER).mkdir(parents=True, exist_ok=True)
        return folder


def folder_name(text: str) -> str:
    return _NOT_IN_A_NAME.sub("-", text[:_MAX_NAME])


def run_in(build: Path, job: str) -> Path:
    return build / JOBS_FOLDER / folder_name(job)


def read_build(folder: Path) -> SuiteData | None:
    """None unless a suite has finished there."""
    with suppress(FileNotFoundError):
        text = (folder / JSON_FILE).read_bytes()
        try:
            if (version := _Versioned.model_validate_json(text).suite_version) > VERSION:
                raise too_new(folder, version, VERSION)
            return SuiteData.model_validate_json(text)
        except ValidationError as error:
            remedy = "Restore it, or move that build's folder out of the history."
            raise InputError(f"{folder / JSON_FILE} is damaged. {remedy}") from error
    return None


def evidence_of(source: Path, name: str | None) -> tuple[Path, str | None]:
    """From a build's folder and a finding's id there, to the run that shows it and its id in that.

    Any other source is given back as it is.
    """
    if not ((source / JOBS_FOLDER).is_dir() and (data := read_build(source))):
        return source, name
    finding = finding_named(data.findings, name, source)
    history = History.read(source.resolve().parent)
    for sighting in finding.sightings:
        if run := history.run_of(sighting, sighting.job):
            return run, sighting.id
    raise InputError(f"The run that showed {finding.id} has been pruned.")
