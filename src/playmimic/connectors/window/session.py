"""One run of the program, from its start through its menus to its end."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from playmimic.connectors.programs.output import Output
from playmimic.connectors.programs.plan import WindowPlan, filled
from playmimic.connectors.programs.program import Program
from playmimic.connectors.window.controls import Controls
from playmimic.connectors.window.desktop import Area, Desktop
from playmimic.connectors.window.finder import Finder
from playmimic.connectors.window.log import Log
from playmimic.connectors.window.menus import MenuStep, Tap, Until, Wait
from playmimic.core.arrays import Array
from playmimic.core.errors import ProgramError, WontStartError
from playmimic.core.heartbeat import keep_alive
from playmimic.core.words import quoted

TAP_SECONDS = 0.15
_SECONDS_TO_SETTLE = 0.3  # Many programs move or replace their first window at once.


@dataclass(frozen=True)
class Setting:
    plan: WindowPlan
    folder: Path
    environment: dict[str, str]
    desktop: Desktop
    controls: Controls
    is_private: bool  # Nobody else is at this display.

    def log_file(self, seed: int) -> Path | None:
        if not (file := self.plan.log.file):
            return None
        return self.folder / Path(*filled((file,), {"seed": seed})).expanduser()


class Session:
    def __init__(self, setting: Setting, seed: int) -> None:
        self._setting, self._desktop, plan = setting, setting.desktop, setting.plan
        setting.controls.forget()
        self._finder, self._log = Finder(self._desktop, plan.title), Log(plan.log)
        plan = plan.model_copy(update={"command": filled(plan.command, {"seed": seed})})
        output = Output(plan.fatal, setting.log_file(seed))
        output.begin_match()
        self.program = Program(plan, setting.folder, setting.environment, output)
        self._window: int | None = None
        self._last_seen = time.monotonic()

    def start(self, menus: Sequence[MenuStep]) -> None:
        try:
            self._wait_for_window()
        except ProgramError as error:
            # A plain exit with no window is most likely a mistake in the command.
            if self._window is not None or self.program.was_signalled:
                raise
            raise self.program.failure_to_start(f"{error} It had shown no window.") from error
        for step in menus:
            match step:
                case Wait(seconds):
                    self._pass(seconds)
                case Until():
                    self._wait_for_line(step)
                case Tap():
                    self._tap(step)
            self._find_window()  # The first may have been a splash screen that stays.

    def news(self) -> tuple[float, dict[str, Any]]:
        """The reward and the `info` of what the game has logged since the last call."""
        return self._log.read(self.program.output.new_lines())

    def area(self) -> Area | None:
        """Where the window is, if it has the focus. Raises if the game has crashed."""
        self.program.check(may_exit=True)
        desktop = self._desktop
        area = None if self._window is None else desktop.area(self._window)
        area = area or self._find_window()
        if area is None or self._window is None:
            return None
        self._last_seen = time.monotonic()
        if self._setting.is_private and not desktop.has_focus(self._window):
            self._take_focus(self._window, area)
        return area if desktop.has_focus(self._window) else None

    def picture(self) -> Array | None:
        """At the size of an observation."""
        if not (whole := self._window and self._desktop.picture(self._window)):
            return None
        size = self._setting.plan.size[::-1]
        return np.array(whole.resize(size, Image.Resampling.BOX, reducing_gap=1.0))

    @property
    def is_over(self) -> bool:
        """It has quit in good order, which a launcher also does while its game runs on."""
        is_gone = self._window is None or self._desktop.area(self._window) is None
        return is_gone and self.program.has_left()

    def is_alive(self) -> bool | None:
        """By other signs than its picture. None where there are none."""
        if self.program.is_suspended():
            return False
        return None if self._window is None else self._desktop.answers(self._window)

    def wait_for_focus(self, deadline: float) -> Area | None:
        """Nothing is sent or noted meanwhile. None if the game or the time is over."""
        if area := self.area():
            return area
        self._setting.controls.let_go()
        while (area := self.area()) is None and not self.is_over and time.monotonic() < deadline:
            self._setting.controls.forget()
            if self._is_lost:
                time.sleep(TAP_SECONDS)  # With no sign of life, so that it ends as a hang.
            else:
                keep_alive.wait()
        self._setting.controls.forget()
        self.program.check(may_exit=True)
        return area

    def end(self) -> None:
        try:
            self._setting.controls.let_go()
        finally:
            self.program.end()

    @property
    def _is_lost(self) -> bool:
        """Where nobody can have minimised it, a window that stays away is the game's doing."""
        return self._setting.is_private and time.monotonic() - self._last_seen > 1

    def _find_window(self) -> Area | None:
        found = self._finder.find(self.program)
        if found and found.id != self._window:
            self._window = self._setting.controls.window = found.id
            self.program.adopt(found.pid)
            self._desktop.watch(found.id)
            self._take_focus(found.id, found.area)
        return found.area if found else None

    def _take_focus(self, window: int, area: Area) -> None:
        self._desktop.focus(window)
        self._desktop.point_at(area.left + area.width // 2, area.top + area.height // 2)

    def _wait_for_window(self) -> None:
        seconds = self._setting.plan.start_seconds
        deadline, since, seen = time.monotonic() + seconds, 0.0, None
        while seen is None or time.monotonic() - since < _SECONDS_TO_SETTLE:
            self.area()
            now = self._window and self._desktop.area(self._window)
            since, seen = (since, seen) if now == seen else (time.monotonic(), now or None)
            if seen is None and time.monotonic() > deadline:
                raise self._no_window(seconds)
            self._pass(TAP_SECONDS / 3)

    def _no_window(self, seconds: float) -> WontStartError:
        name, others = self.program.name, self._finder.others
        cause = (
            f"{name} showed no window in {seconds:g} seconds. Raise start_seconds if it is slow."
        )
        if others:
            cause = f"No window of {name} was found. If it is one of {quoted(others)}, set title."
        elif self.program.has_left():
            cause = f"{name} exited with status 0, and showed no window."
        return self.program.failure_to_start(cause)

    def _pass(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            keep_alive.wait()
            self.program.check(may_exit=True)
            self._setting.controls.forget()

    def _wait_for_line(self, step: Until) -> None:
        deadline = time.monotonic() + (seconds := self._setting.plan.start_seconds)
        while not any(map(step.line.search, self.program.output.new_lines())):
            if time.monotonic() > deadline:
                raise self.program.failure_to_start(
                    f'No line of the log matched "{step.line.pattern}" in {seconds:g} seconds.'
                )
            self._pass(TAP_SECONDS / 3)

    def _tap(self, step: Tap) -> None:
        area = self.wait_for_focus(time.monotonic() + self._setting.plan.start_seconds)
        if area is None:
            raise self.program.failure_to_start("The game's window lost the focus in its menus.")
        if step.place:
            x, y = (
                round(share * (side - 1)) for share, side in zip(step.place, area[2:], strict=True)
            )
            self._desktop.point_at(area.left + x, area.top + y)
            self._pass(TAP_SECONDS / 3)
        for keys in (*(step.codes[: at + 1] for at in range(len(step.codes))), ()):
            self._setting.controls.hold(keys)
            self._pass(TAP_SECONDS)
