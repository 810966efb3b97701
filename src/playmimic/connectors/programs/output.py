"""What a program prints, and what it writes to its log file."""

import os
import re
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_LINES_KEPT, _LINES_UNREAD = 40, 100_000
_MAX_READS = 64  # more than empty a terminal's buffer, so that a flood cannot hold a step up
_MAX_BYTES, _OVERLAP = 1 << 20, 64  # of a log file: read at a time, and read again to compare
_LINE = re.compile(rb"[^\n]{0,4095}\n|[^\n]{1,4096}")  # A longer one is cut.
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_GODOTS_BACKTRACE = "handle_crash: Program crashed"


class Output:
    def __init__(self, fatal: re.Pattern[str] | None, log_file: Path | None = None) -> None:
        self.fatal_line: str | None = None
        self._fatal = fatal if fatal and fatal.pattern else None
        self._log_file = log_file and LogFile(log_file)
        self._last: deque[str] = deque(maxlen=_LINES_KEPT)
        self._unread: deque[str] = deque(maxlen=_LINES_UNREAD)
        self._unfinished, self._lines_of_fault, self._is_in_match = b"", 0, False
        # Into a pipe, most programs would hold their lines back until there are kilobytes of them.
        ends: tuple[int, int] = os.openpty() if hasattr(os, "openpty") else os.pipe()
        self._reader, self.writer = ends[0], os.fdopen(ends[1], "wb")
        self._lock = threading.Lock()
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def begin_match(self) -> None:
        """What came before must not be taken for a sign of this match's fault."""
        self.drain()
        self._is_in_match = True
        if not self.fatal_line:
            self._last.clear()

    def end_match(self) -> None:
        """What an engine says as it quits would be taken for the next match's."""
        self._is_in_match = False

    def new_lines(self) -> Iterator[str]:
        """Of the log file if there is one, and else the printed ones."""
        self.drain()
        while self._unread:
            yield self._unread.popleft()

    def last_lines(self) -> list[str]:
        self.drain()
        is_whole = self.fatal_line or not self._unfinished
        return [*self._last] if is_whole else [*self._last, _text(self._unfinished)]

    def drain(self) -> None:
        """Take in all that the program has written so far."""
        self._read_printed()
        for line in self._log_file.new_lines() if self._log_file else ():
            self._unread.append(line)
            self._keep(line)

    def close(self) -> None:
        self.drain()
        with self._lock:
            self.writer.close()

    def _keep_reading(self) -> None:
        """A program that prints much would stall between two steps, once the buffer is full."""
        while not self.writer.closed:
            with suppress(BrokenPipeError):  # Windows says so of a pipe that was closed meanwhile.
                _is_readable(self._reader, seconds=1)
            self._read_printed()
        os.close(self._reader)

    def _read_printed(self) -> None:
        # A step reads for itself: to wait for the thread would take as long as the whole step.
        with self._lock:
            for _ in range(_MAX_READS):
                if self.writer.closed or not _is_readable(self._reader, seconds=0):
                    return
                lines = _LINE.findall(self._unfinished + os.read(self._reader, 1 << 14))
                self._unfinished = b"" if lines[-1].endswith(b"\n") else lines.pop()
                for line in map(_text, lines):
                    self._keep(line)
                    if not self._log_file:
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
            sys.stderr.write(f"{line}\n")  # where the match and the supervisor read it


class LogFile:
    """Follows a file that the game may add to, empty or make anew.

    Made just before the program starts. What the file holds by then is of an earlier match.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._offset, self._overlap, self._old_mtime = path, 0, b"", 0
        with suppress(OSError), path.open("rb") as file:
            self._old_mtime = os.fstat(file.fileno()).st_mtime_ns
            file.seek(max(file.seek(0, os.SEEK_END) - _OVERLAP, 0))
            self._overlap, self._offset = file.read(_OVERLAP), file.tell()

    def new_lines(self) -> list[str]:
        with suppress(OSError), self._path.open("rb") as file:
            stat = os.fstat(file.fileno())
            # Written to, and no longer: the game has put the same text there again.
            is_anew = self._old_mtime not in (0, stat.st_mtime_ns) and stat.st_size <= self._offset
            file.seek(self._offset - len(self._overlap))
            if is_anew or file.read(len(self._overlap)) != self._overlap:
                self._offset, self._overlap = file.seek(0), b""
            if data := file.read(_MAX_BYTES):
                self._old_mtime = 0  # It is then of this launch.
            whole = data[: data.rfind(b"\n") + 1] or (data if len(data) == _MAX_BYTES else b"")
            self._offset += len(whole)
            self._overlap = (self._overlap + whole)[-_OVERLAP:]
            lines = whole.replace(b"\0", b"").splitlines(keepends=True)  # UTF-16 too
            return "".join(map(_decode, lines)).splitlines()
        return []


def _is_readable(descriptor: int, seconds: float) -> bool:
    if sys.platform == "win32":  # Its select() takes no pipes.
        import _winapi
        import msvcrt

        time.sleep(min(seconds, 0.002))
        return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0])
    return bool(select.select([descriptor], [], [], seconds)[0])


def _text(data: bytes) -> str:
    return _COLOURS.sub("", _decode(data)).rstrip("\r\n")


def _decode(data: bytes) -> str:
    """On Windows, a program that does not write UTF-8 writes the system's code page."""
    if sys.platform == "win32":
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
        return data.decode("mbcs", errors="replace")
    return data.decode("utf-8-sig", errors="replace")
