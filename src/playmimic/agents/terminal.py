"""A person's side of a turn-based match, in a terminal. It answers as the window does."""

import sys
import time
from typing import Any

import click

from playmimic.agents.person.bindings import Bindings
from playmimic.agents.person.hands import InputMapper
from playmimic.agents.person.inputs import InputState
from playmimic.agents.window.cards import bindings_table
from playmimic.agents.window.line import Answer, FrameUpdate, Move, WindowRequest
from playmimic.core.spec import Spec
from playmimic.core.words import count

_ARROWS = {"up": "AH", "down": "BP", "right": "CM", "left": "DK"}
_KEYS = {
    **{start + ends[0]: name for name, ends in _ARROWS.items() for start in ("\x1b[", "\x1bO")},
    **{start + ends[1]: name for name, ends in _ARROWS.items() for start in "\0\xe0"},  # Windows
    "\r": "return",
    "\n": "return",
    " ": "space",
    "\t": "tab",
    "\x1b": "escape",
    **dict.fromkeys("\b\x7f", "backspace"),
}
_CLEAR = "\x1b[H\x1b[2J"


def is_at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


class Terminal:
    def __init__(self, spec: Spec, bindings: Bindings) -> None:
        self.is_closed = self.is_discarded = self.got_ctrl_c = False
        self._inputs = InputState(bindings.dead_zone)
        self._hands = InputMapper(spec, bindings, self._inputs)
        rows = bindings_table(bindings, turn_based=True)[1:]
        self._help = "   ".join(f"{row[0]}: {row[1]}" for row in rows if row[1])
        self._typed = ""
        self.begin("")

    def begin(self, match: str) -> None:
        self._match, self._steps, self._score = match, 0, 0.0
        self._sight: FrameUpdate | None = None
        self.is_discarded = False

    def hear(self, message: FrameUpdate | WindowRequest) -> Any:
        if isinstance(message, FrameUpdate):
            self._sight, self._score = message, self._score + message.reward
        return self._turn() if message is WindowRequest.TURN else None

    def idle(self) -> None:
        pass

    def review(self, ending: str, is_last: bool) -> None:
        if self.is_closed or self.is_discarded:
            return
        self._draw(f"{ending}. Enter: keep it.   Backspace: play it again.   Esc: stop.")
        while not self._is_command(key := self._key()) and key != "return":
            pass

    def close(self) -> None:
        pass

    def _turn(self) -> Move | Answer:
        assert self._sight
        since, refusal = time.monotonic(), ""
        while True:
            self._draw(f"{self._help}\nEsc: stop.   Backspace: start the match again.{refusal}")
            if self._is_command(key := self._key()):
                return Answer.STOP
            self._inputs.set(key, 1)
            self._inputs.set(key, 0)
            if (values := self._hands.move(self._sight.mask)) is not None:
                self._steps += 1
                return Move(values, time.monotonic() - since)
            refusal = f"\n{self._hands.refusal} is not allowed now." if self._hands.refusal else ""

    def _is_command(self, key: str) -> bool:
        self.is_closed, self.is_discarded = key == "escape", key == "backspace"
        return self.is_closed or self.is_discarded

    def _key(self) -> str:
        try:
            self._typed = self._typed or click.getchar()
        except (KeyboardInterrupt, EOFError) as error:
            self.got_ctrl_c = isinstance(error, KeyboardInterrupt)
            return "escape"
        # Quick typing brings several keys at once. An unknown sequence must not read as Esc.
        key = next((key for key in _KEYS if self._typed.startswith(key)), self._typed[:1])
        if key == "\x1b" and len(self._typed) > 1:
            key = self._typed
        self._typed = self._typed.removeprefix(key)
        return _KEYS.get(key, key.lower()) or "escape"

    def _draw(self, advice: str) -> None:
        title = f"{self._match}: {count(self._steps, 'move')}, score {self._score:g}"
        view = self._sight.picture if self._sight else ""
        click.echo(f"{_CLEAR}{title}\n\n{view}\n\n{advice}", err=True)
