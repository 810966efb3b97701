"""The connection to an engine: messages behind their length, on loopback."""

import hmac
import json
import math
import secrets
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from playmimic.connectors.engine.messages import PROTOCOL, Hello
from playmimic.connectors.programs.output import Output
from playmimic.connectors.programs.plan import EnginePlan
from playmimic.connectors.programs.program import Program
from playmimic.core.errors import BrokenStepError, ProgramError
from playmimic.core.heartbeat import keep_alive
from playmimic.core.words import shortened

LARGEST_MESSAGE = 1 << 20
_POLL_SECONDS, _SECONDS_TO_GREET, _SECONDS_TO_QUIT = 0.1, 2.0, 1.0
_M = TypeVar("_M", bound=BaseModel)


class Link:
    """Starts the program, and waits for it to connect with this launch's token."""

    def __init__(
        self, plan: EnginePlan, folder: Path, environment: Mapping[str, str], *, is_restart: bool
    ) -> None:
        token = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as server:
            told = {"PLAYMIMIC_PORT": str(server.getsockname()[1]), "PLAYMIMIC_TOKEN": token}
            self._program = program = Program(
                plan, folder, {**environment, **told}, Output(plan.fatal)
            )
            try:
                self.hello = self._meet(server, token, plan.start_seconds)
            except BaseException as error:
                is_crash = is_restart and program.was_signalled
                program.end()
                if isinstance(error, ProgramError | BrokenStepError) and not is_crash:
                    raise program.failure_to_start(str(error)) from error
                raise

    def begin_match(self) -> None:
        self._program.output.begin_match()

    def ask(self, request: Mapping[str, Any], kind: type[_M]) -> _M:
        """The worker's supervisor sets the time limit, and calls a longer wait a hang."""
        with suppress(OSError):  # Why it has gone comes out while waiting for the reply.
            self._send(request)
        message = self._receive_json(math.inf)
        # What it printed belongs to this step, even if that is the last of the run.
        self._program.output.drain()
        self._program.check(may_exit=True)
        try:
            return _parsed(message, kind)
        except ProgramError as error:
            failure = self._program.failure(str(error))
            failure.add_note(shortened(str(message["error"]), 4000))  # with the whole of its stack
            raise failure from None

    def receive_picture(self, size: int) -> bytearray:
        if (length := self._length(math.inf)) != size:
            raise BrokenStepError(f"The engine sent a picture of {length:,} bytes, not {size:,}.")
        return self._receive(size, math.inf)

    def close(self) -> None:
        self._program.family()
        with suppress(OSError), self._socket:
            self._send({"do": "quit"})
            self._program.wait(_SECONDS_TO_QUIT)
        self._program.end()

    def _meet(self, server: socket.socket, token: str, seconds: float) -> Hello:
        server.settimeout(_POLL_SECONDS)
        deadline, has_knocked = time.monotonic() + seconds, False
        while time.monotonic() < deadline:
            keep_alive.beat()
            self._program.check(may_exit=False)
            with suppress(TimeoutError):
                self._socket, _ = server.accept()
                has_knocked = True
                if greeting := self._greeting(token):
                    return _hello(greeting)
        if has_knocked:
            raise ProgramError(
                "The engine connected, but gave no hello with PLAYMIMIC_TOKEN in it."
            )
        raise ProgramError(
            f"{self._program.name} did not connect in {seconds:g} seconds. Add playmimic's add-on "
            "to its first scene, or raise start_seconds."
        )

    def _greeting(self, token: str) -> dict[str, Any] | None:
        """Any program on this machine can connect, and a stranger must not spoil the launch."""
        self._socket.settimeout(_POLL_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(TimeoutError, BrokenStepError, ProgramError):
            greeting = self._receive_json(time.monotonic() + _SECONDS_TO_GREET)
            given = str(greeting.get("token")).encode(errors="replace")
            if hmac.compare_digest(given, token.encode()):
                return greeting
        self._socket.close()
        return None

    def _send(self, request: Mapping[str, Any]) -> None:
        data = json.dumps(request).encode()
        self._socket.settimeout(_SECONDS_TO_GREET)
        self._socket.sendall(len(data).to_bytes(4, "little") + data)
        self._socket.settimeout(_POLL_SECONDS)

    def _receive_json(self, deadline: float) -> dict[str, Any]:
        if (length := self._length(deadline)) > LARGEST_MESSAGE:
            raise BrokenStepError(
                f"The engine sent a message of {length:,} bytes. The most is {LARGEST_MESSAGE:,}."
            )
        data = self._receive(length, deadline)
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(data), dict):
                return message
        raise BrokenStepError(f"The engine sent {bytes(data[:60])!r}, which is no JSON object.")

    def _length(self, deadline: float) -> int:
        return int.from_bytes(self._receive(4, deadline), "little")

    def _receive(self, size: int, deadline: float) -> bytearray:
        self._program.check(may_exit=False)
        left = memoryview(data := bytearray(size))
        while left:
            try:
                received = self._socket.recv_into(left)
            except TimeoutError:
                self._program.check(may_exit=False)
                if time.monotonic() > deadline:
                    raise
                continue
            except OSError:
                received = 0
            if not received:
                self._program.wait(_SECONDS_TO_QUIT)
                self._program.check(may_exit=False)
                raise self._program.failure("The game closed its connection.")
            left = left[received:]
        return data


def _hello(greeting: dict[str, Any]) -> Hello:
    if (version := greeting.get("protocol")) != PROTOCOL:
        raise ProgramError(
            f"The engine speaks version {shortened(repr(version), 20)} of the protocol, and this "
            f"playmimic speaks {PROTOCOL}. Use the add-on that came with it."
        )
    return _parsed(greeting, Hello)


def _parsed(message: dict[str, Any], kind: type[_M]) -> _M:
    if error := message.get("error"):
        raise ProgramError(f"The game failed: {shortened(str(error), 500)}")
    try:
        return kind.model_validate(message)
    except ValidationError as wrong:
        first = wrong.errors()[0]
        where = ".".join(map(str, first["loc"])) or "message"
        problem = first["msg"].removeprefix("Value error, ")
        raise BrokenStepError(f'The engine\'s "{where}" is wrong: {problem}.') from wrong
