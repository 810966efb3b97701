"""A game's process: starting it, reading what it prints, and ending it."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from playmimic.connectors.programs.output import Output
from playmimic.connectors.programs.plan import ProgramPlan
from playmimic.core.constants import PRINTED
from playmimic.core.errors import InputError, ProgramError, WontStartError
from playmimic.core.processes import adopt_orphans, describe_exit, reap

_SECONDS_TO_QUIT, _SECONDS_FOR_LAST_WORDS = 1.0, 0.2
_MARK = "PLAYMIMIC_LAUNCH"  # in the environment of all that one launch starts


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
    def __init__(
        self, plan: ProgramPlan, folder: Path, environment: Mapping[str, str], output: Output
    ) -> None:
        self.name, self.output = Path(plan.command[0]).name, output
        self._seen: set[psutil.Process] = set()
        self.began, self._mark = time.time(), uuid4().hex
        adopt_orphans()
        try:
            self._process = subprocess.Popen(
                [find_program(plan, folder), *plan.command[1:]],
                cwd=folder,
                env={**environment, **plan.environment, _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=self.output.inlet,
                stderr=self.output.inlet,
            )
        except OSError as error:
            self.output.close()
            raise WontStartError(f"{self.name} cannot be started: {error.strerror}.") from error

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
                raise self.failure(f"The game {describe_exit(status)}.")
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
            raise self.failure(f"The game {describe_exit(status)}.")
        self.output.follow_file()
        if line := self.output.fatal_line:
            raise self.failure(f"The game printed: {line}")

    def failure(self, cause: str) -> ProgramError:
        time.sleep(_SECONDS_FOR_LAST_WORDS)
        error = ProgramError(cause)
        error.add_note("\n".join([PRINTED, *self.output.last_lines()]))
        return error

    def failure_to_start(self, cause: str) -> WontStartError:
        last = " | ".join([line for line in self.output.last_lines() if line.strip()][-3:])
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
        self.output.close()
