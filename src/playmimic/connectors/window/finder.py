"""Finding a program's window."""

import re

from playmimic.connectors.programs.program import Program
from playmimic.connectors.window.desktop import Desktop, WindowFacts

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
