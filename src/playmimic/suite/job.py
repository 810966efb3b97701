"""A job as playmimic.toml lists it, and what comes of it in one build."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from playmimic.findings.finding import Finding
from playmimic.report.report import Report
from playmimic.runner.worker import GameConfig
from playmimic.suite.model import JobResult, Work


class Job(NamedTuple):
    name: str
    run: Work
    game: GameConfig
    play: Callable[..., Report]  # takes `out`, `build`, `job`, `against` and `deadline`
    rules: Path | None = None
    matches: int = 0
    former_names: tuple[str, ...] = ()  # in the last build

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.former_names


@dataclass
class Outcome:
    job: Job
    result: JobResult
    report: Report | None = None
    error: Exception | None = None
    followed: dict[str, Finding] = field(default_factory=dict)  # by the id in the last build
