"""`replay`: give a recorded match's seed and actions to the game again, with no bot."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from playmimic.agents.replay import Replayer
from playmimic.core.constants import HANG_SECONDS
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.privacy import missing_secrets, remember_secrets, without_secrets
from playmimic.core.progress import progress, remark
from playmimic.core.user_code import file_named_by, names_program
from playmimic.core.words import count, printable
from playmimic.findings.analysis import LastReport, analyse
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding, finding_named
from playmimic.findings.replays import first_difference, replay_session
from playmimic.findings.triage import check_replay
from playmimic.findings.triage_log import ReplayResult
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE, read_plan
from playmimic.report.tickets import where_in
from playmimic.runner.executor import Pool
from playmimic.runner.monitors.match import PROCESS, Monitoring
from playmimic.runner.monitors.pictures import PICTURE
from playmimic.runner.monitors.rules import RULES
from playmimic.runner.viewer import Viewer
from playmimic.runner.worker import GameConfig

_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER = 8, 5


class Overrides(NamedTuple):
    """What was typed in place of what the match was played with."""

    game: str | None
    options: Mapping[str, Any]
    hang_seconds: float | None
    watch: bool
    rules: Path | None = None


class ReplayReport(NamedTuple):
    words: str
    result: ReplayResult | None = None  # None where no finding was asked for
    has_repeated: bool = False


def replay(source: Path, name: str | None, overrides: Overrides) -> ReplayReport:
    path, finding = locate(source, name)
    if not finding:
        return _replay(path, None, overrides)
    try:
        return _replay(path, finding, overrides, source)
    except WontStartError as error:
        # In a bisection, a commit that does not start is neither good nor bad.
        cannot = f"It cannot be told whether {finding.id} is still there."
        return ReplayReport(f"{cannot} {without_secrets(str(error))}", "unknown")


def locate(source: Path, name: str | None) -> tuple[Path, Finding | None]:
    """The match's file."""
    if source.is_dir():
        finding = _finding(source, name)
        assert finding.moment
        return source / MATCHES_FOLDER / Path(finding.moment.file).name, finding
    if not source.exists():
        raise InputError(f"{source} does not exist. Give a run's folder, or a recording's file.")
    if name:
        raise InputError(f"{source} is one recording. A finding's id goes with a run's folder.")
    return source, None


def _finding(run: Path, name: str | None) -> Finding:
    if not (run / PLAN_FILE).exists():
        raise InputError(f"{run} is no playtest's run. To replay a recording, name its file.")
    remember_secrets(read_plan(run).options)  # The first release stored them.
    finding = finding_named((LastReport.read(run) or analyse(run)).findings, name, run)
    if finding.moment is None:
        raise InputError(f"No match of {run} shows {finding.id}. Replay it from the earlier run.")
    return finding


def _replay(
    path: Path, finding: Finding | None, overrides: Overrides, run: Path | None = None
) -> ReplayReport:
    match = Match(path)
    if match.seed is None:
        raise InputError(f"{path} has no seed, so its match cannot be started again.")
    game, moment = game_of(match, overrides), finding and finding.moment
    monitoring = _monitoring_of(match, overrides, finding)
    game = replace(game, samples_pictures=bool(monitoring and monitoring.pictures))
    until = moment.until if moment else len(match)
    with ExitStack() as stack:
        pool = stack.enter_context(Pool(game, 1))
        remark(printable(f"Starting {game.name} with the seed {match.seed}."))
        spec = pool.spec(Replayer(match))
        session = stack.enter_context(replay_session(pool, spec, monitoring))
        session = replace(
            session,
            is_real_time=match.outcome.late_steps is not None,
            max_steps=read_plan(run).max_steps if run else None,
        )
        if finding and run and not overrides.watch:
            detector = DETECTORS[finding.kind]
            if answer := detector.reproduce(finding, lambda: analyse(run).context, session):
                result, why = answer
                return ReplayReport(
                    f"{_on_result(finding, result)}\n{why[0].upper()}{why[1:]}.", result
                )
        # With no finding to look for, pictures are compared too.
        pictures = DETECTORS[finding.kind].reads_pictures if finding else match.picture_checksums()
        job = session.replay_job(match, until, needs_pictures=bool(pictures))
        if overrides.watch:
            if moment:
                first, last = (
                    moment.step + round(seconds * spec.nominal_rate)
                    for seconds in (-_SECONDS_WATCHED_BEFORE, _SECONDS_WATCHED_AFTER)
                )
                job = replace(job, shown_from=max(first, 0), max_steps=max(until, last))
            viewer = stack.enter_context(Viewer(pool, game.name, job.player))
            results = list(viewer.play([job], 1))
            if viewer.was_closed:
                raise KeyboardInterrupt
        else:
            with progress(f"Replaying {count(until, 'step')}"):
                results = list(pool.play([job]))
        again = results[0].match if results else None
        return _report(match, again, finding, until)


