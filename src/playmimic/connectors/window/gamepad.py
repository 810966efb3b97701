"""A gamepad: the person's through SDL, and the bot's through vgamepad, which has not been run."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from itertools import compress
from typing import Any

from playmimic.core.errors import InputError, WontStartError, describe
from playmimic.core.input_names import FULL_TILT, PAD_AXES, PAD_BUTTONS
from playmimic.core.words import did_you_mean

_DEAD_ZONE = 0.15
_XBOX_NAMES = (
    *("A", "B", "X", "Y", "BACK", "GUIDE", "START", "LEFT_THUMB", "RIGHT_THUMB"),
    *("LEFT_SHOULDER", "RIGHT_SHOULDER", "DPAD_UP", "DPAD_DOWN", "DPAD_LEFT", "DPAD_RIGHT"),
)


class Gamepad:
    """Sticks go from -1 (left, up) to 1, and triggers from 0."""

    def __init__(self, names: Sequence[str]) -> None:
        known = (*PAD_AXES, *PAD_BUTTONS)
        names = [" ".join(name.casefold().split()) for name in names]
        if unknown := next((name for name in names if name not in known), None):
            raise InputError(f'"{unknown}" is no part of a gamepad.{did_you_mean(unknown, known)}')
        self.axes = [name for name in names if name in PAD_AXES]
        self.buttons = [name for name in names if name in PAD_BUTTONS]
        self._real: dict[int, Any] = {}
        self._virtual: Any = None
        self._down = -1  # vgamepad's up is positive, as for XInput.
        with suppress(metadata.PackageNotFoundError):
            if sys.platform == "linux" and metadata.version("vgamepad").startswith("0.1."):
                self._down = 1  # That release hands y to Linux as it is.

    def read(self) -> tuple[list[float], list[bool]]:
        pads = self._plugged_in() if self.axes or self.buttons else []
        places = map(list(PAD_AXES).index, self.axes)
        tilts = (max([0, *(p.get_axis(at) for p in pads)], key=abs) / FULL_TILT for at in places)
        return (
            [max(tilt, -1.0) if abs(tilt) > _DEAD_ZONE else 0.0 for tilt in tilts],
            [any(pad.get_button(PAD_BUTTONS.index(name)) for pad in pads) for name in self.buttons],
        )

    def send(self, tilts: Sequence[float], presses: Sequence[bool]) -> None:
        if not (self._virtual or any(tilts) or any(presses)):
            return
        tilt = dict.fromkeys(PAD_AXES, 0.0) | dict(zip(self.axes, tilts, strict=False))
        try:
            import vgamepad

            pad = self._virtual = self._virtual or vgamepad.VX360Gamepad()
            pad.reset()
            pad.left_joystick_float(tilt["left stick x"], self._down * tilt["left stick y"])
            pad.right_joystick_float(tilt["right stick x"], self._down * tilt["right stick y"])
            pad.left_trigger_float(tilt["left trigger"])
            pad.right_trigger_float(tilt["right trigger"])
            for place in map(PAD_BUTTONS.index, compress(self.buttons, presses)):
                pad.press_button(vgamepad.XUSB_BUTTON[f"XUSB_GAMEPAD_{_XBOX_NAMES[place]}"])
            pad.update()
        except Exception as error:  # Without its driver, even its import raises any kind.
            raise WontStartError(
                f"The bot's gamepad does not work ({describe(error)}). It needs `pip install "
                "vgamepad`, with the ViGEmBus driver on Windows or access to /dev/uinput on Linux."
            ) from error

    def _plugged_in(self) -> list[Any]:
        from playmimic.core.sdl import controller, pygame

        if not controller.get_init():
            # SDL has no window here, and must not wait for one to get the focus.
            os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"
            driver, os.environ["SDL_VIDEODRIVER"] = os.environ.get("SDL_VIDEODRIVER"), "dummy"
            try:
                pygame.display.init()
                controller.init()
            finally:  # The next game that we start inherits this, and has to show a window.
                del os.environ["SDL_VIDEODRIVER"]
                if driver is not None:
                    os.environ["SDL_VIDEODRIVER"] = driver
        pygame.event.clear()
        if not self._virtual:  # After that, a new pad is most likely our own.
            for place in filter(controller.is_controller, range(controller.get_count())):
                if place not in self._real or not self._real[place].attached():
                    self._real[place] = controller.Controller(place)
        return [pad for pad in self._real.values() if pad.attached()]
