"""`replay`: give a recorded match's seed and actions to the game again, with no bot."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from playmimic.agents.replaying import Replayer
from playmimic.core.constants import HANG_SECONDS
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.privacy import missing_secrets, remember_secrets, without_secrets
from playmimic.core.progress import progress, remark
from playmimic.core.user_code import file_named_by, names_program
from playmimic.core.words import count, did_you_mean, printable
from playmimic.findings.findings import Finding
from playmimic.findings.repeats import (
    check_replay,
    first_arrivals,
    first_difference,
    path_of,
    replay_job,
    retrial_job,
)
from playmimic.findings.retrials import Retried, retrial_result
from playmimic.findings.trials import ReplayResult
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE, read_plan
from playmimic.report.study import read_findings, read_study
from playmimic.report.telling import on_divergence, place
from playmimic.runner.executor import Pool
from playmimic.runner.viewer import Viewer
from playmimic.runner.worker import GameConfig

_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER = 8, 5


@dataclass(frozen=True)
class Wishes:
    """What was typed in place of what the match was played with."""

    game: str | None
    options: Mapping[str, Any]
    hang_seconds: float | None
    watch: bool


class Account(NamedTuple):
    words: str
    result: ReplayResult | None = None  # None where no finding was asked for


def replay(source: Path, name: str | None, wishes: Wishes) -> Account:
    if source.is_dir():
        finding = _finding(source, name)
        assert finding.moment
        path = source / MATCHES_FOLDER / Path(finding.moment.file).name
        try:
            if finding.kind == "unreached" and not wishes.watch:
                return _retry(source, Match(path), finding, wishes)
            return _replay(path, finding, wishes)
        except WontStartError as error:
            # In a bisection, a commit that does not start is neither good nor bad.
            cannot = f"It cannot be told whether {finding.id} is still there."
            return Account(f"{cannot} {without_secrets(str(error))}", "unknown")
    if not source.exists():
        raise InputError(f"{source} does not exist. Give a run's folder, or a recording's file.")
    if name:
        raise InputError(f"{source} is one recording. A finding's id goes with a run's folder.")
    return _replay(source, None, wishes)


def _finding(run: Path, name: str | None) -> Finding:
    if not (run / PLAN_FILE).exists():
        raise InputError(f"{run} is no playtest's run. To replay a recording, name its file.")
    remember_secrets(read_plan(run).options)  # The first release stored them.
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


def _replay(path: Path, finding: Finding | None, wishes: Wishes) -> Account:
    match = Match(path)
    if match.seed is None:
        raise InputError(f"{path} has no seed, so its match cannot be started again.")
    game, moment = _game_of(match, wishes), finding and finding.moment
    until = moment.until if moment else len(match)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(_scratch()))
        pool = stack.enter_context(Pool(game, 1))
        remark(printable(f"Starting {game.name} with the seed {match.seed}."))
        spec = pool.spec(Replayer(match))
        job = replay_job(match, spec, until, scratch)
        if not finding and match.picture_checksums():
            job = replace(job, keep_pictures=True)
        if wishes.watch:
            if moment:
                first, last = (
                    moment.step + round(seconds * spec.nominal_rate)
                    for seconds in (-_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER)
                )
                job = replace(job, shown_from=max(first, 0), max_steps=max(until, last))
            stage = stack.enter_context(Viewer(pool, game.name, job.player))
            results = list(stage.play([job], 1))
            if stage.was_closed:
                raise KeyboardInterrupt
        else:
            with progress(f"Replaying {count(until, 'step')}"):
                results = list(pool.play([job]))
        again = results[0].match if results else None
        return _account(match, again, finding, until)


def _retry(run: Path, own: Match, finding: Finding, wishes: Wishes) -> Account:
    """No match of the run went to an unreached area, so only older ones can try the way in."""
    sides, results = read_study(run).sides, []
    assert sides.rule and finding.position
    yardstick = sides.rule.yardstick
    with _scratch() as scratch, Pool(_game_of(own, wishes), 1) as pool:
        spec = pool.spec()
        where = finding.position, yardstick.radius / 2, spec
        arrivals = first_arrivals(sides.earlier, *where) or first_arrivals(sides.reference, *where)
        with progress("Replaying older matches that went there"):
            for step, outing, match in arrivals:
                (played,) = pool.play([retrial_job(match, spec, step, yardstick, Path(scratch))])
                results.append(retrial_result(outing.path, path_of(played.match), step, yardstick))
    retried = Retried(results.count("got there"), results.count("stopped"))
    result: ReplayResult = "gone" if retried.got_there else "back" if retried.stopped else "unknown"
    why = retried.in_words() or "no older match that went there could be played up to the place"
    return Account(f"{_on_result(finding, result)}\n{why.capitalize()}.", result)


def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="playmimic-replay-")


def _game_of(match: Match, wishes: Wishes) -> GameConfig:
    header, run = match.header, match.path.absolute().parent.parent
    plan = read_plan(run) if (run / PLAN_FILE).is_file() else None
    limit = wishes.hang_seconds or (plan and plan.hang_seconds) or HANG_SECONDS
    if wishes.game:
        return GameConfig(wishes.game, wishes.options, limit, wishes.watch)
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
    options = {**header.options, **wishes.options}
    if needed := missing_secrets(options):
        raise InputError(f"The match was played with a secret, which is not stored. Add {needed}")
    return GameConfig(header.game, options, limit, wishes.watch, folder)


def _on_result(finding: Finding, result: ReplayResult) -> str:
    step = (
        f" at step {finding.moment.step}" if finding.moment and finding.kind != "unreached" else ""
    )
    where = f", at {place(finding.position)}" if finding.position else ""
    return {
        "back": f"Reproduced {finding.id}: {finding.kind}{step}{where}.",
        "gone": f"{finding.id} was not reproduced.",
        "unknown": f"It cannot be told whether {finding.id} is still there: the replay left its "
        "old path, or met another fault, before it was past the place.",
    }[result]


def _account(match: Match, again: Match | None, finding: Finding | None, until: int) -> Account:
    lines, result = [], None
    if finding and finding.moment:
        steps = finding.moment.step, until
        result, divergence = check_replay(
            match, again, finding.kind, steps, (finding.radius or 0) / 2
        )
        lines.append(_on_result(finding, result))
    else:
        divergence = first_difference(match, again, until)
    if divergence and result == "gone":
        lines.append(f"It got past the place on the old path; {on_divergence(divergence)}.")
    elif divergence:
        lines.append(f"The game did not repeat: {on_divergence(divergence)}.")
    else:
        lines.append(f"The game repeated the match exactly, for {count(until, 'step')}.")
    if again is not None and again.outcome.cause:
        lines += [again.outcome.cause, *(again.outcome.log or "").splitlines()]
    return Account("\n".join(map(printable, lines)), result)
