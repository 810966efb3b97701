"""Keys, mouse and gamepad as an action: sending the bot's, and hearing a person's."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces

from playmimic.connectors.programs.plan import WindowPlan
from playmimic.connectors.window.desktop import Desktop, Press, Slide
from playmimic.connectors.window.keeper import Keeper
from playmimic.connectors.window.pad import Pad
from playmimic.core.arrays import Values
from playmimic.core.errors import InputError, StopKeyError
from playmimic.core.words import did_you_mean

_MOST_PIXELS = 500  # in a step. The rest of a longer flick goes into the next.
_LEAST_TOUCH = 3  # pixels; less is a knock against the desk
_CLICKS = {"left click": -1, "middle click": -2, "right click": -3}
_CLICKS |= {f"button{-code}": code for code in _CLICKS.values()}
_ALSO = {"enter": "Return", "esc": "Escape", "ctrl": "Control_L", "control": "Control_L"}
_ALSO |= {"shift": "Shift_L", "alt": "Alt_L", " ": "space"}
_USUAL_KEYS = ("Up", "Down", "Left", "Right", "Return", "Escape", "space", "Tab", "Control_L")


def code_of(key: str, desktop: Desktop) -> int:
    code = _CLICKS.get(key.casefold()) or desktop.code_of(_ALSO.get(key.casefold(), key))
    if code is None:
        raise InputError(
            f'There is no key "{key}". Keys go by their X names, such as Up, space, a, F1 and '
            f"Control_L.{did_you_mean(key, (*_USUAL_KEYS, *_CLICKS))}"
        )
    return code


class Controls:
    def __init__(self, plan: WindowPlan, desktop: Desktop, keeper: Keeper | None) -> None:
        self._desktop, self._keeper, self._pad = desktop, keeper, Pad(plan.gamepad)
        self.codes = [code_of(key, desktop) for key in plan.keys]
        self._stop_key, self._stop_code = plan.stop_key, code_of(plan.stop_key, desktop)
        if self._stop_code in self.codes:
            raise InputError(f"{plan.stop_key} is the stop_key, and so cannot be one of the keys.")
        self._mouse = ["xy".index(axis) for axis in plan.mouse]
        lows = np.array([-("stick" in name) for name in self._pad.axes], np.float32)
        parts: dict[str, Any] = {
            "keys": plan.keys and spaces.MultiBinary(len(plan.keys)),
            "mouse": plan.mouse and spaces.Box(-_MOST_PIXELS, _MOST_PIXELS, (len(plan.mouse),)),
            "sticks": len(lows) and spaces.Box(lows, np.ones_like(lows)),
            "buttons": self._pad.buttons and spaces.MultiBinary(len(self._pad.buttons)),
        }
        self.space = spaces.Dict({n: p for n, p in parts.items() if isinstance(p, spaces.Space)})
        if not self.space.spaces:
            raise InputError("A [window] game needs keys, mouse or gamepad to be played with.")
        self.window: int | None = None  # the game's
        self._sent: set[int] = set()
        self._held: set[int] = set()
        self._tapped: set[int] = set()
        self._slid, self._unsent = np.zeros(2), np.zeros(2)

    def send(self, action: Any) -> None:
        keys = np.ravel(action["keys"]) if self.codes else ()
        self.hold({code for code, is_down in zip(self.codes, keys, strict=True) if is_down})
        if self._mouse:
            self._unsent[self._mouse] += np.clip(action["mouse"], -_MOST_PIXELS, _MOST_PIXELS)
            self.slide(*(whole := self._unsent.round()))
            self._unsent -= whole
        self._pad.send(*(np.ravel(action.get(name, ())).tolist() for name in ("sticks", "buttons")))

    def hold(self, codes: Collection[int]) -> None:
        """Exactly these keys, but no click that would land in another program's window."""
        clicks = {code for code in codes if code < 0} - self._sent
        if clicks and not (self.window and self._desktop.has_pointer(self.window)):
            codes = set(codes) - clicks
        if self._keeper and set(codes) - self._sent:
            self._keeper.mind({*codes, *self._sent})
        for code in sorted(self._sent.symmetric_difference(codes), key=codes.__contains__):
            self._desktop.send(Press(code, code in codes))
        if self._keeper and self._sent - set(codes):
            self._keeper.mind(codes)
        self._sent = set(codes)

    def slide(self, right: float, down: float) -> None:
        if right or down:
            self._desktop.send(Slide(right, down))
            self._keep_pointer_inside()

    def _keep_pointer_inside(self) -> None:
        if area := self.window and self._desktop.area(self.window):
            now, corner = self._desktop.pointer(), np.array(area[:2])
            inside = tuple(np.clip(now, corner, corner + area[2:] - 1).tolist())
            if inside != now:
                self._desktop.point_at(*inside)

    def let_go(self, *, for_person: bool = False) -> None:
        """To release a key that the person holds too would take it from under their finger."""
        self.hold(self._sent & self._held if for_person else ())
        self._pad.send((), ())

    def listen(self) -> None:
        """Of what a person does, only the game's own controls and the stop key are noted."""
        for event in self._desktop.events():
            if isinstance(event, Slide):
                self._slid += event
            elif event == (self._stop_code, True):
                raise StopKeyError(f"{self._stop_key} was pressed.")
            elif event.code in self.codes and event.is_down:
                self._held.add(event.code)
                self._tapped.add(event.code)
            else:
                self._held.discard(event.code)

    def is_touched(self) -> bool:
        self.listen()
        has_slid = np.abs(self._slid[self._mouse]).sum() >= _LEAST_TOUCH
        tilts, presses = self._pad.read()
        return bool(self._held or self._tapped or has_slid or any(tilts) or any(presses))

    def take(self) -> Values:
        """What the person holds, and whatever they tapped or moved since the last call."""
        self.listen()
        slid, down = self._slid.clip(-_MOST_PIXELS, _MOST_PIXELS), self._held | self._tapped
        self._slid -= slid
        self._tapped.clear()
        values = [code in down for code in self.codes], slid[self._mouse], *self._pad.read()
        named = dict(zip(("keys", "mouse", "sticks", "buttons"), values, strict=True))
        return {name: np.array(named[name], part.dtype) for name, part in self.space.items()}

    def forget(self) -> None:
        """What was done outside the game is no part of it."""
        self.listen()
        self._tapped.clear()
        self._slid[:] = 0
