"""`playtest`: play matches into a run's folder, triage what went wrong, and report."""

import hashlib
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from playmimic.agents.look_ahead import LookAhead
from playmimic.agents.players import BotPlayer, Person, PlayerFactory
from playmimic.core.constants import DEFAULT_MATCHES
from playmimic.core.differences import channel_difference
from playmimic.core.errors import ClusterError, InputError, WontStartError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.user_code import file_named_by
from playmimic.core.words import count
from playmimic.findings.accepted import read_accepted
from playmimic.findings.analysis import Analysis, accepted_file, analyse, load_matches, read_earlier
from playmimic.findings.builds import KEYFRAMED_MATCHES
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.replays import ReplaySession, replay_session
from playmimic.findings.scan import scan_match
from playmimic.findings.triage import triage
from playmimic.findings.triage_log import TriageLog
from playmimic.playtest import clips, pictures
from playmimic.playtest.run_folder import discard, take_over
from playmimic.playtest.same_build import Build, BuildChangedError
from playmimic.recordings.folder import load_some
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PAGE_FILE, RunPlan
from playmimic.recordings.schema import Header, new_batch
from playmimic.report.report import Report
from playmimic.report.write import publish_report, write_report
from playmimic.runner.executor import Executor, ExecutorFactory, Pool
from playmimic.runner.match import Job
from playmimic.runner.monitors.match import Monitoring
from playmimic.runner.monitors.rules import RuleError, check_rules
from playmimic.runner.viewer import Viewer
from playmimic.runner.worker import GameConfig

# A fault that shows only beside the earlier build is not known until all matches are played.
_MATCHES_WITH_ALL_CLIPS = 8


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
    workers: int | None = None,
    max_steps: int | None = None,
    keep_pictures: bool = False,
    overwrite: bool = False,
    watch: bool = False,
    make_executor: ExecutorFactory = Pool,
) -> Report:
    """Left out, `matches` and `seed` are those of the run that this one is held `against`."""
    recordings = load_some(reference) if reference else []
    earlier = read_earlier(against, run).plan if against else None
    shown = watch or isinstance(player, Person)
    matches = matches or (earlier.matches if earlier else DEFAULT_MATCHES)
    if shown and make_executor is not Pool:
        raise InputError("Nobody can play or --watch a match on a --cluster.")
    workers = 1 if matches == 1 else workers
    opened = replace(game, rendering=shown, samples_pictures=True, tracks_loads=True)
    if rules and not rules.is_file():
        raise InputError(f"The file of rules {rules} does not exist.")
    with (
        make_executor(opened, workers) as executor,
        ExitStack() as window,
    ):
        spec, viewer = executor.spec(player), None
        if shown and isinstance(executor, Pool):
            viewer = window.enter_context(Viewer(executor, game.name, player))
        if recordings:
            _warn_if_unlike(recordings[0], spec)
        plan = RunPlan(
            batch=new_batch(),
            game=game.name,
            options=dict(game.options),
            player=player_name,
            player_digest=_player_digest(player),
            code_digest=_code_digest(game.name, player_name),
            seed=(earlier.seed if earlier else 0) if seed is None else seed,
            matches=matches,
            max_steps=max_steps,
            reference=reference and reference.resolve(),
            against=against and against.resolve(),
            against_batch=earlier.batch if earlier else None,
            accepted=accepted and accepted.resolve(),
            rules=rules and rules.resolve(),
            build=build or None,
            folder=Path.cwd(),
            hang_seconds=game.hang_seconds,
            keeps_pictures=keep_pictures,
        )
        if file := accepted or accepted_file(plan):
            read_accepted(file)  # A mistake in it must not come out only after the matches.
        if plan.rules:
            executor.ask(partial(check_rules, plan.rules))
        monitoring = Monitoring(pictures.can_render(executor, spec, plan.seed), rules=plan.rules)
        make_folder(run)
        with lock_folder(run, "playtest"):
            files = Build(run, game, executor, spec)
            plan = take_over(run, plan, files, monitoring, overwrite)
            try:
                pictures.save_first_level(executor, run, plan.seed)
                _play(executor, viewer, _jobs(run, plan, spec, player, monitoring), plan, files)
                window.close()
                with replay_session(executor, spec, monitoring) as session:
                    analysis = _triaged(run, replace(session, player=player))
                    pictures.save_each_level(analysis, session)
                    clips.draw_missing_clips(analysis, session)
                executor.close()
                if not plan.keeps_pictures:
                    clips.keep_pictures_of_findings(analysis)
            except (BuildChangedError, RuleError):
                executor.close()
                discard(run)
                raise
            except (KeyboardInterrupt, WontStartError, ClusterError, _UnfinishedError):
                executor.close()
                write_report(run)
                remark(f"{run / PAGE_FILE} shows the matches that were played.")
                raise
            with progress("Writing the report"):
                report = publish_report(analysis)
            plan.model_copy(update={"is_finished": True}).save(run)
            return report


