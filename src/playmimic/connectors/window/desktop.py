"""All that is needed of a window system."""

import sys
from typing import NamedTuple, Protocol

from PIL import Image

from playmimic.core.errors import InputError, needs_extra


class Area(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class WindowFacts(NamedTuple):
    id: int
    pid: int | None
    title: str
    area: Area


class Press(NamedTuple):
    code: int  # a key's own number, or minus a mouse button's: -1 left, -2 middle, -3 right
    is_down: bool


class Slide(NamedTuple):
    right: float
    down: float


class Desktop(Protocol):
    def windows(self) -> list[WindowFacts]:
        """The top-level ones that can be seen."""

    def area(self, window: int) -> Area | None:
        """Its inside, on the screen. None once it is gone."""

    def watch(self, window: int) -> None:
        """Once, before its pictures are taken."""

    def picture(self, window: int) -> Image.Image | None:
        """Of its inside. None once it is gone."""

    def has_focus(self, window: int) -> bool: ...

    def has_pointer(self, window: int) -> bool:
        """Whether a click would land in it."""

    def answers(self, window: int) -> bool | None:
        """Whether its program still takes events. None where that cannot be told."""

    def focus(self, window: int) -> None: ...

    def code_of(self, key: str) -> int | None:
        """From the name of an X keysym."""

    def send(self, event: Press | Slide) -> None: ...

    def pointer(self) -> tuple[int, int]: ...

    def point_at(self, x: int, y: int) -> None: ...

    def events(self) -> list[Press | Slide]:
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
