"""What a game prints or logs in each step."""

import logging
import os
import re
import textwrap
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from playmimic.core.logs import error_message, errors_in, may_hold_errors
from playmimic.core.privacy import scrub
from playmimic.core.words import printable
from playmimic.recordings.signals import MAX_SIGNAL_LENGTH, Signals

LOG = "log"
MAX_LOG_LENGTH = 1_000_000  # characters of a match. New errors may take as many again.
_LIMIT_NOTE = "[playmimic: the log is over its limit, so only new errors are kept]"
_MAX_READ, _MAX_RECORDS = 1 << 22, 100  # in one step
_STYLES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\0|\r(?=\n)")


def log_lines(signals: Signals) -> Iterator[tuple[int, str]]:
    """Each with its step, and without what would steer a terminal."""
    for step, text in signals.texts(LOG).items():
        yield from ((step, printable(line.expandtabs())) for line in text.split("\n"))


def log_text(signals: Signals) -> str:
    return "".join(f"{step:>6}  {line}\n" for step, line in log_lines(signals))


class _WorkerOutput:
    """Both streams of this process, and what Python's loggers take for errors."""

    def __init__(self) -> None:
        self.at_start = ""  # while the game was being opened
        self._file: BinaryIO | None = None
        self._unfinished = b""
        self._records: deque[tuple[int, str, str]] = deque(maxlen=_MAX_RECORDS)

    def connect(self, file: Path) -> None:
        """In a worker, whose streams both go to this file."""
        self._file = file.open("rb", buffering=0)
        make_record = logging.getLogRecordFactory()

        # A handler would miss other loggers' records, and switch `logging.basicConfig` off.
        def make_and_note(*arguments: Any, **keywords: Any) -> logging.LogRecord:
            record = make_record(*arguments, **keywords)
            if record.exc_info or (record.levelno or 0) >= logging.ERROR:
                with suppress(Exception):  # A wrong format is for the game's own handler to tell.
                    trace = record.exc_info and logging.Formatter().formatException(record.exc_info)
                    self._records.append((record.levelno, record.getMessage(), trace or ""))
            return record

        logging.setLogRecordFactory(make_and_note)

    def skip(self) -> None:
        self._records.clear()
        if self._file:
            self._file.seek(0, os.SEEK_END)

    def read(self, *, to_the_end: bool = False) -> str:
        """The lines that have been finished since the last call."""
        data = self._file.read(1 << 14) if self._file else b""
        if not (data or self._records or to_the_end):
            return ""
        if self._file and len(data) == 1 << 14:
            data += self._file.read(_MAX_READ)
        data = self._unfinished + data
        end = len(data) if to_the_end or len(data) > _MAX_READ else data.rfind(b"\n") + 1
        text, self._unfinished = _STYLES.sub("", data[:end].decode(errors="replace")), data[end:]
        while self._records:
            text = _with_record(text, *self._records.popleft())
        return text.rstrip("\n")


worker_output = _WorkerOutput()


def _with_record(printed: str, severity: int, message: str, trace: str) -> str:
    """So that a record reads as what it is, whatever its format and wherever it was sent."""
    if severity < logging.ERROR:
        return printed.replace(trace, textwrap.indent(trace, "    "))
    first = message.partition("\n")[0]
    line = next((line for line in printed.splitlines() if first and first in line), None)
    if line is None:
        return printed + "\n".join(filter(None, [f"ERROR: {message}", trace])) + "\n"
    return printed if error_message(line) else printed.replace(line, f"ERROR: {line}", 1)


class LogMonitor:
    """For one match. Each begins with what the game printed on opening, whichever worker has it."""

    def __init__(self) -> None:
        worker_output.skip()
        self._opening = worker_output.at_start
        self._length = 0
        self._kept_errors: set[str] = set()

    def read(self, is_last: bool) -> str:
        text = worker_output.read(to_the_end=is_last)
        if self._opening:
            text, self._opening = f"{self._opening}\n{text}".rstrip("\n"), ""
        if not text:
            return text
        if len(text) > MAX_SIGNAL_LENGTH or self._length + len(text) > MAX_LOG_LENGTH:
            text = self._new_errors(text)
        self._length += len(text)
        return scrub(text) if text and self._length <= 2 * MAX_LOG_LENGTH else ""

    def _new_errors(self, text: str) -> str:
        kept = []
        errors = errors_in([(1, text)]) if may_hold_errors(text) else ()
        for gist, lines in ("", _LIMIT_NOTE), *((one.message or "", one.text) for one in errors):
            if (gist := re.sub(r"\d+", "#", gist)) not in self._kept_errors:
                self._kept_errors.add(gist)
                kept.append(lines)
        return "\n".join(kept)
