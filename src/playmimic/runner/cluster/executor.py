"""An executor whose workers are on a Dask cluster. Dask gives a lost worker's tasks to another."""

import math
import pickle
import time
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Future

from playmimic.agents.players import PlayerFactory
from playmimic.core.errors import BotError, ClusterError, InputError
from playmimic.core.files import write_bytes
from playmimic.core.spec import Spec
from playmimic.runner.build import digest_of
from playmimic.runner.cluster.connection import Connection
from playmimic.runner.cluster.remote import Payload, Reply, pack, unpack
from playmimic.runner.executor import Executor, PendingError, spec_for
from playmimic.runner.match import Job
from playmimic.runner.worker import GameConfig, Task

_T = TypeVar("_T")
_SECONDS_BETWEEN_COUNTS = 2  # of the workers, which may come and go


class ClusterExecutor(Executor):
    def __init__(self, connection: Connection, game: GameConfig, workers: int | None) -> None:
        self._connection, self._game, self._max_running = connection, game, workers
        self._name = uuid4().hex
        self._threads, self._counted_at = 0, -math.inf
        self._sent: dict[Future[Reply], list[Path]] = {}  # with the paths that its reply may name
        self._build: dict[str, tuple[str, str]] = {}  # each file's digest, and who has it so

    def close(self) -> None:
        """Matches still being played are dropped."""
        for future in self._sent:
            future.release()
        self._sent.clear()
        self._connection.close_pools(self._name)

    def spec(self, player: PlayerFactory | None = None) -> Spec:
        """Of every worker, so that one without the game is named before any match is played."""
        task = partial(spec_for, player)
        futures = [self._send(task, is_single=True, to=at) for at in self._connection.workers()]
        specs: dict[str, Spec] = dict(map(self._wait, futures))
        first, *others = sorted(specs)
        if unlike := next((other for other in others if specs[other] != specs[first]), None):
            raise ClusterError(
                f"The workers {first} and {unlike} have different builds of {self._game.name}."
            )
        return specs[first]

    def ask(self, task: Task[_T]) -> _T:
        answer: _T = self._wait(self._send(task, is_single=True))[1]
        return answer

    def submit(self, work: Task[Any] | Job) -> "Future[Reply]":
        return self._send(work, is_single=False)

    def _capacity(self) -> int:
        """One task waits for each that is running, so that no worker waits for the network."""
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._threads = sum(self._connection.workers().values())
            self._counted_at = time.monotonic()
        return self._max_running or 2 * self._threads

    def _send(self, work: object, is_single: bool, to: str | None = None) -> "Future[Reply]":
        paths: list[Path] = []
        packed, game = pack(work, paths), pickle.dumps(self._game)
        shared = tuple(map(self._connection.share, paths))
        future = self._connection.send(Payload(self._name, game, packed, shared, is_single), to)
        self._sent[future] = paths
        return future

    def _wait(self, future: "Future[Reply]") -> tuple[str, Any]:
        """Who answered, and what."""
        while (reply := self._connection.receive(future)) is None:
            self._capacity()  # Raises once all the workers are lost.
        return reply.worker, self._open(future, reply)

    def _collect(self, future: "Future[Reply]") -> Any:
        if (reply := self._connection.receive(future)) is None:
            raise PendingError
        return self._open(future, reply)

    def _open(self, future: "Future[Reply]", reply: Reply) -> Any:
        paths = self._sent.pop(future)
        future.release()
        # In every reply, since a worker may have joined after the others were looked at.
        for name, digest in reply.build.items():
            self._check_file(name, digest, reply.worker)
        for (number, name), content in reply.files.items():
            write_bytes(paths[number] / Path(name).name, content)
        answer = unpack(reply.answer, paths)
        if isinstance(answer, InputError | BotError):
            raise answer
        return answer

    def _check_file(self, name: str, digest: str, worker: str) -> None:
        """It must be as this machine has it, or else as the first worker that had it."""
        if name not in self._build:
            self._build[name] = digest, f"the worker {worker}"
            if Path(name).is_file():
                self._build[name] = digest_of(Path(name)), "this machine"
        wanted, holder = self._build[name]
        if digest != wanted:
            raise ClusterError(
                f"The worker {worker} has another version of {name} than {holder}. "
                "Deliver one build to all."
            )
