"""How a worker shows its supervisor that it has not hung, without a message for each step."""

import io
import math
import mmap
import os
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

_BEAT_SECONDS = 0.02
_MARKS = 3


class Phase(IntEnum):
    """What the worker is waiting for, and so who is to blame if it never goes on."""

    SETTING_UP = 0
    GAME = 1
    PLAYER = 2
    SCANNING = 3  # of a match that is over


class Heartbeat:
    """A few numbers in a file that both processes map, and a journal beside it."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.write_bytes(bytes(8 * (4 + _MARKS)))
        with path.open("rb+") as file:
            self._memory = mmap.mmap(file.fileno(), 0)
        self._cells = memoryview(self._memory).cast("q")
        self.marks = self._cells[4:]  # numbers of a task's own, quicker to leave than a record
        self._journal = path.with_suffix(".journal").open("ab+", buffering=0)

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

    @property
    def patience(self) -> float:
        """Seconds, for a task that would give up on the game sooner than --hang-seconds."""
        return self._cells[3] / 1000 or math.inf

    @patience.setter
    def patience(self, seconds: float) -> None:
        self._cells[3] = 0 if math.isinf(seconds) else math.ceil(1000 * seconds)

    def record(self, entry: object) -> bytes:
        """The supervisor gets it if this worker is lost. Gives it back pickled."""
        self._journal.write(pickled := pickle.dumps(entry))
        return pickled

    def records(self) -> list[Any]:
        self._journal.seek(0)
        entries, file = [], io.BytesIO(self._journal.read())
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                entries.append(pickle.load(file))
        return entries

    def begin_task(self) -> None:
        self._journal.truncate(0)
        self._memory[8 * 3 :] = bytes(8 * (1 + _MARKS))

    def close(self) -> None:
        self._journal.close()
        self.marks.release()
        self._cells.release()
        self._memory.close()


class Call(NamedTuple):
    file: str
    line: int
    function: str


class _KeepAlive:
    """For a game that waits on purpose, as for a window or a person."""

    beat: Callable[[], None] = staticmethod(lambda: None)  # A worker connects its heartbeat.
    # For a game in another language, which knows better than Python where it has stopped.
    note_stack: Callable[[list[Call]], None] = staticmethod(lambda calls: None)

    def wait(self, seconds: float = _BEAT_SECONDS) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.beat()
            time.sleep(min(left, _BEAT_SECONDS))


keep_alive = _KeepAlive()
