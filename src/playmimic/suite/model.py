"""What a build's report.json holds. docs/reference/report.md describes each field."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from playmimic.compare.estimates import Estimate
from playmimic.compare.verdict import Change, Verdict
from playmimic.core.stored import Stored
from playmimic.findings.finding import Finding
from playmimic.report.measures import Scale

VERSION = 1
Work: TypeAlias = Literal["playtest", "explore"]
Result: TypeAlias = Literal["passed", "failed", "error"]


class BuildName(Stored):
    number: int  # from 1, in the order of testing. A label may be used again.
    build: str


class Sighting(BuildName):
    """The run that last showed a finding."""

    job: str
    id: str  # in that run


class SuiteFinding(Finding):
    title: str
    label: str
    jobs: tuple[str, ...]  # that met it in this build
    sightings: tuple[Sighting, ...]
    first: Sighting
    last: BuildName

    @property
    def is_open(self) -> bool:
        """A fault of the game is followed from build to build until it is fixed."""
        return self.blame == "game" and self.status != "fixed"


class Drift(Stored):
    """A playtest beside that of an older build than its baseline."""

    against: BuildName
    changes: list[Change]  # the significant ones
    reasons: list[str]  # for each fall, in words


class Reading(Stored):
    title: str
    scale: Scale
    estimate: Estimate


class JobResult(Stored):
    name: str
    run: Work
    result: Result
    headline: str
    lead: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    not_checked: dict[str, str] = Field(default_factory=dict)  # kinds, with what each needs
    extent: str = ""  # as "20 matches"
    seconds: float = 0
    verdict: Verdict | None = None
    against: BuildName | None = None
    drift: Drift | None = None
    measures: dict[str, Reading] = Field(default_factory=dict)
    # What the next build is held against:
    baseline: BuildName | None = None
    anchor: BuildName | None = None


class SuiteData(BuildName):
    suite_version: int
    date: datetime
    verdict: Verdict | None
    jobs: list[JobResult]
    findings: list[SuiteFinding]

    @property
    def name(self) -> BuildName:
        return BuildName(number=self.number, build=self.build)

    @property
    def result(self) -> Result:
        results = {job.result for job in self.jobs}
        return "failed" if "failed" in results else "error" if "error" in results else "passed"
