"""The loop that plays every match, and records it."""

import math
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any

from playmimic.agents.assist import Assisted
from playmimic.agents.person.link import FrameUpdate, WindowRequest, window_link
from playmimic.agents.players import Person, PlayerFactory
from playmimic.core.arrays import Values
from playmimic.core.constants import DEFAULT_MAX_STEPS
from playmimic.core.controls import MASK, Controls
from playmimic.core.errors import (
    BrokenStepError,
    ProgramError,
    ScriptError,
    StopKeyError,
    StoppedError,
    WontStartError,
    describe,
)
from playmimic.core.exit_status import CLOSED_AS_HUNG
from playmimic.core.game import Act, FrameSkip, Game, Player, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.privacy import scrub
from playmimic.core.spec import Spec, first_nan, join, split
from playmimic.core.words import brief
from playmimic.recordings.clips import clip_stride
from playmimic.recordings.match import Match
from playmimic.recordings.schema import SEALED, Ending, Header
from playmimic.recordings.writer import ActionInfo, MatchWriter, Observer, QueuedWriter
from playmimic.runner.build import Digests
from playmimic.runner.monitors.match import (
    Monitoring,
    Monitors,
    PlaytestMonitors,
    RecordingMonitors,
)
from playmimic.runner.monitors.rules import RuleError


@dataclass(frozen=True)
class Job:
    """One match to play."""

    header: Header
    player: PlayerFactory
    folder: Path  # in full, since a game may change its working folder
    keep_pictures: bool
    max_steps: int | None = None
    shown_from: int | None = None  # the step from which the supervisor is shown the game
    keeps_clips: bool = False  # keeps enough pictures for a clip, of those that are drawn anyway
    # Runs in the worker. If that is lost, it runs (again) in the pool on the same machine.
    afterwards: Callable[[Match], None] | None = None
    monitoring: Monitoring | None = None  # None: only the log is kept
    needs_fresh_process: bool = False

    @property
    def seed(self) -> int:
        assert self.header.seed is not None
        return self.header.seed

    @property
    def path(self) -> Path:
        return self.folder / (self.header.file_stem + SEALED)

    @property
    def is_persons(self) -> bool:
        player = self.player
        return isinstance(player.helper if isinstance(player, Assisted) else player, Person)


@dataclass(frozen=True)
class Result:
    job: Job
    ending: Ending
    cause: str | None = None
    status: int | None = None  # with which the game's process ended, if it did
    broke_its_spec: bool = False  # The game gave NaN, or something that it had not declared.
    ends_the_call: bool = False
    loaded: Digests = field(default_factory=dict)  # by the worker that played it

    @property
    def path(self) -> Path:
        """No file is there if the match was stopped before its first step."""
        return self.job.path

    @property
    def match(self) -> Match | None:
        return Match(self.path) if self.path.exists() else None


@lru_cache(maxsize=16)
def player_for(factory: PlayerFactory, game: Game) -> Player:
    return factory(game)


def step_limit(spec: Spec, max_steps: int | None) -> int:
    return min(filter(None, (max_steps, spec.max_steps)), default=DEFAULT_MAX_STEPS)


def play_match(job: Job, game: Game, heartbeat: Heartbeat) -> Result:
    player_for(job.player, game)  # One that cannot play must leave no file.
    monitors = RecordingMonitors()
    if job.monitoring:
        monitors = PlaytestMonitors(job.monitoring, game, job.seed, heartbeat)
    # A slow disk must not hold up a person, or a game that does not wait.
    open_writer = QueuedWriter if job.is_persons or game.capabilities.shows_itself else MatchWriter
    writer = open_writer(job.folder, job.header, keep_pictures=job.keep_pictures)
    ending, error = observe_match(job, game, writer, heartbeat, monitors)
    if isinstance(error, WontStartError | RuleError):
        writer.discard()
        raise error
    cause, log = cause_and_log(error)
    if ending == "interrupted" and not writer.steps:
        writer.discard()
    else:
        is_at_our_window = job.is_persons and not game.capabilities.persons_action
        handling = window_link.ask(WindowRequest.HANDLING) if is_at_our_window else None
        writer.finish(ending, cause, log, handling)
    return Result(
        job,
        ending,
        cause,
        status=error.status if isinstance(error, ProgramError) else None,
        broke_its_spec=ending == "crash" and isinstance(error, BrokenStepError),
        ends_the_call=isinstance(error, StopKeyError),
    )


def scan_match(scan: Callable[[Match], None], path: Path, game: Game, heartbeat: Heartbeat) -> None:
    heartbeat.beat(Phase.SCANNING)
    scan(Match(path))


def observe_match(
    job: Job, game: Game, observer: Observer, heartbeat: Heartbeat, monitors: Monitors | None = None
) -> tuple[Ending, BaseException | None]:
    try:
        _play(job, game, observer, heartbeat, monitors or Monitors())
    except RuleError as error:
        return "interrupted", error
    except _MatchError as failure:
        return failure.ending, failure.error
    finally:
        heartbeat.beat(Phase.SETTING_UP)  # A slow disk is no hang of the game's.
        if game.capabilities.end_match:
            game.capabilities.end_match()
    return "finished", None


