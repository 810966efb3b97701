"""A game's log file."""

import os
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 1 << 20  # in one step
_MARK_BYTES = 64


class Tail:
    """Follows a file that the game may add to, empty or make anew.

    Made just before the program starts. What the file holds by then is of an earlier match.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._read, self._mark = path, 0, b""
        self._written = 0
        with suppress(OSError), path.open("rb") as file:
            self._read, self._written = file.seek(0, 2), os.fstat(file.fileno()).st_mtime_ns
            file.seek(max(self._read - _MARK_BYTES, 0))
            self._mark = file.read(min(self._read, _MARK_BYTES))

    def lines(self) -> list[str]:
        with suppress(OSError), self._path.open("rb") as file:
            facts = os.fstat(file.fileno())
            # Written to, and no longer: the game has put the same text there again.
            is_anew = self._written not in (0, facts.st_mtime_ns) and facts.st_size <= self._read
            file.seek(self._read - len(self._mark))
            if is_anew or file.read(len(self._mark)) != self._mark:
                self._read, self._mark = file.seek(0), b""
            data = file.read(_MOST_BYTES)
            self._written = 0 if data else self._written  # It is then of this launch.
            whole = data[: data.rfind(b"\n") + 1] or (data if len(data) == _MOST_BYTES else b"")
            self._read, self._mark = self._read + len(whole), (self._mark + whole)[-_MARK_BYTES:]
            return whole.replace(b"\0", b"").decode(errors="replace").splitlines()  # UTF-16 too
        return []
