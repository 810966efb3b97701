"""What a game can do, beyond being reset and stepped."""

from enum import Flag, auto


class Capability(Flag):
    POSITION = auto()
    BOUNDS = auto()
    RENDER = auto()
    REPEAT = auto()  # The same seed and actions give the same match.
    COPY = auto()
    LEVELS = auto()
    BATCHES = auto()
