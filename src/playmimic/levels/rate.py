"""`levels rate`: let each persona play each level many times, and report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.look_ahead import LookAhead
from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.privacy import masked
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.words import count
from playmimic.levels.calibration import MIN_LEVELS, calibrate
from playmimic.levels.inputs import LevelFile, Persona, check_levels, default_max_steps
from playmimic.levels.player_results import read_player_results
from playmimic.levels.preview import Preview, make_preview
from playmimic.levels.rating import RatedLevel, Rating, mark_changes, mark_spikes, rate_level
from playmimic.levels.report import PLAYS_FOLDER, claim_folder, read_rating, write_rating
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Executor, ExecutorFactory
from playmimic.runner.match import Job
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


def rate_levels(
    plan: RatingPlan,
    out: Path,
    make_executor: ExecutorFactory,
    workers: int | None = None,
    against: Path | None = None,
    results: Path | None = None,
) -> Rating:
    earlier = read_rating(against) if against else None
    real = read_player_results(results, plan.files) if results else {}
    if results and len(real) < MIN_LEVELS:
        raise InputError(
            f"{results} has results for {count(len(real), 'level')} of those that are rated, and "
            f"calibration needs {MIN_LEVELS} or more."
        )
    stale = claim_folder(out)
    if earlier:
        _warn_of_other_changes(plan, earlier)
    with make_executor(plan.game, workers) as executor:
        for player in (*(each.player for each in plan.personas.values()), plan.solver):
            spec = executor.spec(player)
        limit = plan.max_steps or spec.max_steps or default_max_steps(plan.personas.values())
        plan = replace(plan, max_steps=limit)
        begin_alike = check_levels(executor, plan.files, plan.seeds[0])
        make_folder(out)
        with lock_folder(out, "rating"):
            levels = _play(executor, plan, stopped_at=None if limit == spec.max_steps else limit)
            if begin_alike and _have_equal_results(levels):
                remark(
                    "The levels differ, yet all began alike and gave the same results. Does the "
                    'game read options["level"] in its reset()?'
                )
            _solve(executor, plan, levels)
            executor.close()
            # A game that is opened for pictures may draw at every step.
            with make_executor(replace(plan.game, rendering=True), workers) as rendering:
                previews = _preview(rendering, plan, levels, spec, out.absolute() / PLAYS_FOLDER)
            mark_spikes(levels)
            mark_changes(levels, earlier.levels if earlier else [])
            rating = Rating(
                game=plan.game.name,
                options=dict(plan.game.options),
                personas=list(plan.personas),
                matches=len(plan.seeds),
                seed=plan.seeds[0],
                calibration=calibrate(levels, real) if real else None,
                levels=levels,
            )
            with progress("Writing the report"):
                write_rating(out, rating, spec, previews, earlier)
            for path in stale:
                path.unlink(missing_ok=True)
    return rating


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


def _play(executor: Executor, plan: RatingPlan, stopped_at: int | None) -> list[RatedLevel]:
    tasks = {
        (name, who): PlayLevel(persona.player, file.text, plan.seeds, plan.max_steps)
        for name, file in plan.files.items()
        for who, persona in plan.personas.items()
    }
    answers = _run(executor, "Playing the levels", tasks)
    problems = {
        name: f"The game {answer.how} while {who} played."
        for (name, who), answer in answers.items()
        if isinstance(answer, WorkerLostError)
    }
    has_wins = any(np.isfinite(x.won).any() for x in answers.values() if isinstance(x, Rollouts))
    if not has_wins and not problems:
        remark('The game never gave info["won"], so there are no win rates.')
    bots = {who: persona.bot for who, persona in plan.personas.items()}
    return [
        RatedLevel(name=name, problem=problems[name])
        if name in problems
        else rate_level(name, {who: answers[name, who] for who in bots}, bots, has_wins, stopped_at)
        for name in plan.files
    ]


def _have_equal_results(levels: list[RatedLevel]) -> bool:
    first, *others = (level.model_copy(update={"name": ""}) for level in levels)
    return bool(first.plays) and all(other == first for other in others)


def _solve(executor: Executor, plan: RatingPlan, levels: list[RatedLevel]) -> None:
    """A level that any persona has won needs no further proof."""
    seeds = range(plan.seeds[0], plan.seeds[0] + _SOLVER_PLAYS)
    tasks = {
        index: PlayLevel(plan.solver, file.text, seeds, plan.max_steps, until_won=True)
        for index, file in enumerate(plan.files.values())
        if plan.solver and levels[index].win_rate == 0
    }
    for index, answer in _run(executor, "Looking ahead", tasks).items():
        levels[index].winnable = bool(answer.wins.any()) if isinstance(answer, Rollouts) else None


def _preview(
    executor: Executor, plan: RatingPlan, levels: list[RatedLevel], spec: Spec, folder: Path
) -> dict[str, Preview]:
    """Each level's losing play is recorded in `folder`."""
    hardest = sorted(levels, key=lambda level: level.win_rate or 0)[:_MAX_CLIPS]
    game, tasks = plan.game, {}
    header = partial(Header, spec=spec, batch=new_batch(), game=game.name, options={**game.options})
    for index, level in enumerate(levels):
        loss = level.losing_play
        who, seed = (loss.persona, loss.seed) if loss else (min(plan.personas), plan.seeds[0])
        own = header(index=index, seed=seed, level=plan.files[level.name].text, player=who)
        job = Job(own, plan.personas[who].player, folder, False, plan.max_steps)
        if level.plays:
            tasks[index] = partial(make_preview, job, play=bool(loss), draw_steps=level in hardest)
    previews = {name: Preview(file.text) for name, file in plan.files.items()}
    for index, answer in _run(executor, "Showing a losing play of each", tasks).items():
        if isinstance(answer, Preview):
            previews[levels[index].name] = answer
            if loss := levels[index].losing_play:
                loss.file = f"{PLAYS_FOLDER}/{answer.file}"
    return previews
