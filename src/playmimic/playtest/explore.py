"""`explore`: search a game for situations, confirm what went wrong in them, and report."""

import math
import time
from dataclasses import replace
from pathlib import Path

from playmimic.agents.players import BotPlayer
from playmimic.core.constants import EXPLORE_MINUTES
from playmimic.core.differences import channel_difference
from playmimic.core.errors import ClusterError, WontStartError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.explore.exploration import Exploration
from playmimic.explore.explorer import Limit
from playmimic.explore.schedule import Precedent
from playmimic.findings.analysis import earlier_run_of, load_matches, read_earlier
from playmimic.findings.replays import replay_session
from playmimic.playtest import pictures, stages
from playmimic.playtest.confirm import confirm
from playmimic.playtest.recorder import RouteRecorder
from playmimic.playtest.run_folder import discard, take_over
from playmimic.playtest.same_build import Build, BuildChangedError
from playmimic.playtest.search import Search
from playmimic.recordings.folder import load_some
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, TRIAGE_FILE, Budget, RunPlan
from playmimic.report.report import Report
from playmimic.runner.executor import ExecutorFactory, Pool
from playmimic.runner.monitors.rules import RuleError
from playmimic.runner.worker import GameConfig

EXPLORER = "explorer"
_LEAST_SECONDS = 3  # of a search whose deadline has passed while the game was starting


def explore(
    game: GameConfig,
    run: Path,
    *,
    bot: Path | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    reference: Path | None = None,
    against: Path | None = None,
    accepted: Path | None = None,
    rules: Path | None = None,
    build: str | None = None,
    job: str | None = None,
    workers: int | None = None,
    max_steps: int | None = None,
    overwrite: bool = False,
    deadline: float = math.inf,
    make_executor: ExecutorFactory = Pool,
) -> Report:
    """The search ends by the `deadline`, whatever its own budget."""
    recordings = load_some(reference) if reference else []
    earlier = read_earlier(against, run).plan if against else None
    player = BotPlayer(bot.absolute()) if bot else None
    opened = replace(game, samples_pictures=True, tracks_loads=True)
    with make_executor(opened, workers) as executor:
        spec = executor.spec(player)
        if recordings:
            stages.warn_if_unlike(recordings[0], spec)
        plan = stages.new_plan(
            game,
            player,
            str(bot or EXPLORER),
            earlier,
            seed=seed,
            matches=0,
            budget=Budget(minutes=minutes, steps=steps),
            max_steps=max_steps,
            reference=reference,
            against=against,
            accepted=accepted,
            rules=rules,
            build=build or None,
            job=job,
        )
        monitoring = stages.monitoring_for(plan, executor, spec)
        make_folder(run)
        with lock_folder(run, "exploration"):
            files = Build(run, game, executor, spec)
            plan = take_over(run, plan, files, monitoring, overwrite)
            resumed = _resume(run, plan)
            recorder = RouteRecorder(run, plan, spec, monitoring, files)
            search = Search(recorder, executor, _precedent(run, plan, spec), player, resumed)
            try:
                pictures.save_first_level(executor, run, plan.seed)
                with progress("Exploring") as advance:
                    search.run(_limit(plan, resumed, deadline), advance)
                executor.close()  # The search has left its games in any state.
                with (
                    make_executor(opened, workers) as fresh,
                    replay_session(fresh, spec, monitoring) as session,
                ):
                    analysis = stages.triage_and_draw(confirm(search, fresh), session)
            except (BuildChangedError, RuleError):
                executor.close()
                discard(run)
                raise
            except (KeyboardInterrupt, WontStartError, ClusterError):
                if not overwrite:
                    remark(f"The search so far is kept in {run}. The same call carries on with it.")
                raise
            return stages.finish(analysis)


def _resume(run: Path, plan: RunPlan) -> Exploration:
    """What was confirmed after an earlier search is confirmed anew after this one."""
    resumed = Exploration.read(run)
    make_folder(run / MATCHES_FOLDER)
    for match in load_matches(run, plan):
        if match.path.name not in resumed.played:
            match.path.unlink()
    (run / TRIAGE_FILE).unlink(missing_ok=True)
    return resumed.model_copy(update={"recorded": ()})


def _limit(plan: RunPlan, resumed: Exploration, deadline: float) -> Limit:
    assert plan.budget
    is_bounded = plan.budget.steps or math.isfinite(deadline)
    minutes = plan.budget.minutes or (math.inf if is_bounded else EXPLORE_MINUTES)
    now = time.monotonic()
    own = now + 60 * minutes - resumed.seconds
    return Limit(plan.budget.steps or math.inf, min(own, max(deadline, now + _LEAST_SECONDS)))


def _precedent(run: Path, plan: RunPlan, spec: Spec) -> Precedent:
    def fits(match: Match) -> bool:
        differ = channel_difference(match.spec.action, spec.action, noun="", we="", they="")
        return len(match) > 0 and not differ

    recordings = [*filter(fits, load_some(plan.reference))] if plan.reference else []
    if not (folder := earlier_run_of(plan)):
        return Precedent(spec, recordings)
    earlier = read_earlier(folder, run)
    matches = [*filter(fits, load_matches(folder, earlier.plan))]
    open_faults = (one for one in earlier.report.findings if one.blame != "bot")
    files = {one.moment.file for one in open_faults if one.moment}
    # Its routes hold the controls in the order that its own game had them.
    is_usable = earlier.plan.budget and matches and matches[0].spec.action == spec.action
    return Precedent(
        spec,
        recordings,
        matches,
        Exploration.read(folder) if is_usable else None,
        [match for match in matches if match.path.name in files],
    )
