"""Errors whose message is all that a user needs to read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The call or its input is wrong. The message names the thing, the cause and the way out."""


class BrokenStepError(InputError):
    """The game gave something that does not fit what it declared."""


class _ProcessError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # with which the game's process ended, if it did


class WontStartError(_ProcessError):
    """The game could not be opened."""


class ClusterError(InputError):
    """The cluster cannot be used, or no longer."""


class ProgramError(_ProcessError):
    """A game that is a program of its own has crashed. What it last printed is in a note."""


class ScriptError(InputError):
    """A web game's loop has died of an exception."""

    def __init__(self, message: str, stack: str = "") -> None:
        super().__init__(message)
        self.stack = stack


class StoppedError(Exception):
    """The match was ended by whoever plays or watches it."""


class StopKeyError(StoppedError):
    """The key that stops a bot was pressed, which ends the whole call."""


class BotError(Exception):
    """A bot, or its training, failed."""


def too_new(file: object, version: int, known: int) -> InputError:
    return InputError(
        f"{file} has format version {version}, and this playmimic reads up to {known}. "
        "Install a newer playmimic."
    )


def describe(error: BaseException) -> str:
    """Any exception as one line."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError | BotError):
        return text
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.strerror}: {error.filename}"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a missing optional package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the package {error.name}, which is not installed. "
            f'In playmimic\'s environment, run: pip install "playmimic[{extra}]"'
        ) from error
