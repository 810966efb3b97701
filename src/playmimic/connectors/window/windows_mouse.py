"""The mouse on Windows, without acceleration: raw input to hear it, and its settings."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from ctypes import wintypes
from threading import Thread

import win32api
import win32con
import win32gui

from playmimic.connectors.window.desktop import KeyEvent, MouseMotion

assert sys.platform == "win32"  # for the type checker

OURS = 0x706C6179
"""Marks what playmimic sends. Other programs' input, as from a remote desktop, is a person's."""
_UNACCELERATED = 0, 0, 0, 10  # two thresholds, the acceleration, and the speed from 1 to 20
_BUTTONS = {
    -1: (win32con.MOUSEEVENTF_LEFTUP, win32con.MOUSEEVENTF_LEFTDOWN),
    -2: (win32con.MOUSEEVENTF_MIDDLEUP, win32con.MOUSEEVENTF_MIDDLEDOWN),
    -3: (win32con.MOUSEEVENTF_RIGHTUP, win32con.MOUSEEVENTF_RIGHTDOWN),
}
_RAW_BUTTONS = (-1, True), (-1, False), (-3, True), (-3, False), (-2, True), (-2, False)  # by bit
_WM_INPUT, _RID_INPUT, _ALSO_IN_THE_BACKGROUND = 0xFF, 0x10000003, 0x100
_MOUSE_USAGE = 1, 2
_ABSOLUTE, _VIRTUAL_DESKTOP, _FULL_SCALE = 1, 2, 65535
_user = ctypes.WinDLL("user32", use_last_error=True)


class _Device(ctypes.Structure):
    """RAWINPUTDEVICE"""

    _fields_ = (
        ("usage_page", wintypes.USHORT),
        ("usage", wintypes.USHORT),
        ("flags", wintypes.DWORD),
        ("window", wintypes.HWND),
    )


class RawInput(ctypes.Structure):
    """RAWINPUTHEADER, and then RAWMOUSE."""

    _fields_ = (
        ("kind", wintypes.DWORD),
        ("size", wintypes.DWORD),
        ("device", wintypes.HANDLE),
        ("parameter", wintypes.WPARAM),
        ("flags", wintypes.USHORT),
        ("buttons", wintypes.ULONG),
        ("raw_buttons", wintypes.ULONG),
        ("x", wintypes.LONG),
        ("y", wintypes.LONG),
        ("mark", wintypes.ULONG),
    )


class MouseListener:
    """A thread with a hidden window, which Windows sends the device's own counts."""

    def __init__(self, note: Callable[[KeyEvent | MouseMotion], None]) -> None:
        self._note = note
        self._place: tuple[float, float] | None = None
        opened = Future[int]()
        Thread(target=self._listen, args=[opened], daemon=True).start()
        self._window = opened.result()

    def stop(self) -> None:
        win32gui.PostMessage(self._window, win32con.WM_CLOSE, 0, 0)

    def _listen(self, opened: Future[int]) -> None:
        try:
            window = _open_window()
        except Exception as error:
            opened.set_exception(error)
            return
        opened.set_result(window)
        message = wintypes.MSG()
        while _user.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
            if message.message == _WM_INPUT and (raw := _read(message.lParam)):
                for event in self.events_in(raw):
                    self._note(event)
            _user.DispatchMessageW(ctypes.byref(message))
            if message.message == win32con.WM_CLOSE:
                return

    def events_in(self, raw: RawInput) -> Iterator[KeyEvent | MouseMotion]:
        if raw.mark == OURS:
            return
        right, down = raw.x, raw.y
        if raw.flags & _ABSOLUTE:  # A virtual machine's pointer and a remote desktop's.
            width, height = _screen_size(bool(raw.flags & _VIRTUAL_DESKTOP))
            x, y = raw.x * width / _FULL_SCALE, raw.y * height / _FULL_SCALE
            (old_x, old_y), self._place = self._place or (x, y), (x, y)
            right, down = round(x) - round(old_x), round(y) - round(old_y)
        if right or down:
            yield MouseMotion(right, down)
        for bit, (code, is_down) in enumerate(_RAW_BUTTONS):
            if raw.buttons >> bit & 1:
                yield KeyEvent(_swapped(code), is_down)


def move(right: int, down: int) -> None:
    win32api.mouse_event(win32con.MOUSEEVENTF_MOVE, right, down, 0, OURS)


def click(code: int, is_down: bool) -> None:
    win32api.mouse_event(_BUTTONS[_swapped(code)][is_down], 0, 0, 0, OURS)


def acceleration() -> tuple[int, ...]:
    settings = _settings()
    return () if settings[2:] == _UNACCELERATED[2:] else settings


def set_acceleration(settings: tuple[int, ...]) -> None:
    """Not in the user's profile, so that even a power cut leaves no change."""
    *curve, speed = settings or _UNACCELERATED
    _user.SystemParametersInfoW(win32con.SPI_SETMOUSE, 0, (ctypes.c_int * 3)(*curve), 0)
    if speed != _settings()[3]:
        _user.SystemParametersInfoW(win32con.SPI_SETMOUSESPEED, 0, ctypes.c_void_p(speed), 0)


def _settings() -> tuple[int, ...]:
    curve, speed = (ctypes.c_int * 3)(), ctypes.c_int(_UNACCELERATED[3])
    _user.SystemParametersInfoW(win32con.SPI_GETMOUSE, 0, curve, 0)
    _user.SystemParametersInfoW(win32con.SPI_GETMOUSESPEED, 0, ctypes.byref(speed), 0)
    return (*curve, speed.value)


def _open_window() -> int:
    window = win32gui.CreateWindow("STATIC", "", 0, 0, 0, 0, 0, win32con.HWND_MESSAGE, 0, 0, None)
    device = _Device(*_MOUSE_USAGE, _ALSO_IN_THE_BACKGROUND, window)
    if not _user.RegisterRawInputDevices(ctypes.byref(device), 1, ctypes.sizeof(device)):
        raise ctypes.WinError(ctypes.get_last_error())
    return window


def _read(handle: int) -> RawInput | None:
    raw, size = RawInput(), wintypes.UINT(ctypes.sizeof(RawInput))
    where = ctypes.byref(raw), ctypes.byref(size), RawInput.flags.offset
    return raw if _user.GetRawInputData(wintypes.HANDLE(handle), _RID_INPUT, *where) > 0 else None


def _screen_size(is_virtual: bool) -> list[int]:
    whole = win32con.SM_CXVIRTUALSCREEN, win32con.SM_CYVIRTUALSCREEN
    primary = win32con.SM_CXSCREEN, win32con.SM_CYSCREEN
    return [win32api.GetSystemMetrics(side) for side in (whole if is_virtual else primary)]


def _swapped(code: int) -> int:
    """What is sent and heard is the device's button, but "left click" is the user's main one."""
    return -4 - code if win32api.GetSystemMetrics(win32con.SM_SWAPBUTTON) else code
