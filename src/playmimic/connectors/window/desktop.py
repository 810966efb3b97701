"""All that is needed of a window system."""

import hashlib
import os
import sys
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from filelock import FileLock, Timeout
from PIL import Image

from playmimic.core.errors import InputError, WontStartError, needs_extra

Handle: TypeAlias = Any
"""A window, as its system knows it."""


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class WindowInfo(NamedTuple):
    handle: Handle
    pid: int | None
    title: str
    rect: Rect


class KeyEvent(NamedTuple):
    code: int  # a key's own number, or minus a mouse button's: -1 left, -2 middle, -3 right
    is_down: bool


class MouseMotion(NamedTuple):
    right: float
    down: float


class Desktop(Protocol):
    def windows(self) -> list[WindowInfo]:
        """The top-level ones that can be seen."""

    def rect(self, window: Handle) -> Rect | None:
        """Its inside, on the screen. None once it is gone."""

    def watch(self, window: Handle) -> None:
        """Once, before its pictures are taken."""

    def picture(self, window: Handle) -> Image.Image | None:
        """Of its inside. None once it is gone."""

    def frame_seconds(self) -> float | None:
        """Between the watched window's frames since the last call. None where none is known."""

    def has_focus(self, window: Handle) -> bool: ...

    def has_pointer(self, window: Handle) -> bool:
        """Whether a click would land in it."""

    def ping(self, window: Handle) -> bool | None:
        """Whether its program still takes events. None where that cannot be told."""

    def focus(self, window: Handle) -> None: ...

    def code_of(self, key: str) -> int | None:
        """From the name of an X keysym."""

    def send(self, event: KeyEvent | MouseMotion) -> None: ...

    def acceleration(self) -> tuple[int, ...]:
        """The user's settings of the mouse, if they would change a motion that is sent."""

    def set_acceleration(self, settings: tuple[int, ...]) -> None:
        """With no settings, it is switched off."""

    def pointer(self) -> tuple[int, int]: ...

    def point_at(self, x: int, y: int) -> None: ...

    def events(self) -> list[KeyEvent | MouseMotion]:
        """What a person has done since the last call, without what was sent."""

    def close(self) -> None: ...


def open_desktop(display: str | None) -> Desktop:
    with needs_extra("window", "A [window] game"):
        if sys.platform == "win32":
            from playmimic.connectors.window.windows import WindowsDesktop

            return WindowsDesktop()
        if sys.platform != "linux":
            raise InputError(
                "[window] games run on Linux with X11 and on Windows, and not on macOS. "
                "An [engine] game needs no window system."
            )
        from playmimic.connectors.window.x11 import X11Desktop

        return X11Desktop(display)


def machine_lock(thing: str) -> AbstractContextManager[object]:
    """For what two games cannot share. A call whose second worker is refused plays on with one."""
    name = hashlib.sha256(os.fsencode(thing)).hexdigest()[:16]
    try:
        return FileLock(Path(tempfile.gettempdir(), f"playmimic-{name}.lock")).acquire(timeout=0)
    except Timeout as error:
        raise WontStartError(f"Another game on this machine is using {thing}.") from error
