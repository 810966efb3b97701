"""`playtest`: play matches into a run's folder, triage what went wrong, and report."""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from playmimic.agents.players import Person, PlayerFactory
from playmimic.core.constants import DEFAULT_MATCHES
from playmimic.core.errors import ClusterError, InputError, WontStartError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.words import count
from playmimic.findings.analysis import analyse, load_matches, read_earlier, refuse_an_exploration
from playmimic.findings.builds import KEYFRAMED_MATCHES
from playmimic.findings.replays import replay_session
from playmimic.playtest import pictures, stages
from playmimic.playtest.run_folder import discard, take_over
from playmimic.playtest.same_build import Build, BuildChangedError
from playmimic.recordings.folder import load_some
from playmimic.recordings.run import MATCHES_FOLDER, PAGE_FILE, RunPlan
from playmimic.report.report import Report
from playmimic.report.write import write_report
from playmimic.runner.executor import Executor, ExecutorFactory, Pool
from playmimic.runner.match import Job
from playmimic.runner.monitors.match import Monitoring
from playmimic.runner.monitors.rules import RuleError
from playmimic.runner.viewer import Viewer
from playmimic.runner.worker import GameConfig


class _UnfinishedError(InputError):
    """Matches were interrupted from outside."""


def playtest(
    game: GameConfig,
    player: PlayerFactory,
    run: Path,
    *,
    player_name: str,
    matches: int | None = None,
    seed: int | None = None,
    reference: Path | None = None,
    against: Path | None = None,
    accepted: Path | None = None,
    rules: Path | None = None,
    build: str | None = None,
    job: str | None = None,
    workers: int | None = None,
    max_steps: int | None = None,
    keep_pictures: bool = False,
    overwrite: bool = False,
    watch: bool = False,
    deadline: float = math.inf,
    make_executor: ExecutorFactory = Pool,
) -> Report:
    """Left out, `matches` and `seed` are those of the run that this one is held `against`.

    After the `deadline` no match is begun but the first, and the run is then of those played.
    """
    recordings = load_some(reference) if reference else []
    earlier = read_earlier(against, run).plan if against else None
    shown = watch or isinstance(player, Person)
    matches = matches or (earlier.matches if earlier else DEFAULT_MATCHES)
    if shown and make_executor is not Pool:
        raise InputError("Nobody can play or --watch a match on a --cluster.")
    workers = 1 if matches == 1 else workers
    opened = replace(game, rendering=shown, samples_pictures=True, tracks_loads=True)
    if earlier:
        refuse_an_exploration(earlier, against)
    with make_executor(opened, workers) as executor, ExitStack() as window:
        spec, viewer = executor.spec(player), None
        if shown and isinstance(executor, Pool):
            viewer = window.enter_context(Viewer(executor, game.name, player))
        if recordings:
            stages.warn_if_unlike(recordings[0], spec)
        plan = stages.new_plan(
            game,
            player,
            player_name,
            earlier,
            seed=seed,
            matches=matches,
            max_steps=max_steps,
            reference=reference,
            against=against,
            accepted=accepted,
            rules=rules,
            build=build or None,
            job=job,
            keeps_pictures=keep_pictures,
        )
        monitoring = stages.monitoring_for(plan, executor, spec)
        make_folder(run)
        with lock_folder(run, "playtest"):
            files = Build(run, game, executor, spec)
            plan = take_over(run, plan, files, monitoring, overwrite)
            try:
                pictures.save_first_level(executor, run, plan.seed)
                jobs = _jobs(run, plan, spec, player, monitoring)
                if left := _play(executor, viewer, jobs, plan, files, deadline):
                    plan.model_copy(update={"matches": plan.matches - left}).save(run)
                window.close()
                with replay_session(executor, spec, monitoring) as session:
                    analysis = stages.triage_and_draw(analyse(run), replace(session, player=player))
                executor.close()
            except (BuildChangedError, RuleError):
                executor.close()
                discard(run)
                raise
            except (KeyboardInterrupt, WontStartError, ClusterError, _UnfinishedError):
                executor.close()
                write_report(run)
                remark(f"{run / PAGE_FILE} shows the matches that were played.")
                raise
            return stages.finish(analysis)


def _play(
    executor: Executor,
    viewer: Viewer | None,
    jobs: list[Job],
    plan: RunPlan,
    build: Build,
    deadline: float,
) -> int:
    """Gives the number of matches for which there was no time."""
    begun = done = 0
    in_time = takewhile(lambda job: job is jobs[0] or time.monotonic() < deadline, jobs)
    with progress("Playing") as advance:
        for result in viewer.play(jobs, plan.matches) if viewer else executor.play(in_time):
            build.note(result.loaded)
            begun += 1
            done += result.ending != "interrupted"
            advance(done / len(jobs), f"{done} of {count(len(jobs), 'match')}")
    if viewer and done < len(jobs):
        raise KeyboardInterrupt  # The window was closed, which leaves the run as Ctrl-C does.
    if done < begun:
        raise _UnfinishedError(
            f"{count(begun - done, 'match')} could not be played to the end, as when a window "
            "loses the focus, so the build has not passed. The same call plays them again."
        )
    return len(jobs) - begun


def _jobs(
    run: Path, plan: RunPlan, spec: Spec, player: PlayerFactory, monitoring: Monitoring
) -> list[Job]:
    make_folder(run / MATCHES_FOLDER)
    done = {match.header.index for match in load_matches(run, plan) if match.outcome.was_played_out}
    header = stages.header_for(plan, spec)

    def job(index: int) -> Job:
        own = replace(monitoring, keyframes=index < KEYFRAMED_MATCHES)
        return stages.job_for(run, plan, header.numbered(index, plan.seed), player, own)

    return [job(index) for index in range(plan.matches) if index not in done]
