"""The window's side of a match: it shows, keeps time, pauses, and gives a person's actions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any

from playmimic.agents.person.bindings import Bindings
from playmimic.agents.person.hands import InputMapper
from playmimic.agents.person.inputs import InputState
from playmimic.agents.window.cards import Card, bindings_table, unbound
from playmimic.agents.window.devices import Devices, Happening
from playmimic.agents.window.line import Answer, FrameUpdate, Move, WindowRequest
from playmimic.agents.window.pace import StepClock
from playmimic.agents.window.screen import Screen
from playmimic.core.input_names import DISCARD, GO_ON, PAUSE
from playmimic.core.spec import Spec
from playmimic.core.words import count
from playmimic.recordings.handling import Handling, drift_in_words

_RATE, _MOVES_A_SECOND = 30.0, 3.0  # for a game that names no rate
_POLL_SECONDS = 0.01
_SECONDS_AFTER_THE_LAST = 10.0
_ENTER, _ESCAPE, _BACKSPACE = "Enter, or pad Start", "Esc, or pad Start", "Backspace, or pad Back"


class State(Enum):
    READY = "ready"
    PLAYING = "playing"
    PAUSED = "paused"
    OVER = "over"
    DISCARDED = "discarded"
    CLOSED = "closed"


class Window:
    """With `bindings` a person plays in it, and without them a person only watches."""

    def __init__(self, game: str, spec: Spec, bindings: Bindings | None) -> None:
        self._state = State.READY if bindings else State.PLAYING
        self.got_ctrl_c = False
        self._game, self._spec, self._bindings = game, spec, bindings
        self._inputs = InputState(bindings.dead_zone if bindings else 0)
        self._hands = bindings and InputMapper(spec, bindings, self._inputs)
        self._screen = Screen()
        self._devices = Devices(self._inputs, self._screen)
        self._pace = StepClock(spec.rate or (_MOVES_A_SECOND if spec.turn_based else _RATE))
        self._sight: FrameUpdate | None = None
        self._is_stale = False
        self._match, self._steps, self._score = "", 0, 0.0
        self._last_card = Card("")
        self._thinking_since = 0.0

    @property
    def is_closed(self) -> bool:
        return self._state is State.CLOSED

    @property
    def is_discarded(self) -> bool:
        return self._state is State.DISCARDED

    def begin(self, match: str) -> None:
        if self._state is State.DISCARDED:
            self._state = State.READY
        self._match, self._steps, self._score = match, 0, 0.0
        self._pace.dropped = 0
        self._sight = None  # The last picture stays, until the game has been reset.

    def hear(self, message: FrameUpdate | WindowRequest) -> Any:
        """Returns the answer, if the message needs one."""
        with self._closed_by_ctrl_c():
            if isinstance(message, FrameUpdate):
                return self._show(message)
            return self._turn() if message is WindowRequest.TURN else self._handling()
        return self._handling() if message is WindowRequest.HANDLING else Answer.STOP

    def idle(self) -> None:
        """While nobody waits for the window."""
        with self._closed_by_ctrl_c():
            self._heed()
            if self._is_stale:
                self._draw()

    def review(self, ending: str, is_last: bool) -> None:
        """After a person's match, until they keep it or discard it."""
        # A game that fails before its first picture may have opened no window to answer in.
        if self._sight is None or self._state in (State.CLOSED, State.DISCARDED):
            return
        facts = f"{self._match}: {count(self._steps, 'step')}, score {self._score:g}."
        onward = "keep it, and finish" if is_last else "keep it, and play the next"
        commands = ((_ENTER, onward), (_BACKSPACE, "discard it, and play it again"))
        closing = [f"The window closes by itself after {_SECONDS_AFTER_THE_LAST:g} seconds."]
        notes = (facts, *self._warnings(), *closing * is_last)
        self._last_card = Card(ending, commands, notes=notes)
        self._enter(State.OVER)
        end = time.monotonic() + _SECONDS_AFTER_THE_LAST
        with self._closed_by_ctrl_c():
            while self._state is State.OVER and not (is_last and time.monotonic() > end):
                self._wait()
                self._heed()

    def close(self) -> None:
        self._screen.close()

    @contextmanager
    def _closed_by_ctrl_c(self) -> Iterator[None]:
        """So that the match is sealed and counted first, as when the window is closed."""
        try:
            yield
        except KeyboardInterrupt:
            self.got_ctrl_c = True
            self._enter(State.CLOSED)

    def _show(self, sight: FrameUpdate) -> None:
        self._sight, self._thinking_since = sight, time.monotonic()
        self._score += sight.reward
        # Where the next step is already due, the game gets it first and works while this is drawn.
        self._is_stale = True
        if not self._steps:
            self._heed()
            self._draw()
            self._set_off()

    def _heed(self) -> None:
        for event in self._devices.poll():
            if state := self._state_after(event):
                self._enter(state)
            self._is_stale |= isinstance(event, Happening)

    def _wait(self, seconds: float = _POLL_SECONDS) -> None:
        """Spends a moment, which may be a shorter one."""
        if self._is_stale:
            self._draw()
        else:
            time.sleep(min(seconds, _POLL_SECONDS))

    def _turn(self) -> Move | Answer:
        while True:
            self._heed()
            if self._state in (State.CLOSED, State.DISCARDED):
                return Answer.STOP
            if self._state is not State.PLAYING:
                self._wait()
            elif (answer := self._try_a_step()) is not None:
                self._steps += 1
                return answer

    def _try_a_step(self) -> Move | Answer | None:
        """Waits a moment, and gives nothing, if it is not yet time."""
        assert self._sight
        if self._hands and self._spec.turn_based:
            refusal = self._hands.refusal
            if (values := self._hands.move(self._sight.mask)) is not None:
                return Move(values, time.monotonic() - self._thinking_since)
            self._is_stale |= self._hands.refusal != refusal
            self._wait()
            return None
        now = time.perf_counter()
        if now < self._pace.due:
            self._wait(self._pace.due - now)
            return None
        self._pace.step(now)
        if self._hands:
            values = self._hands.held(self._pace.seconds, self._sight.mask)
            return Move(values, is_touched=self._hands.is_touched)
        self._inputs.forget()
        return Answer.GO

    def _handling(self) -> Handling:
        assert self._bindings
        return Handling(
            dropped_steps=self._pace.dropped,
            dead_zone=self._bindings.dead_zone,
            drift=self._inputs.drift(),
        )

    def _state_after(self, event: str | Happening) -> State | None:
        person = self._bindings is not None
        pauses = event in PAUSE or (event == "space" and not person)
        if event is Happening.CLOSED:
            return State.CLOSED
        if self._state is State.PLAYING and (pauses or (person and event is Happening.LOST_TOUCH)):
            return State.PAUSED
        if self._state in (State.READY, State.PAUSED, State.OVER) and event in GO_ON:
            return State.PLAYING
        if self._state is State.PAUSED and pauses:
            return State.PLAYING
        if self._state in (State.PAUSED, State.OVER) and person and event in DISCARD:
            return State.DISCARDED
        return None

    def _enter(self, state: State) -> None:
        self._state = state
        if state is State.CLOSED:
            self._screen.hide()
        self._set_off()
        self._is_stale = True

    def _set_off(self) -> None:
        playing = self._state is State.PLAYING
        self._screen.hold_mouse(playing and bool(self._bindings and self._bindings.takes_mouse))
        if self._hands:
            self._hands.forget()
        self._pace.start(time.perf_counter())
        self._thinking_since = time.monotonic()

    def _draw(self) -> None:
        self._is_stale = False
        if self._sight and self._state not in (State.CLOSED, State.DISCARDED):
            state = self._state.value
            if self._state is State.PLAYING and self._hands and self._spec.turn_based:
                state = f"move {self._steps + 1}"
                if self._hands.refusal:
                    state += f" ({self._hands.refusal} is not allowed now)"
            title = f"{self._match}: {state} - {self._game} - playmimic"
            assert not isinstance(self._sight.picture, str)
            self._screen.draw(self._sight.picture, title, self._card())

    def _card(self) -> Card | None:
        if self._state is State.OVER:
            return self._last_card
        if self._state not in (State.READY, State.PAUSED):
            return None
        if not self._bindings:
            commands = (("Space, or Esc", "go on"), ("Close the window", "stop the playtest"))
            return Card("Paused", commands, notes=(f"{self._match}, step {self._steps:,}.",))
        table = bindings_table(self._bindings, self._spec.turn_based)
        notes = (*self._equipment(), *self._warnings())
        leave = ("Close the window", "stop, and keep what was played")
        if self._state is State.READY:
            pause = (_ESCAPE, "pause, or discard a match")
            return Card(self._match, ((_ENTER, "start"), pause, leave), table, notes)
        discard = (_BACKSPACE, "discard this match, and play it again")
        return Card("Paused", ((_ESCAPE, "go on"), discard, leave), table, notes)

    def _equipment(self) -> list[str]:
        assert self._bindings
        pads = self._devices.gamepads()
        notes = [f"Gamepad: {', '.join(pads) or 'none. One can be plugged in at any time'}."]
        if self._devices.has_unmapped_gamepad():
            notes.append("SDL does not know a gamepad: map it in SDL_GAMECONTROLLERCONFIG.")
        if missing := unbound(self._bindings):
            more = f" and {len(missing) - 3:,} more" if len(missing) > 3 else ""
            notes.append(f"No input is bound to {', '.join(missing[:3])}{more}.")
        return [*notes, "For other keys: --print-bindings > FILE, edit it, then --bindings FILE."]

    def _warnings(self) -> list[str]:
        assert self._bindings
        dropped = [f"{count(self._pace.dropped, 'step')} dropped."] if self._pace.dropped else []
        drifts = self._inputs.drift().items()
        return [*dropped, *(drift_in_words(*drift, self._bindings.dead_zone) for drift in drifts)]
