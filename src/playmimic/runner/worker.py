"""A game in a process of its own, watched from outside."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from playmimic.agents.person.link import FrameUpdate, WindowRequest
from playmimic.core.constants import HANG_SECONDS, LAST_STEP, STACK
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.processes import describe_exit, kill_process_tree, widen
from playmimic.runner.build import Loads
from playmimic.runner.stacks import DUMP, dumped_calls, format_stack, lasting_calls

_SECONDS_TO_SET_UP = 180.0
_SECONDS_TO_CLOSE = 3.0
_POLL_SECONDS = 0.05
_LOG_BYTES = 8000
_T = TypeVar("_T")


@dataclass(frozen=True)
class GameConfig:
    name: str  # GAME, as it was typed
    options: Mapping[str, Any] = field(default_factory=dict)
    hang_seconds: float = HANG_SECONDS
    rendering: bool = False  # whether a window will want its pictures
    folder: Path | None = None  # to run in, where that is not the working folder
    notes_loads: bool = False  # whether results say which files the game has loaded


class Audience(Protocol):
    """A window that a task talks to. The time that it takes is never a hang."""

    def hear(self, message: FrameUpdate | WindowRequest) -> Any: ...

    def idle(self) -> None: ...


class WorkerLostError(Exception):
    """The process ended, or stopped answering and was ended."""

    def __init__(self, how: str, turn: Phase, log: str, hung: bool) -> None:
        super().__init__(how, turn, log, hung)  # All of them, so that it can be pickled.
        self.how, self.phase, self.log, self.hung = how, turn, log, hung


class Worker:
    def __init__(self, game: GameConfig, is_alone: bool = True) -> None:
        self._hang_seconds = game.hang_seconds
        self._folder = Path(tempfile.mkdtemp(prefix="playmimic-worker-"))
        self._pulse = Heartbeat(self._folder / "pulse")
        self.loads = Loads(self._folder / "loads")
        self._is_open = False
        self._log = (self._folder / "log").open("ab+", buffering=0)
        self._process = subprocess.Popen(
            [sys.executable, "-Pu", "-m", "playmimic.runner.child", self._folder / "pulse"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=game.folder,
            # Workers share the cores by playing a match each.
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is the supervisor's to handle.
        )
        if game.rendering and self._process.stdout:
            widen(self._process.stdout)
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((replace(game, options=dict(game.options)), is_alone))

    def run(self, task: Callable[[Game, Heartbeat], _T], audience: Audience | None = None) -> _T:
        if not self._is_open:
            # By itself, so that what a game prints on starting is in no match's log.
            self._is_open = True
            self.run(_open)
        self._log.truncate(0)
        self._send(task)
        beats, silence = self._pulse.beats, 0.0
        while True:
            with suppress(Empty):
                reply: _T = self._replies.get(timeout=_POLL_SECONDS)
                if isinstance(reply, Exception):
                    raise reply
                if not (audience and isinstance(reply, FrameUpdate | WindowRequest)):
                    return reply
                answer = audience.hear(reply)
                if isinstance(reply, WindowRequest):
                    self._send(answer)
                    audience.idle()
                continue
            if audience:
                audience.idle()
            turn = self._pulse.phase
            if (status := self._process.poll()) is not None:
                raise WorkerLostError(describe_exit(status), turn, self._account(), hung=False)
            # Counted in polls and not by the clock, so that a laptop's sleep is no hang.
            silence = silence + _POLL_SECONDS if beats == self._pulse.beats else 0.0
            beats = self._pulse.beats
            limit = max(self._hang_seconds, _SECONDS_TO_SET_UP * (turn is Phase.SETTING_UP))
            if silence > limit:
                self._show_where_it_hangs()
                self.kill()
                how = f"gave no answer in {limit:g} seconds"
                raise WorkerLostError(how, turn, self._account(hung=True), hung=True)

    def kill(self) -> None:
        kill_process_tree(self._process.pid)
        self._process.wait()

    def close(self) -> None:
        """The game gets a moment to close by itself."""
        self._send(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_CLOSE)
        self.kill()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._log.close()
        self._pulse.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # A dead worker is noticed while waiting for its reply.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))

    def _show_where_it_hangs(self) -> None:
        if hasattr(signal, "SIGUSR1"):
            self._process.send_signal(signal.SIGUSR1)
            time.sleep(2 * _POLL_SECONDS)

    def _account(self, *, hung: bool = False) -> str:
        """What it printed, and where it was."""
        end = self._log.seek(0, os.SEEK_END)
        if not self._pulse.is_playing:
            return self._printed(0, end)
        step_began = min(self._pulse.log_size, end)
        before, last = self._printed(0, step_began), self._printed(step_began, end)
        calls = dumped_calls(last)
        if hung:
            calls = lasting_calls(self._folder / "stack", self._pulse.beats) or calls
            last = DUMP.sub("", last)
        stack = format_stack(calls, is_looping=hung)
        return f"{before}{LAST_STEP}{last}{stack and STACK}{stack}"

    def _printed(self, start: int, end: int) -> str:
        first = self._log.seek(max(start, end - _LOG_BYTES))
        lines = self._log.read(end - first).decode(errors="replace").splitlines()
        return "".join(f"{line}\n" for line in lines[first > start :])  # No line is left cut.


def _open(game: Game, pulse: Heartbeat) -> None:
    """Any task opens the game."""
