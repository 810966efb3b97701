"""How a worker shows its supervisor that it is getting on, without a message for each step."""

import mmap
import os
from enum import IntEnum
from pathlib import Path


class Turn(IntEnum):
    """Whom the worker is waiting for, and so who is to blame if it never goes on."""

    SETTING_UP = 0
    GAME = 1
    PLAYER = 2


class Pulse:
    """Three numbers in a file that both processes map."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.write_bytes(bytes(24))
        with path.open("rb+") as file:
            self._memory = mmap.mmap(file.fileno(), 0)
        self._cells = memoryview(self._memory).cast("Q")

    def beat(self, turn: Turn) -> None:
        if turn is Turn.GAME and self._cells[1] != turn:
            self._cells[2] = os.fstat(2).st_size
        self._cells[0] += 1
        self._cells[1] = turn

    @property
    def beats(self) -> int:
        return self._cells[0]

    @property
    def turn(self) -> Turn:
        return Turn(self._cells[1])

    @property
    def is_playing(self) -> bool:
        return self.turn is not Turn.SETTING_UP

    @property
    def log_size(self) -> int:
        """How much the worker had printed when the game's latest turn began."""
        return self._cells[2]

    def close(self) -> None:
        self._cells.release()
        self._memory.close()
