"""Removing the recordings of old builds. Their pages and figures stay."""

from collections.abc import Iterator
from pathlib import Path

from playmimic.playtest.run_folder import discard
from playmimic.recordings.run import PAGE_FILE, PLAN_FILE
from playmimic.suite.history import History, run_in
from playmimic.suite.model import BuildName


def prune(history: History, keep: int) -> None:
    """Every run of the newest `keep` builds is kept, and each older one that is still needed."""
    needed = {history.run_of(*each) for each in _needed(history)}
    for folder, data in [*history.builds.items()][:-keep]:
        for run in (run_in(folder, job.name) for job in data.jobs):
            if run not in needed and (run / PLAN_FILE).exists():
                _empty(run)


def _needed(history: History) -> Iterator[tuple[BuildName | None, str]]:
    """Baselines, anchors, and the first and last runs that show an open finding."""
    results = {
        (data.number, job.name): job for data in history.builds.values() for job in data.jobs
    }
    for name, job in {job.name: job for job in results.values()}.items():
        yield from ((job.baseline, name), (job.anchor, name))
    for finding in history.open_findings:
        for sighting in finding.first, *finding.sightings:
            yield sighting, sighting.job
            if then := results.get((sighting.number, sighting.job)):
                yield then.against, then.name  # Some kinds are replayed by comparing with it.


def _empty(run: Path) -> None:
    discard(run, but=PAGE_FILE)
    (run / PLAN_FILE).unlink()
