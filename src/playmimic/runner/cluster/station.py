"""On a Dask worker: a pool for one crew, with the files that were sent for it."""

import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

from distributed import get_worker

from playmimic.core.errors import BotError, InputError, describe
from playmimic.core.files import atomic_write, make_folder
from playmimic.runner.build import Digests
from playmimic.runner.cluster.builds import own_files, portable
from playmimic.runner.cluster.parcels import Parcel, Place, Reply, digest_of, pack, unpack
from playmimic.runner.executor import Pool
from playmimic.runner.match import Result
from playmimic.runner.worker import GameConfig, WorkerLostError

Errand: TypeAlias = Literal["ask", "ask_each", "play"]

_IDLE_SECONDS = 60  # A command that was killed cannot say that it is over.
_SECONDS_TO_GO_DOWN = 2
_stations: dict[str, "_Station"] = {}
_lock = threading.Lock()


def serve(crew: str, errand: Errand, parcel: Parcel, files: Mapping[str, bytes]) -> Reply:
    """The one Dask task. `files` holds the content of each that the parcel names, by digest."""
    with _station(crew) as station, tempfile.TemporaryDirectory(dir=station.folder) as scratch:
        paths = [
            station.file(place, files) if place.digest else Path(scratch, str(number), place.name)
            for number, place in enumerate(parcel.places)
        ]
        game, work = unpack(parcel.message, paths)
        try:
            answer = _do(station.pool(game), errand, work)
        except (InputError, BotError) as error:
            answer = type(error)(_in_users_paths(str(error), paths, parcel))
        except OSError as error:
            answer = InputError(describe(error))
        left = {
            (number, file.name): file.read_bytes()
            for number, path in enumerate(paths)
            if path.is_dir()
            for file in path.iterdir()
        }
        message = pack((str(get_worker().name), answer), paths, is_reply=True)
        loaded = portable(answer.loaded) if isinstance(answer, Result) else {}
        return Reply(message, left, {**loaded, **station.build})


def dismiss(crew: str) -> None:
    with _lock:
        station = _stations.pop(crew, None)
    if station:
        station.close()


def _do(pool: Pool, errand: Errand, work: Any) -> Any:
    if errand == "ask":
        return pool.ask(work)
    if errand == "play":
        (answer,) = pool.play([work])
        cause = answer.cause or ""
    else:
        ((_, answer),) = pool.ask_each([work])
        cause = answer.how if isinstance(answer, WorkerLostError) else ""
    if "SIGKILL" in cause or "SIGTERM" in cause:
        # A machine that is going down may end the game first, which must not pass for a crash.
        time.sleep(_SECONDS_TO_GO_DOWN)
    return answer


def _in_users_paths(text: str, paths: list[Path], parcel: Parcel) -> str:
    for path, place in zip(paths, parcel.places, strict=True):
        text = text.replace(str(path), place.spellings[0])
    return text


@contextmanager
def _station(crew: str) -> Iterator["_Station"]:
    with _lock:
        if crew not in _stations:
            _stations[crew] = _Station()
            threading.Thread(target=_dismiss_when_idle, args=(crew,), daemon=True).start()
        station = _stations[crew]
        station.errands += 1
    try:
        yield station
    finally:
        with _lock:
            station.errands -= 1
            station.last_used = time.monotonic()


def _dismiss_when_idle(crew: str) -> None:
    while True:
        time.sleep(1)
        with _lock:
            if (station := _stations.get(crew)) is None:
                return
            if not station.errands and time.monotonic() - station.last_used > _IDLE_SECONDS:
                del _stations[crew]
                break
    station.close()


class _Station:
    def __init__(self) -> None:
        worker = get_worker()
        # Dask clears this folder away after a worker that was killed.
        self.folder = Path(tempfile.mkdtemp(prefix="playmimic-", dir=worker.local_directory))
        self.errands, self.last_used = 0, time.monotonic()
        # Never 1, since a lone worker would use the display, which other Dask workers may share.
        self._size = max(2, worker.state.nthreads)
        self._pool: Pool | None = None
        self._is_closed = False
        self.build: Digests = {}
        self._files: dict[Place, Path] = {}
        self._lock = threading.Lock()

    def pool(self, game: GameConfig) -> Pool:
        with self._lock:
            if self._is_closed:  # Nobody would close a pool that was opened now.
                raise InputError("The matches were stopped.")
            if self._pool is None:
                self._pool, self.build = Pool(game, self._size), own_files(game.name)
            return self._pool

    def file(self, place: Place, files: Mapping[str, bytes]) -> Path:
        with self._lock:
            if place not in self._files:
                self._files[place] = _own_copy(place) or self._keep(place, files)
            return self._files[place]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._pool:
            self._pool.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _keep(self, place: Place, files: Mapping[str, bytes]) -> Path:
        assert place.digest
        path = self.folder / place.digest[:16] / place.name
        make_folder(path.parent)
        with atomic_write(path) as draft:
            draft.write_bytes(files[place.digest])
        return path


def _own_copy(place: Place) -> Path | None:
    """A script is best run where it belongs, beside the files that it imports."""
    for path in map(Path, place.spellings if place.name.endswith(".py") else ()):
        if path.is_file() and digest_of(path.read_bytes()) == place.digest:
            return path.absolute()
    return None
