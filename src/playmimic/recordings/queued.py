"""Writing a match from a thread, so that a slow disk does not hold up a person's game."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from playmimic.core.game import Step
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import Manner, MatchWriter

_LEAST_RATE = 10  # A game that names no rate is played faster than this.


class QueuedWriter(MatchWriter):
    """A kill loses at most a second of play: beyond that, `did` waits for the disk."""

    def __init__(self, folder: Path, header: Header, *, keep_pictures: bool = True) -> None:
        super().__init__(folder, header, keep_pictures=keep_pictures)
        # Where a step may last for any time, none is left waiting.
        self._most = 0 if header.spec.turn_based else int(header.spec.rate or _LEAST_RATE)
        self._thread = ThreadPoolExecutor(1)
        self._queue: deque[Future[None]] = deque()

    def _store(self, number: int, step: Step, action: bytes | None, manner: Manner) -> None:
        self._queue.append(self._thread.submit(super()._store, number, step, action, manner))
        self._shorten_to(self._most)

    def _flush(self) -> None:
        self._shorten_to(0)
        self._thread.shutdown()

    def _shorten_to(self, rows: int) -> None:
        while self._queue and (len(self._queue) > rows or self._queue[0].done()):
            self._queue.popleft().result()  # Raises the error of a write that failed.
