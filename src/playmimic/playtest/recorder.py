"""Playing routes from the start, as recorded matches of an exploration's run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from playmimic.core.progress import Advance
from playmimic.core.spec import Spec
from playmimic.explore.routes import Route, RoutePlayer
from playmimic.findings.analysis import load_matches
from playmimic.playtest.same_build import Build
from playmimic.playtest.stages import header_for, job_for
from playmimic.recordings.match import Match
from playmimic.recordings.run import RunPlan
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job
from playmimic.runner.monitors.match import Monitoring


class RouteRecorder:
    def __init__(
        self, run: Path, plan: RunPlan, spec: Spec, monitoring: Monitoring, build: Build
    ) -> None:
        self.run, self.plan, self.spec = run, plan, spec
        self.monitoring, self.build = monitoring, build
        indices = (match.header.index for match in load_matches(run, plan))
        self.next_index = max(indices, default=-1) + 1

    def job(self, route: Route) -> Job:
        own = {"index": self.next_index, "seed": route.seed, "level": route.level}
        header = header_for(self.plan, self.spec).model_copy(update=own)
        self.next_index += 1
        job = job_for(self.run, self.plan, header, RoutePlayer(route), self.monitoring)
        return replace(job, max_steps=max(route.steps, 1))

    def play(
        self, executor: Executor, jobs: Sequence[Job], advance: Advance | None = None
    ) -> list[Match]:
        """In the order of the jobs."""
        for done, result in enumerate(executor.play(jobs), start=1):
            self.build.note(result.loaded)
            if advance:
                advance(done / len(jobs))
        return [Match(job.path) for job in jobs if job.path.exists()]
