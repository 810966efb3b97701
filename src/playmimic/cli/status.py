"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    GAME_FAULT = 1
    WRONG_INPUT = 2
    FAILED = 3
    STOPPED = 130  # as shells report Ctrl-C
