"""A game in a process of its own, supervised from outside. `child` is the inside."""

import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeAlias, TypeVar

from playmimic.agents.person.link import FrameUpdate, WindowRequest
from playmimic.core.constants import HANG_SECONDS, LAST_STEP
from playmimic.core.exit_status import describe_exit
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.processes import (
    SCRATCH,
    UTF8_OUTPUT,
    appending_to,
    kill_process_tree,
    start_in_new_group,
    widen_pipe,
)
from playmimic.runner.build import LoadedFiles
from playmimic.runner.stacks import sampled_calls, with_stack

_SETUP_SECONDS = 180.0
_CLOSE_SECONDS = 3.0
_POLL_SECONDS = 0.05
_LOG_BYTES = 8000
_T = TypeVar("_T")

Task: TypeAlias = Callable[[Game, Heartbeat], _T]
"""Pickled, and called inside a worker."""


@dataclass(frozen=True)
class GameConfig:
    name: str  # GAME, as it was typed
    options: Mapping[str, Any] = field(default_factory=dict)
    hang_seconds: float = HANG_SECONDS
    rendering: bool = False  # whether a window will want its pictures
    folder: Path | None = None  # to run in, where that is not the working folder
    samples_pictures: bool = False  # whether `render()` is wanted, for checking what it draws
    tracks_loads: bool = False  # whether results say which files the game has loaded


class Display(Protocol):
    """A window or terminal that a task talks to. The time that it takes is never a hang."""

    def handle(self, message: FrameUpdate | WindowRequest) -> Any: ...

    def idle(self) -> None: ...


@dataclass(eq=False)
class WorkerLostError(Exception):
    """The process ended, or stopped answering and was ended."""

    how: str
    phase: Phase
    log: str
    status: int | None  # None where it hung
    records: Sequence[Any] = ()  # with `marks`, what its task left in the heartbeat
    marks: Sequence[int] = (0, 0, 0)


class Worker:
    def __init__(self, game: GameConfig, is_alone: bool) -> None:
        self._hang_seconds = game.hang_seconds
        self._folder = Path(tempfile.mkdtemp(prefix="playmimic-worker-"))
        self._heartbeat = Heartbeat(self._folder / "heartbeat")
        self.loaded = LoadedFiles(self._folder / "loaded")
        self.is_reusable, self._is_open = True, False
        self._log = (self._folder / "log").open("ab+", buffering=0)
        # Workers share the cores by playing a match each.
        environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ}
        with appending_to(self._log) as log:
            self._process = start_in_new_group(  # Ctrl-C is the supervisor's to handle.
                [sys.executable, "-Pu", "-m", "playmimic.runner.child", self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=game.folder,
                env=environment | UTF8_OUTPUT | {SCRATCH: str(self._folder)},
            )
        assert self._process.stdin and self._process.stdout
        self._inbox, self._outbox = self._process.stdout, self._process.stdin
        if game.rendering:
            widen_pipe(self._inbox)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((replace(game, options=dict(game.options)), is_alone))

    def run(self, task: Task[_T], display: Display | None = None) -> _T:
        if not self._is_open:
            # By itself, so that what a game prints on starting is in no match's log.
            self._is_open = True
            self.run(_open)
        self._log.truncate(0)
        self._heartbeat.begin_task()
        self._send(task)
        while True:
            reply: _T = self._wait(display)
            if isinstance(reply, Exception):
                raise reply
            if not (display and isinstance(reply, FrameUpdate | WindowRequest)):
                return reply
            answer = display.handle(reply)
            if isinstance(reply, WindowRequest):
                self._send(answer)
                display.idle()

    def kill(self) -> None:
        self.is_reusable = False
        kill_process_tree(self._process.pid)
        self._process.wait()

    def close(self) -> None:
        """The game gets a moment to close by itself."""
        self._send(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_SECONDS)
        self.kill()
        with suppress(OSError):
            self._outbox.close()
        self._log.close()
        self._heartbeat.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _send(self, request: object) -> None:
        with suppress(OSError):  # A dead worker is noticed while waiting for its reply.
            pickle.dump(request, self._outbox)
            self._outbox.flush()

    def _listen(self) -> None:
        with self._inbox, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(self._inbox))

    def _wait(self, display: Display | None) -> Any:
        """The next message, unless the process ends or its heartbeat stops."""
        limits = {
            Phase.SETTING_UP: max(self._hang_seconds, _SETUP_SECONDS),
            Phase.SCANNING: math.inf,
        }
        beats, silence = self._heartbeat.beats, 0.0
        while True:
            with suppress(Empty):
                return self._replies.get(timeout=_POLL_SECONDS)
            if display:
                display.idle()
            phase = self._heartbeat.phase
            if (status := self._process.poll()) is not None:
                raise self._lost(describe_exit(status), phase, status)
            # Counted in polls and not by the clock, so that a laptop's sleep is no hang.
            silence = silence + _POLL_SECONDS if beats == self._heartbeat.beats else 0.0
            beats = self._heartbeat.beats
            limit = limits.get(phase, min(self._hang_seconds, self._heartbeat.patience))
            if silence > limit:
                if hasattr(signal, "SIGUSR1"):  # It prints its stack on this.
                    self._process.send_signal(signal.SIGUSR1)
                    time.sleep(2 * _POLL_SECONDS)
                raise self._lost(f"gave no answer in {limit:g} seconds", phase, None)

    def _lost(self, how: str, phase: Phase, status: int | None) -> WorkerLostError:
        """With what it printed, and where it was."""
        self.kill()
        end = self._log.seek(0, os.SEEK_END)
        if not self._heartbeat.is_playing:
            return WorkerLostError(how, phase, self._printed(0, end), status)
        step_began = min(self._heartbeat.log_size, end)
        stacks = (self._folder / name for name in ("script-stack", "stack"))
        sampled = next(filter(None, (sampled_calls(f, self._heartbeat.beats) for f in stacks)), [])
        last = with_stack(self._printed(step_began, end), sampled, has_hung=status is None)
        log = self._printed(0, step_began) + LAST_STEP + last
        left = self._heartbeat.records(), self._heartbeat.marks.tolist()
        return WorkerLostError(how, phase, log, status, *left)

    def _printed(self, start: int, end: int) -> str:
        first = self._log.seek(max(start, end - _LOG_BYTES))
        lines = self._log.read(end - first).decode(errors="replace").splitlines()
        return "".join(f"{line}\n" for line in lines[first > start :])  # No line is left cut.


def _open(game: Game, heartbeat: Heartbeat) -> None:
    """Any task opens the game."""
