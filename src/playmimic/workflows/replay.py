"""`replay`: give a recorded match's seed and actions to the game again, with no bot."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.analysis.divergence import divergence_of
from playmimic.analysis.exits import is_inside
from playmimic.analysis.failures import signature_of
from playmimic.analysis.findings import Finding, Kind
from playmimic.analysis.grid import usable_bounds
from playmimic.analysis.yardstick import distances_from, without_gaps
from playmimic.core.errors import InputError
from playmimic.core.game import VIEW_STUCK
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.user_code import file_named_by, names_program
from playmimic.core.words import count, did_you_mean, printable
from playmimic.players.choice import PlayerChoice
from playmimic.players.replaying import Replayer
from playmimic.recordings.inquiry import Divergence
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE, read_plan
from playmimic.recordings.schema import Header, new_batch
from playmimic.report.study import read_findings, read_study
from playmimic.report.telling import on_divergence, place
from playmimic.running.limits import HANG_SECONDS
from playmimic.running.match import Job
from playmimic.running.pool import Pool
from playmimic.running.stage import Stage
from playmimic.running.worker import GameChoice

_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER = 8, 5


@dataclass(frozen=True)
class Wishes:
    """What was typed in place of what the match was played with."""

    game: str | None
    options: Mapping[str, Any]
    hang_seconds: float | None
    watch: bool


def job_like(match: Match, spec: Spec, player: PlayerChoice, folder: Path) -> Job:
    header = Header(spec=spec, batch=new_batch(), seed=match.seed, level=match.header.level)
    return Job(header, player, folder, keep_pictures=False)


def replay_job(match: Match, spec: Spec, until: int, folder: Path) -> Job:
    job = job_like(match, spec, Replayer(match), folder)
    # Drawing is slow, so pictures are compared only where nothing else shows a difference.
    has_numbers = any(channel.role == "numbers" for channel in match.spec.observation)
    compares_pictures = not has_numbers and bool(match.picture_checksums())
    return replace(job, max_steps=until, keep_pictures=compares_pictures)


def check_replay(
    original: Match, again: Match | None, kind: Kind, steps: tuple[int, int], radius: float
) -> tuple[bool, Divergence | None]:
    """Whether the incident in these steps came back, and where the two matches first differ."""
    first, until = steps
    if again is None:
        return False, Divergence(step=0, what="whether the match starts")
    divergence = divergence_of(original, again, until)
    if kind in ("crash", "hang"):
        then, now = original.outcome, again.outcome
        return now.ending == kind and signature_of(now) == signature_of(then), divergence
    if kind == "stuck" and again.spec.watches_view:
        return any(name == VIEW_STUCK for _, name in again.read_track().events), divergence
    old, new = (
        np.empty((0, 2)) if rows is None else without_gaps(rows)[first : until + 1]
        for rows in (match.read_track().positions for match in (original, again))
    )
    if len(old) != len(new) or not len(new):
        return False, divergence
    has_left = not is_inside(new, usable_bounds(again.spec.bounds)).all()
    is_there = bool((distances_from((0, 0), old - new) <= radius).all())
    return is_there and (has_left or kind != "out-of-bounds"), divergence


def replay(source: Path, name: str | None, wishes: Wishes) -> str:
    if source.is_dir():
        finding = _finding(source, name)
        assert finding.moment
        return _replay(source / MATCHES_FOLDER / Path(finding.moment.file).name, finding, wishes)
    if not source.exists():
        raise InputError(f"{source} does not exist. Give a run's folder, or a recording's file.")
    if name:
        raise InputError(f"{source} is one recording. A finding's id goes with a run's folder.")
    return _replay(source, None, wishes)


def _finding(run: Path, name: str | None) -> Finding:
    if not (run / PLAN_FILE).exists():
        raise InputError(f"{run} is no playtest's run. To replay a recording, name its file.")
    findings = read_findings(run)
    known = {one.id: one for one in (read_study(run).findings if findings is None else findings)}
    finding = known.get((name or "").strip().lower())
    if finding is None:
        asked = f'has no finding "{name}"' if name else "needs a finding's id after it"
        has = ", ".join(known) or "none"
        raise InputError(f"{run} {asked} (it has {has}).{did_you_mean(name or '', known)}")
    if finding.moment is None:
        raise InputError(f"No match of {run} shows {finding.id}. Replay it from the earlier run.")
    return finding


def _replay(path: Path, finding: Finding | None, wishes: Wishes) -> str:
    match = Match(path)
    if match.seed is None:
        raise InputError(f"{path} has no seed, so its match cannot be started again.")
    game, moment = _game_of(match, wishes), finding and finding.moment
    until = moment.until if moment else len(match)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="playmimic-replay-")))
        pool = stack.enter_context(Pool(game, 1))
        remark(printable(f"Starting {game.name} with the seed {match.seed}."))
        spec = pool.spec(Replayer(match))
        job = replay_job(match, spec, until, scratch)
        job = replace(job, keep_pictures=job.keep_pictures or (not finding and _has_film(match)))
        if wishes.watch:
            if moment:
                first, last = (
                    moment.step + round(seconds * spec.nominal_rate)
                    for seconds in (-_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER)
                )
                job = replace(job, shown_from=max(first, 0), max_steps=max(until, last))
            stage = stack.enter_context(Stage(pool, game.name, job.player))
            results = list(stage.play([job], 1))
            if stage.was_closed:
                raise KeyboardInterrupt
        else:
            with progress(f"Replaying {count(until, 'step')}"):
                results = list(pool.play([job]))
        again = results[0].match if results else None
        return "\n".join(map(printable, _account(match, again, finding, until)))


def _has_film(match: Match) -> bool:
    return bool(match.picture_checksums())


def _game_of(match: Match, wishes: Wishes) -> GameChoice:
    header, run = match.header, match.path.absolute().parent.parent
    plan = read_plan(run) if (run / PLAN_FILE).is_file() else None
    limit = wishes.hang_seconds or (plan and plan.hang_seconds) or HANG_SECONDS
    if wishes.game:
        return GameChoice(wishes.game, wishes.options, limit, wishes.watch)
    if not header.game:
        raise InputError(f"{match.path} does not say which game it is of. Name it with --game.")
    folder = plan.folder if plan and plan.folder and plan.folder.is_dir() else None
    # Someone else's run could bring a file of its own, and name that as its game.
    own = run if plan else match.path.absolute().parent
    code = (
        [folder or Path()] if header.game.startswith("gym:") and header.game.count(":") > 1 else []
    )
    if file := file_named_by(header.game):
        code = [(folder or Path()) / file]
    if any(each.resolve().is_relative_to(own.resolve()) for each in code):
        raise InputError(
            f"The game {header.game} lies inside {own}, so it is run only if you name it: "
            "add --game, and any --set that it needs."
        )
    if names_program(header.game) and header.options.keys() & {"command", "environment"}:
        raise InputError(f"{match.path} sets a command of its own. To run it, name it with --game.")
    return GameChoice(
        header.game, {**header.options, **wishes.options}, limit, wishes.watch, folder
    )


def _account(match: Match, again: Match | None, finding: Finding | None, until: int) -> list[str]:
    lines = []
    if finding and finding.moment:
        steps = finding.moment.step, until
        is_back, divergence = check_replay(
            match, again, finding.kind, steps, (finding.radius or 0) / 2
        )
        where = f", at {place(finding.position)}" if finding.position else ""
        lines.append(
            f"Reproduced {finding.id}: {finding.kind} at step {steps[0]}{where}."
            if is_back
            else f"{finding.id} was not reproduced."
        )
    else:
        divergence = check_replay(match, again, "unreached", (0, until), 0)[1]
    if divergence:
        lines.append(f"The game did not repeat: {on_divergence(divergence)}.")
    else:
        lines.append(f"The game repeated the match exactly, for {count(until, 'step')}.")
    if again is not None and again.outcome.cause:
        lines += [again.outcome.cause, *(again.outcome.log or "").splitlines()]
    return lines