def _monitoring_of(
    match: Match, overrides: Overrides, finding: Finding | None
) -> Monitoring | None:
    """As the match had it, since a game that is asked for a picture may then play another way."""
    signals, run = match.read_signals().names, match.path.absolute().parent.parent
    rules = overrides.rules and overrides.rules.resolve()
    if finding and not rules and RULES in signals and DETECTORS[finding.kind].is_optional:
        rules = read_plan(run).rules
        if rules and rules.resolve().is_relative_to(run.resolve()):
            raise InputError(
                f"{rules} lies inside {run}, so it is run only if you name it with --rules."
            )
    return Monitoring(PICTURE in signals, rules=rules) if PROCESS in signals else None


def game_of(match: Match, overrides: Overrides) -> GameConfig:
    header, run = match.header, match.path.absolute().parent.parent
    plan = read_plan(run) if (run / PLAN_FILE).is_file() else None
    limit = overrides.hang_seconds or (plan and plan.hang_seconds) or HANG_SECONDS
    if overrides.game:
        return GameConfig(overrides.game, overrides.options, limit, overrides.watch)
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
    options = {**header.options, **overrides.options}
    if needed := missing_secrets(options):
        raise InputError(f"The match was played with a secret, which is not stored. Add {needed}")
    return GameConfig(header.game, options, limit, overrides.watch, folder)


def _on_result(finding: Finding, result: ReplayResult) -> str:
    moment = finding.moment if DETECTORS[finding.kind].is_per_match else None
    step = f" at step {moment.step}" if moment else ""
    where = f", {where}" if (where := where_in(finding.level, finding.coordinates)) else ""
    return {
        "back": f"Reproduced {finding.id}: {finding.kind}{step}{where}.",
        "gone": f"{finding.id} was not reproduced.",
        "unknown": f"It cannot be told whether {finding.id} is still there"
        + ": the replay left its old path, or met another fault, before it was past the place"
        * bool(moment)
        + ".",
    }[result]


def _report(match: Match, again: Match | None, finding: Finding | None, until: int) -> ReplayReport:
    lines, result = [], None
    if finding and finding.moment and (DETECTORS[finding.kind].is_per_match or finding.radius):
        detector, radius = DETECTORS[finding.kind], (finding.radius or 0) / 2
        result, divergence = check_replay(detector, match, again, finding.moment, radius)
        lines.append(_on_result(finding, result))
    else:
        divergence = first_difference(match, again, until)
    if divergence and result == "gone":
        lines.append(f"It got past the place on the old path; {divergence}.")
    elif divergence:
        lines.append(f"The game did not repeat: {divergence}.")
    else:
        lines.append(f"The game repeated the match exactly, for {count(until, 'step')}.")
    if again is not None and again.outcome.cause:
        lines += [again.outcome.cause, *(again.outcome.log or "").splitlines()]
    return ReplayReport("\n".join(map(printable, lines)), result, not divergence)
