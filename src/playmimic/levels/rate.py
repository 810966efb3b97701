"""`levels rate`: let each persona play each level many times, and report."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.look_ahead import LookAhead
from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.privacy import masked
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.words import count
from playmimic.explore.routes import RoutePlayer
from playmimic.levels.assess import assess, note_results, prepare_search
from playmimic.levels.calibration import MIN_LEVELS, calibrate
from playmimic.levels.inputs import (
    LevelFile,
    Persona,
    check_levels,
    default_max_steps,
    split_collections,
)
from playmimic.levels.player_results import PlayerResult, read_player_results
from playmimic.levels.preview import MakePreview, Preview
from playmimic.levels.rating import RatedLevel, Rating, mark_changes, mark_spikes
from playmimic.levels.report import (
    PLAYS_FOLDER,
    SOLUTIONS_FOLDER,
    claim_folder,
    read_rating,
    write_rating,
)
from playmimic.levels.search.analysis import AnalyseLevel, Analysis
from playmimic.levels.search.simulator import Method, route_of
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Executor, ExecutorFactory
from playmimic.runner.match import Job, step_limit
from playmimic.runner.rollouts import PlayLevel, Rollouts
from playmimic.runner.worker import GameConfig, WorkerLostError

_MAX_CLIPS, _SOLVER_PLAYS = 24, 5


@dataclass(frozen=True)
class RatingPlan:
    game: GameConfig
    files: dict[str, LevelFile]
    personas: dict[str, Persona]
    seeds: range
    max_steps: int | None = None
    solver: LookAhead | None = None
    search_steps: int = 0
    patience: int | None = None


def rate_levels(
    plan: RatingPlan,
    out: Path,
    make_executor: ExecutorFactory,
    workers: int | None = None,
    against: Path | None = None,
    results: Path | None = None,
) -> Rating:
    earlier = read_rating(against) if against else None
    stale = claim_folder(out)
    if earlier:
        _warn_of_other_changes(plan, earlier)
    with make_executor(plan.game, workers) as executor:
        for player in (*(each.player for each in plan.personas.values()), plan.solver):
            spec = executor.spec(player)
        limit = plan.max_steps or spec.max_steps or default_max_steps(plan.personas.values())
        plan = replace(plan, max_steps=limit, files=split_collections(executor, plan.files))
        real = _read_results(results, plan) if results else {}
        begin_alike = check_levels(executor, plan.files, plan.seeds[0])
        texts, seed = [file.text for file in plan.files.values()], plan.seeds[0]
        method = prepare_search(
            executor,
            plan.personas,
            texts,
            steps=plan.search_steps,
            seed=seed,
            limit=step_limit(spec, limit),
        )
        make_folder(out)
        with lock_folder(out, "rating"):
            levels = _play(
                executor, plan, method, stopped_at=None if limit == spec.max_steps else limit
            )
            if begin_alike and _have_equal_results(levels):
                remark(
                    "The levels differ, yet all began alike and gave the same results. Does the "
                    'game read options["level"] in its reset()?'
                )
            _solve(executor, plan, levels)
            move_names = executor.ask(_move_names)
            executor.close()
            # A game that is opened for pictures may draw at every step.
            with make_executor(replace(plan.game, rendering=True), workers) as rendering:
                previews = _preview(rendering, plan, levels, spec, out.absolute())
            note_results(levels, real)
            calibration = calibrate(levels, real) if real else None
            mark_spikes(levels)
            mark_changes(levels, earlier.levels if earlier else [])
            rating = Rating(
                game=plan.game.name,
                options=dict(plan.game.options),
                personas=list(plan.personas),
                matches=len(plan.seeds),
                seed=seed,
                search_steps=plan.search_steps if method else 0,
                patience=plan.patience,
                move_names=move_names,
                calibration=calibration,
                levels=levels,
            )
            with progress("Writing the report"):
                write_rating(out, rating, spec, previews, earlier)
            for path in stale:
                path.unlink(missing_ok=True)
    return rating


def _read_results(path: Path, plan: RatingPlan) -> dict[str, PlayerResult]:
    if len(real := read_player_results(path, plan.files)) < MIN_LEVELS:
        raise InputError(
            f"{path} has results for {count(len(real), 'level')} of those that are rated, and "
            f"calibration needs {MIN_LEVELS} or more."
        )
    return real


def _move_names(game: Game, heartbeat: Heartbeat) -> tuple[str, ...]:
    return game.action_names()


def _warn_of_other_changes(plan: RatingPlan, earlier: Rating) -> None:
    for what, then, now in (
        ("game", earlier.game, plan.game.name),
        ("--set options", masked(earlier.options), masked(plan.game.options)),
        ("personas", sorted(earlier.personas), sorted(plan.personas)),
    ):
        if then != now:
            remark(
                f"The earlier rating had the {what} {then}, and this one has {now}. A change may "
                "come from that, and not from an edit."
            )


def _run(executor: Executor, title: str, tasks: Mapping[Any, Callable[..., Any]]) -> dict[Any, Any]:
    """Each task's answer, under its key."""
    keys, answers = {id(task): key for key, task in tasks.items()}, {}
    if tasks:
        with progress(title) as advance:
            for task, answer in executor.ask_each(tasks.values()):
                answers[keys[id(task)]] = answer
                advance(len(answers) / len(tasks), f"{len(answers)} of {len(tasks)}")
    return answers


