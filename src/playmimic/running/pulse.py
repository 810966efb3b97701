"""How a worker shows its supervisor that it is getting on, without a message for each step."""

import mmap
from enum import IntEnum
from pathlib import Path


class Turn(IntEnum):
    """Whom the worker is waiting for, and so who is to blame if it never goes on."""

    SETTING_UP = 0
    GAME = 1
    PLAYER = 2


class Pulse:
    """Two numbers in a file that both processes map."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.write_bytes(bytes(16))
        with path.open("rb+") as file:
            self._memory = mmap.mmap(file.fileno(), 0)
        self._cells = memoryview(self._memory).cast("Q")

    def beat(self, turn: Turn) -> None:
        self._cells[0] += 1
        self._cells[1] = turn

    @property
    def beats(self) -> int:
        return self._cells[0]

    @property
    def turn(self) -> Turn:
        return Turn(self._cells[1])

    def close(self) -> None:
        self._cells.release()
        self._memory.close()
