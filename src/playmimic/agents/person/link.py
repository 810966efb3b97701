"""The messages between a worker and the window, and the worker's end of the link.

The window has a process apart from the game's, so it outlives a crash, and a game that uses
pygame or another display cannot take its events or hide it.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, Final, NamedTuple

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import StoppedError

DECLINED: Final = False
"""A reply to any request. It is not None, which asks a worker to close."""


class FrameUpdate(NamedTuple):
    """What the game shows at a step. It gets no reply."""

    picture: Array | str  # H x W x 3 of uint8, or text for a terminal
    reward: float
    mask: Array | None  # 1 for each legal move


class TurnReply(NamedTuple):
    values: Values  # empty, where a person only watches
    seconds: float | None = None  # of thought, in a game that waits for it
    is_touched: bool = True  # Any of the controls is in use.


class WindowRequest(Enum):
    TURN = auto()  # Answered when the next step is due. To decline it stops the match.
    HANDLING = auto()  # How a person's match went, to be stored with it.


class _WindowLink:
    """Each worker process has one, which it connects when it starts."""

    send: Callable[[FrameUpdate | WindowRequest], None]
    receive: Callable[[], Any]

    def ask(self, request: WindowRequest) -> Any:
        self.send(request)
        return self.receive() or None

    def take_turn(self) -> TurnReply:
        turn: TurnReply | None = self.ask(WindowRequest.TURN)
        if turn is None:
            raise StoppedError
        return turn


window_link = _WindowLink()
