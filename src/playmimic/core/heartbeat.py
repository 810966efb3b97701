"""How a worker shows its supervisor that it has not hung, without a message for each step."""

import mmap
import os
import time
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path

_BEAT_SECONDS = 0.02


class Phase(IntEnum):
    """What the worker is waiting for, and so who is to blame if it never goes on."""

    SETTING_UP = 0
    GAME = 1
    PLAYER = 2
    SCANNING = 3  # of a match that is over


class Heartbeat:
    """Three numbers in a file that both processes map."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.write_bytes(bytes(24))
        with path.open("rb+") as file:
            self._memory = mmap.mmap(file.fileno(), 0)
        self._cells = memoryview(self._memory).cast("Q")

    def beat(self, phase: Phase) -> None:
        if phase is Phase.GAME and self._cells[1] != phase:
            self._cells[2] = os.fstat(2).st_size
        self._cells[0] += 1
        self._cells[1] = phase

    @property
    def beats(self) -> int:
        return self._cells[0]

    @property
    def phase(self) -> Phase:
        return Phase(self._cells[1])

    @property
    def is_playing(self) -> bool:
        return self.phase in (Phase.GAME, Phase.PLAYER)

    @property
    def log_size(self) -> int:
        """How much the worker had printed when the game's latest step began."""
        return self._cells[2]

    def close(self) -> None:
        self._cells.release()
        self._memory.close()


class _KeepAlive:
    """For a game that waits on purpose, as for a window or a person."""

    beat: Callable[[], None] = staticmethod(lambda: None)  # A worker connects its heartbeat.

    def wait(self, seconds: float = _BEAT_SECONDS) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.beat()
            time.sleep(min(left, _BEAT_SECONDS))


keep_alive = _KeepAlive()
