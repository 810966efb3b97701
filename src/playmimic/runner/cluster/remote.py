"""What runs on a Dask worker, and the messages to and from it.

The machines share no disk, and perhaps no operating system. So a path in a message travels as a
number, for which each side has a path of its own.
"""

import io
import pickle
import shutil
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker

from playmimic.core.errors import BotError, InputError, describe
from playmimic.core.exit_status import signal_name
from playmimic.core.files import write_bytes
from playmimic.runner.build import Digests, code_digests, digest_of, portable
from playmimic.runner.executor import Pool
from playmimic.runner.match import Result
from playmimic.runner.worker import GameConfig, WorkerLostError

_IDLE_SECONDS = 60  # A command that was killed cannot say that it is over.
_SHUTDOWN_SECONDS = 2

_pools: dict[str, "_RemotePool"] = {}  # by their executors' names
_lock = threading.Lock()


class ClientPath(NamedTuple):
    """A path on the machine that gave the command."""

    spellings: tuple[str, ...]  # in full, and from the working folder
    name: str
    digest: str | None  # of a file that is sent; else it is a folder whose new files come back


class Payload(NamedTuple):
    executor: str
    game: bytes  # pickled, since Dask logs a failed task's arguments, and options hold secrets
    work: bytes
    paths: tuple[ClientPath, ...]
    is_single: bool  # for `ask`


class Reply(NamedTuple):
    worker: str
    answer: bytes
    files: Mapping[tuple[int, str], bytes]  # by their folder's number, and their name
    build: Digests


def pack(message: object, paths: list[Path]) -> bytes:
    """A request adds its paths to `paths`. A reply may name only those."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, Path):
                return None
            if value not in paths:
                paths.append(value)
            return paths.index(value)

    file = io.BytesIO()
    Pickler(file, pickle.HIGHEST_PROTOCOL).dump(message)
    return file.getvalue()


def unpack(message: bytes, paths: list[Path]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Path:
            return paths[number]

    return Unpickler(io.BytesIO(message)).load()


def serve(payload: Payload, files: Mapping[str, bytes]) -> Reply:
    """The one Dask task. `files` holds the content of each that the payload names, by digest."""
    with _lock:
        if payload.executor not in _pools:
            _pools[payload.executor] = _RemotePool(pickle.loads(payload.game))
            threading.Thread(target=_close_when_idle, args=[payload.executor], daemon=True).start()
        pool = _pools[payload.executor]
        pool.running += 1
    try:
        return pool.serve(payload, files)
    finally:
        with _lock:
            pool.running -= 1
            pool.last_used = time.monotonic()


def close_pool(executor: str) -> None:
    with _lock:
        pool = _pools.pop(executor, None)
    if pool:
        pool.close()


def _close_when_idle(executor: str) -> None:
    while pool := _pools.get(executor):
        with _lock:
            if not pool.running and time.monotonic() - pool.last_used > _IDLE_SECONDS:
                _pools.pop(executor, None)
                break
        time.sleep(1)
    if pool:
        pool.close()


class _RemotePool(Pool):
    """One executor's workers on this machine, with the files that were sent for them."""

    def __init__(self, game: GameConfig) -> None:
        host = get_worker()
        # Never 1, since a lone worker would use the display, which other Dask workers may share.
        super().__init__(game, max(2, host.state.nthreads))
        self.running, self.last_used = 0, time.monotonic()
        self._name, self._code = str(host.name), code_digests(game.name)
        # Dask clears this folder away after a worker that was killed.
        self._folder = Path(tempfile.mkdtemp(prefix="playmimic-", dir=host.local_directory))
        self._files: dict[ClientPath, Path] = {}

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def serve(self, payload: Payload, files: Mapping[str, bytes]) -> Reply:
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            paths = [
                self._file(path, files) or Path(scratch, str(number), path.name)
                for number, path in enumerate(payload.paths)
            ]
            work = unpack(payload.work, paths)
            try:
                answer = self.ask(work) if payload.is_single else self.submit(work).result()
            except (InputError, BotError) as error:
                text = str(error)
                for ours, theirs in zip(paths, payload.paths, strict=True):
                    text = text.replace(str(ours), theirs.spellings[0])
                answer = type(error)(f"{text} (On the worker {self._name}.)")
            except OSError as error:
                answer = InputError(f"{describe(error)} (On the worker {self._name}.)")
            status = answer.status if isinstance(answer, Result | WorkerLostError) else None
            if signal_name(status) in ("SIGKILL", "SIGTERM"):
                # A machine that is going down may end the game first, which is no crash.
                time.sleep(_SHUTDOWN_SECONDS)
            made = {
                (number, file.name): file.read_bytes()
                for number, path in enumerate(paths)
                if path.is_dir()
                for file in path.iterdir()
            }
            loaded = portable(answer.loaded) if isinstance(answer, Result) else {}
            return Reply(self._name, pack(answer, paths), made, {**loaded, **self._code})

    def _file(self, wanted: ClientPath, files: Mapping[str, bytes]) -> Path | None:
        with self._lock:
            if wanted.digest and wanted not in self._files:
                # A script is best run where it belongs, beside the files that it imports.
                scripts = map(Path, wanted.spellings if wanted.name.endswith(".py") else ())
                path = next((each for each in scripts if digest_of(each) == wanted.digest), None)
                if path is None:
                    path = self._folder / wanted.digest / wanted.name
                    write_bytes(path, files[wanted.digest])
                self._files[wanted] = path.absolute()
            return self._files.get(wanted)
