"""The command line: wiring only."""

from enum import IntEnum


class Status(IntEnum):
    """Exit statuses."""

    DONE = 0
    GAME_FAULT = 1
    WRONG_INPUT = 2
    FAILED = 3
    CANNOT_TELL = 125  # as `git bisect run` skips a commit
    STOPPED = 130  # as shells report Ctrl-C
