"""What a command may ask of its workers, whether they are on this machine or on a cluster."""

import math
import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self, TypeAlias, TypeVar

from playmimic.agents.players import PlayerFactory
from playmimic.core.errors import InputError, WontStartError, needs_extra
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.privacy import remember_secrets, scrub
from playmimic.core.progress import remark
from playmimic.core.spec import Spec
from playmimic.recordings.recovery import recover
from playmimic.recordings.schema import SEALED, UNSEALED, Ending
from playmimic.runner.build import Digests
from playmimic.runner.match import Job, Result, play_match, player_for
from playmimic.runner.worker import Audience, GameConfig, Worker, WorkerLostError

_T = TypeVar("_T")
AnyTask = TypeVar("AnyTask", bound=Callable[[Game, Heartbeat], Any])


class Executor(ABC):
    """Workers that each have the same game open. A task is run inside one of them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spec(self, player: PlayerFactory | None = None) -> Spec:
        """Open the game, and make sure that the player can play it."""
        return self.ask(partial(spec_for, player))

    @abstractmethod
    def ask(self, task: Callable[[Game, Heartbeat], _T]) -> _T: ...

    @abstractmethod
    def ask_each(self, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        """Each task with its answer, as they come. Where the game died, a `WorkerLostError`."""

    @abstractmethod
    def play(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Results as they come."""

    @abstractmethod
    def close(self) -> None: ...


ExecutorFactory: TypeAlias = Callable[[GameConfig, int | None], Executor]
"""Makes a crew for a game, which plays so many matches at once, or as many as it can."""


def spec_for(player: PlayerFactory | None, game: Game, pulse: Heartbeat) -> Spec:
    if player:
        player_for(player, game)
    return game.spec


_MOST_WORKERS_BY_DEFAULT = 16
_CRASHED = re.compile(r"ended by signal \d+ \(SIG(SEGV|BUS|ILL|FPE)\)")
_W = TypeVar("_W")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS_BY_DEFAULT)


class Pool(Executor):
    """Workers start when they are first needed, and none outlives the `with` block."""

    def __init__(self, game: GameConfig, workers: int | None = None) -> None:
        remember_secrets(game.options)
        self._game = game
        self._size = workers or default_workers()
        self._threads = ThreadPoolExecutor(self._size)
        self._lock = threading.Condition()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closing = False
        self._may_add = True

    def close(self) -> None:
        """Matches still being played are sealed as interrupted."""
        with self._lock:
            self._closing = True
            self._lock.notify_all()
            for worker in self._busy:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        with ThreadPoolExecutor(self._size) as closers:
            list(closers.map(Worker.close, self._idle))
        self._idle.clear()

    def ask(self, task: Callable[[Game, Heartbeat], _T]) -> _T:
        try:
            with self._borrow() as worker:
                return worker.run(task)
        except WorkerLostError as lost:
            raise self._failed_outside_a_match(lost) from lost

    def play(self, jobs: Iterable[Job], deadline: float = math.inf) -> Iterator[Result]:
        """A job is taken from `jobs` only when a worker is free for it."""
        return self._spread(self._try, jobs, deadline)

    def ask_each(
        self, tasks: Iterable[AnyTask], deadline: float = math.inf
    ) -> Iterator[tuple[AnyTask, Any]]:
        def ask(task: AnyTask) -> tuple[AnyTask, Any]:
            try:
                with self._borrow() as worker:
                    return task, worker.run(task)
            except WorkerLostError as lost:
                return task, lost

        return self._spread(ask, tasks, deadline)

    def _spread(self, do: Callable[[_W], _T], work: Iterable[_W], deadline: float) -> Iterator[_T]:
        waiting = iter(work)
        playing: set[Future[_T]] = set()
        while time.monotonic() < deadline:
            free = self._size - len(playing)
            playing |= {self._threads.submit(self._do, do, each) for each in islice(waiting, free)}
            if not playing:
                return
            done, playing = wait(playing, timeout=0.2, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)

    def play_before(self, audience: Audience, job: Job) -> Result:
        """One match, attended from this thread, since macOS gives windows to no other."""
        return self._try(job, audience)

    def _do(self, do: Callable[[_W], _T], work: _W) -> _T:
        try:
            return do(work)
        except WontStartError as error:
            # A game that holds a port or a lock runs only once at a time. It does not crash of it.
            with self._lock:
                if self._closing or _CRASHED.search(str(error)) or not (self._idle or self._busy):
                    raise
                if self._may_add:
                    remark(f"No more workers are added. {error}")
                self._may_add = False
            return do(work)

    def _try(self, job: Job, audience: Audience | None = None) -> Result:
        loaded: Digests = {}
        try:
            with self._borrow() as worker:
                try:
                    result = worker.run(partial(play_match, job), audience)
                finally:
                    loaded = worker.loads.digests()
                if result.ending == "crash":
                    self._retire(worker)  # It may be in any state now.
        except WorkerLostError as lost:
            result = self._seal(job, lost)
        if result.ends_the_call and not job.is_persons:
            raise KeyboardInterrupt
        if job.afterwards and (match := result.match) is not None:
            job.afterwards(match)
        return replace(result, loaded=loaded)

    def _seal(self, job: Job, lost: WorkerLostError) -> Result:
        ending: Ending = "hang" if lost.hung else "crash"
        cause, log = f"The game {lost.how}.", lost.log or None
        if lost.phase is not Phase.GAME:
            ending, cause = "bot-error", f"The player {lost.how}."
        if self._closing:
            ending, cause, log = "interrupted", "", None
        stem = job.folder / job.header.file_stem
        path = recover(stem.with_suffix(UNSEALED), ending, cause or None, log)
        if path is None and lost.phase is Phase.SETTING_UP:
            raise self._failed_outside_a_match(lost)
        return Result(job, path or stem.with_suffix(SEALED), ending, cause)

    @contextmanager
    def _borrow(self) -> Iterator[Worker]:
        with self._lock:
            self._lock.wait_for(
                lambda: self._closing or self._may_add or self._idle or not self._busy
            )
            if self._closing:
                raise InputError("The matches were stopped.")
            worker = self._idle.pop() if self._idle else Worker(self._game, self._size == 1)
            self._busy.add(worker)
        try:
            yield worker
        except BaseException:
            self._retire(worker)
            raise
        with self._lock:
            if worker in self._busy:
                self._busy.remove(worker)
                self._idle.append(worker)
                self._lock.notify_all()

    def _retire(self, worker: Worker) -> None:
        worker.close()
        with self._lock:
            self._busy.discard(worker)
            self._lock.notify_all()

    def _failed_outside_a_match(self, lost: WorkerLostError) -> WontStartError:
        last_lines = "\n".join(scrub(lost.log).strip().splitlines()[-5:])
        printed = f" It last printed:\n{last_lines}" if last_lines else ""
        return WontStartError(f"The game {self._game.name} {lost.how}.{printed}")


@contextmanager
def executor_factory(address: str | None) -> Iterator[ExecutorFactory]:
    if address is None:
        yield Pool
        return
    with needs_extra("cluster", "--cluster"):
        from playmimic.runner.cluster.connection import Connection
        from playmimic.runner.cluster.executor import ClusterExecutor
    with closing(Connection(address)) as connection:
        yield lambda game, workers: ClusterExecutor(connection, game, workers)
