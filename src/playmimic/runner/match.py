"""The loop that plays every match, and records it."""

import math
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

from playmimic.agents.assist import Assisted
from playmimic.agents.person.link import FrameUpdate, WindowRequest, window_link
from playmimic.agents.players import Person, PlayerFactory
from playmimic.core.arrays import Values
from playmimic.core.constants import DEFAULT_MAX_STEPS
from playmimic.core.controls import MASK, Controls
from playmimic.core.errors import (
    BrokenStepError,
    ProgramError,
    StopKeyError,
    StoppedError,
    WontStartError,
    describe,
)
from playmimic.core.game import Act, FrameSkip, Game, Player, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.privacy import scrub
from playmimic.core.spec import Spec, first_nan, join, split
from playmimic.core.words import shortened
from playmimic.recordings.clips import clip_stride
from playmimic.recordings.match import Match
from playmimic.recordings.queued import QueuedWriter
from playmimic.recordings.schema import SEALED, Ending, Header
from playmimic.recordings.writer import Manner, MatchWriter
from playmimic.runner.build import Digests


@dataclass(frozen=True)
class Job:
    """One match to play."""

    header: Header
    player: PlayerFactory
    folder: Path  # in full, since a game may change its working folder
    keep_pictures: bool
    max_steps: int | None = None
    shown_from: int | None = None  # the step from which the supervisor is shown the game
    films: bool = False  # keeps enough pictures for a clip, of those that are drawn anyway
    afterwards: Callable[[Match], None] | None = None  # on the machine that played it

    @property
    def seed(self) -> int:
        assert self.header.seed is not None
        return self.header.seed

    @property
    def is_persons(self) -> bool:
        player = self.player
        return isinstance(player.helper if isinstance(player, Assisted) else player, Person)


@dataclass(frozen=True)
class Result:
    job: Job
    path: Path  # No file is there if the match was stopped before its first step.
    ending: Ending
    cause: str | None = None
    broke_its_spec: bool = False  # The game gave NaN, or something that it had not declared.
    ends_the_call: bool = False
    loaded: Digests = field(default_factory=dict)  # by the worker that played it

    @property
    def match(self) -> Match | None:
        return Match(self.path) if self.path.exists() else None


class Observer(Protocol):
    steps: int
    film_every: int
    keeps_manner: bool

    def saw(self, step: Step) -> None: ...

    def did(self, action: Values, manner: Manner) -> None: ...


@lru_cache(maxsize=16)
def player_for(choice: PlayerFactory, game: Game) -> Player:
    return choice(game)


def play_match(job: Job, game: Game, pulse: Heartbeat) -> Result:
    player_for(job.player, game)  # One that cannot play must leave no file.
    # A slow disk must not hold up a person, or a game that does not wait.
    kind_of_writer = QueuedWriter if job.is_persons or game.offer("shows_itself") else MatchWriter
    writer = kind_of_writer(job.folder, job.header, keep_pictures=job.keep_pictures)
    ending, error = observe_match(job, game, writer, pulse)
    if isinstance(error, WontStartError):
        writer.discard()
        raise error
    cause, log = _account(error)
    ends_the_call = isinstance(error, StopKeyError)
    if ending == "interrupted" and not writer.steps:
        writer.discard()
        return Result(job, writer.path.with_suffix(SEALED), ending, cause, False, ends_the_call)
    is_at_our_window = job.is_persons and not game.hears_person
    handling = window_link.ask(WindowRequest.HANDLING) if is_at_our_window else None
    path = writer.finish(ending, cause, log, handling)
    broke_its_spec = ending == "crash" and isinstance(error, BrokenStepError)
    return Result(job, path, ending, cause, broke_its_spec, ends_the_call)


def observe_match(
    job: Job, game: Game, observer: Observer, pulse: Heartbeat
) -> tuple[Ending, BaseException | None]:
    try:
        _play(job, game, player_for(job.player, game), observer, pulse)
    except _MatchError as failure:
        return failure.ending, failure.error
    finally:
        pulse.beat(Phase.SETTING_UP)  # A slow disk is no hang of the game's.
        game.end_match()
    return "finished", None


