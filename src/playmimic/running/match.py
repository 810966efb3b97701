"""The loop that plays every match, and records it."""

import traceback
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from playmimic.core.arrays import Values
from playmimic.core.errors import BrokenStepError, describe
from playmimic.core.game import Act, Game, Player, Step
from playmimic.core.spec import Spec, first_nan, join, split
from playmimic.players.choice import PlayerChoice
from playmimic.recordings.schema import Ending, Header
from playmimic.recordings.writer import MatchWriter
from playmimic.running.pulse import Pulse, Turn

ENDLESS = 100_000  # steps after which a match is ended, where nothing else sets a limit


@dataclass(frozen=True)
class Job:
    """One match to play."""

    header: Header
    player: PlayerChoice
    folder: Path  # in full, since a game may change its working folder
    keep_pictures: bool
    max_steps: int | None = None

    @property
    def seed(self) -> int:
        assert self.header.seed is not None
        return self.header.seed


@dataclass(frozen=True)
class Result:
    job: Job
    path: Path
    ending: Ending
    cause: str | None = None
    broke_its_spec: bool = False  # The game gave NaN, or something that it had not declared.


@lru_cache(maxsize=8)
def player_for(choice: PlayerChoice, game: Game) -> Player:
    return choice(game)


def play_match(job: Job, game: Game, pulse: Pulse) -> Result:
    player = player_for(job.player, game)
    writer = MatchWriter(job.folder, job.header, keep_pictures=job.keep_pictures)
    limit = min(filter(None, (job.max_steps, game.spec.max_steps)), default=ENDLESS)
    try:
        with _Blame("bot-error"):
            act = _start(player, job.seed)
        pulse.beat(Turn.GAME)
        with _Blame("crash"):
            step = _sound(game.reset(job.seed), 0)
        writer.saw(step)
        while not step.is_last:
            pulse.beat(Turn.PLAYER)
            with _Blame("bot-error"):
                action = _checked(game.spec, act(step.observation, step.info))
            pulse.beat(Turn.GAME)
            writer.did(action)
            with _Blame("crash"):
                # As it was recorded, so that playing the recording again gives the same match.
                step = _sound(game.step(join(game.spec.action, action)), writer.steps)
            if writer.steps >= limit and not step.is_last:
                step = replace(step, truncated=True)
            writer.saw(step)
    except _MatchError as failure:
        ending, error = failure.ending, failure.error
        is_ours = isinstance(error, BrokenStepError)
        path = writer.finish(ending, describe(error), None if is_ours else _trace(error))
        return Result(job, path, ending, describe(error), is_ours and ending == "crash")
    pulse.beat(Turn.SETTING_UP)  # A slow disk is no hang of the game's.
    return Result(job, writer.finish("finished"), "finished")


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
            raise _MatchError(self._ending, error)


def _start(player: Player, seed: int) -> Act:
    act = player(seed)
    if not callable(act):
        raise BrokenStepError(
            f"The player gave {act!r:.40} for a seed, not a function act(observation, info)."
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
            (low, high), taken = choice.limits, values[choice.name].ravel()
            if ((taken < low) | (taken > high)).any():
                raise BrokenStepError(f'"{choice.name}" is {taken}, but must be {choice.form}')
    except BrokenStepError as error:
        raise BrokenStepError(f"In the player's action, {error}.") from error
    return values


def _trace(error: BaseException) -> str:
    """From where the loop called the game or the player."""
    frames = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