def _play(
    executor: Executor, viewer: Viewer | None, jobs: list[Job], plan: RunPlan, build: Build
) -> None:
    done = 0
    with progress("Playing") as advance:
        for result in viewer.play(jobs, plan.matches) if viewer else executor.play(jobs):
            build.note(result.loaded)
            done += result.ending != "interrupted"
            advance(done / len(jobs), f"{done} of {count(len(jobs), 'match')}")
    if viewer and done < len(jobs):
        raise KeyboardInterrupt  # The window was closed, which leaves the run as Ctrl-C does.
    if done < len(jobs):
        raise _UnfinishedError(
            f"{count(len(jobs) - done, 'match')} could not be played to the end, as when a window "
            "loses the focus, so the build has not passed. The same call plays them again."
        )


def _triaged(run: Path, game: ReplaySession) -> Analysis:
    analysis = analyse(run)
    try:
        return triage(analysis, game)
    except (ClusterError, RuleError):
        raise
    except InputError as error:
        # The matches are played, and their report must not depend on the game starting again.
        remark(f"Not every finding could be tried again in the game. {error}")
        return analysis.knowing(TriageLog.read(run))


def _jobs(
    run: Path, plan: RunPlan, spec: Spec, player: PlayerFactory, monitoring: Monitoring
) -> list[Job]:
    folder = (run / MATCHES_FOLDER).absolute()
    make_folder(folder)
    done = {match.header.index for match in load_matches(run, plan) if match.outcome.was_played_out}
    header = Header(
        spec=spec, batch=plan.batch, game=plan.game, options=plan.options, player=plan.player
    )
    is_scanned = any(detector.reads_pictures for detector in DETECTORS.values())
    has_pictures = any(channel.is_picture for channel in spec.observation)
    keeps = plan.keeps_pictures or is_scanned

    def job(index: int) -> Job:
        drops = has_pictures and not plan.keeps_pictures
        drops &= is_scanned or index >= _MATCHES_WITH_ALL_CLIPS
        return Job(
            header.numbered(index, plan.seed),
            player,
            folder,
            keeps,
            plan.max_steps,
            keeps_clips=True,
            afterwards=partial(scan_match, drops_pictures=drops) if drops or is_scanned else None,
            monitoring=replace(monitoring, keyframes=index < KEYFRAMED_MATCHES),
        )

    return [job(index) for index in range(plan.matches) if index not in done]


def _player_digest(player: PlayerFactory) -> str | None:
    if isinstance(player, LookAhead):
        digest = _player_digest(player.player)
        return digest and f"{digest} {player.depth} {player.expects_worst}"
    return _digest(player.path) if isinstance(player, BotPlayer) and player.is_file else None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _code_digest(*names: str) -> str | None:
    # On a cluster, the game's file may be on the workers alone.
    files = (file for file in map(file_named_by, names) if file and file.is_file())
    return " ".join(map(_digest, files)) or None


def _warn_if_unlike(recording: Match, spec: Spec) -> None:
    if difference := channel_difference(
        recording.spec.action, spec.action, noun="control", we="the reference", they="this game"
    ):
        remark(f"The reference may be of another game: {difference}.")
