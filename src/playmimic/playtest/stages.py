"""What a playtest and an exploration do alike, before their matches and after."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from playmimic.agents.look_ahead import LookAhead
from playmimic.agents.players import BotPlayer, PlayerFactory
from playmimic.core.differences import channel_difference
from playmimic.core.errors import ClusterError, InputError
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.core.user_code import file_named_by
from playmimic.findings.accepted import read_accepted
from playmimic.findings.analysis import Analysis, accepted_file
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.replays import ReplaySession
from playmimic.findings.scan import scan_match
from playmimic.findings.triage import triage
from playmimic.findings.triage_log import TriageLog
from playmimic.playtest import clips, pictures
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, RunPlan
from playmimic.recordings.schema import Header, new_batch
from playmimic.report.report import Report
from playmimic.report.write import publish_report
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job
from playmimic.runner.monitors.match import Monitoring
from playmimic.runner.monitors.rules import RuleError, check_rules
from playmimic.runner.worker import GameConfig

# A fault that shows only beside the earlier build is not known until all matches are played.
_MATCHES_WITH_ALL_CLIPS = 8


def new_plan(
    game: GameConfig,
    player: PlayerFactory | None,
    player_name: str,
    earlier: RunPlan | None,
    *,
    seed: int | None,
    **fields: Any,
) -> RunPlan:
    """Left out, the seed is that of the earlier run."""
    if (rules := fields.get("rules")) and not rules.is_file():
        raise InputError(f"The file of rules {rules} does not exist.")
    accepted = fields.get("accepted")
    fields |= {name: path.resolve() for name, path in fields.items() if isinstance(path, Path)}
    plan = RunPlan(
        batch=new_batch(),
        game=game.name,
        options=dict(game.options),
        player=player_name,
        player_digest=_player_digest(player),
        code_digest=_code_digest(game.name, player_name),
        seed=(earlier.seed if earlier else 0) if seed is None else seed,
        against_batch=earlier.batch if earlier else None,
        folder=Path.cwd(),
        hang_seconds=game.hang_seconds,
        **fields,
    )
    if file := accepted or accepted_file(plan):
        read_accepted(file)  # A mistake in it must not come out only after the matches.
    return plan


def monitoring_for(plan: RunPlan, executor: Executor, spec: Spec) -> Monitoring:
    if plan.rules:
        executor.ask(partial(check_rules, plan.rules))
    return Monitoring(pictures.can_render(executor, spec, plan.seed), rules=plan.rules)


def header_for(plan: RunPlan, spec: Spec) -> Header:
    return Header(
        spec=spec, batch=plan.batch, game=plan.game, options=plan.options, player=plan.player
    )


def job_for(
    run: Path, plan: RunPlan, header: Header, player: PlayerFactory, monitoring: Monitoring
) -> Job:
    is_scanned = any(detector.reads_pictures for detector in DETECTORS.values())
    drops = any(channel.is_picture for channel in header.spec.observation)
    drops &= not plan.keeps_pictures and (is_scanned or header.index >= _MATCHES_WITH_ALL_CLIPS)
    return Job(
        header,
        player,
        (run / MATCHES_FOLDER).absolute(),
        plan.keeps_pictures or is_scanned,
        plan.max_steps,
        keeps_clips=True,
        afterwards=partial(scan_match, drops_pictures=drops) if drops or is_scanned else None,
        monitoring=monitoring,
    )


def triage_and_draw(analysis: Analysis, game: ReplaySession) -> Analysis:
    try:
        analysis = triage(analysis, game)
    except (ClusterError, RuleError):
        raise
    except InputError as error:
        # The matches are played, and their report must not depend on the game starting again.
        remark(f"Not every finding could be tried again in the game. {error}")
        analysis = analysis.knowing(TriageLog.read(analysis.run))
    pictures.save_each_level(analysis, game)
    clips.draw_missing_clips(analysis, game)
    return analysis


def finish(analysis: Analysis) -> Report:
    if not analysis.plan.keeps_pictures:
        clips.keep_pictures_of_findings(analysis)
    with progress("Writing the report"):
        report = publish_report(analysis)
    analysis.plan.model_copy(update={"is_finished": True}).save(analysis.run)
    return report


def _player_digest(player: PlayerFactory | None) -> str | None:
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


def warn_if_unlike(recording: Match, spec: Spec) -> None:
    if difference := channel_difference(
        recording.spec.action, spec.action, noun="control", we="the reference", they="this game"
    ):
        remark(f"The reference may be of another game: {difference}.")
