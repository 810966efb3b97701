"""Pictures for training, read from the recordings as they are needed."""

import sqlite3
import threading
from collections import OrderedDict

import numpy as np

from playmimic.agents.bots.network import as_input
from playmimic.core.arrays import Array, Ints
from playmimic.core.errors import InputError
from playmimic.core.pictures import shrunk_shape
from playmimic.core.spec import Channel
from playmimic.training.recorded import Recorded

_MOST_OPEN_FILES = 200  # macOS allows a process 256


class FrameReader(threading.local):
    """Each thread that uses it has its own open files."""

    def __init__(self, recorded: Recorded, threads: int = 1) -> None:
        self._recorded = recorded
        self._most_open = _MOST_OPEN_FILES // threads
        self._open: OrderedDict[int, sqlite3.Connection] = OrderedDict()

    def __del__(self) -> None:
        for database in self._open.values():
            database.close()

    def read(self, channel: Channel, shrink_by: int, rows: Ints) -> Array:
        frames = np.empty((len(rows), *shrunk_shape(channel.shape, shrink_by)), channel.dtype)
        for into, row in enumerate(rows):
            number, step = int(self._recorded.match_of[row]), int(self._recorded.step_of[row])
            match = self._recorded.matches[number]
            place = [other.name for other in match.spec.observation].index(channel.name)
            frame = match.read_frame(self._database(number), place, step, shrink_by)
            if frame is None:
                raise InputError(
                    f'{match.path} did not keep the pictures of "{channel.name}". '
                    f"Train on other recordings, or with --without {channel.name}."
                )
            frames[into] = frame
        return as_input(frames)

    def _database(self, number: int) -> sqlite3.Connection:
        if number not in self._open:
            if len(self._open) >= self._most_open:
                self._open.popitem(last=False)[1].close()
            self._open[number] = self._recorded.matches[number].connect()
            # The system caches the files; a cache in each connection would grow with their number.
            self._open[number].execute("PRAGMA cache_size = 8")
        return self._open[number]
