"""Running matches and tasks in workers. A crash or a hang ends only its own match."""

import math
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeAlias, TypeVar

from playmimic.agents.players import PlayerFactory
from playmimic.core.errors import InputError, WontStartError, needs_extra
from playmimic.core.exit_status import signal_name
from playmimic.core.files import remove_drafts
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.privacy import remember_secrets, scrub
from playmimic.core.progress import remark
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import UNSEALED, Ending
from playmimic.recordings.writer import recover
from playmimic.runner.match import Job, Result, play_match, player_for, scan_match
from playmimic.runner.worker import Display, GameConfig, Task, Worker, WorkerLostError

_MAX_DEFAULT_WORKERS = 16
_POLL_SECONDS = 0.2
_CRASH_SIGNALS = "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"
_T = TypeVar("_T")
_Work = TypeVar("_Work", bound=Task[Any] | Job)


class PendingError(Exception):
    """An answer that was announced has not arrived, and will be announced again."""


class Executor(ABC):
    """Workers that each have the same game open, on this machine or on a cluster."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spec(self, player: PlayerFactory | None = None) -> Spec:
        """Open the game, and make sure that the player can play it."""
        return self.ask(partial(spec_for, player))

    def play(self, jobs: Iterable[Job], deadline: float = math.inf) -> Iterator[Result]:
        return (result for _, result in self.ask_each(jobs, deadline))

    def ask_each(
        self, tasks: Iterable[_Work], deadline: float = math.inf
    ) -> Iterator[tuple[_Work, Any]]:
        """Each task with its answer, as they come. Where the game died, a `WorkerLostError`.

        A task is taken from `tasks` only when there is room for it.
        """
        waiting, running, done = iter(tasks), dict[Any, _Work](), SimpleQueue[Any]()
        while time.monotonic() < deadline:
            for task in islice(waiting, max(self._capacity() - len(running), 0)):
                future = self.submit(task)
                running[future] = task
                future.add_done_callback(done.put)
            if not running:
                return
            try:
                future = done.get(timeout=_POLL_SECONDS)
                answer = self._collect(future)
            except Empty:
                continue
            except PendingError:
                future.add_done_callback(done.put)
            else:
                yield running.pop(future), answer

    @abstractmethod
    def ask(self, task: Task[_T]) -> _T:
        """Run one task in a worker, and wait for its answer."""

    @abstractmethod
    def submit(self, work: Task[Any] | Job) -> Any:
        """Gives a future."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _capacity(self) -> int: ...

    def _collect(self, future: Any) -> Any:
        return future.result()


ExecutorFactory: TypeAlias = Callable[[GameConfig, int | None], Executor]
"""Takes the most matches to play at once, or None for as many as it can."""


@contextmanager
def executor_factory(cluster: str | None) -> Iterator[ExecutorFactory]:
    if cluster is None:
        yield Pool
        return
    with needs_extra("cluster", "--cluster"):
        from playmimic.runner.cluster.connection import Connection
        from playmimic.runner.cluster.executor import ClusterExecutor
    with closing(Connection(cluster)) as connection:
        yield partial(ClusterExecutor, connection)


def spec_for(player: PlayerFactory | None, game: Game, heartbeat: Heartbeat) -> Spec:
    if player:
        player_for(player, game)
    return game.spec


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_WORKERS)


