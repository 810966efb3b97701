"""Reading the keyboard, the mouse and gamepads through SDL."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto

from playmimic.agents.person.inputs import InputState
from playmimic.agents.window.screen import Screen
from playmimic.core.input_names import CLICKS, FULL_TILT, PAD_AXES, PAD_BUTTONS, WHEEL
from playmimic.core.sdl import controller, pygame

_CLICKS = dict(zip((1, 2, 3, pygame.BUTTON_X1, pygame.BUTTON_X2), CLICKS, strict=True))
_AXES = tuple(PAD_AXES)


class Happening(Enum):
    CLOSED = auto()
    LOST_TOUCH = auto()  # The window lost the keyboard, or a gamepad was pulled out.
    CHANGED = auto()  # The window must be drawn again.


class Devices:
    def __init__(self, inputs: InputState, screen: Screen) -> None:
        self._inputs = inputs
        self._screen = screen
        self._pads: list[controller.Controller] = []
        # Where SDL cannot look for gamepads, the keyboard still works.
        with suppress(pygame.error):
            pygame.joystick.init()
            controller.init()

    def gamepads(self) -> list[str]:
        return [pad.name for pad in self._pads]

    def has_unmapped_gamepad(self) -> bool:
        places = range(controller.get_count() if controller.get_init() else 0)
        return not all(map(controller.is_controller, places))

    def poll(self) -> Iterator[str | Happening]:
        """Brings the inputs up to date an event at a time, and yields each new press by name."""
        for event in pygame.event.get():
            if (button := _button(event)) and self._inputs.set(*button):
                yield button[0]
            elif happening := self._heed(event):
                yield happening
        # SDL sends no event for a stick that rests off centre, so each is also asked.
        for number, axis in enumerate(_AXES if self._pads else ()):
            tilt = max((pad.get_axis(number) for pad in self._pads), key=abs)
            self._inputs.tilt(axis, tilt / FULL_TILT)

    def _heed(self, event: pygame.Event) -> Happening | None:
        match event.type:
            case pygame.MOUSEMOTION:
                self._inputs.pointer = self._screen.place_of(event.pos)
                self._inputs.slide(*event.rel)
            case pygame.MOUSEWHEEL if event.y:
                for level in (1, 0):
                    self._inputs.set(WHEEL[event.y < 0], level)
            case pygame.CONTROLLERAXISMOTION if event.axis < len(_AXES):
                self._inputs.tilt(_AXES[event.axis], event.value / FULL_TILT)
            case pygame.CONTROLLERDEVICEADDED:
                with suppress(pygame.error):  # It may be gone again.
                    self._take_up(controller.Controller(event.device_index))
                return Happening.CHANGED
            case pygame.CONTROLLERDEVICEREMOVED:
                self._drop_unplugged()
                return Happening.LOST_TOUCH
            case pygame.WINDOWFOCUSLOST:
                return Happening.LOST_TOUCH
            case pygame.WINDOWCLOSE | pygame.QUIT:
                return Happening.CLOSED
            case pygame.WINDOWEXPOSED | pygame.WINDOWSIZECHANGED | pygame.JOYDEVICEADDED:
                return Happening.CHANGED
        return None

    def _take_up(self, pad: controller.Controller) -> None:
        if pad not in self._pads:
            self._pads.append(pad)
        # What is down already gets no event.
        for number, button in enumerate(PAD_BUTTONS):
            if pad.get_button(number):
                self._inputs.set(button, 1)

    def _drop_unplugged(self) -> None:
        for pad in [pad for pad in self._pads if not pad.attached()]:
            self._pads.remove(pad)
            pad.quit()
        for axis in _AXES:
            self._inputs.tilt(axis, 0)
        for button in PAD_BUTTONS:
            self._inputs.set(button, 0)


def _button(event: pygame.Event) -> tuple[str, bool] | None:
    """The name of what went down or came up, and whether it is down."""
    match event.type:
        case pygame.KEYDOWN | pygame.KEYUP:
            name = pygame.key.name(event.key, use_compat=False).lower()
            return name, event.type == pygame.KEYDOWN
        case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if event.button in _CLICKS:
            return _CLICKS[event.button], event.type == pygame.MOUSEBUTTONDOWN
        case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
            if event.button < len(PAD_BUTTONS):
                return PAD_BUTTONS[event.button], event.type == pygame.CONTROLLERBUTTONDOWN
    return None
