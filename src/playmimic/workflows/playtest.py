"""`playtest`: play matches into a run's folder, and report on them."""

import hashlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from playmimic.core.differences import channel_difference
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.files import make_folder, only_user
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.user_code import names_python_file
from playmimic.core.words import count
from playmimic.players.choice import BotPlayer, Person, PlayerChoice
from playmimic.recordings.folder import load, load_some
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE, RunPlan, read_plan
from playmimic.recordings.schema import SEALED, UNSEALED, Header, new_batch
from playmimic.report.write import JSON_FILE, PAGE_FILE, Report, write_report
from playmimic.running.match import Job
from playmimic.running.pool import Pool
from playmimic.running.stage import Stage
from playmimic.running.worker import GameChoice

_MUST_MATCH = {
    "game": "another game",
    "options": "other --set options",
    "player_digest": "another bot",
    "code_digest": "an earlier version of the game's or the player's Python file",
    "seed": "another --seed",
    "max_steps": "another --max-steps",
}


def playtest(
    game: GameChoice,
    player: PlayerChoice,
    run: Path,
    *,
    player_name: str,
    matches: int,
    seed: int = 0,
    reference: Path | None = None,
    workers: int | None = None,
    max_steps: int | None = None,
    overwrite: bool = False,
    watch: bool = False,
) -> Report:
    recordings = load_some(reference) if reference else []
    shown = watch or isinstance(player, Person)
    with Pool(replace(game, rendering=shown), workers) as pool, ExitStack() as stack:
        spec = pool.spec(player)
        stage = stack.enter_context(Stage(pool, game.name, player)) if shown else None
        if recordings:
            _warn_if_unlike(recordings[0], spec)
        plan = RunPlan(
            batch=new_batch(),
            game=game.name,
            options=dict(game.options),
            player=player_name,
            player_digest=_digest(player.path) if isinstance(player, BotPlayer) else None,
            code_digest=_code_digest(game.name, player_name),
            seed=seed,
            matches=matches,
            max_steps=max_steps,
            reference=reference.resolve() if reference else None,
        )
        make_folder(run)
        with only_user(run, "playtest"):
            plan = _take_over(run, plan, overwrite)
            try:
                _play(pool, stage, _jobs(run, plan, spec, player), matches)
            except (KeyboardInterrupt, WontStartError):
                pool.close()
                write_report(run)
                remark(f"{run / PAGE_FILE} shows the matches that were played.")
                raise
    with progress("Writing the report"):
        return write_report(run)


def _play(pool: Pool, stage: Stage | None, jobs: list[Job], matches: int) -> None:
    done = 0
    with progress("Playing") as advance:
        for result in stage.play(jobs, matches) if stage else pool.play(jobs):
            done += result.ending != "interrupted"
            advance(done / len(jobs), f"{done} of {count(len(jobs), 'match')}")
    if stage and done < len(jobs):
        raise KeyboardInterrupt  # The window was closed, which leaves the run as Ctrl-C does.


def _jobs(run: Path, plan: RunPlan, spec: Spec, player: PlayerChoice) -> list[Job]:
    folder = run / MATCHES_FOLDER
    make_folder(folder)
    done = {match.header.index for match in load(folder) if match.outcome.was_played_out}
    if done:
        remark(f"Keeping the {count(len(done), 'match')} in {run}. --overwrite plays all anew.")
    header = Header(
        spec=spec, batch=plan.batch, game=plan.game, options=plan.options, player=plan.player
    )
    return [
        Job(header.numbered(index, plan.seed), player, folder.absolute(), False, plan.max_steps)
        for index in range(plan.matches)
        if index not in done
    ]


def _take_over(run: Path, plan: RunPlan, overwrite: bool) -> RunPlan:
    """Make the folder this playtest's, and return the plan with the batch that it continues."""
    if not (run / PLAN_FILE).exists():
        ours = (run / name for name in (MATCHES_FOLDER, JSON_FILE, PAGE_FILE))
        if in_the_way := next((path for path in ours if path.exists()), None):
            raise InputError(f"{in_the_way} is not part of a playtest. Give another --out.")
    elif overwrite:
        _clear(run, plan.reference)
    else:
        earlier = read_plan(run)
        if difference := _difference(earlier, plan):
            raise InputError(
                f"{run} holds a playtest with {difference}. "
                "Give another --out, or add --overwrite to replace it."
            )
        kept = {"batch": earlier.batch, "reference": plan.reference or earlier.reference}
        plan = plan.model_copy(update=kept)
    plan.save(run)
    return plan


def _difference(earlier: RunPlan, plan: RunPlan) -> str | None:
    if plan.matches < earlier.matches:
        return f"{earlier.matches} matches"
    # A bot is known by its contents, so that its file may move.
    if not plan.player_digest and earlier.player != plan.player:
        return "another player"
    differing = (name for name in _MUST_MATCH if getattr(earlier, name) != getattr(plan, name))
    return _MUST_MATCH.get(next(differing, ""))


def _clear(run: Path, reference: Path | None) -> None:
    folder = run / MATCHES_FOLDER
    if reference == folder.resolve():
        raise InputError(f"--overwrite would remove the --reference in {folder}.")
    played = (*folder.glob(f"*{SEALED}"), *folder.glob(f"*{UNSEALED}*"))
    for path in (run / JSON_FILE, run / PAGE_FILE, *played):
        path.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _code_digest(*names: str) -> str | None:
    files = [Path(name.rpartition(":")[0]) for name in names if names_python_file(name)]
    return " ".join(map(_digest, files)) or None


def _warn_if_unlike(recording: Match, spec: Spec) -> None:
    if difference := channel_difference(
        recording.spec.action, spec.action, noun="control", we="the reference", they="this game"
    ):
        remark(f"The reference may be of another game: {difference}.")