def _play(
    job: Job, game: Game, observer: Observer, heartbeat: Heartbeat, monitors: Monitors
) -> None:
    spec, player = game.spec, player_for(job.player, game)
    games_fault, players_fault = _Blame("crash"), _Blame("bot-error")
    with players_fault:
        if not callable(act := player(job.seed)):
            raise BrokenStepError(
                f"The player gave {brief(act)} for a seed, not a function act(observation, info)."
            )
    players_phase = Phase.GAME if getattr(act, "runs_in_game", False) else Phase.PLAYER
    limit = step_limit(spec, job.max_steps)
    shown_from = math.inf if job.shown_from is None else job.shown_from
    is_masked = job.shown_from is not None and Controls(spec).is_masked
    skip = act.every if isinstance(act, FrameSkip) else 1
    if skip and job.keeps_clips:
        observer.picture_stride = skip * max(1, round(clip_stride(spec) / skip))

    def needs_pictures(number: int) -> bool:
        is_seen = number >= shown_from or (skip > 0 and number % skip == 0)
        return job.keep_pictures or is_seen or monitors.needs_pictures(number)

    # Only a script prints. A program, or a game's own thread, may do so while the player thinks.
    may_print = not (isinstance(act, FrameSkip) or game.capabilities.program_processes)
    action = None

    if game.capabilities.fast_forward:
        game.capabilities.fast_forward(job.shown_from or 0)
    game.want_pictures(needs_pictures(0))
    heartbeat.beat(Phase.GAME)
    monitors.before_step(has_player_printed=may_print)
    with games_fault:
        step = checked_step(game.reset(job.seed, job.header.level), 0)
    while True:
        monitors.after_step(observer.steps, step, action)
        observer.on_step(step)
        if observer.steps >= shown_from:
            # Not a crash: watching must find nothing that a playtest without it would not.
            with _Blame("interrupted"):
                view = game.view(step)
            mask = step.values[MASK] if is_masked else None
            window_link.send(FrameUpdate(view, step.reward, mask))
        if step.is_last:
            return
        heartbeat.beat(players_phase)
        with players_fault:
            action = _checked_action(spec, act(step.observation, step.info))
            action_info = _action_info(act) if observer.keeps_action_info else ActionInfo()
        heartbeat.beat(Phase.GAME)
        observer.on_action(action, action_info)
        game.want_pictures(needs_pictures(observer.steps))
        # As it was recorded, so that playing the recording again gives the same match.
        recorded = join(spec.action, action)
        monitors.before_step(has_player_printed=may_print)
        with games_fault:
            step = checked_step(game.step(recorded), observer.steps)
        if observer.steps >= limit and not step.is_last:
            step = replace(step, truncated=True)


@dataclass(eq=False)
class _MatchError(Exception):
    ending: Ending
    error: BaseException


@dataclass(frozen=True)
class _Blame:
    """Whatever goes wrong inside ends the match in this way. A game may even call sys.exit."""

    ending: Ending

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None:
            # A game's own window may go while a person, and not the game, is being waited for.
            ending = "crash" if isinstance(error, ProgramError | ScriptError) else self.ending
            if isinstance(error, ProgramError) and error.status == CLOSED_AS_HUNG:
                ending = "hang"
            raise _MatchError("interrupted" if isinstance(error, StoppedError) else ending, error)


def _action_info(act: Act) -> ActionInfo:
    seconds, by_bot = getattr(act, "seconds", None), getattr(act, "by_bot", None)
    return ActionInfo(float(seconds) if isinstance(seconds, Real) else None, by_bot is True)


def checked_step(step: Step, number: int) -> Step:
    if place := step.nan_in:
        raise BrokenStepError(f"The game gave NaN or infinity in {place} at step {number}.")
    return step


def _checked_action(spec: Spec, action: Any) -> Values:
    try:
        values = split(spec.action, action)
        if control := first_nan(values):
            raise BrokenStepError(f'"{control}" holds NaN')
        for choice in (channel for channel in spec.action if channel.kind != "box"):
            taken = values[choice.name].ravel()
            limited = zip(cycle(choice.low), taken.tolist(), cycle(choice.high))
            if not all(low <= option <= high for low, option, high in limited):
                raise BrokenStepError(f'"{choice.name}" is {taken}, but must be {choice.form}')
    except BrokenStepError as error:
        raise BrokenStepError(f"In the player's action, {error}.") from error
    return values


def cause_and_log(error: BaseException | None) -> tuple[str | None, str | None]:
    if error is None or isinstance(error, StoppedError):
        return None, None
    if isinstance(error, ScriptError):
        return scrub(str(error)), scrub(f"{error}\n{error.stack}\n")
    # From where the loop called the game or the player.
    frames = error.__traceback__ and error.__traceback__.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    # A file's name may hold bytes that are no text.
    cause, log = (scrub(t.encode(errors="replace").decode()) for t in (describe(error), trace))
    return cause, None if isinstance(error, BrokenStepError) else log