def _play(job: Job, game: Game, player: Player, writer: Observer, pulse: Heartbeat) -> None:
    limit = step_limit(game.spec, job.max_steps)
    show = _shower(game, job.shown_from)
    with _Blame("bot-error"):
        act = _start(player, job.seed)
    players_turn = Phase.GAME if getattr(act, "runs_in_game", False) else Phase.PLAYER
    looked_at = _looked_at(job, act)
    writer.film_every = _film_every(game.spec, act) if job.films else 0
    game.want_pictures(looked_at(0))
    pulse.beat(Phase.GAME)
    with _Blame("crash"):
        step = _sound(game.reset(job.seed, job.header.level), 0)
    writer.saw(step)
    show(step, 0)
    while not step.is_last:
        pulse.beat(players_turn)
        with _Blame("bot-error"):
            action = _checked(game.spec, act(step.observation, step.info))
            manner = _manner_of(act) if writer.keeps_manner else Manner()
        pulse.beat(Phase.GAME)
        writer.did(action, manner)
        game.want_pictures(looked_at(writer.steps))
        with _Blame("crash"):
            # As it was recorded, so that playing the recording again gives the same match.
            step = _sound(game.step(join(game.spec.action, action)), writer.steps)
        if writer.steps >= limit and not step.is_last:
            step = replace(step, truncated=True)
        writer.saw(step)
        show(step, writer.steps)


def step_limit(spec: Spec, max_steps: int | None) -> int:
    return min(filter(None, (max_steps, spec.max_steps)), default=DEFAULT_MAX_STEPS)


def _manner_of(act: Act) -> Manner:
    seconds, by_bot = getattr(act, "seconds", None), getattr(act, "by_bot", None)
    return Manner(float(seconds) if isinstance(seconds, Real) else None, by_bot is True)


def _looked_at(job: Job, act: Act) -> Callable[[int], bool]:
    """Whether anyone needs the pictures of a step."""
    if job.keep_pictures or not isinstance(act, FrameSkip):
        return lambda step: True
    shown_from = math.inf if job.shown_from is None else job.shown_from
    return lambda step: step >= shown_from or (act.every > 0 and step % act.every == 0)


def _film_every(spec: Spec, act: Act) -> int:
    drawn_every = act.every if isinstance(act, FrameSkip) else 1
    return drawn_every and drawn_every * max(1, round(clip_stride(spec) / drawn_every))


def _shower(game: Game, first: int | None) -> Callable[[Step, int], None]:
    is_masked = first is not None and Controls(game.spec).is_masked

    def show(step: Step, number: int) -> None:
        if first is None or number < first:
            return
        # Not a crash: watching must find nothing that a playtest without it would not.
        with _Blame("interrupted"):
            picture = game.view(step)
        window_link.tell(
            FrameUpdate(picture, step.reward, step.values[MASK] if is_masked else None)
        )

    return show


class _MatchError(Exception):
    def __init__(self, ending: Ending, error: BaseException) -> None:
        self.ending, self.error = ending, error


class _Blame:
    """Whatever goes wrong inside ends the match in this way. A game may even call sys.exit."""

    def __init__(self, ending: Ending) -> None:
        self._ending = ending

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None:
            # A game's own window may go while a person, and not the game, is being waited for.
            ending = "crash" if isinstance(error, ProgramError) else self._ending
            raise _MatchError("interrupted" if isinstance(error, StoppedError) else ending, error)


def _start(player: Player, seed: int) -> Act:
    act = player(seed)
    if not callable(act):
        raise BrokenStepError(
            f"The player gave {shortened(repr(act), 40)} for a seed, "
            "not a function act(observation, info)."
        )
    return act


def _sound(step: Step, number: int) -> Step:
    if place := step.nan_in:
        raise BrokenStepError(f"The game gave NaN or infinity in {place} at step {number}.")
    return step


def _checked(spec: Spec, action: Any) -> Values:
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


def _account(error: BaseException | None) -> tuple[str | None, str | None]:
    """The cause and the log of an ending."""
    if error is None or isinstance(error, StoppedError):
        return None, None
    # A file's name may hold bytes that are no text.
    cause, log = (
        scrub(text.encode(errors="replace").decode()) for text in (describe(error), _trace(error))
    )
    return cause, None if isinstance(error, BrokenStepError) else log


def _trace(error: BaseException) -> str:
    """From where the loop called the game or the player."""
    frames = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
