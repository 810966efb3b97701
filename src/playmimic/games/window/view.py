"""Finding a program's window, and taking its picture."""

import re

import mss
import numpy as np
from PIL import Image

from playmimic.core.arrays import Array
from playmimic.games.programs.program import Program
from playmimic.games.window.desktop import Area, Desktop, WindowFacts

_SMALLEST_SIDE = 16


class Finder:
    """Made just before the program starts, so that it knows which windows are not the game's."""

    def __init__(self, desktop: Desktop, title: re.Pattern[str] | None) -> None:
        self._desktop, self._title = desktop, title
        self._before = {window.id for window in desktop.windows()}
        self.others: list[str] = []  # the titles of new windows that were passed over

    def find(self, program: Program) -> WindowFacts | None:
        new = [
            window
            for window in self._desktop.windows()
            if window.id not in self._before and min(window.area[2:]) >= _SMALLEST_SIDE
        ]
        self.others = [window.title for window in new]
        family = program.family()
        if self._title:
            likely = [window for window in new if self._title.search(window.title)]
        else:
            likely = [window for window in new if window.pid is None or window.pid in family]
        return max(
            likely, key=lambda each: (each.pid in family, each.area[2] * each.area[3]), default=None
        )


class Camera:
    def __init__(self, display: str | None, size: tuple[int, int]) -> None:
        self._screen = mss.MSS(display=display) if display else mss.MSS()
        self._size = size[1], size[0]

    def shoot(self, area: Area) -> Array:
        """Whatever part of the window is off the screen is black."""
        screen = self._screen.monitors[0]
        left, top = max(area.left, screen["left"]), max(area.top, screen["top"])
        right = min(area.left + area.width, screen["left"] + screen["width"])
        bottom = min(area.top + area.height, screen["top"] + screen["height"])
        if left >= right or top >= bottom:
            return np.zeros((*self._size[::-1], 3), np.uint8)
        shot = self._screen.grab((left, top, right, bottom))
        picture = Image.frombuffer("RGB", shot.size, shot.raw, "raw", "BGRX", 0, 1)
        if picture.size != area[2:]:
            x, y = area.left - left, area.top - top
            picture = picture.crop((x, y, x + area.width, y + area.height))
        return np.array(picture.resize(self._size, Image.Resampling.BOX, reducing_gap=1.0))

    def close(self) -> None:
        self._screen.close()
