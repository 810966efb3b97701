"""Windows: pywin32 for windows and for sending input, and pynput's hooks to read a person's.

This is checked against the libraries' type stubs, and has not been run.
"""

from collections import deque
from contextlib import ExitStack, suppress
from typing import Any

import mss
import pywintypes
import win32api
import win32con
import win32gui
import win32process
from PIL import Image
from pynput import keyboard, mouse

from playmimic.connectors.window.desktop import (
    KeyEvent,
    MouseMotion,
    Rect,
    WindowInfo,
    machine_lock,
)

_PLAIN_KEYS = {
    "return": 0x0D, "escape": 0x1B, "space": 0x20, "tab": 0x09, "backspace": 0x08, "pause": 0x13,
    "shift_l": 0xA0, "shift_r": 0xA1, "control_l": 0xA2, "alt_l": 0xA4, "caps_lock": 0x14,
    "comma": 0xBC, "period": 0xBE, "minus": 0xBD, "equal": 0xBB, "slash": 0xBF, "grave": 0xC0,
    **{f"f{number}": 0x6F + number for number in range(1, 13)},
    **{f"kp_{number}": 0x60 + number for number in range(10)},
}  # fmt: skip
_EXTENDED_KEYS = {
    "prior": 0x21, "page_up": 0x21, "next": 0x22, "page_down": 0x22, "end": 0x23, "home": 0x24,
    "left": 0x25, "up": 0x26, "right": 0x27, "down": 0x28, "insert": 0x2D, "delete": 0x2E,
    "control_r": 0xA3, "alt_r": 0xA5,
}  # fmt: skip
_BUTTONS = {
    -1: (win32con.MOUSEEVENTF_LEFTUP, win32con.MOUSEEVENTF_LEFTDOWN),
    -2: (win32con.MOUSEEVENTF_MIDDLEUP, win32con.MOUSEEVENTF_MIDDLEDOWN),
    -3: (win32con.MOUSEEVENTF_RIGHTUP, win32con.MOUSEEVENTF_RIGHTDOWN),
}
_BUTTON_CODES = {"left": -1, "middle": -2, "right": -3}
_KEY_DOWNS = win32con.WM_KEYDOWN, win32con.WM_SYSKEYDOWN
_MS_TO_ANSWER = 2000
_INJECTED = 0x10  # LLKHF_INJECTED


class WindowsDesktop:
    def __init__(self) -> None:
        self._events: deque[KeyEvent | MouseMotion] = deque()
        self._resources, self._is_listening = ExitStack(), False
        self._screen = self._resources.enter_context(mss.MSS())

    def windows(self) -> list[WindowInfo]:
        handles: list[int] = []
        win32gui.EnumWindows(lambda handle, _: handles.append(handle), None)
        found = []
        for handle in handles:
            with suppress(pywintypes.error):
                if rect := self.rect(handle):
                    pid = win32process.GetWindowThreadProcessId(handle)[1]
                    found.append(WindowInfo(handle, pid, win32gui.GetWindowText(handle), rect))
        return found

    def rect(self, window: int) -> Rect | None:
        with suppress(pywintypes.error):
            if win32gui.IsWindowVisible(window) and not win32gui.IsIconic(window):
                _, _, width, height = win32gui.GetClientRect(window)
                return Rect(*win32gui.ClientToScreen(window, (0, 0)), width, height)
        return None

    def watch(self, window: int) -> None:
        pass

    def picture(self, window: int) -> Image.Image | None:
        if not (rect := self.rect(window)):
            return None
        shot = self._screen.grab(rect._asdict())
        return Image.frombytes("RGB", shot.size, shot.bgra, "raw", "BGRX")

    def frame_seconds(self) -> float | None:
        return None

    def has_focus(self, window: int) -> bool:
        return win32gui.GetForegroundWindow() == window

    def has_pointer(self, window: int) -> bool:
        below = win32gui.WindowFromPoint(self.pointer())
        return below == window or bool(win32gui.IsChild(window, below))

    def ping(self, window: int) -> bool | None:
        with suppress(pywintypes.error):
            flags = win32con.SMTO_ABORTIFHUNG
            win32gui.SendMessageTimeout(window, win32con.WM_NULL, 0, 0, flags, _MS_TO_ANSWER)
            return True
        return False

    def focus(self, window: int) -> None:
        with suppress(pywintypes.error):  # Windows refuses while the user works in another.
            win32gui.SetForegroundWindow(window)

    def code_of(self, key: str) -> int | None:
        if len(key) == 1 and key.isascii() and key.isalnum():
            return ord(key.upper())
        return (_PLAIN_KEYS | _EXTENDED_KEYS).get(key.casefold())

    def send(self, event: KeyEvent | MouseMotion) -> None:
        if isinstance(event, MouseMotion):
            win32api.mouse_event(win32con.MOUSEEVENTF_MOVE, int(event.right), int(event.down), 0, 0)
        elif event.code < 0:
            win32api.mouse_event(_BUTTONS[event.code][event.is_down], 0, 0, 0, 0)
        else:
            flags = 0 if event.is_down else win32con.KEYEVENTF_KEYUP
            flags |= win32con.KEYEVENTF_EXTENDEDKEY * (event.code in _EXTENDED_KEYS.values())
            # Games that read the keyboard directly go by the scan code.
            win32api.keybd_event(event.code, win32api.MapVirtualKey(event.code, 0), flags, 0)

    def pointer(self) -> tuple[int, int]:
        return win32api.GetCursorPos()

    def point_at(self, x: int, y: int) -> None:
        win32api.SetCursorPos((x, y))

    def events(self) -> list[KeyEvent | MouseMotion]:
        if not self._is_listening:
            self._resources.enter_context(machine_lock("the desktop, of which Windows has one"))
            keys = keyboard.Listener(win32_event_filter=self._on_key)
            for listener in (keys, mouse.Listener(on_move=self._on_move, on_click=self._on_click)):
                listener.start()
                self._resources.callback(listener.stop)
            self._is_listening = True
        return [self._events.popleft() for _ in range(len(self._events))]

    def close(self) -> None:
        self._resources.close()

    def _on_key(self, message: int, data: Any) -> None:
        if not data.flags & _INJECTED:
            self._events.append(KeyEvent(data.vkCode, message in _KEY_DOWNS))

    def _on_move(self, x: int, y: int, injected: bool = False) -> None:
        # A hook runs before the pointer moves, so this holds where a game keeps recentring it.
        if not injected:
            from_x, from_y = win32api.GetCursorPos()
            self._events.append(MouseMotion(x - from_x, y - from_y))

    def _on_click(self, x: int, y: int, button: Any, is_down: bool, injected: bool = False) -> None:
        if not injected and button.name in _BUTTON_CODES:
            self._events.append(KeyEvent(_BUTTON_CODES[button.name], is_down))