class Pool(Executor):
    """Workers on this machine. They start when first needed, and none outlives the pool."""

    def __init__(self, game: GameConfig, workers: int | None = None) -> None:
        remember_secrets(game.options)
        self._game = game
        self._size = workers or default_workers()
        self._threads = ThreadPoolExecutor(self._size)
        self._lock = threading.Condition()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._is_closing, self._may_grow = False, True

    def close(self) -> None:
        """Matches still being played are sealed as interrupted."""
        with self._lock:
            self._is_closing = True
            self._lock.notify_all()
            for worker in self._busy:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        with ThreadPoolExecutor(self._size) as closers:
            list(closers.map(Worker.close, self._idle))
        self._idle.clear()

    def ask(self, task: Task[_T]) -> _T:
        answer = self._try(task)
        if isinstance(answer, WorkerLostError):
            raise self._failed_outside_a_match(answer) from answer
        return answer

    def submit(self, work: Task[Any] | Job) -> Future[Any]:
        return self._threads.submit(self._run, work)

    def play_one(self, job: Job, display: Display | None = None) -> Result:
        """In the caller's thread, since macOS gives windows only to the main one."""
        with self._borrow(fresh=job.needs_fresh_process) as worker:
            try:
                result = worker.run(partial(play_match, job), display)
            except WorkerLostError as lost:
                result = self._seal(job, lost)
            if result.ending == "crash":
                worker.is_reusable = False  # Its game may be in any state.
            if result.ends_the_call and not job.is_persons:
                raise KeyboardInterrupt
            if job.afterwards and result.path.exists():
                try:
                    worker.run(partial(scan_match, job.afterwards, result.path))
                except WorkerLostError:  # in the match, or since. Its ending stands.
                    remove_drafts(result.path)
                    job.afterwards(Match(result.path))
            return replace(result, loaded=worker.loaded.digests())

    def _capacity(self) -> int:
        return self._size

    def _try(self, task: Task[_T]) -> _T | WorkerLostError:
        with self._borrow() as worker:
            try:
                return worker.run(task)
            except WorkerLostError as lost:
                return lost

    def _run(self, work: Task[Any] | Job) -> Any:
        run = partial(self.play_one, work) if isinstance(work, Job) else partial(self._try, work)
        try:
            return run()
        except WontStartError as error:
            # A game that holds a port or a lock runs only once at a time. It does not crash of it.
            has_crashed = signal_name(error.status) in _CRASH_SIGNALS
            with self._lock:
                if self._is_closing or has_crashed or not (self._idle or self._busy):
                    raise
                if self._may_grow:
                    remark(f"No more workers are added. {error}")
                self._may_grow = False
            return run()

    def _seal(self, job: Job, lost: WorkerLostError) -> Result:
        """The match that a lost worker left open."""
        ending: Ending = "hang" if lost.status is None else "crash"
        cause, log = f"The game {lost.how}.", lost.log or None
        if lost.phase is not Phase.GAME:
            ending, cause = "bot-error", f"The player {lost.how}."
        if self._is_closing:
            ending, cause, log = "interrupted", "", None
        path = recover(job.path.with_suffix(UNSEALED), ending, cause or None, log)
        if path is None and lost.phase is Phase.SETTING_UP:
            raise self._failed_outside_a_match(lost)
        return Result(job, ending, cause, status=lost.status)

    @contextmanager
    def _borrow(self, *, fresh: bool = False) -> Iterator[Worker]:
        with self._lock:
            self._lock.wait_for(
                lambda: self._is_closing or self._may_grow or self._idle or not self._busy
            )
            if self._is_closing:
                raise InputError("The matches were stopped.")
            if fresh and self._idle:
                self._idle.pop().close()
            is_there = self._idle and not fresh
            worker = self._idle.pop() if is_there else Worker(self._game, self._size == 1)
            self._busy.add(worker)
        is_reusable = False
        try:
            yield worker
            is_reusable = worker.is_reusable
        finally:
            if not is_reusable:
                worker.close()
            with self._lock:
                self._busy.remove(worker)
                if is_reusable:
                    self._idle.append(worker)
                self._lock.notify_all()

    def _failed_outside_a_match(self, lost: WorkerLostError) -> WontStartError:
        last_lines = "\n".join(scrub(lost.log).strip().splitlines()[-5:])
        printed = f" It last printed:\n{last_lines}" if last_lines else ""
        return WontStartError(f"The game {self._game.name} {lost.how}.{printed}", lost.status)
