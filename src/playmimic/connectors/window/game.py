"""A program's window as a Gymnasium environment, which runs in real time."""

import math
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import cycle
from typing import Any

import gymnasium
import numpy as np
import psutil
from gymnasium import spaces

from playmimic.connectors.programs.game import ProgramGame, SharedWith
from playmimic.connectors.programs.menus import TAP_SECONDS, parse_menu_step
from playmimic.connectors.programs.program import environment_for, find_program, is_wayland
from playmimic.connectors.window.config import WindowConfig
from playmimic.connectors.window.desktop import machine_lock, open_desktop
from playmimic.connectors.window.inputs import WindowInput
from playmimic.connectors.window.monitors import LogMonitor, ViewMonitor
from playmimic.connectors.window.program import WindowProgram
from playmimic.connectors.window.watchdog import Watchdog, start_watchdog
from playmimic.core.arrays import Values
from playmimic.core.errors import InputError, StoppedError
from playmimic.core.game import STILL_VIEW_SECONDS
from playmimic.core.heartbeat import keep_alive
from playmimic.core.pointer import CLICK, Target, things_in

_LATE = 0.5  # of a step
_MAX_TIME_AWAY = 0.1  # of a match
# Seconds of one and the same picture, before keys are pressed to see whether the game still runs.
_STILL, _STILL_AT_THE_END, _STILL_FROM_THE_START = STILL_VIEW_SECONDS + 1, 1, 12
_PROBE_PIXELS, _POLL_SECONDS = 30, 0.008


