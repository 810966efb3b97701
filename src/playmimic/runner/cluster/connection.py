"""One command's connection to a Dask scheduler."""

import asyncio
import logging
import re
import socket
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.config
from distributed import Client, Future, KilledWorker, Security, rpc
from distributed.versions import get_versions

from playmimic.core.errors import ClusterError, describe
from playmimic.core.progress import remark
from playmimic.core.words import shortened
from playmimic.runner.build import digest_of
from playmimic.runner.cluster.remote import ClientPath, Payload, Reply, close_pool, serve

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_FIRST_WORKER, _SECONDS_FOR_ANOTHER = 15, 120
_CARRY_ON = "The same call carries on."
_GIVE_ADDRESS = "Give the address that `dask scheduler` printed, such as tls://farm:8786."


class Connection:
    def __init__(self, address: str) -> None:
        self._address = address = _checked(address.strip())
        self._files: dict[str, Future[bytes]] = {}
        self._paths: dict[Path, ClientPath] = {}
        self._seconds_to_fetch = 1
        # Dask logs tracebacks of troubles that are told here in a sentence.
        for name in ("distributed", "distributed.client", "tornado"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            # Before a client is made, since that fails on a scheduler of another version.
            _refuse_another_dask(address)
            self._client: Any = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except OSError as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address} ({shortened(describe(error), 200)}). "
                + _GIVE_ADDRESS
            ) from error
        self._seconds_to_wait = _SECONDS_FOR_A_FIRST_WORKER
        self._checked: set[str] = set()
        try:
            self.workers()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close(timeout=_SECONDS_TO_CONNECT)

    def workers(self) -> dict[str, int]:
        """How many matches each can play at once, by its address. Waits a while for one."""
        with self._explained():
            if not (threads := self._client.nthreads()):
                remark(f"Waiting for a worker to join {self._address}...")
                with suppress(TimeoutError):
                    self._client.wait_for_workers(1, timeout=self._seconds_to_wait)
                threads = self._client.nthreads()
        if not threads:
            raise ClusterError(
                f"The cluster at {self._address} has no workers. "
                f"Start some with `dask worker {self._address}`."
            )
        self._seconds_to_wait = _SECONDS_FOR_ANOTHER
        if not self._checked.issuperset(threads):
            self._refuse_other_versions()
            self._checked.update(threads)
        return dict(threads)

    def send(self, payload: Payload, to: str | None) -> "Future[Reply]":
        files = {path.digest: self._files[path.digest] for path in payload.paths if path.digest}
        where = {"workers": [to], "allow_other_workers": True} if to else {}
        with self._explained():
            key = f"playmimic-{uuid4().hex}"
            future: Future[Reply] = self._client.submit(serve, payload, files, key=key, **where)
            return future

    def share(self, path: Path) -> ClientPath:
        """A file is sent once, however many tasks name it."""
        if path not in self._paths:
            spellings, digest = [path.as_posix()], None
            if path.is_relative_to(Path.cwd()):
                spellings.append(path.relative_to(Path.cwd()).as_posix())
            if path.is_file():
                digest, content = digest_of(path), path.read_bytes()
                # Not a scatter: the scheduler can run a task again when workers are lost.
                with (
                    self._explained(),
                    warnings.catch_warnings(action="ignore"),
                ):  # of a large graph
                    self._files[digest] = self._client.submit(bytes, content, key=f"file-{digest}")
            self._paths[path] = ClientPath(tuple(spellings), path.name, digest)
        return self._paths[path]

    def receive(self, future: "Future[Reply]") -> Reply | None:
        """None where it is slow, or a lost worker took it along. Dask then runs the task again."""
        try:
            with self._explained(), suppress(TimeoutError):
                reply: Reply = future.result(timeout=self._seconds_to_fetch)
                return reply
        except Exception:
            self.workers()  # One that has just joined may have other versions.
            raise
        if future.status == "finished":
            # The limit covers the transfer too, which each try begins anew.
            self._seconds_to_fetch *= 4
        return None

    def close_pools(self, executor: str) -> None:
        """A worker that does not hear this closes its games by itself, a little later."""
        with suppress(ClusterError, TimeoutError), self._explained():
            seconds = 2 * _SECONDS_TO_CONNECT
            self._client.run(close_pool, executor, on_error="ignore", callback_timeout=seconds)

    def _refuse_other_versions(self) -> None:
        ours = metadata.version("playmimic")
        with self._explained():
            _refuse_another_dask(self._address)
            versions = self._client.run(metadata.version, "playmimic", on_error="return")
            try:
                scheduler = self._client.run_on_scheduler(metadata.version, "playmimic")
            except ImportError:
                scheduler = None
        machines = {f"worker {at}": theirs for at, theirs in versions.items()}
        for machine, theirs in {"scheduler": scheduler, **machines}.items():
            if theirs != ours and not isinstance(theirs, OSError):  # That one has just gone.
                has = f"playmimic {theirs}" if isinstance(theirs, str) else "no playmimic"
                raise ClusterError(f"The {machine} has {has}. Install playmimic {ours} there.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns Dask's errors into sentences."""
        if self._client.status != "running":
            raise ClusterError(f"The scheduler at {self._address} was lost. {_CARRY_ON}")
        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"One match took down {error.allowed_failures + 1} workers in a row, so the game "
                f"may be using up their memory. {_CARRY_ON}"
            ) from error
        except (OSError, CancelledError) as error:
            raise ClusterError(
                f"The cluster at {self._address} failed ({shortened(describe(error), 200)}). "
                f"{_CARRY_ON}"
            ) from error


