"""Reading the keyboard, the mouse and gamepads through SDL."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto

from playmimic.agents.person.inputs import InputState
from playmimic.agents.person.screen import Screen
from playmimic.core.input_names import CLICKS, FULL_TILT, PAD_AXES, PAD_BUTTONS, WHEEL
from playmimic.core.sdl import controller, pygame

_CLICKS = dict(zip((1, 2, 3, pygame.BUTTON_X1, pygame.BUTTON_X2), CLICKS, strict=True))
_AXES, _BUTTONS = tuple(PAD_AXES), dict(enumerate(PAD_BUTTONS))


class WindowEvent(Enum):
    CLOSED = auto()
    INPUT_LOST = auto()  # The window lost the keyboard, or a gamepad was pulled out.
    REDRAW = auto()


class Devices:
    def __init__(self, inputs: InputState, screen: Screen) -> None:
        self._inputs, self._screen = inputs, screen
        self.pads: list[controller.Controller] = []
        # Where SDL cannot look for gamepads, the keyboard still works.
        with suppress(pygame.error):
            pygame.joystick.init()
            controller.init()

    def has_unmapped_gamepad(self) -> bool:
        places = range(controller.get_count() if controller.get_init() else 0)
        return not all(map(controller.is_controller, places))

    def poll(self) -> Iterator[str | WindowEvent]:
        """Brings the inputs up to date an event at a time, and yields each new press by name."""
        for event in pygame.event.get():
            if (button := _button(event)) and self._inputs.set(*button):
                yield button[0]
            elif window_event := self._handle(event):
                yield window_event
        # SDL sends no event for a stick that rests off centre, so each is also asked.
        for number, axis in enumerate(_AXES if self.pads else ()):
            tilt = max((pad.get_axis(number) for pad in self.pads), key=abs)
            self._inputs.tilt(axis, tilt / FULL_TILT)

    def _handle(self, event: pygame.Event) -> WindowEvent | None:
        match event.type:
            case pygame.MOUSEMOTION:
                self._inputs.pointer = self._screen.to_picture(event.pos)
                self._inputs.move_mouse(*event.rel)
            case pygame.MOUSEWHEEL if event.y:
                for level in (1, 0):
                    self._inputs.set(WHEEL[event.y < 0], level)
            case pygame.CONTROLLERAXISMOTION if event.axis < len(_AXES):
                self._inputs.tilt(_AXES[event.axis], event.value / FULL_TILT)
            case pygame.CONTROLLERDEVICEADDED:
                with suppress(pygame.error):  # It may be gone again.
                    self._connect(controller.Controller(event.device_index))
                return WindowEvent.REDRAW
            case pygame.CONTROLLERDEVICEREMOVED:
                self._disconnect()
                return WindowEvent.INPUT_LOST
            case pygame.WINDOWFOCUSLOST:
                return WindowEvent.INPUT_LOST
            case pygame.WINDOWCLOSE | pygame.QUIT:
                return WindowEvent.CLOSED
            case pygame.WINDOWEXPOSED | pygame.WINDOWSIZECHANGED | pygame.JOYDEVICEADDED:
                return WindowEvent.REDRAW
        return None

    def _connect(self, pad: controller.Controller) -> None:
        if pad not in self.pads:
            self.pads.append(pad)
        # What is down already gets no event.
        for number, button in _BUTTONS.items():
            if pad.get_button(number):
                self._inputs.set(button, 1)

    def _disconnect(self) -> None:
        for pad in [pad for pad in self.pads if not pad.attached()]:
            self.pads.remove(pad)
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
        case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP if event.button in _BUTTONS:
            return _BUTTONS[event.button], event.type == pygame.CONTROLLERBUTTONDOWN
    return None
