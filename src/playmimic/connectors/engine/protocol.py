"""What an engine may say, and the connection to it: messages behind their length, on loopback."""

import json
import math
import secrets
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from playmimic.connectors.programs.game import MAX_SIDE, Positive
from playmimic.connectors.programs.output import Output
from playmimic.connectors.programs.program import Program, ProgramConfig
from playmimic.core.arrays import Array
from playmimic.core.errors import BrokenStepError, ProgramError
from playmimic.core.heartbeat import keep_alive
from playmimic.core.spec import Point
from playmimic.core.words import shortened

VERSION = 1
_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
_Amount = Annotated[FiniteFloat, Field(ge=0)]
_MAX_MESSAGE = 1 << 20
_POLL_SECONDS, _SECONDS_TO_SEND = 0.1, 2.0  # The second is for its hello, and for our requests.
_M = TypeVar("_M", bound=BaseModel)


class PictureSpec(BaseModel):
    name: Literal["rgb", "depth"]
    height: _Side
    width: _Side

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.name == "rgb" else (self.height, self.width)


class TelemetrySpec(BaseModel):
    name: _Name
    size: Annotated[int, Field(ge=1, le=16_384)]


class ControlSpec(BaseModel):
    name: _Name
    kind: Literal["axis", "button", "choice"]
    low: FiniteFloat = -1
    high: FiniteFloat = 1
    options: Annotated[int, Field(ge=0, le=100_000)] = 0

    @model_validator(mode="after")
    def _must_have_values(self) -> Self:
        if {"axis": self.low >= self.high, "choice": self.options < 1}.get(self.kind):
            raise ValueError(f'"{self.name}" has no values to take')
        return self

    def space(self) -> spaces.Space[Any]:
        if self.kind == "axis":
            return spaces.Box(self.low, self.high, (1,))
        return spaces.MultiBinary(1) if self.kind == "button" else spaces.Discrete(self.options)

    def nearest(self, number: float) -> Array:
        if self.kind == "axis":
            return np.clip([number], self.low, self.high).astype(np.float32)
        if self.kind == "button":
            return np.array([number >= 0.5], np.int8)
        return np.array(min(max(round(number), 0), self.options - 1))


class Hello(BaseModel):
    rate: Positive
    match_seconds: _Amount = 0
    restart: bool = False  # It keeps something from one match to the next.
    wants_seed: bool = False  # when it is started for a match
    saves: bool = False
    bounds: tuple[Point, Point] | None = None
    pictures: Annotated[list[PictureSpec], Field(max_length=2)] = []
    telemetry: Annotated[list[TelemetrySpec], Field(max_length=256)] = []
    controls: Annotated[list[ControlSpec], Field(min_length=1, max_length=256)]

    @model_validator(mode="after")
    def _names_must_differ(self) -> Self:
        seen = [*(each.name for each in self.pictures), *(each.name for each in self.telemetry)]
        for names in (seen, [each.name for each in self.controls]):
            if len(set(names)) < len(names):
                raise ValueError(f'two parts are both named "{max(names, key=names.count)}"')
        return self


class StateReply(BaseModel, coerce_numbers_to_str=True):
    telemetry: list[float] = []
    reward: float = 0
    position: Point | tuple[float, float, float] | None = None
    level: str | None = None
    events: list[str] | None = None
    log: list[str] | None = None
    over: bool = False
    won: bool | None = None
    pictures: bool = False  # whether they follow
    seconds: _Amount | None = None
    memory: _Amount | None = None  # megabytes


class SaveReply(BaseModel):
    saved: str | None = None


class ListenReply(BaseModel):
    action: list[FiniteFloat]


