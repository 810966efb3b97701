"""X11: XTest to send input, and XInput2's raw events to hear a person's."""

import struct
import time
from contextlib import ExitStack, suppress
from typing import Any

import mss
from PIL import Image
from Xlib import XK, X
from Xlib import error as x_errors
from Xlib.display import Display
from Xlib.ext import composite, ge, xinput, xtest
from Xlib.protocol.event import ClientMessage

from playmimic.connectors.window.desktop import Area, Press, Slide, WindowFacts
from playmimic.core.errors import InputError

_PRESSES = {
    xinput.RawKeyPress: (1, True),
    xinput.RawKeyRelease: (1, False),
    xinput.RawButtonPress: (-1, True),
    xinput.RawButtonRelease: (-1, False),
}
_RAW_EVENT = struct.Struct("=HIIHHI4x")  # device, time, detail, source, words of mask, flags
_FIXED_POINT = struct.Struct("=iI")
_ABSOLUTE, _SECONDS_TO_ANSWER = 1, 2.0
_EXTENSIONS = xtest.extname, xinput.extname, composite.extname
_MOST_ABOVE = 8  # hidden windows, each of which has to be asked
_ROWS_A_REPLY, _ALL_PLANES = 60, 0xFFFFFFFF  # Xlib is slow to read a long reply.
_WHOLE_WINDOW = {"subwindow_mode": X.IncludeInferiors, "graphics_exposures": False}
_KEYSYMS = {name[3:].casefold(): getattr(XK, name) for name in sorted(dir(XK)) if name[:3] == "XK_"}


