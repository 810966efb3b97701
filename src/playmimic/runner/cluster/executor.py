"""A crew whose workers are on a cluster."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Future

from playmimic.agents.players import PlayerFactory
from playmimic.core.errors import BotError, ClusterError, InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.spec import Spec
from playmimic.runner.cluster.builds import OneBuild
from playmimic.runner.cluster.connection import Connection
from playmimic.runner.cluster.parcels import Reply, unpack
from playmimic.runner.cluster.station import Errand
from playmimic.runner.executor import AnyTask, Executor, spec_for
from playmimic.runner.match import Job, Result
from playmimic.runner.worker import GameConfig

_T = TypeVar("_T")
_SECONDS_BETWEEN_COUNTS = 2  # of the workers, which may come and go


class ClusterExecutor(Executor):
    def __init__(self, connection: Connection, game: GameConfig, workers: int | None) -> None:
        self._connection, self._game, self._most = connection, game, workers
        self._name, self._build = uuid4().hex, OneBuild()
        self._sent: dict[Future[Reply], tuple[Any, list[Path]]] = {}

    def close(self) -> None:
        """Matches still being played are dropped."""
        for future in self._sent:
            future.release()
        self._sent.clear()
        self._connection.dismiss(self._name)

    def spec(self, player: PlayerFactory | None = None) -> Spec:
        """Of every worker, so that one without the game is named before any match is played."""
        workers = list(self._connection.workers())
        tasks = [partial(spec_for, player)] * len(workers)
        specs: dict[str, Spec] = {
            worker: spec for _, worker, spec in self._spread("ask", tasks, workers)
        }
        first, *others = sorted(specs)
        if unlike := next((other for other in others if specs[other] != specs[first]), None):
            raise ClusterError(
                f"The workers {first} and {unlike} have different builds of {self._game.name}."
            )
        return specs[first]

    def ask(self, task: Callable[[Game, Heartbeat], _T]) -> _T:
        answer: _T
        ((_, _, answer),) = self._spread("ask", [task])
        return answer

    def ask_each(self, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        return ((task, answer) for task, _, answer in self._spread("ask_each", tasks))

    def play(self, jobs: Iterable[Job]) -> Iterator[Result]:
        return (result for _, _, result in self._spread("play", jobs))

    def _spread(
        self, errand: Errand, work: Iterable[_T], to: Sequence[str] = ()
    ) -> Iterator[tuple[_T, str, Any]]:
        """Each piece of work, who did it, and the answer. Dask gives a lost worker's to another."""
        waiting, workers, sent = iter(work), iter(to), self._sent
        done: SimpleQueue[Future[Reply]] = SimpleQueue()
        room, counted = self._room(), time.monotonic()
        while True:
            for each in islice(waiting, None if to else max(room - len(sent), 0)):
                message = self._game, each
                future, paths = self._connection.send(
                    self._name, errand, message, next(workers, None)
                )
                sent[future] = each, paths
                future.add_done_callback(done.put)
            if not sent:
                return
            if time.monotonic() - counted > _SECONDS_BETWEEN_COUNTS:
                room, counted = self._room(), time.monotonic()
            try:
                future = done.get(timeout=_SECONDS_BETWEEN_COUNTS)
            except Empty:
                continue
            if (reply := self._connection.receive(future)) is None:
                future.add_done_callback(done.put)
                continue
            each, paths = sent.pop(future)
            future.release()
            worker, answer = unpack(reply.message, paths)
            # Of every reply, since a worker may have joined after the others were looked at.
            self._build.hold(worker, reply.build)
            _keep_files(reply, paths)
            if isinstance(answer, InputError | BotError):
                raise type(answer)(f"{answer} (On the worker {worker}.)")
            yield each, worker, answer

    def _room(self) -> int:
        """One task waits for each that is running, so that no worker waits for the network."""
        threads = sum(self._connection.workers().values())
        return self._most or 2 * threads


def _keep_files(reply: Reply, paths: list[Path]) -> None:
    for (number, name), content in reply.files.items():
        make_folder(paths[number])
        with atomic_write(paths[number] / Path(name).name) as draft:
            draft.write_bytes(content)
