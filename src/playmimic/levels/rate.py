"""`levels rate`: let each persona play each level many times, and report."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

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
from playmimic.levels.calibration import FEWEST_LEVELS, Real, calibrate
from playmimic.levels.curve import changes, spikes
from playmimic.levels.level_files import LevelFile, Persona, patience, try_levels
from playmimic.levels.level_results import read_level_results
from playmimic.levels.novelty import unlike_recordings
from playmimic.levels.rating import Level, Rating, rate_level
from playmimic.levels.showing import ShowLevel
from playmimic.levels.write import PLAYS_FOLDER, claim_folder, read_rating, write_rating
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Executor, ExecutorFactory, Pool
from playmimic.runner.match import Job
from playmimic.runner.play_results import Plays, Showing
from playmimic.runner.plays import PlayLevel
from playmimic.runner.worker import GameConfig, WorkerLostError

_MOST_FILMS = 24
_SOLVER_PLAYS = 5
_K = TypeVar("_K")


@dataclass(frozen=True)
class Request:
    game: GameConfig
    levels: dict[str, LevelFile]
    personas: dict[str, Persona]
    seeds: range
    max_steps: int | None = None
    solver: LookAhead | None = None

    def play(self, level: str, persona: str) -> PlayLevel:
        player = self.personas[persona].player
        return PlayLevel(player, self.levels[level].text, self.seeds, self.max_steps)


def rate(
    request: Request,
    out: Path,
    *,
    against: Path | None = None,
    results: Path | None = None,
    workers: int | None = None,
    hire: ExecutorFactory = Pool,
) -> Rating:
    earlier = read_rating(against) if against else None
    real = _real_results(results, request) if results else None
    stale = claim_folder(out)
    if earlier:
        _tell_what_else_differs(request, earlier)
    with hire(request.game, workers) as crew:
        for player in (*(each.player for each in request.personas.values()), request.solver):
            spec = crew.spec(player)
        limit = request.max_steps or spec.max_steps or patience(request.personas.values())
        request = replace(request, max_steps=limit)
        begin_alike = try_levels(crew, request.levels, request.seeds[0])
        make_folder(out)
        with lock_folder(out, "rating"):
            levels = _played(crew, request, spec)
            if begin_alike and _went_alike(levels):
                remark(
                    "The levels differ, yet all began alike and gave the same results. Does the "
                    'game read options["level"] in its reset()?'
                )
            levels = _solved(crew, request, levels)
            crew.close()
            # A game that is opened for pictures may draw at every step.
            with hire(replace(request.game, rendering=True), workers) as drawers:
                showings = _shown(drawers, request, levels, spec, out / PLAYS_FOLDER)
            rating = _rating(request, levels, showings, earlier, real)
            with progress("Writing the report"):
                texts = {name: level.text for name, level in request.levels.items()}
                write_rating(out, rating, spec, showings, texts, earlier)
            for path in stale:
                path.unlink(missing_ok=True)
    return rating


def _tell_what_else_differs(request: Request, earlier: Rating) -> None:
    pairs = {
        "game": (earlier.game, request.game.name),
        "--set options": (masked(earlier.options), masked(request.game.options)),
        "personas": (sorted(earlier.personas), sorted(request.personas)),
    }
    for what, (then, now) in pairs.items():
        if then != now:
            remark(
                f"The earlier rating had the {what} {then}, and this one has {now}. A change may "
                "come from that, and not from an edit."
            )


def _real_results(path: Path, request: Request) -> dict[str, Real]:
    real = {name: Real(*one) for name, one in read_level_results(path, request.levels).items()}
    if len(real) < FEWEST_LEVELS:
        raise InputError(
            f"{path} has results for {count(len(real), 'level')} of those that are rated, and "
            f"calibration needs {FEWEST_LEVELS} or more."
        )
    return real


def _answers(
    crew: Executor, title: str, tasks: Mapping[_K, Callable[[Game, Heartbeat], Any]]
) -> Iterator[tuple[_K, Any]]:
    if not tasks:
        return
    keys = {id(task): key for key, task in tasks.items()}
    with progress(title) as advance:
        for done, (task, answer) in enumerate(crew.ask_each(tasks.values()), start=1):
            advance(done / len(tasks), f"{done} of {len(tasks)}")
            yield keys[id(task)], answer


def _played(crew: Executor, request: Request, spec: Spec) -> dict[str, Level]:
    tasks = {(at, who): request.play(at, who) for at in request.levels for who in request.personas}
    plays: dict[str, dict[str, Plays]] = defaultdict(dict)
    problems: dict[str, str] = {}
    for (level, persona), answer in _answers(crew, "Playing the levels", tasks):
        if isinstance(answer, WorkerLostError):
            problems[level] = f"The game {answer.how} while {persona} played."
        else:
            plays[level][persona] = answer
    has_wins = any(np.isfinite(one.won).any() for each in plays.values() for one in each.values())
    if not has_wins and not problems:
        remark('The game never gave info["won"], so there are no win rates.')

    def rated(level: str) -> Level:
        if level in problems:
            return Level(name=level, problem=problems[level])
        own = {who: plays[level][who] for who in request.personas}
        unlike = {
            who: unlike_recordings(own[who].situation, persona.bot)
            for who, persona in request.personas.items()
        }
        stopped_at = None if request.max_steps == spec.max_steps else request.max_steps
        return rate_level(level, own, unlike, has_wins, stopped_at)

    return {level: rated(level) for level in request.levels}


def _went_alike(levels: dict[str, Level]) -> bool:
    first, *others = (level.model_copy(update={"name": ""}) for level in levels.values())
    return bool(first.plays) and all(other == first for other in others)


def _solved(crew: Executor, request: Request, levels: dict[str, Level]) -> dict[str, Level]:
    """A level that any persona has won needs no further proof."""
    if not request.solver:
        return levels
    seeds = range(request.seeds[0], request.seeds[0] + _SOLVER_PLAYS)
    task = PlayLevel(request.solver, "", seeds, request.max_steps, until_won=True)
    tasks = {
        name: replace(task, level=request.levels[name].text)
        for name, level in levels.items()
        if level.win_rate == 0
    }
    return levels | {
        name: levels[name].model_copy(update={"winnable": bool(answer.wins.any())})
        for name, answer in _answers(crew, "Looking ahead", tasks)
        if isinstance(answer, Plays)
    }


def _shown(
    crew: Executor, request: Request, levels: dict[str, Level], spec: Spec, folder: Path
) -> dict[str, Showing]:
    hardest = sorted(levels, key=lambda name: levels[name].win_rate or 0)[:_MOST_FILMS]
    game, tasks = request.game, {}
    header = Header(spec=spec, batch=new_batch(), game=game.name, options=dict(game.options))
    for index, (name, level) in enumerate(levels.items()):
        loss = level.losing_play
        who, seed = (loss.persona, loss.seed) if loss else (min(request.personas), request.seeds[0])
        own = {"index": index, "seed": seed, "level": request.levels[name].text, "player": who}
        player = request.personas[who].player
        job = Job(
            header.model_copy(update=own), player, folder.absolute(), False, request.max_steps
        )
        if level.plays:
            tasks[name] = ShowLevel(job, is_played=loss is not None, is_filmed=name in hardest)
    answers = _answers(crew, "Showing a losing play of each", tasks)
    return {name: answer for name, answer in answers if isinstance(answer, Showing)}


def _rating(
    request: Request,
    levels: dict[str, Level],
    showings: dict[str, Showing],
    earlier: Rating | None,
    real: dict[str, Real] | None,
) -> Rating:
    rated = list(levels.values())
    sharp, changed = spikes(rated), changes(rated, earlier.levels if earlier else [])
    calibrated, calibration = calibrate(rated, real) if real else ({}, None)

    def completed(name: str, level: Level) -> Level:
        loss, file = level.losing_play, showings.get(name, Showing()).file
        if loss and file:
            loss = loss.model_copy(update={"file": f"{PLAYS_FOLDER}/{file}"})
        foreseen, interval = calibrated.get(name, (None, None))
        return level.model_copy(
            update={
                "losing_play": loss,
                "is_spike": name in sharp,
                "change": changed.get(name),
                "real_win_rate": real[name].win_rate if real and name in real else None,
                "calibrated_win_rate": foreseen,
                "calibrated_win_rate_interval": interval,
            }
        )

    return Rating(
        game=request.game.name,
        options=dict(request.game.options),
        personas=list(request.personas),
        matches=len(request.seeds),
        seed=request.seeds[0],
        levels=[completed(*each) for each in levels.items()],
        calibration=calibration,
    )
