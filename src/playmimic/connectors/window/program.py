"""One run of a program that has a window: finding that, its focus, and the way through menus."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from playmimic.connectors.programs.menus import TAP_SECONDS, MenuStep, parse_menu_step
from playmimic.connectors.programs.output import Output
from playmimic.connectors.programs.program import Program, fill
from playmimic.connectors.window.config import WindowConfig
from playmimic.connectors.window.desktop import Handle, Rect
from playmimic.connectors.window.inputs import WindowInput
from playmimic.core.arrays import Array
from playmimic.core.errors import ProgramError, WontStartError
from playmimic.core.heartbeat import keep_alive
from playmimic.core.words import quoted

_POLL_SECONDS = 0.05
_SECONDS_TO_SETTLE = 0.3  # Many programs move or replace their first window at once.
_SMALLEST_SIDE = 16


class WindowProgram(Program):
    def __init__(
        self,
        config: WindowConfig,
        folder: Path,
        environment: Mapping[str, str],
        inputs: WindowInput,
        is_private: bool,  # Nobody else is at this display.
        seed: int,
    ) -> None:
        self._config, self._input, self._desktop = config, inputs, inputs.desktop
        self._is_private, self._last_seen = is_private, time.perf_counter()
        self._window: Handle = None
        self._is_loading = True
        self.seconds_hung = 0.0  # without the focus, which is then not the user's doing
        self._older_windows = {window.handle for window in self._desktop.windows()}
        inputs.discard()
        command = tuple(fill(word, {"seed": seed}) for word in config.command)
        log = fill(config.log.file or "", {"seed": seed})
        output = Output(config.fatal, folder / Path(log).expanduser() if log else None)
        output.begin_match()
        config = config.model_copy(update={"command": command})
        super().__init__(config, folder, environment, output)

    def start_match(self) -> Array:
        """Go through the menus, and give the first picture."""
        try:
            self._wait_for_window()
        except ProgramError as error:
            # A plain exit with no window is most likely a mistake in the command.
            if self._window or self.was_signalled:
                raise
            raise self.failure_to_start(f"{error} It had shown no window.") from error
        for step in self._config.menus:
            self._play(parse_menu_step(step))
            self._find_window()  # The first may have been a splash screen that stays.
        has_focus = self.wait_for_focus(time.perf_counter() + self._config.start_seconds)
        if not has_focus or (picture := self.picture()) is None:
            self.check()
            raise self.failure_to_start("The game's window did not get the focus.")
        self._is_loading = False
        return picture

    def focused_rect(self) -> Rect | None:
        """Where the window is, if it has the focus. Raises if the game has crashed."""
        self.check()
        if not (rect := self._rect() or self._find_window()):
            return None
        self._last_seen = time.perf_counter()
        if self._is_private and not self._desktop.has_focus(self._window):
            self._take_focus(rect)
        return rect if self._desktop.has_focus(self._window) else None

    def wait_for_focus(self, deadline: float, *, through_hangs: bool = True) -> Rect | None:
        """Nothing is sent or noted meanwhile. None if the game or the time is over.

        Windows hides a hung window, and gives its place and its focus to a "ghost". So no deadline
        holds for a game that does not answer: it recovers, or the supervisor ends it as a hang.
        """
        if rect := self.focused_rect():
            return rect
        self._input.release()
        is_hung, then = False, time.perf_counter()
        while not ((rect := self.focused_rect()) or self.is_over()):
            self._input.discard()
            is_late, was_hung = time.perf_counter() > deadline, is_hung
            is_hung = (is_late or not self._is_loading) and self.is_responsive() is False
            now = time.perf_counter()
            if is_hung or was_hung:  # The answer that ends a stall was waited for too.
                self.seconds_hung += now - then
            then = now
            if (is_hung and not through_hangs) or (is_late and not is_hung):
                break
            # Where nobody can have minimised it, a window that stays away is the game's doing.
            if is_hung or (self._is_private and now - self._last_seen > 1):
                time.sleep(TAP_SECONDS)  # With no heartbeat, so that it ends as a hang.
            else:
                keep_alive.wait()
        self.seconds_hung += (time.perf_counter() - then) * is_hung
        self._input.discard()
        self.check()
        return rect

    def picture(self) -> Array | None:
        """At the size of an observation."""
        if not (whole := self._desktop.picture(self._window)):
            return None
        size = self._config.size[::-1]
        return np.array(whole.resize(size, Image.Resampling.BOX, reducing_gap=1.0))

    def is_over(self) -> bool:
        """It has quit in good order, which a launcher also does while its game runs on."""
        return not self._rect() and self.has_exited()

    def is_responsive(self) -> bool | None:
        """By other signs than its picture. None where there are none."""
        # On Windows, a crash reporter or a helper may be kept suspended by design.
        if sys.platform != "win32" and psutil.STATUS_STOPPED in self.statuses():
            return False
        return self._desktop.ping(self._window) if self._window else None

    def _rect(self) -> Rect | None:
        return self._desktop.rect(self._window) if self._window else None

    def _find_window(self) -> Rect | None:
        """The largest new one that may be the game's, and first of all among its processes'."""
        self._new_windows = windows = [
            window
            for window in self._desktop.windows()
            if window.handle not in self._older_windows and min(window.rect[2:]) >= _SMALLEST_SIDE
        ]
        pids, title = {member.pid for member in self.members()}, self._config.title
        likely = [
            w for w in windows if (title.search(w.title) if title else w.pid in {*pids, None})
        ]
        if not likely:
            return None
        found = max(likely, key=lambda w: (w.pid in pids, w.rect.width * w.rect.height))
        if found.handle != self._window:
            self._window = self._input.window = found.handle
            self.adopt(found.pid)
            self._desktop.watch(found.handle)
            self._take_focus(found.rect)
        return found.rect

    def _take_focus(self, rect: Rect) -> None:
        self._desktop.focus(self._window)
        self._desktop.point_at(rect.left + rect.width // 2, rect.top + rect.height // 2)

    def _wait_for_window(self) -> None:
        deadline, since, rect = time.perf_counter() + self._config.start_seconds, 0.0, None
        while rect is None or time.perf_counter() - since < _SECONDS_TO_SETTLE:
            self.focused_rect()
            if (now := self._rect()) != rect:
                since, rect = time.perf_counter(), now
            if rect is None and time.perf_counter() > deadline:
                raise self._no_window()
            self._sleep(_POLL_SECONDS)

    def _no_window(self) -> WontStartError:
        name, limit = self.name, self._config.start_seconds
        cause = f"{name} showed no window in {limit:g} seconds. Raise start_seconds if it is slow."
        if titles := [window.title for window in self._new_windows]:
            cause = f"No window of {name} was found. If it is one of {quoted(titles)}, set title."
        elif self.has_exited():
            cause = f"{name} exited with status 0, and showed no window."
        return self.failure_to_start(cause)

    def _play(self, step: MenuStep) -> None:
        self._sleep(step.seconds)
        deadline = time.perf_counter() + (limit := self._config.start_seconds)
        while step.until and not any(map(step.until.search, self.output.new_lines())):
            if time.perf_counter() > deadline:
                raise self.failure_to_start(
                    f'No line of the log matched "{step.until.pattern}" in {limit:g} seconds.'
                )
            self._sleep(_POLL_SECONDS)
        if not step.keys:
            return
        if not self.wait_for_focus(deadline):
            raise self.failure_to_start("The game's window lost the focus in its menus.")
        if step.place:
            self._input.point_at(*step.place)
            self._sleep(_POLL_SECONDS)
        for held in (*range(1, len(step.keys) + 1), 0):  # down one by one, and up together
            self._input.hold(map(self._input.code_of, step.keys[:held]))
            self._sleep(TAP_SECONDS)

    def _sleep(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            keep_alive.wait()
            self.check()
            self._input.discard()
