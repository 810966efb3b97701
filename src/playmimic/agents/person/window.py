"""The window's side of a match: it shows, keeps time, pauses, and gives a person's actions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import Any

from playmimic.agents.person.bindings import Bindings
from playmimic.agents.person.devices import Devices, WindowEvent
from playmimic.agents.person.inputs import InputMapper
from playmimic.agents.person.link import DECLINED, FrameUpdate, TurnReply, WindowRequest
from playmimic.agents.person.screen import Overlay, Screen
from playmimic.core.input_names import DISCARD, GO_ON, PAUSE
from playmimic.core.sdl import pygame
from playmimic.core.spec import Spec
from playmimic.core.words import count
from playmimic.recordings.schema import InputStats
from playmimic.recordings.summary import drift_in_words

_RATE, _MOVES_A_SECOND = 30.0, 3.0  # for a game that names no rate
_MAX_TO_CATCH_UP = 0.05  # seconds. A longer burst of steps would be played blind.
_POLL_SECONDS = 0.01
_SECONDS_AFTER_THE_LAST = 10.0
_ENTER, _ESCAPE, _BACKSPACE = "Enter, or pad Start", "Esc, or pad Start", "Backspace, or pad Back"


class StepClock:
    """Keeps a game to its rate. A tick that never gets its step is a dropped step."""

    def __init__(self, rate: float) -> None:
        self.seconds, self.due, self.dropped = 1 / rate, 0.0, 0

    def start(self, now: float) -> None:
        """At the beginning, and after a pause."""
        self.due = now + self.seconds

    def step(self, now: float) -> None:
        late = now - self.due
        missed = int(late / self.seconds) if late > _MAX_TO_CATCH_UP else 0
        self.dropped += missed
        self.due += (missed + 1) * self.seconds


class _Mode(StrEnum):
    READY = auto()
    PLAYING = auto()
    PAUSED = auto()
    OVER = auto()
    DISCARDED = auto()
    CLOSED = auto()


_STOPPED = _Mode.CLOSED, _Mode.DISCARDED


class Window:
    """With `bindings` a person plays in it, and without them a person only watches."""

    def __init__(self, game: str, spec: Spec, bindings: Bindings | None) -> None:
        self.got_ctrl_c = self._is_stale = False
        self._game, self._is_played = game, bindings is not None
        self._takes_turns = self._is_played and spec.turn_based
        self._mode = _Mode.READY if self._is_played else _Mode.PLAYING
        self._mapper = InputMapper(spec, bindings or Bindings(()))
        self._screen = Screen()
        self._devices = Devices(self._mapper.inputs, self._screen)
        self._clock = StepClock(spec.rate or (_MOVES_A_SECOND if spec.turn_based else _RATE))
        self.begin("")

    @property
    def is_closed(self) -> bool:
        return self._mode is _Mode.CLOSED

    @property
    def is_discarded(self) -> bool:
        return self._mode is _Mode.DISCARDED

    def begin(self, match: str) -> None:
        if self.is_discarded:
            self._mode = _Mode.READY
        self._match, self._steps, self._score = match, 0, 0.0
        self._clock.dropped = 0
        self._frame: FrameUpdate | None = None  # The last picture stays until the game is reset.

    def handle(self, message: FrameUpdate | WindowRequest) -> Any:
        """Returns the reply, if the message needs one."""
        if message is WindowRequest.HANDLING:
            dead_zone, drift = self._mapper.bindings.dead_zone, self._mapper.inputs.drift()
            return InputStats(dropped_steps=self._clock.dropped, dead_zone=dead_zone, drift=drift)
        with self._closed_by_ctrl_c():
            return self._show(message) if isinstance(message, FrameUpdate) else self._next_turn()
        return DECLINED

    def idle(self, seconds: float = 0) -> None:
        """Draw what has changed, or else wait a little. Then take in the devices' events."""
        with self._closed_by_ctrl_c():
            if self._is_stale:
                self._draw()
            elif seconds > 0:
                time.sleep(min(seconds, _POLL_SECONDS))
            self._poll()

    def review(self, ending: str, is_last: bool) -> None:
        """After a person's match, until they keep it or discard it."""
        # A game that fails before its first picture may have opened no window to answer in.
        if self._frame is None or self._mode in _STOPPED:
            return
        onward = "keep it, and finish" if is_last else "keep it, and play the next"
        commands = ((_ENTER, onward), (_BACKSPACE, "discard it, and play it again"))
        facts = f"{self._match}: {count(self._steps, 'step')}, score {self._score:g}."
        closing = [f"The window closes by itself after {_SECONDS_AFTER_THE_LAST:g} seconds."]
        self._review = Overlay(ending, commands, (facts, *self._warnings(), *closing * is_last))
        self._enter(_Mode.OVER)
        end = time.perf_counter() + _SECONDS_AFTER_THE_LAST
        with self._closed_by_ctrl_c():
            while self._mode is _Mode.OVER and not (is_last and time.perf_counter() > end):
                self.idle(_POLL_SECONDS)

    def close(self) -> None:
        pygame.quit()

    @contextmanager
    def _closed_by_ctrl_c(self) -> Iterator[None]:
        """So that the match is sealed and counted first, as when the window is closed."""
        try:
            yield
        except KeyboardInterrupt:
            self.got_ctrl_c = True
            self._enter(_Mode.CLOSED)

    def _show(self, frame: FrameUpdate) -> None:
        self._frame, self._shown_at = frame, time.perf_counter()
        self._score += frame.reward
        # Where the next step is already due, the game gets it first and works while this is drawn.
        self._is_stale = True
        if not self._steps:
            self._poll()
            self._draw()
            self._restart_input()

    def _next_turn(self) -> Any:
        self._poll()
        while self._mode not in _STOPPED:
            is_playing = self._mode is _Mode.PLAYING
            if is_playing and (turn := self._turn_if_due()):
                self._steps += 1
                return turn
            is_timed = is_playing and not self._takes_turns
            self.idle(self._clock.due - time.perf_counter() if is_timed else _POLL_SECONDS)
        return DECLINED

    def _turn_if_due(self) -> TurnReply | None:
        assert self._frame
        if self._takes_turns:
            refusal, values = self._mapper.refusal, self._mapper.move(self._frame.mask)
            self._is_stale |= self._mapper.refusal != refusal
            return TurnReply(values, time.perf_counter() - self._shown_at) if values else None
        if (now := time.perf_counter()) < self._clock.due:
            return None
        self._clock.step(now)
        if not self._is_played:
            self._mapper.reset()
            return TurnReply({})
        values = self._mapper.held(self._clock.seconds, self._frame.mask)
        return TurnReply(values, is_touched=self._mapper.is_touched)

    def _poll(self) -> None:
        for event in self._devices.poll():
            self._is_stale |= isinstance(event, WindowEvent)
            pauses = event in PAUSE or (event == "space" and not self._is_played)
            is_cut_off = self._is_played and event is WindowEvent.INPUT_LOST
            match self._mode:
                case _ if event is WindowEvent.CLOSED:
                    self._enter(_Mode.CLOSED)
                case _Mode.PLAYING if pauses or is_cut_off:
                    self._enter(_Mode.PAUSED)
                case _Mode.PAUSED if pauses:
                    self._enter(_Mode.PLAYING)
                case _Mode.READY | _Mode.PAUSED | _Mode.OVER if event in GO_ON:
                    self._enter(_Mode.PLAYING)
                case _Mode.PAUSED | _Mode.OVER if self._is_played and event in DISCARD:
                    self._enter(_Mode.DISCARDED)

    def _enter(self, mode: _Mode) -> None:
        self._mode, self._is_stale = mode, True
        if mode is _Mode.CLOSED:
            self._screen.hide()
        self._restart_input()

    def _restart_input(self) -> None:
        self._screen.grab_mouse(self._mode is _Mode.PLAYING and self._mapper.bindings.takes_mouse)
        self._mapper.reset()
        self._clock.start(time.perf_counter())
        self._shown_at = time.perf_counter()

    def _draw(self) -> None:
        self._is_stale = False
        if self._frame and self._mode not in _STOPPED:
            status = str(self._mode)
            if self._mode is _Mode.PLAYING and self._takes_turns:
                refusal = self._mapper.refusal
                status = f"move {self._steps + 1}" + (f" ({refusal})" if refusal else "")
            title = f"{self._match}: {status} - {self._game} - playmimic"
            assert not isinstance(self._frame.picture, str)
            self._screen.draw(self._frame.picture, title, self._overlay())

    def _overlay(self) -> Overlay | None:
        if self._mode not in (_Mode.READY, _Mode.PAUSED):
            return self._review if self._mode is _Mode.OVER else None
        if not self._is_played:
            commands = (("Space, or Esc", "go on"), ("Close the window", "stop the playtest"))
            return Overlay("Paused", commands, [f"{self._match}, step {self._steps:,}."])
        table = self._mapper.bindings.table(self._takes_turns)
        notes = (*self._device_notes(), *self._warnings())
        leave = ("Close the window", "stop, and keep what was played")
        if self._mode is _Mode.READY:
            pause = (_ESCAPE, "pause, or discard a match")
            return Overlay(self._match, ((_ENTER, "start"), pause, leave), notes, table)
        discard = (_BACKSPACE, "discard this match, and play it again")
        return Overlay("Paused", ((_ESCAPE, "go on"), discard, leave), notes, table)

    def _device_notes(self) -> Iterator[str]:
        pads = ", ".join(pad.name for pad in self._devices.pads)
        yield f"Gamepad: {pads or 'none. One can be plugged in at any time'}."
        if self._devices.has_unmapped_gamepad():
            yield "SDL does not know a gamepad: map it in SDL_GAMECONTROLLERCONFIG."
        if missing := self._mapper.bindings.unbound():
            more = f" and {len(missing) - 3:,} more" if len(missing) > 3 else ""
            yield f"No input is bound to {', '.join(missing[:3])}{more}."
        yield "For other keys: --print-bindings > FILE, edit it, then --bindings FILE."

    def _warnings(self) -> Iterator[str]:
        if self._clock.dropped:
            yield f"{count(self._clock.dropped, 'step')} dropped."
        for axis, rest in self._mapper.inputs.drift().items():
            yield drift_in_words(axis, rest, self._mapper.bindings.dead_zone)