class WindowGame(ProgramGame):
    """Each match is a new run of the program. An action holds until the next picture."""

    config: WindowConfig
    shows_itself = True
    remedies = ProgramGame.remedies | {
        "position": "give a pattern for them as position in [window.log].",
        "bounds": "set bounds = [[x_min, y_min], [x_max, y_max]].",
        "rewards": "give a pattern for the score in [window.log].",
        "events": "give their patterns in [window.log.events].",
        "wins": "give patterns for won and lost in [window.log].",
    }

    def get_action_meanings(self) -> list[str]:
        return [*self._input.names]

    def click_targets(self) -> list[Target]:
        return things_in(self._picture)

    def _open(self, shared_with: SharedWith, stack: ExitStack) -> None:
        config, folder = self.config, self.folder
        find_program(config, folder)
        if shared_with is SharedWith.PERSON and is_wayland():
            raise InputError(
                "Wayland lets no program see another's window or input. To play or watch a "
                "[window] game, log in with an X11 session. Bots can play it as it is."
            )
        if config.gamepad:
            stack.enter_context(machine_lock("the gamepad"))
        if config.log.file and "{seed}" not in config.log.file:
            stack.enter_context(machine_lock(f"the log {(folder / config.log.file).resolve()}"))
        environment, is_private = environment_for(shared_with, stack)
        display = environment.get("DISPLAY")
        desktop = stack.enter_context(closing(open_desktop(display)))
        watchdog = Watchdog() if is_private else stack.enter_context(start_watchdog(display))
        self._input = inputs = WindowInput(config, desktop, watchdog)
        for key in (key for step in config.menus for key in parse_menu_step(step).keys):
            inputs.code_of(key)  # A mistake in the menus is told before anything starts.
        self._launch = partial(WindowProgram, config, folder, environment, inputs, is_private)
        self._running: WindowProgram | None = None
        stack.callback(self.end_match)
        self._is_private, self._has_person, self.stop_key = is_private, False, config.stop_key
        self.observation_space = spaces.Dict(rgb=spaces.Box(0, 255, (*config.size, 3), np.uint8))
        self.action_space = inputs.space
        self.metadata = config.metadata | {
            "watches_view": not (config.log.position or config.pointer)
        }
        if config.pointer and inputs.code_of(CLICK) in inputs.codes:
            self.metadata["click"] = inputs.codes.index(inputs.code_of(CLICK))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        self.end_match()
        self._running = self._launch(seed or 0)
        self._picture = self._running.start_match()
        self._began = self._due = self._changed_at = time.perf_counter()
        self._deadline = self._began + self.config.match_seconds
        self._steps, self._is_persons, self._seconds_away = 0, False, 0.0
        self._log, self._view = LogMonitor(self.config.log), ViewMonitor(self.config.rate)
        self._input.discard()
        _, info = self._log.read(self._running.output.new_lines())
        self._position = info["position"]
        return {"rgb": self._picture}, {
            "position": self._position,
            "level": info["level"],
            "clock": 0.0,
        }

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        program, is_persons, self._is_persons = self._program, self._is_persons, False
        if not is_persons:
            self._input.discard()
            if self._wait_for_focus():
                self._input.send(action)
            self._wait_out_the_step()
        self._capture()
        now, self._steps = time.perf_counter(), self._steps + 1
        is_late = now - self._due > _LATE / self.config.rate
        self._due = now if is_late else self._due
        is_out_of_time = self._steps >= self.metadata["max_steps"] or now >= self._deadline
        if not (is_persons or program.is_over()) and self._seems_frozen(now, is_out_of_time):
            self._probe()

        reward, info = self._log.read(program.output.new_lines())
        if info["position"] != self._position:  # It runs on, even if its picture has frozen.
            self._position, self._changed_at = info["position"], now
        if self.metadata["watches_view"]:
            is_trying = any(np.any(part) for part in action.values())
            if events := self._view.events(self._picture, is_trying):
                info["events"] = [*info.get("events", ()), *events]
        is_over = "won" in info or program.is_over()
        program.check()
        # A bot that another window kept from playing has tested nothing by its low score.
        was_kept_out = self._seconds_away > _MAX_TIME_AWAY * self.config.match_seconds
        if (
            is_out_of_time
            and was_kept_out
            and not (is_over or self._is_private or self._has_person)
        ):
            raise StoppedError
        if is_out_of_time and self.config.log.won:
            info.setdefault("won", False)
        info |= {"clock": now - self._began, "is_late": is_late}
        info["frame_seconds"] = self._input.desktop.frame_seconds()
        return {"rgb": self._picture}, reward, is_over, is_out_of_time and not is_over, info

    def persons_action(self) -> Values:
        """Waits out the coming step, and gives what the person did in it."""
        self._has_person = self._is_persons = True
        self._input.release(for_person=True)
        self._wait_out_the_step()
        if not self._program.focused_rect():
            self._input.discard()
            # A hang is left for the step to meet. Here it would be blamed on the player.
            if not self._wait_for_focus(through_hangs=False):
                return {name: np.zeros_like(part) for name, part in self._input.read().items()}
            self._wait_out_the_step()
        return self._input.read()

    def program_processes(self) -> set[psutil.Process]:
        return self._program.members()

    def is_touched(self) -> bool:
        return self._input.is_touched() and self._program.focused_rect() is not None

    def end_match(self) -> None:
        program, self._running = self._running, None
        if program:
            try:
                self._input.release()
            finally:
                program.end()

    @property
    def _program(self) -> WindowProgram:
        if self._running is None:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")
        return self._running

    def _wait_for_focus(self, *, through_hangs: bool = True) -> bool:
        """The match's clock runs on meanwhile, as the game does, but no step is late for it."""
        if self._program.focused_rect():
            return True
        program = self._program
        since, hung_before = time.perf_counter(), program.seconds_hung
        has_focus = program.wait_for_focus(self._deadline, through_hangs=through_hangs) is not None
        self._due = self._changed_at = time.perf_counter()
        self._seconds_away += self._due - since - (program.seconds_hung - hung_before)
        return has_focus

    def _wait_out_the_step(self) -> None:
        self._due += 1 / self.config.rate
        # Where a click was is known only if the pointer is looked at before it has moved on.
        while (
            self._is_persons
            and self.config.pointer
            and time.perf_counter() < self._due - _POLL_SECONDS
        ):
            keep_alive.wait(_POLL_SECONDS)
            self._input.poll()
        keep_alive.wait(self._due - time.perf_counter())

    def _capture(self) -> None:
        """Never another program's window, which may lie over the game's."""
        if not self._wait_for_focus() or (picture := self._program.picture()) is None:
            return
        # The focus may have gone while the picture was taken.
        if not np.array_equal(picture, self._picture) and self._program.focused_rect():
            self._picture, self._changed_at = picture, time.perf_counter()

    def _seems_frozen(self, now: float, is_last: bool) -> bool:
        """A short stillness, or a picture that never moved, is too little without another sign."""
        still, has_moved = now - self._changed_at, self._changed_at != self._began
        if self.config.pointer:  # It may stand still until the one right place is clicked.
            return still > _STILL and self._program.is_responsive() is False
        if has_moved and still > _STILL:
            return True
        if not (is_last and still > _STILL_AT_THE_END):
            return False
        responds = self._program.is_responsive()
        return (has_moved or still > _STILL_FROM_THE_START) if responds is None else not responds

    def _probe(self) -> None:
        """An idle game shows a still picture too. A frozen one never gets out of here: a hang."""
        program, before = self._program, self._changed_at
        nudges = [([code], 0) for code in self._input.codes]
        nudges += [([], way * _PROBE_PIXELS) for way in (1, -1) if self.config.mouse]
        is_told = self.config.pointer or not nudges  # by the program, and not by its picture
        for codes, pixels in cycle(nudges or [([], 0)]):
            self._input.discard()
            if not program.focused_rect():
                program.wait_for_focus(math.inf if self._is_private else time.perf_counter())
                break
            self._input.hold(codes)
            self._input.move_mouse(pixels, pixels)
            time.sleep(TAP_SECONDS)
            self._capture()
            if self._changed_at != before or (is_told and program.is_responsive() is not False):
                break
        self._input.release()
        self._due = self._changed_at = time.perf_counter()
