"""What a worker and the window say to each other, and the worker's end of the line.

The window has a process apart from the game's, so it outlives a crash, and a game that uses
pygame or another display cannot take its events or hide it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import StoppedError


@dataclass(frozen=True)
class FrameUpdate:
    """What the game shows now. It gets no answer."""

    picture: Array | str  # H x W x 3 of uint8, or text for a terminal
    reward: float
    mask: Array | None  # 1 for each legal move


class Move(NamedTuple):
    values: Values
    seconds: float | None = None  # of thought, in a game that waits for it
    is_touched: bool = True  # Any of the controls is in use.


class WindowRequest(Enum):
    TURN = auto()  # Answered when the next step is due: with a `Move`, where a person plays.
    HANDLING = auto()  # How a person's match went, to be stored with it.


class Answer(Enum):
    GO = auto()
    STOP = auto()


class _Line:
    """Each worker process has one, which it connects when it starts."""

    tell: Callable[[FrameUpdate | WindowRequest], None]
    hear: Callable[[], Any]

    def ask(self, question: WindowRequest) -> Any:
        self.tell(question)
        return self.hear()

    def take_turn(self) -> Any:
        answer = self.ask(WindowRequest.TURN)
        if answer is None or answer is Answer.STOP:
            raise StoppedError
        return answer


window_link = _Line()
