"""A game's process: starting it, reading what it prints, and ending it."""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from playmimic.core.errors import InputError, ProgramError, WontStartError
from playmimic.core.processes import adopt_orphans, how_it_ended, reap
from playmimic.games.programs.plan import ProgramPlan

_LINES_KEPT, _LINES_UNREAD, _LONGEST_LINE = 40, 100_000, 4096
_SECONDS_TO_QUIT = 1.0
_MARK = "PLAYMIMIC_LAUNCH"  # in the environment of all that one launch starts
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def find_program(plan: ProgramPlan, folder: Path) -> str:
    name = os.path.expanduser(plan.command[0])  # noqa: PTH111 (Path would drop a leading ./)
    # Debian keeps its games in a folder that is missing from a build server's PATH.
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/games"])
    if found := shutil.which(folder / name) or shutil.which(name, path=search):
        return str(Path(found).absolute())
    if (folder / name).is_file():
        raise InputError(f"{folder / name} may not be run. Make it executable, with chmod +x.")
    raise InputError(f'The program "{name}" is not in {folder} or on PATH.')


class Program:
    def __init__(self, plan: ProgramPlan, folder: Path, environment: Mapping[str, str]) -> None:
        self.name, self._fatal = Path(plan.command[0]).name, plan.fatal
        self.unread: deque[str] = deque(maxlen=_LINES_UNREAD)
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._fatal_line: str | None = None
        self._seen: set[psutil.Process] = set()
        self.began, self._mark = time.time(), uuid4().hex
        adopt_orphans()
        # Into a pipe, most programs would hold their lines back until there are kilobytes of them.
        ours, theirs = os.openpty() if hasattr(os, "openpty") else os.pipe()
        try:
            self._process = subprocess.Popen(
                [find_program(plan, folder), *plan.command[1:]],
                cwd=folder,
                env={**environment, **plan.environment, _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=theirs,
                stderr=theirs,
            )
        except OSError as error:
            os.close(ours)
            raise WontStartError(f"{self.name} cannot be started: {error.strerror}.") from error
        finally:
            os.close(theirs)
        self._reader = threading.Thread(target=self._read, args=(ours,), daemon=True)
        self._reader.start()

    @property
    def was_signalled(self) -> bool:
        return (self._process.poll() or 0) < 0

    def family(self) -> set[int]:
        """Its own id and its descendants', also of those whose launcher has gone since."""
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if child.pid == self._process.pid or child.environ().get(_MARK) == self._mark:
                    self._seen |= {child, *child.children(recursive=True)}
        return {member.pid for member in self._seen}

    def has_left(self) -> bool:
        """With all that it started. Raises if what a launcher left running has crashed."""
        if self._process.poll() is None:
            return False
        self.family()
        for member in self._seen:
            if member.pid != self._process.pid and (status := reap(member)):
                raise self.failure(f"The game {how_it_ended(status)}.")
        return not any(self._statuses() - {psutil.STATUS_ZOMBIE})

    def is_suspended(self) -> bool:
        return psutil.STATUS_STOPPED in self._statuses()

    def _statuses(self) -> set[str]:
        found: set[str] = set()
        for member in self._seen:
            with suppress(psutil.Error):
                found.add(member.status())
        return found

    def adopt(self, pid: int | None) -> None:
        """A launcher may hand over to a process that is no child of its own."""
        with suppress(psutil.Error):
            if pid and (process := psutil.Process(pid)).create_time() >= self.began - 1:
                self._seen.add(process)

    def check(self, *, may_exit: bool) -> None:
        """Raises if it has crashed. With `may_exit`, the status 0 is no crash."""
        status = self._process.poll()
        if status or (status == 0 and not may_exit):
            raise self.failure(f"The game {how_it_ended(status)}.")
        if self._fatal_line:
            raise self.failure(f"The game printed: {self._fatal_line}")

    def failure(self, cause: str) -> ProgramError:
        self._reader.join(0.2)  # Its last words may still be on their way.
        error = ProgramError(cause)
        error.add_note("\n".join(["It last printed:", *self._last_lines]))
        return error

    def failure_to_start(self, cause: str) -> WontStartError:
        self._reader.join(0.2)
        last = " | ".join([line for line in self._last_lines if line.strip()][-3:])
        return WontStartError(f"{cause} It last printed: {last}" if last else cause)

    def wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def end(self) -> None:
        self.family()
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for member in self._seen:
                with suppress(psutil.Error):
                    end(member)
            self.wait(_SECONDS_TO_QUIT)
        for member in self._seen:
            reap(member)

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb") as output, suppress(OSError):
            while data := output.readline(_LONGEST_LINE):
                line = _COLOURS.sub("", data.decode(errors="replace")).rstrip("\r\n")
                self.unread.append(line)
                self._last_lines.append(line)
                print(line, file=sys.stderr)  # for the log of a hang, which the supervisor takes
                if self._fatal and not self._fatal_line and self._fatal.search(line):
                    self._fatal_line = line.strip()
