"""Windows: pywin32 for windows and for sending input, and pynput's hook to read a person's keys."""

import ctypes
import sys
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
from pynput import keyboard

from playmimic.connectors.window import windows_keys, windows_mouse
from playmimic.connectors.window.desktop import (
    KeyEvent,
    MouseMotion,
    Rect,
    WindowInfo,
    machine_lock,
)

assert sys.platform == "win32"  # for the type checker

_KEY_DOWNS = win32con.WM_KEYDOWN, win32con.WM_SYSKEYDOWN
_MS_TO_ANSWER = 2000
_EXTENDED = 0x1  # LLKHF_EXTENDED
_GHOST = "Ghost"  # the class of the window that Windows shows in place of a hung one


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
                if (rect := self.rect(handle)) and win32gui.GetClassName(handle) != _GHOST:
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
        return win32gui.GetForegroundWindow() == window and not _has_ghost(window)

    def has_pointer(self, window: int) -> bool:
        below = win32gui.WindowFromPoint(self.pointer())
        return below == window or bool(win32gui.IsChild(window, below))

    def ping(self, window: int) -> bool | None:
        with suppress(pywintypes.error):
            flags = win32con.SMTO_ABORTIFHUNG
            win32gui.SendMessageTimeout(window, win32con.WM_NULL, 0, 0, flags, _MS_TO_ANSWER)
            return True
        return False if win32gui.IsWindow(window) else None

    def focus(self, window: int) -> None:
        # Windows lets the process that made the last input do this, even if that was empty.
        win32api.mouse_event(0, 0, 0, 0, windows_mouse.OURS)
        with suppress(pywintypes.error):  # It may still refuse.
            win32gui.SetForegroundWindow(window)

    def code_of(self, key: str) -> int | None:
        return windows_keys.code_of(key)

    def send(self, event: KeyEvent | MouseMotion) -> None:
        if isinstance(event, MouseMotion):
            windows_mouse.move(int(event.right), int(event.down))
        elif event.code < 0:
            windows_mouse.click(*event)
        else:
            virtual, scan, is_extended = windows_keys.as_sent(event.code)
            flags = 0 if event.is_down else win32con.KEYEVENTF_KEYUP
            flags |= win32con.KEYEVENTF_EXTENDEDKEY * is_extended
            win32api.keybd_event(virtual, scan, flags, windows_mouse.OURS)

    def acceleration(self) -> tuple[int, ...]:
        return windows_mouse.acceleration()

    def set_acceleration(self, settings: tuple[int, ...]) -> None:
        windows_mouse.set_acceleration(settings)

    def pointer(self) -> tuple[int, int]:
        return win32api.GetCursorPos()

    def point_at(self, x: int, y: int) -> None:
        win32api.SetCursorPos((x, y))

    def events(self) -> list[KeyEvent | MouseMotion]:
        if not self._is_listening:
            self._resources.enter_context(machine_lock("the desktop, of which Windows has one"))
            keys = keyboard.Listener(win32_event_filter=self._on_key)
            keys.start()
            self._resources.callback(keys.stop)
            self._resources.callback(windows_mouse.MouseListener(self._events.append).stop)
            self._is_listening = True
        return [self._events.popleft() for _ in range(len(self._events))]

    def close(self) -> None:
        self._resources.close()

    def _on_key(self, message: int, data: Any) -> bool:
        if data.dwExtraInfo != windows_mouse.OURS:
            code = windows_keys.as_heard(data.vkCode, bool(data.flags & _EXTENDED))
            self._events.append(KeyEvent(code, message in _KEY_DOWNS))
        return False  # pynput need not translate it. The game gets it all the same.


def _has_ghost(window: int) -> bool:
    """Its picture fades, which must not pass for the game's own change."""
    with suppress(pywintypes.error):
        is_hung = ctypes.windll.user32.IsHungAppWindow(ctypes.c_void_p(window))
        return bool(is_hung and win32gui.FindWindow(_GHOST, None))
    return False
