"""The processes that a game runs in: their memory, and how long they wait for a core."""

import math
import os
import sys
import time
from contextlib import suppress
from functools import lru_cache
from io import FileIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from playmimic.core.game import Game

_SECONDS_BETWEEN_LISTINGS = 0.5  # Finding a process's children reads every process there is.
_MEGABYTE = 1 << 20


class Memory(NamedTuple):
    """In megabytes. The fields are also the names of signals."""

    resident: float
    allocated: float  # also what has never been touched


class GameProcesses:
    """A program's own, or else this worker and all that it has started."""

    def __init__(self, game: Game) -> None:
        self._of_program = game.capabilities.program_processes
        self.is_program = self._of_program is not None
        self._match_memory = game.capabilities.match_memory
        self._allocated_memory = game.capabilities.allocated_memory
        self._runs_alone = game.capabilities.shows_itself  # It never waits for this worker.
        self._members: list[psutil.Process] = []
        self._schedules: list[FileIO] = []
        self._listed_at = -math.inf
        self._own, self._modules = np.zeros(len(Memory._fields)), 0
        self._had_imported = False
        self._last: Memory | None = None
        self.name = ""  # the same until the game is started anew
        self.uptime = 0  # the steps that it has played since

    def discount_own_growth(self) -> None:
        """Before a match. What playmimic has imported since the last is not the game's."""
        has_imported = len(sys.modules) != self._modules
        # The code that was imported first runs, and fills its buffers, after one more match.
        if (last := self._last) and not self.is_program and (has_imported or self._had_imported):
            self._own += np.subtract(self.memory(), last)
        self._had_imported = has_imported

    def refresh(self, *, is_new_match: bool = False) -> None:
        may_be_new = is_new_match and self.is_program
        if not may_be_new and time.monotonic() - self._listed_at < _SECONDS_BETWEEN_LISTINGS:
            return
        self._listed_at, own = time.monotonic(), psutil.Process()
        members = self._of_program() if self._of_program else [own, *own.children(recursive=True)]
        is_same = any(member in self._members for member in members)
        self._members = list(members)
        if not is_same or (is_new_match and self._match_memory):
            self.name = f"{'program' if self.is_program else 'worker'} {os.urandom(4).hex()}"
            self.uptime = 0
        for file in self._schedules:
            file.close()
        self._schedules = []
        for task in self._tasks_waited_for(own):
            with suppress(OSError):  # Only Linux has it.
                self._schedules.append(FileIO(task / "schedstat"))

    def _tasks_waited_for(self, own: psutil.Process) -> list[Path]:
        if self.is_program and not self._runs_alone and len(self._members) == 1:
            # An engine's step waits for the threads that it has handed its physics to.
            return [Path(f"/proc/{own.pid}"), *Path(f"/proc/{self._members[0].pid}/task").glob("*")]
        processes = {*self._members} if self._runs_alone else {own, *self._members}
        return [Path(f"/proc/{process.pid}") for process in processes]

    def memory(self) -> Memory:
        if self._match_memory:
            return Memory(*[self._match_memory()] * 2)
        resident = allocated = 0
        for member in self._members:
            with suppress(psutil.Error):
                used = member.memory_info()
                resident += used.rss
                allocated += getattr(used, "data", None) or getattr(used, "private", used.rss)
        if self._allocated_memory and (counted := self._allocated_memory()):
            allocated = round(counted * _MEGABYTE)
        self._last = Memory(*(np.array([resident, allocated]) / _MEGABYTE - self._own).tolist())
        self._modules = len(sys.modules)
        return self._last

    def seconds_queued(self) -> float:
        """In all, while they were ready to run and other work had the cores."""
        nanoseconds = 0
        for file in self._schedules:
            with suppress(OSError, IndexError):
                file.seek(0)
                nanoseconds += int(file.read(100).split()[1])
        return nanoseconds / 1e9


processes_of = lru_cache(maxsize=1)(GameProcesses)
