"""X11: XTest to send input, and XInput2's raw events to read a person's."""

import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

import mss
from PIL import Image
from Xlib import XK, X
from Xlib import error as x_errors
from Xlib.display import Display
from Xlib.ext import composite, damage, ge, xinput, xtest
from Xlib.protocol.event import ClientMessage

from playmimic.connectors.window.desktop import Handle, KeyEvent, MouseMotion, Rect, WindowInfo
from playmimic.core.errors import InputError

_PRESSES = {
    xinput.RawKeyPress: (1, True),
    xinput.RawKeyRelease: (1, False),
    xinput.RawButtonPress: (-1, True),
    xinput.RawButtonRelease: (-1, False),
}
_SENT = (X.ButtonRelease, X.ButtonPress), (X.KeyRelease, X.KeyPress)
_RAW_EVENT = struct.Struct("=HIIHHI4x")  # device, time, detail, source, words of mask, flags
_FIXED_POINT = struct.Struct("=iI")
_ABSOLUTE, _SECONDS_TO_ANSWER = 1, 2.0
_EXTENSIONS = xtest.extname, xinput.extname, composite.extname
_MILLISECONDS_OF_A_FRAME = 2
_MAX_ABOVE = 8  # hidden windows, each of which has to be asked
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
        self._events: list[KeyEvent | MouseMotion] = []
        self._frames: list[int] = []  # the server's milliseconds at which the window was drawn
        self._reports_damage = self._display.has_extension(damage.extname)
        if self._reports_damage:
            self._display.damage_query_version()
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
        self._last_pointer = self.pointer()
        self._ping, self._has_answered = self._display.get_atom("_NET_WM_PING"), False

    def windows(self) -> list[WindowInfo]:
        # With a window manager, the root's children are its frames, and it lists their insides.
        listed = self._property(self._root, "_NET_CLIENT_LIST")
        known = [self._display.create_resource_object("window", each) for each in listed or ()]
        return [*filter(None, map(self._info, known or self._root.query_tree().children))]

    def rect(self, window: Handle) -> Rect | None:
        with suppress(x_errors.XError):
            if window.get_attributes().map_state == X.IsViewable:
                size, corner = window.get_geometry(), self._root.translate_coords(window, 0, 0)
                return Rect(corner.x, corner.y, size.width, size.height)
        return None

    def watch(self, window: Handle) -> None:
        # The server then keeps its pixels apart from those of a pop-up that lies over it.
        window.composite_redirect_window(composite.RedirectAutomatic)
        self._frames.clear()
        if self._reports_damage:
            window.damage_create(damage.DamageReportRawRectangles)

    def frame_seconds(self) -> float | None:
        self._events += self._arrived()
        times, self._frames = self._frames, self._frames[-1:]
        return (times[-1] - times[0]) / (len(times) - 1) / 1000 if len(times) > 1 else None

    def picture(self, window: Handle) -> Image.Image | None:
        # The screen is several times quicker to read, wherever it shows all of the window.
        if (rect := self.rect(window)) and self._is_in_view(window, rect):
            with suppress(mss.ScreenShotError):
                shot = self._screen.grab(rect._asdict())
                if self._is_in_view(window, rect):  # A pop-up may have come meanwhile.
                    return Image.frombuffer("RGB", shot.size, shot.raw, "raw", "BGRX", 0, 1)
        return self._own_picture(window)

    def _is_in_view(self, window: Handle, rect: Rect) -> bool:
        """Whether it is wholly on the screen, with no other window above it."""
        with suppress(x_errors.XError, ValueError):
            *_, top = self._ancestry(window)
            screen, stack = self._root.get_geometry(), self._root.query_tree().children
            above = stack[stack.index(top) + 1 :]
            return (
                0 <= rect.left <= screen.width - rect.width
                and 0 <= rect.top <= screen.height - rect.height
                and len(above) <= _MAX_ABOVE
                and all(each.get_attributes().map_state != X.IsViewable for each in above)
            )
        return False

    def _own_picture(self, window: Handle) -> Image.Image | None:
        with suppress(x_errors.XError), ExitStack() as stack:
            width, height = (size := window.get_geometry()).width, size.height
            stack.callback((copy := window.create_pixmap(width, height, size.depth)).free)
            stack.callback((context := copy.create_gc(**_WHOLE_WINDOW)).free)
            copy.copy_area(context, window, 0, 0, width, height, 0, 0)
            strips = (
                copy.get_image(0, y, width, min(_ROWS_A_REPLY, height - y), X.ZPixmap, _ALL_PLANES)
                for y in range(0, height, _ROWS_A_REPLY)
            )
            pixels = b"".join(strip.data for strip in strips)
            return Image.frombytes("RGB", (width, height), pixels, "raw", "BGRX")
        return None

    def has_focus(self, window: Handle) -> bool:
        with suppress(x_errors.XError):
            holder = self._display.get_input_focus().focus
            if holder == X.PointerRoot:  # Keys go to whatever is under the pointer.
                holder = self._root.query_pointer().child
            return window in self._ancestry(holder)
        return False

    def has_pointer(self, window: Handle) -> bool:
        with suppress(x_errors.XError):
            below = self._root
            while below and below != window:
                below = below.query_pointer().child
            return bool(below)
        return False

    def ping(self, window: Handle) -> bool | None:
        with suppress(x_errors.XError):
            if self._ping not in window.get_wm_protocols():
                return None
            kind, data = self._display.get_atom("WM_PROTOCOLS"), [self._ping, 0, window.id, 0, 0]
            self._has_answered, deadline = False, time.perf_counter() + _SECONDS_TO_ANSWER
            window.send_event(ClientMessage(window=window, client_type=kind, data=(32, data)))
            while not self._has_answered and time.perf_counter() < deadline:
                self._display.sync()
                self._events += self._arrived()
                time.sleep(0.01)
            return self._has_answered
        return None

    def focus(self, window: Handle) -> None:
        window.configure(stack_mode=X.Above)
        window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()

    def code_of(self, key: str) -> int | None:
        keysym = _KEYSYMS.get(key.casefold()) or (ord(key) if len(key) == 1 else None)
        return (keysym and self._display.keysym_to_keycode(keysym)) or None

    def send(self, event: KeyEvent | MouseMotion) -> None:
        if isinstance(event, MouseMotion):
            xtest.fake_input(self._display, X.MotionNotify, 1, x=int(event[0]), y=int(event[1]))
        else:
            xtest.fake_input(self._display, _SENT[event.code > 0][event.is_down], abs(event.code))
        # It comes back as a raw event like any other, and has done so once the server has answered.
        self._display.sync()
        arrived = self._arrived()
        with suppress(ValueError):
            arrived.remove(event)
        self._events += arrived

    def acceleration(self) -> tuple[int, ...]:
        return ()  # XTest's motion is never accelerated.

    def set_acceleration(self, settings: tuple[int, ...]) -> None:
        pass

    def pointer(self) -> tuple[int, int]:
        found = self._root.query_pointer()
        return found.root_x, found.root_y

    def point_at(self, x: int, y: int) -> None:
        self._root.warp_pointer(x, y)
        self._last_pointer = self.pointer()

    def events(self) -> list[KeyEvent | MouseMotion]:
        events, self._events = [*self._events, *self._arrived()], []
        return events

    def close(self) -> None:
        self._screen.close()
        with suppress(x_errors.ConnectionClosedError):
            self._display.close()

    def _arrived(self) -> list[KeyEvent | MouseMotion]:
        presses: list[KeyEvent | MouseMotion] = []
        motions, is_absolute = [], False
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.ClientMessage:
                self._has_answered |= event.data[1][0] == self._ping
            if self._reports_damage and event.type == self._display.extension_event.DamageNotify:
                self._note_frame(event.timestamp)
            if event.type != ge.GenericEventCode:
                continue
            _, _, detail, source, words, _ = _RAW_EVENT.unpack_from(event.data)
            if event.evtype in _PRESSES:
                sign, is_down = _PRESSES[event.evtype]
                presses.append(KeyEvent(sign * detail, is_down))
            elif event.evtype == xinput.RawMotion:
                motions.append(_motion(event.data[_RAW_EVENT.size :], words))
                is_absolute |= source in self._tablets
        if motions:
            # A virtual machine's pointer and a remote desktop's give places, and not motion.
            (old_x, old_y), (x, y) = self._last_pointer, (now := self.pointer())
            self._last_pointer = now
            if is_absolute or now in motions:
                motions = [MouseMotion(x - old_x, y - old_y)]
        return [*presses, *motions]

    def _note_frame(self, milliseconds: int) -> None:
        """One frame may be drawn in several parts."""
        if not self._frames or milliseconds - self._frames[-1] > _MILLISECONDS_OF_A_FRAME:
            self._frames.append(milliseconds)

    def _info(self, window: Handle) -> WindowInfo | None:
        with suppress(x_errors.XError):
            if (rect := self.rect(window)) and window.get_attributes().win_class == X.InputOutput:
                name = self._property(window, "_NET_WM_NAME") or self._property(window, "WM_NAME")
                title = name.decode(errors="replace") if isinstance(name, bytes) else ""
                pid = self._property(window, "_NET_WM_PID")
                return WindowInfo(window, int(pid[0]) if pid else None, title, rect)
        return None

    def _property(self, window: Handle, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found and found.value

    def _ancestry(self, window: Handle) -> Iterator[Handle]:
        """The window and its parents, without the root. Xlib gives a number for no window."""
        while not isinstance(window, int) and window != self._root:
            yield window
            window = window.query_tree().parent


def _motion(data: bytes, words: int) -> MouseMotion:
    """After the mask come each named axis's accelerated values, and then its raw ones."""
    mask = int.from_bytes(data[: 4 * words], "little")
    axes = [axis for axis in range(mask.bit_length()) if mask >> axis & 1]
    raw = _FIXED_POINT.iter_unpack(data[4 * words + 8 * len(axes) :][: 8 * len(axes)])
    moves = {axis: whole + part / 2**32 for axis, (whole, part) in zip(axes, raw, strict=True)}
    return MouseMotion(moves.get(0, 0.0), moves.get(1, 0.0))