def _checked(address: str) -> str:
    """A client that fails for one of these causes hangs for a while, and prints a traceback."""
    parts = re.fullmatch(r"(?:(tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(\d{1,5})", address)
    if not parts or int(parts[3]) > 65535:
        raise ClusterError(f'--cluster "{address}" is no scheduler\'s address. {_GIVE_ADDRESS}')
    try:
        security = Security()
        has_certificate = security.get_connection_args("client")["ssl_context"] is not None
    except OSError as error:
        raise ClusterError(f"Dask's TLS files cannot be read: {describe(error)}.") from error
    if parts[1] == "tls" and not has_certificate:
        raise ClusterError(
            f"{address} needs a certificate in Dask's settings: see docs/guides/cluster.md."
        )
    if parts[1] != "tls" and security.require_encryption:
        raise ClusterError(f"Dask's settings require encryption, so {address} needs tls://.")
    is_allowed = dask.config.get("distributed.comm.require-encryption") is False
    if parts[1] != "tls" and not (is_allowed or _is_this_machine(parts[2].strip("[]"))):
        raise ClusterError(
            f"{address} is not encrypted, so others on the network could read the bot and the "
            "--set options, and run code here. Use tls:// (see docs/guides/cluster.md), or on a "
            "network that you trust, set DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=False."
        )
    return address


def _is_this_machine(host: str) -> bool:
    try:
        family, kind, _, _, place = socket.getaddrinfo(host, 0, type=socket.SOCK_DGRAM)[0]
    except (OSError, UnicodeError) as error:
        raise ClusterError(f'There is no machine "{host}". {_GIVE_ADDRESS}') from error
    with suppress(OSError), socket.socket(family, kind) as own:
        own.bind(place)
        return True
    return False


def _refuse_another_dask(address: str) -> None:
    """By two requests that every version of Dask answers."""

    async def versions() -> dict[str, Any]:
        arguments = Security().get_connection_args("client")
        async with rpc(
            address, timeout=_SECONDS_TO_CONNECT, connection_args=arguments
        ) as scheduler:
            machines = {"scheduler": await scheduler.versions()}
            workers = await scheduler.broadcast(msg={"op": "versions"}, on_error="ignore")
        return machines | {f"worker {at}": theirs for at, theirs in workers.items()}

    ours = _dask_in_words(get_versions())
    for machine, theirs in asyncio.run(versions()).items():
        if _dask_in_words(theirs) != ours:
            raise ClusterError(
                f"The {machine} has {_dask_in_words(theirs)}, but this machine has {ours}: "
                "install the same on all."
            )


def _dask_in_words(versions: dict[str, Any]) -> str:
    packages = versions["packages"]
    python = ".".join(packages["python"].split(".")[:2])
    return f"Dask {packages['distributed']} on Python {python}"
