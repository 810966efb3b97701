"""What a program prints, and what it writes to its log file."""

import os
import re
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from playmimic.connectors.programs.tail import Tail

_LINES_KEPT, _LINES_UNREAD, _LONGEST_LINE = 40, 100_000, 4096
_SECONDS_TO_ARRIVE = 1.0
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_GODOTS_BACKTRACE = "handle_crash: Program crashed"
_FENCE = b"\0playmimic\0"  # Once it comes out of the pipe, so has all that went in before it.


class Output:
    def __init__(self, fatal: re.Pattern[str] | None, log_file: Path | None = None) -> None:
        self._fatal = fatal if fatal and fatal.pattern else None
        self._tail = log_file and Tail(log_file)
        self.fatal_line: str | None = None
        self._lines_of_fault = 0
        self._last: deque[str] = deque(maxlen=_LINES_KEPT)
        self._unread: deque[str] = deque(maxlen=_LINES_UNREAD)
        self._unfinished = b""
        self._is_in_match = False
        self._has_drained = threading.Event()
        # Into a pipe, most programs would hold their lines back until there are kilobytes of them.
        ours, theirs = os.openpty() if hasattr(os, "openpty") else os.pipe()
        self.inlet = os.fdopen(theirs, "wb", buffering=0)
        threading.Thread(target=self._read, args=(ours,), daemon=True).start()

    def begin_match(self) -> None:
        """What came before must not be taken for a sign of this match's fault."""
        self.drain()
        self._is_in_match = True
        if not self.fatal_line:
            self._last.clear()

    def new_lines(self) -> Iterator[str]:
        """Of the log file if there is one, and else the printed ones."""
        self.drain()
        while self._unread:
            yield self._unread.popleft()

    def last_lines(self) -> list[str]:
        self.drain()
        is_whole = self.fatal_line or not self._unfinished
        return [*self._last] if is_whole else [*self._last, _text(self._unfinished)]

    def follow_file(self) -> None:
        for line in self._tail.lines() if self._tail else ():
            self._unread.append(line)
            self._keep(line)

    def drain(self) -> None:
        """Take in all that the program has written so far."""
        if not self.inlet.closed:
            self._has_drained.clear()
            self.inlet.write(_FENCE + b"\n")
            self._has_drained.wait(_SECONDS_TO_ARRIVE)
        self.follow_file()

    def close(self) -> None:
        self.drain()
        self.inlet.close()

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb") as outlet, suppress(OSError):
            while data := outlet.readline(_LONGEST_LINE):
                data, fence, _ = (self._unfinished + data).partition(_FENCE)
                self._unfinished = data[-_LONGEST_LINE:] if fence else b""
                if fence:
                    self._has_drained.set()
                    continue
                self._keep(line := _text(data))
                if not self._tail:
                    self._unread.append(line)

    def _keep(self, line: str) -> None:
        is_fatal = self._fatal and self._fatal.search(line)
        if self._lines_of_fault:
            # Its first lines say where it happened. The rest would push out what led to it.
            self._lines_of_fault += _LINES_KEPT if is_fatal else 1
            if self._lines_of_fault > _LINES_KEPT // 2:
                return
        elif is_fatal or line.startswith(_GODOTS_BACKTRACE):
            self._lines_of_fault = 1
        self._last.append(line)
        if is_fatal:
            self.fatal_line = line.strip()
        if self._is_in_match:
            sys.stderr.write(f"{line}\n")  # for the log of a hang, which the supervisor takes


def _text(data: bytes) -> str:
    return _COLOURS.sub("", data.decode(errors="replace")).rstrip("\r\n")