class EngineProgram(Program):
    """Starts the program, and waits for it to connect with this launch's token."""

    def __init__(
        self, config: ProgramConfig, folder: Path, environment: Mapping[str, str], is_restart: bool
    ) -> None:
        token = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as server:
            told = {"PLAYMIMIC_PORT": str(server.getsockname()[1]), "PLAYMIMIC_TOKEN": token}
            super().__init__(config, folder, {**environment, **told}, Output(config.fatal))
            try:
                self.hello = self._handshake(server, token, config.start_seconds)
            except BaseException as error:
                is_crash = is_restart and self.was_signalled
                self.end()
                if isinstance(error, ProgramError | BrokenStepError) and not is_crash:
                    raise self.failure_to_start(str(error)) from error
                raise

    def ask(self, request: Mapping[str, Any], reply: type[_M]) -> _M:
        """The worker's supervisor sets the time limit, and calls a longer wait a hang."""
        with suppress(OSError):  # Why it has gone comes out while waiting for the reply.
            self._send(request)
        message = self._receive_json()
        self.check()  # What it printed belongs to this step, even if that is the last of the run.
        return self._parse(message, reply)

    def receive_picture(self, size: int) -> bytearray:
        if (length := int.from_bytes(self._receive(4), "little")) != size:
            raise BrokenStepError(f"The engine sent a picture of {length:,} bytes, not {size:,}.")
        return self._receive(size)

    def quit(self) -> None:
        self.output.end_match()
        self.members()  # while they can still be found under it
        with suppress(OSError), self._socket:
            self._send({"do": "quit"})
            self.wait()
        self.end()

    def _handshake(self, server: socket.socket, token: str, seconds: float) -> Hello:
        server.settimeout(_POLL_SECONDS)
        deadline = time.monotonic() + seconds
        problem = (
            f"{self.name} did not connect in {seconds:g} seconds. Add playmimic's add-on to its "
            "first scene, or raise start_seconds."
        )
        while not (hello := self._accept(server, token)):
            keep_alive.beat()
            self.check(may_exit=False)
            if hello is not None:
                problem = "The engine connected, but gave no hello with PLAYMIMIC_TOKEN in it."
            if time.monotonic() > deadline:
                raise ProgramError(problem)
        self.check(may_exit=False)  # A fatal line before the hello is of no match.
        if (version := hello.get("protocol")) != VERSION:
            raise ProgramError(
                f"The engine speaks version {shortened(repr(version), 20)} of the protocol, and "
                f"this playmimic speaks {VERSION}. Use the add-on that came with it."
            )
        if problem := hello.get("error", ""):
            raise ProgramError(shortened(str(problem), 500))
        return self._parse(hello, Hello)

    def _accept(self, server: socket.socket, token: str) -> dict[str, Any] | None:
        """None if nothing connects. Any program on this machine may: its hello counts as empty."""
        try:
            self._socket, _ = server.accept()
        except TimeoutError:
            return None
        self._socket.settimeout(_POLL_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(TimeoutError, BrokenStepError, ProgramError):
            hello = self._receive_json(time.monotonic() + _SECONDS_TO_SEND)
            given = str(hello.get("token")).encode(errors="replace")
            if secrets.compare_digest(given, token.encode()):
                return hello
        self._socket.close()
        return {}

    def _parse(self, message: dict[str, Any], kind: type[_M]) -> _M:
        if error := message.get("error"):
            failure = self.failure(f"The game failed: {shortened(str(error), 500)}")
            failure.add_note(shortened(str(error), 4000))  # with the whole of its stack
            raise failure
        try:
            return kind.model_validate(message)
        except ValidationError as wrong:
            first = wrong.errors()[0]
            where = ".".join(map(str, first["loc"])) or "message"
            problem = first["msg"].removeprefix("Value error, ")
            raise BrokenStepError(f'The engine\'s "{where}" is wrong: {problem}.') from wrong

    def _send(self, request: Mapping[str, Any]) -> None:
        data = json.dumps(request).encode()
        self._socket.settimeout(_SECONDS_TO_SEND)
        self._socket.sendall(len(data).to_bytes(4, "little") + data)
        self._socket.settimeout(_POLL_SECONDS)

    def _receive_json(self, deadline: float = math.inf) -> dict[str, Any]:
        if (length := int.from_bytes(self._receive(4, deadline), "little")) > _MAX_MESSAGE:
            raise BrokenStepError(
                f"The engine sent a message of {length:,} bytes. The most is {_MAX_MESSAGE:,}."
            )
        data = self._receive(length, deadline)
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(data), dict):
                return message
        raise BrokenStepError(f"The engine sent {bytes(data[:60])!r}, which is no JSON object.")

    def _receive(self, size: int, deadline: float = math.inf) -> bytearray:
        left = memoryview(data := bytearray(size))
        while left:
            try:
                received = self._socket.recv_into(left)
            except TimeoutError:
                self.check(may_exit=False)
                if time.monotonic() > deadline:
                    raise
                continue
            except OSError:
                received = 0
            if not received:
                self.wait()
                self.check(may_exit=False)
                raise self.failure("The game closed its connection.")
            left = left[received:]
        return data
