"""A game's process: its command and environment, starting it, noticing a crash, and ending it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil
from pydantic import Field, ValidationInfo, field_validator

from playmimic.connectors.programs.game import ConnectorConfig, Positive, SharedWith
from playmimic.connectors.programs.output import Output
from playmimic.core.constants import PRINTED
from playmimic.core.errors import InputError, ProgramError, WontStartError
from playmimic.core.exit_status import describe_exit, is_abnormal
from playmimic.core.processes import (
    UTF8_OUTPUT,
    adopt_orphans,
    children_and_orphans,
    reap,
    watch_exit,
)
from playmimic.core.xvfb import private_display

PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SECONDS_TO_QUIT, _SECONDS_FOR_LAST_LINES = 1.0, 0.2
_LAUNCH_ID = "PLAYMIMIC_LAUNCH"  # in the environment of all that one launch starts


class ProgramConfig(ConnectorConfig, frozen=True):
    defaults: dict[str, Any] = Field(default_factory=dict)  # for the command's {placeholders}
    command: tuple[str, ...] = Field(min_length=1)
    environment: dict[str, str] = Field(default_factory=dict)
    start_seconds: Positive = 10  # until it shows a window, or connects
    fatal: re.Pattern[str] | None = None  # a line of its output that counts as a crash

    @field_validator("command", mode="wrap")
    @classmethod
    def _split_and_fill(cls, command: Any, validate: Any, info: ValidationInfo) -> Any:
        if isinstance(command, str):
            command = shlex.split(command.replace("\\", "\\\\"))
        values = {**info.data.get("defaults", {}), **(info.context or {})}
        return tuple(fill(word, values) for word in validate(command))


def fill(text: str, values: Mapping[str, Any]) -> str:
    def replacement(placeholder: re.Match[str]) -> str:
        value = values.get(placeholder[1], placeholder[0])
        return value if isinstance(value, str) else json.dumps(value)

    return PLACEHOLDER.sub(replacement, text)


def find_program(config: ProgramConfig, folder: Path) -> str:
    name = os.path.expanduser(config.command[0])  # noqa: PTH111 (Path would drop a leading ./)
    # Debian keeps its games in a folder that is missing from a build server's PATH.
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/games"])
    if found := shutil.which(str(folder / name)) or shutil.which(name, path=search):
        return str(Path(found).absolute())
    if (folder / name).is_file():
        way_out = "Make it executable, with chmod +x."
        if sys.platform == "win32":
            way_out = "Begin the command with the program that opens it."
        raise InputError(f"{folder / name} may not be run. {way_out}")
    raise InputError(f'The program "{name}" is not in {folder} or on PATH.')


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY")) or is_wayland()


def environment_for(shared_with: SharedWith, stack: ExitStack) -> tuple[dict[str, str], bool]:
    """A program's environment, and whether its display is private. `stack` closes that."""
    environment = dict(os.environ)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        if environment.get(name) == "1":  # That is meant for the worker, and not for the game.
            del environment[name]
    is_visible = shared_with is SharedWith.PERSON
    is_visible |= shared_with is SharedWith.NONE and not is_wayland()
    if sys.platform != "linux" or (has_screen() and is_visible):
        return environment, False
    environment.pop("WAYLAND_DISPLAY", None)
    environment.setdefault("SDL_AUDIODRIVER", "dummy")
    display = stack.enter_context(private_display(1920, 1080))
    return environment | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}, True


class Program:
    """One launch, with every process that it starts. It closes `output` when it ends."""

    def __init__(
        self, config: ProgramConfig, folder: Path, environment: Mapping[str, str], output: Output
    ) -> None:
        self.name, self.output = Path(config.command[0]).name, output
        self._members: set[psutil.Process] = set()
        self._adopted_status: Callable[[], int | None] = lambda: None
        self._began, self._launch_id = time.time(), uuid4().hex
        environment = {**environment, **UTF8_OUTPUT}
        if sys.platform == "win32":  # There it prints into a pipe, and not to a terminal.
            environment["PYTHONUNBUFFERED"] = "1"
        adopt_orphans()
        try:
            self._process = subprocess.Popen(
                [find_program(config, folder), *config.command[1:]],
                cwd=folder,
                env={**environment, **config.environment, _LAUNCH_ID: self._launch_id},
                stdin=subprocess.DEVNULL,
                stdout=output.writer,
                stderr=output.writer,
            )
        except OSError as error:
            output.close()
            raise WontStartError(f"{self.name} cannot be started: {error.strerror}.") from error

    @property
    def was_signalled(self) -> bool:
        """Or ended by an exception, on Windows."""
        return is_abnormal(self._process.poll() or 0)

    def members(self) -> set[psutil.Process]:
        """Its own process and its descendants, also those whose launcher has gone since."""
        for child in children_and_orphans():
            with suppress(psutil.Error):
                is_own = child.pid == self._process.pid
                if is_own or child.environ().get(_LAUNCH_ID) == self._launch_id:
                    self._members |= {child, *child.children(recursive=True)}
        return self._members

    def adopt(self, pid: int | None) -> None:
        """A launcher may hand over to a process that is no child of its own."""
        with suppress(psutil.Error):
            if pid and (process := psutil.Process(pid)).create_time() >= self._began - 1:
                self._members.add(process)
                self._adopted_status = watch_exit(pid)

    def statuses(self) -> set[str]:
        found: set[str] = set()
        for member in self._members:
            with suppress(psutil.Error):
                found.add(member.status())
        return found

    def has_exited(self) -> bool:
        """With all that it started. Raises if what a launcher left running has crashed."""
        if self._process.poll() is None:
            return False
        others = [member for member in self.members() if member.pid != self._process.pid]
        is_gone = self.statuses() <= {psutil.STATUS_ZOMBIE}  # first, so that no status is missed
        for status in filter(None, [*map(reap, others), self._adopted_status()]):
            raise self.failure(f"The game {describe_exit(status)}.", status)
        return is_gone

    def check(self, *, may_exit: bool = True) -> None:
        """Raises if it has crashed, or printed a fatal line. `may_exit` allows the status 0."""
        status = self._process.poll()
        if status or (status == 0 and not may_exit):
            raise self.failure(f"The game {describe_exit(status)}.", status)
        self.output.drain()
        if line := self.output.fatal_line:
            raise self.failure(f"The game printed: {line}")

    def failure(self, cause: str, status: int | None = None) -> ProgramError:
        """Findings' ids are made from `cause`, so its wording must stay as it is."""
        time.sleep(_SECONDS_FOR_LAST_LINES)
        error = ProgramError(cause, status)
        error.add_note("\n".join([PRINTED, *self.output.last_lines()]))
        return error

    def failure_to_start(self, cause: str) -> WontStartError:
        last = " | ".join([line for line in self.output.last_lines() if line.strip()][-3:])
        printed = f" It last printed: {last}" if last else ""
        return WontStartError(cause + printed, self._process.poll())

    def wait(self) -> None:
        """Give it a moment to exit."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_QUIT)

    def end(self) -> None:
        members = self.members()
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for member in members:
                with suppress(psutil.Error):
                    end(member)
            self.wait()
        for member in members:
            reap(member)
        self.output.close()
