"""A person's side of a turn-based match, in a terminal. It answers as the window does."""

import sys
import time
from typing import Any

import click

from playmimic.agents.person.bindings import Bindings
from playmimic.agents.person.inputs import InputMapper
from playmimic.agents.person.link import DECLINED, FrameUpdate, TurnReply, WindowRequest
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
        self._mapper = InputMapper(spec, bindings)
        rows = bindings.table(turn_based=True)[1:]
        self._help = "   ".join(f"{row[0]}: {row[1]}" for row in rows if row[1])
        self._typed = ""
        self.begin("")

    def begin(self, match: str) -> None:
        self._match, self._steps, self._score = match, 0, 0.0
        self._frame = FrameUpdate("", 0, None)
        self.is_discarded = False

    def handle(self, message: FrameUpdate | WindowRequest) -> Any:
        if isinstance(message, FrameUpdate):
            self._frame, self._score = message, self._score + message.reward
        return self._turn() if message is WindowRequest.TURN else DECLINED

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

    def _turn(self) -> Any:
        since, refusal = time.perf_counter(), ""
        while True:
            self._draw(f"{self._help}\nEsc: stop.   Backspace: start the match again.{refusal}")
            if self._is_command(key := self._key()):
                return DECLINED
            self._mapper.inputs.set(key, 1)
            self._mapper.inputs.set(key, 0)
            if (values := self._mapper.move(self._frame.mask)) is not None:
                self._steps += 1
                return TurnReply(values, time.perf_counter() - since)
            refusal = f"\n{self._mapper.refusal}." if self._mapper.refusal else ""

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
        click.echo(f"{_CLEAR}{title}\n\n{self._frame.picture}\n\n{advice}", err=True)
