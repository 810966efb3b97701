"""Keys, mouse and gamepad as an action: sending the bot's, and reading a person's."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium import spaces

from playmimic.connectors.window.config import WindowConfig
from playmimic.connectors.window.desktop import Desktop, Handle, KeyEvent, MouseMotion
from playmimic.connectors.window.gamepad import Gamepad
from playmimic.connectors.window.watchdog import Watchdog
from playmimic.core.arrays import Floats, Values
from playmimic.core.errors import InputError, StopKeyError
from playmimic.core.pointer import CLICK, POINTER, pointer_space
from playmimic.core.words import did_you_mean

_MAX_PIXELS = 500  # in a step. The rest of a longer flick goes into the next.
_MIN_TOUCH = 3  # pixels; less is a knock against the desk
_CLICKS = {CLICK: -1, "middle click": -2, "right click": -3}
_CLICKS |= {f"button{-code}": code for code in _CLICKS.values()}
_ALIASES = {"enter": "Return", "esc": "Escape", "ctrl": "Control_L", "control": "Control_L"}
_ALIASES |= {"shift": "Shift_L", "alt": "Alt_L", " ": "space"}
_USUAL_KEYS = ("Up", "Down", "Left", "Right", "Return", "Escape", "space", "Tab", "Control_L")


class WindowInput:
    def __init__(self, config: WindowConfig, desktop: Desktop, watchdog: Watchdog) -> None:
        self.desktop, self._watchdog, self._pad = desktop, watchdog, Gamepad(config.gamepad)
        self.names = config.keys or (CLICK,) * config.pointer
        self.codes = [self.code_of(key) for key in self.names]
        if config.mouse and config.pointer:
            raise InputError("A game has either mouse, for looking around, or pointer. Set one.")
        self._stop_key, self._stop_code = config.stop_key, self.code_of(config.stop_key)
        if self._stop_code in self.codes:
            raise InputError(f"{self._stop_key} is the stop_key, and so cannot be one of the keys.")
        self._axes = ["xy".index(axis) for axis in config.mouse]
        lows = np.array([-("stick" in name) for name in self._pad.axes], np.float32)
        parts: dict[str, Any] = {
            "keys": self.codes and spaces.MultiBinary(len(self.codes)),
            "mouse": self._axes and spaces.Box(-_MAX_PIXELS, _MAX_PIXELS, (len(self._axes),)),
            POINTER: config.pointer and pointer_space(),
            "sticks": len(lows) and spaces.Box(lows, np.ones_like(lows)),
            "buttons": self._pad.buttons and spaces.MultiBinary(len(self._pad.buttons)),
        }
        self.space = spaces.Dict({name: part for name, part in parts.items() if part})
        if not self.space:
            raise InputError(
                "A [window] game needs keys, mouse, pointer or gamepad to be played with."
            )
        self.window: Handle = None  # the game's
        self._sent: set[int] = set()
        self._held: set[int] = set()
        self._tapped: set[int] = set()
        self._moved, self._unsent = np.zeros(2), np.zeros(2)
        self._click_places: deque[Floats] = deque(maxlen=2)  # of a press and of its release

    def code_of(self, key: str) -> int:
        name = key.casefold()
        if code := _CLICKS.get(name) or self.desktop.code_of(_ALIASES.get(name, key)):
            return code
        raise InputError(
            f'There is no key "{key}". Keys go by their X names, such as Up, space, a, F1 and '
            f"Control_L.{did_you_mean(key, (*_USUAL_KEYS, *_CLICKS))}"
        )

    def send(self, action: Any) -> None:
        if POINTER in self.space.spaces:
            self.point_at(*np.clip(action[POINTER], 0, 1))
        keys = np.ravel(action["keys"]) if self.codes else ()
        self.hold(code for code, is_down in zip(self.codes, keys, strict=True) if is_down)
        if self._axes:
            self._unsent[self._axes] += np.clip(action["mouse"], -_MAX_PIXELS, _MAX_PIXELS)
            self.move_mouse(*(whole := self._unsent.round()))
            self._unsent -= whole
        self._pad.send(*(np.ravel(action.get(name, ())).tolist() for name in ("sticks", "buttons")))

    def hold(self, codes: Iterable[int]) -> None:
        """Exactly these keys, but no click that would land in another program's window."""
        down = set(codes)
        clicks = {code for code in down - self._sent if code < 0}
        if clicks and not (self.window and self.desktop.has_pointer(self.window)):
            down -= clicks
        self._watchdog.tell(down | self._sent)
        for code in [*(self._sent - down), *(down - self._sent)]:
            self.desktop.send(KeyEvent(code, code in down))
        self._watchdog.tell(down)
        self._sent = down

    def move_mouse(self, right: float, down: float) -> None:
        """The pointer is kept inside the game's window."""
        if not (right or down):
            return
        with self._without_acceleration():
            self.desktop.send(MouseMotion(right, down))
        if rect := self.window and self.desktop.rect(self.window):
            now, corner = self.desktop.pointer(), np.array(rect[:2])
            if (inside := tuple(np.clip(now, corner, corner + rect[2:] - 1).tolist())) != now:
                self.desktop.point_at(*inside)

    @contextmanager
    def _without_acceleration(self) -> Iterator[None]:
        """For one motion only, since the setting is the user's, and holds for their hand too."""
        if not (settings := self.desktop.acceleration()):
            yield
            return
        self._watchdog.tell(self._sent, settings)
        try:
            self.desktop.set_acceleration(())
            yield
        finally:
            self.desktop.set_acceleration(settings)
            self._watchdog.tell(self._sent)

    def point_at(self, across: float, down: float) -> None:
        """In shares of the window."""
        if rect := self.window and self.desktop.rect(self.window):
            x, y = round(across * (rect.width - 1)), round(down * (rect.height - 1))
            if (place := (rect.left + x, rect.top + y)) != self.desktop.pointer():
                self.desktop.point_at(*place)

    def release(self, *, for_person: bool = False) -> None:
        """To release a key that the person holds too would take it from under their finger."""
        self.hold(self._sent & self._held if for_person else ())
        self._pad.send((), ())

    def is_touched(self) -> bool:
        self.poll()
        has_moved = np.abs(self._moved[self._axes]).sum() >= _MIN_TOUCH
        tilts, presses = self._pad.read()
        return bool(self._held or self._tapped or has_moved or any(tilts) or any(presses))

    def read(self) -> Values:
        """What the person holds, and whatever they tapped or moved since the last call."""
        self.poll()
        moved, down = self._moved.clip(-_MAX_PIXELS, _MAX_PIXELS), self._held | self._tapped
        self._moved -= moved
        self._tapped.clear()
        values = [code in down for code in self.codes], moved[self._axes], *self._pad.read()
        named = dict(zip(("keys", "mouse", "sticks", "buttons"), values, strict=True))
        if POINTER in self.space.spaces:
            named[POINTER] = self._click_places.popleft() if self._click_places else self._place()
        return {name: np.array(named[name], part.dtype) for name, part in self.space.items()}

    def discard(self) -> None:
        """What was done outside the game is no part of it."""
        self.poll()
        self._tapped.clear()
        self._click_places.clear()
        self._moved[:] = 0

    def _place(self) -> Floats:
        if not (rect := self.window and self.desktop.rect(self.window)):
            return np.zeros(2)
        offset = np.subtract(self.desktop.pointer(), rect[:2])
        return np.asarray(np.clip(offset / np.subtract(rect[2:], 1), 0, 1))

    def poll(self) -> None:
        """Of what a person does, only the game's own controls and the stop key are noted."""
        for event in self.desktop.events():
            if isinstance(event, KeyEvent) and event.code < 0 and POINTER in self.space.spaces:
                self._click_places.append(self._place())
            if isinstance(event, MouseMotion):
                self._moved += event
            elif event == (self._stop_code, True):
                raise StopKeyError(f"{self._stop_key} was pressed.")
            elif event.code in self.codes and event.is_down:
                self._held.add(event.code)
                self._tapped.add(event.code)
            else:
                self._held.discard(event.code)