class X11Desktop:
    def __init__(self, name: str | None) -> None:
        try:
            self._display: Any = Display(name)
        except (x_errors.DisplayError, x_errors.XauthError, OSError) as error:
            raise InputError(f"The display {name} cannot be opened: {error}") from error
        if not all(map(self._display.has_extension, _EXTENSIONS)):
            raise InputError(f"The display {name} lacks one of {', '.join(_EXTENSIONS)}.")
        self._display.set_error_handler(lambda *_: None)  # A window may go at any moment.
        if (depth := self._display.screen().root_depth) not in (24, 32):
            raise InputError(f"The display {name} has {depth} bits a pixel, and 24 are needed.")
        self._root = self._display.screen().root
        self._screen = mss.MSS(display=name) if name else mss.MSS()
        self._heard: list[Press | Slide] = []
        # Only from version 2.1 do raw events still come while a game has grabbed the mouse.
        opcode = self._display.display.get_extension_major(xinput.extname)
        xinput.XIQueryVersion(
            display=self._display.display, opcode=opcode, major_version=2, minor_version=2
        )
        mask = sum(1 << kind for kind in (*_PRESSES, xinput.RawMotion))
        self._root.xinput_select_events([(xinput.AllMasterDevices, mask)])
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)  # for answers to a ping
        self._tablets = {
            device.deviceid
            for device in self._display.xinput_query_device(xinput.AllDevices).devices
            for part in device.classes
            if part.type == xinput.ValuatorClass and (part.number, part.mode) == (0, _ABSOLUTE)
        }
        self._last_pointer, self._has_answered = self.pointer(), False

    def windows(self) -> list[WindowFacts]:
        # With a window manager, the root's children are its frames, and it lists their insides.
        listed = self._property(self._root, "_NET_CLIENT_LIST")
        ids = listed or [child.id for child in self._root.query_tree().children]
        return [facts for window in ids if (facts := self._facts(window))]

    def area(self, window: int) -> Area | None:
        with suppress(x_errors.XError):
            own = self._window(window)
            if own.get_attributes().map_state == X.IsViewable:
                size, corner = own.get_geometry(), self._root.translate_coords(own, 0, 0)
                return Area(corner.x, corner.y, size.width, size.height)
        return None

    def watch(self, window: int) -> None:
        # The server then keeps its pixels apart from those of a pop-up that lies over it.
        self._window(window).composite_redirect_window(composite.RedirectAutomatic)

    def picture(self, window: int) -> Image.Image | None:
        # The screen is several times quicker to read, wherever it shows all of the window.
        if (area := self.area(window)) and self._is_in_view(window, area):
            with suppress(mss.ScreenShotError):
                shot = self._screen.grab(area._asdict())
                if self._is_in_view(window, area):  # A pop-up may have come meanwhile.
                    return Image.frombuffer("RGB", shot.size, shot.raw, "raw", "BGRX", 0, 1)
        return self._own_picture(window)

    def _is_in_view(self, window: int, area: Area) -> bool:
        """Whether it is wholly on the screen, with no other window above it."""
        with suppress(x_errors.XError, ValueError):
            top, screen = self._window(window), self._root.get_geometry()
            while (parent := top.query_tree().parent).id != self._root.id:
                top = parent
            stack = self._root.query_tree().children
            above = stack[[each.id for each in stack].index(top.id) + 1 :]
            return (
                0 <= area.left <= screen.width - area.width
                and 0 <= area.top <= screen.height - area.height
                and len(above) <= _MOST_ABOVE
                and all(each.get_attributes().map_state != X.IsViewable for each in above)
            )
        return False

    def _own_picture(self, window: int) -> Image.Image | None:
        with suppress(x_errors.XError), ExitStack() as stack:
            own = self._window(window)
            width, height = (size := own.get_geometry()).width, size.height
            stack.callback((copy := own.create_pixmap(width, height, size.depth)).free)
            stack.callback((context := copy.create_gc(**_WHOLE_WINDOW)).free)
            copy.copy_area(context, own, 0, 0, width, height, 0, 0)
            strips = (
                copy.get_image(0, y, width, min(_ROWS_A_REPLY, height - y), X.ZPixmap, _ALL_PLANES)
                for y in range(0, height, _ROWS_A_REPLY)
            )
            pixels = b"".join(strip.data for strip in strips)
            return Image.frombytes("RGB", (width, height), pixels, "raw", "BGRX")
        return None

    def has_focus(self, window: int) -> bool:
        with suppress(x_errors.XError):
            holder = self._display.get_input_focus().focus
            if holder == X.PointerRoot:  # Keys go to whatever is under the pointer.
                holder = self._root.query_pointer().child
            while not isinstance(holder, int) and holder.id not in (window, self._root.id):
                holder = holder.query_tree().parent
            return not isinstance(holder, int) and holder.id == window
        return False

    def has_pointer(self, window: int) -> bool:
        with suppress(x_errors.XError):
            below = self._root
            while not isinstance(below, int) and below.id != window:
                below = below.query_pointer().child
            return not isinstance(below, int)
        return False

    def answers(self, window: int) -> bool | None:
        own, ping = self._window(window), self._display.get_atom("_NET_WM_PING")
        with suppress(x_errors.XError):
            if ping not in own.get_wm_protocols():
                return None
            kind, data = self._display.get_atom("WM_PROTOCOLS"), (32, [ping, 0, window, 0, 0])
            self._has_answered, deadline = False, time.monotonic() + _SECONDS_TO_ANSWER
            own.send_event(ClientMessage(window=own, client_type=kind, data=data))
            while not self._has_answered and time.monotonic() < deadline:
                self._display.sync()
                self._heard += self._arrived()
                time.sleep(0.01)
            return self._has_answered
        return None

    def focus(self, window: int) -> None:
        self._window(window).configure(stack_mode=X.Above)
        self._window(window).set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()

    def code_of(self, key: str) -> int | None:
        keysym = _KEYSYMS.get(key.casefold()) or (ord(key) if len(key) == 1 else None)
        return (keysym and self._display.keysym_to_keycode(keysym)) or None

    def send(self, event: Press | Slide) -> None:
        if isinstance(event, Slide):
            xtest.fake_input(self._display, X.MotionNotify, 1, x=int(event[0]), y=int(event[1]))
        else:
            kinds = (
                (X.KeyRelease, X.KeyPress) if event.code > 0 else (X.ButtonRelease, X.ButtonPress)
            )
            xtest.fake_input(self._display, kinds[event.is_down], abs(event.code))
        # It comes back as a raw event like any other, and has done so once the server has answered.
        self._display.sync()
        arrived = self._arrived()
        with suppress(ValueError):
            arrived.remove(event)
        self._heard += arrived

    def pointer(self) -> tuple[int, int]:
        found = self._root.query_pointer()
        return found.root_x, found.root_y

    def point_at(self, x: int, y: int) -> None:
        self._root.warp_pointer(x, y)
        self._last_pointer = self.pointer()

    def events(self) -> list[Press | Slide]:
        heard, self._heard = [*self._heard, *self._arrived()], []
        return heard

    def close(self) -> None:
        self._screen.close()
        with suppress(x_errors.ConnectionClosedError):
            self._display.close()

    def _arrived(self) -> list[Press | Slide]:
        presses: list[Press | Slide] = []
        slides, is_absolute = [], False
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.ClientMessage:
                self._has_answered |= event.data[1][0] == self._display.get_atom("_NET_WM_PING")
            if event.type != ge.GenericEventCode:
                continue
            _, _, detail, source, words, _ = _RAW_EVENT.unpack_from(event.data)
            if event.evtype in _PRESSES:
                sign, is_down = _PRESSES[event.evtype]
                presses.append(Press(sign * detail, is_down))
            elif event.evtype == xinput.RawMotion:
                slides.append(_slide(event.data[_RAW_EVENT.size :], words))
                is_absolute |= source in self._tablets
        if slides:
            # A virtual machine's pointer and a remote desktop's give places, and not motion.
            (old_x, old_y), (x, y) = self._last_pointer, (now := self.pointer())
            self._last_pointer = now
            if is_absolute or now in slides:
                slides = [Slide(x - old_x, y - old_y)]
        return [*presses, *slides]

    def _facts(self, window: int) -> WindowFacts | None:
        with suppress(x_errors.XError):
            own = self._window(window)
            if (area := self.area(window)) and own.get_attributes().win_class == X.InputOutput:
                name = self._property(own, "_NET_WM_NAME") or self._property(own, "WM_NAME") or b""
                title = name.decode(errors="replace") if isinstance(name, bytes) else ""
                return WindowFacts(window, self._pid(own), title, area)
        return None

    def _pid(self, window: Any) -> int | None:
        stated = self._property(window, "_NET_WM_PID")
        return int(stated[0]) if stated else None

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found and found.value

    def _window(self, window: int) -> Any:
        return self._display.create_resource_object("window", window)


def _slide(data: bytes, words: int) -> Slide:
    """After the mask come each named axis's accelerated values, and then its raw ones."""
    mask = int.from_bytes(data[: 4 * words], "little")
    axes = [axis for axis in range(mask.bit_length()) if mask >> axis & 1]
    raw = _FIXED_POINT.iter_unpack(data[4 * words + 8 * len(axes) :][: 8 * len(axes)])
    moves = {axis: whole + part / 2**32 for axis, (whole, part) in zip(axes, raw, strict=True)}
    return Slide(moves.get(0, 0.0), moves.get(1, 0.0))
