"""After a search: replaying what it suspects for the detectors, and shrinking what they find."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from playmimic.core.progress import progress
from playmimic.explore.exploration import Exploration, Recorded
from playmimic.explore.explorer import Explorer
from playmimic.explore.routes import Actions, Route
from playmimic.explore.screens import LOCK_UP, WIN
from playmimic.explore.shrink import Shrink, shrink_all
from playmimic.findings.analysis import Analysis, analyse
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Candidate
from playmimic.findings.triage_log import Replay, TriageLog
from playmimic.playtest.search import Search
from playmimic.runner.executor import Executor

_MAX_COVERING, _FIRST_COVERING, _MAX_SHRUNK = 16, 3, 12


def confirm(search: Search, executor: Executor) -> Analysis:
    explorer, run = search.explorer, search.recorder.run
    if not explorer or search.stored.way_back == "none":
        return analyse(run)  # Its matches were recorded as they were played.
    _record(search, executor, [*_routes(search.stored, explorer, search.steps_left)])
    analysis = analyse(run)
    plans = (_plan(one, search.stored, explorer) for one in analysis.candidates)
    if not (tails := dict(islice(filter(None, plans), _MAX_SHRUNK))):
        return analysis
    routes = []
    with progress("Shrinking the findings") as advance:
        for task, route in shrink_all([*tails], executor, Actions(explorer.spec)):
            routes.append(route.then(*tails[task].holds))
            advance(len(routes) / len(tails))
    files = _record(search, executor, sorted(routes), in_fresh_processes=True)
    analysis = analyse(run)
    replays = (
        Replay(
            file=file, step=one.step, subject=candidate.subject, reproduced=True, divergence=None
        )
        for candidate in analysis.candidates
        for one in candidate.incidents
        if (file := one.trajectory.file) in files
    )
    (log := TriageLog().adding("replays", *replays)).save(run)
    return analysis.knowing(log)


def _routes(stored: Exploration, explorer: Explorer, steps: float) -> Iterator[Route]:
    """All that may show a fault. Then, within the steps, each seed's win and the other places."""
    wins = sorted((s for s in stored.suspects if s.kind == WIN), key=lambda one: one.route.steps)
    yield from (suspect.route for suspect in stored.suspects if suspect.kind not in (WIN, LOCK_UP))
    yield from (probe.route for probe in stored.probes if probe.result == "ran out")
    for route in {win.what: win.route for win in reversed(wins)}.values():
        steps -= route.steps
        yield route
    covering = [*islice(explorer.coverage.covering_routes(explorer.tree), _MAX_COVERING)]
    first, others = covering[:_FIRST_COVERING], covering[_FIRST_COVERING:]
    for route in (*first, *{win.where: win.route for win in reversed(wins)}.values(), *others):
        if route.steps <= steps:
            steps -= route.steps
            yield route


def _record(
    search: Search, executor: Executor, routes: Sequence[Route], *, in_fresh_processes: bool = False
) -> set[str]:
    jobs = {
        route: replace(search.recorder.job(route), needs_fresh_process=in_fresh_processes)
        for route in dict.fromkeys(routes)
    }
    title = "Replaying them in fresh processes" if in_fresh_processes else "Replaying what it met"
    with progress(title) as advance:
        search.recorder.play(executor, [*jobs.values()], advance)
    recorded = [Recorded(route, job.path.name) for route, job in jobs.items()]
    search.store(recorded=(*search.stored.recorded, *recorded))
    return {one.file for one in recorded}


def _plan(
    candidate: Candidate, stored: Exploration, explorer: Explorer
) -> tuple[Shrink, Route] | None:
    """What to shrink, and the part of the route that follows it unchanged."""
    detector, incident = DETECTORS[candidate.kind], candidate.typical
    if not (detector.is_shrunk and incident.step and incident.place) and not detector.screen:
        return None
    whole = Route.of(incident.trajectory.match, explorer.spec)
    task = Shrink(explorer.setup, whole.cut(0, incident.step), patience=explorer.patience)
    if not detector.screen:
        return task, whole.cut(incident.step, incident.until)
    files = {one.trajectory.file for one in candidate.incidents}
    suspects = [
        one
        for one in stored.suspects
        if one.kind == detector.screen and stored.file_of(one.route) in files
    ]
    if candidate.is_flaky or not suspects:
        return None
    told = candidate.message, *candidate.details.values()  # One match may show several of a kind.
    best = min(
        suspects, key=lambda s: (s.what not in told and s.message not in told, s.route.steps)
    )
    task = replace(task, route=best.route, cause=best[:2], is_fatal=best.ends_the_worker)
    return task, Route(best.route.seed)