def _play(
    executor: Executor, plan: RatingPlan, method: Method | None, stopped_at: int | None
) -> list[RatedLevel]:
    searches = {
        name: AnalyseLevel(file.text, plan.personas, plan.seeds, method, plan.search_steps)
        for name, file in plan.files.items()
        if method
    }
    analyses, problems = dict.fromkeys(plan.files, Analysis()), {}
    for name, answer in _run(executor, "Searching the levels", searches).items():
        if isinstance(answer, WorkerLostError):
            problems[name] = f"The game {answer.how} while the level was searched."
        else:
            analyses[name] = answer
    tasks = {
        (name, who): PlayLevel(persona.player, file.text, plan.seeds, plan.max_steps)
        for name, file in plan.files.items()
        for who, persona in plan.personas.items()
        if persona.player and who not in analyses[name].plays
    }
    plays = {name: dict(analysis.plays) for name, analysis in analyses.items()}
    for (name, who), answer in _run(executor, "Playing the levels", tasks).items():
        if isinstance(answer, WorkerLostError):
            problems[name] = f"The game {answer.how} while {who} played."
        else:
            plays[name][who] = answer
    told = (each.won[~each.planned] for own in plays.values() for each in own.values())
    has_wins = any(np.isfinite(won).any() for won in told) or _search_tells_wins(analyses.values())
    if not has_wins and not problems:
        remark('The game never gave info["won"], so there are no win rates.')
    levels = []
    for name, own in plays.items():
        level = RatedLevel(name=name)
        if len(own) == len(plan.personas):
            level = assess(
                name, plan.personas, own, analyses[name], has_wins=has_wins, stopped_at=stopped_at
            )
        level.problem = problems.get(name, level.problem)
        levels.append(level)
    return levels


def _search_tells_wins(analyses: Collection[Analysis]) -> bool:
    searched = [each.tells_wins for each in analyses if each.difficulty]
    return any(each.solution for each in analyses) or (bool(searched) and all(searched))


def _have_equal_results(levels: list[RatedLevel]) -> bool:
    first, *others = (level.model_copy(update={"name": ""}) for level in levels)
    return bool(first.plays) and all(other == first for other in others)


def _solve(executor: Executor, plan: RatingPlan, levels: list[RatedLevel]) -> None:
    """Only the levels that are still in doubt."""
    seeds = range(plan.seeds[0], plan.seeds[0] + _SOLVER_PLAYS)
    tasks = {
        index: PlayLevel(plan.solver, file.text, seeds, plan.max_steps, until_won=True)
        for index, file in enumerate(plan.files.values())
        if plan.solver and levels[index].win_rate == 0 and levels[index].winnable is None
    }
    for index, answer in _run(executor, "Looking ahead", tasks).items():
        levels[index].winnable = bool(answer.wins.any()) if isinstance(answer, Rollouts) else None


def _preview(
    executor: Executor, plan: RatingPlan, levels: list[RatedLevel], spec: Spec, out: Path
) -> dict[str, Preview]:
    """Each level's losing play and solution are recorded in `out`."""
    hardest = sorted(
        levels,
        key=lambda level: (level.win_rate or 0) + (not level.winnable and not level.losing_play),
    )[:_MAX_CLIPS]
    game, tasks = plan.game, {}
    header = partial(Header, spec=spec, batch=new_batch(), game=game.name, options={**game.options})
    for index, level in enumerate(levels):
        text, lost, solved = plan.files[level.name].text, None, None
        if (loss := level.losing_play) and (player := plan.personas[loss.persona].player):
            own = header(index=index, seed=loss.seed, level=text, player=loss.persona)
            lost = Job(own, player, out / PLAYS_FOLDER, False, plan.max_steps)
        if way := level.solution:
            own = header(index=index, seed=way.seed, level=text, player="search")
            solver = RoutePlayer(route_of(way.moves, way.seed, text))
            solved = Job(own, solver, out / SOLUTIONS_FOLDER, False, plan.max_steps)
        if level.plays:
            tasks[index] = MakePreview(
                text, plan.seeds[0], lost, solved, level.wrong_move, level in hardest
            )
    previews = {name: Preview(file.text) for name, file in plan.files.items()}
    for index, answer in _run(executor, "Showing how each is won and lost", tasks).items():
        if isinstance(answer, Preview):
            previews[(level := levels[index]).name] = answer
            if level.losing_play and answer.loss:
                level.losing_play.file = f"{PLAYS_FOLDER}/{answer.loss.file}"
            if level.solution and answer.solution:
                file = f"{SOLUTIONS_FOLDER}/{answer.solution.file}"
                level.solution = level.solution.model_copy(update={"file": file})
    return previews
