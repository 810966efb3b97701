"""A program's window as a Gymnasium environment, which runs in real time."""

import math
import time
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from types import MappingProxyType
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.connectors.programs.game import ProgramGame
from playmimic.connectors.programs.plan import WindowPlan
from playmimic.connectors.programs.screen import Company, environment_for, is_wayland
from playmimic.connectors.window.controls import Controls
from playmimic.connectors.window.desktop import open_desktop
from playmimic.connectors.window.exclusive import only_game_with
from playmimic.connectors.window.keeper import Keeper
from playmimic.connectors.window.menus import read_menus
from playmimic.connectors.window.session import TAP_SECONDS, Session, Setting
from playmimic.connectors.window.stillness import Stillness
from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError, StoppedError
from playmimic.core.game import STILL_VIEW_SECONDS
from playmimic.core.heartbeat import keep_alive

_LATE = 0.5  # of a step
_MOST_TIME_AWAY = 0.1  # of a match
# Seconds of one and the same picture, before keys are pressed to see whether the game still runs.
_STILL, _STILL_AT_THE_END, _STILL_FROM_THE_START = STILL_VIEW_SECONDS + 1, 1, 12
_PROBE_PIXELS = 30


class WindowGame(ProgramGame):
    """Each match is a new run of the program. An action holds until the next picture."""

    shows_itself = True
    remedies = MappingProxyType(
        {
            **ProgramGame.remedies,
            "position": "give a pattern for them as position in [window.log].",
            "bounds": "set bounds = [[x_min, y_min], [x_max, y_max]].",
            "rewards": "give a pattern for the score in [window.log].",
            "events": "give their patterns in [window.log.events].",
            "wins": "give patterns for won and lost in [window.log].",
        }
    )

    def __init__(self, plan: WindowPlan, folder: Path, company: Company) -> None:
        super().__init__(plan, folder)
        self._plan, self.stop_key = plan, plan.stop_key
        self._session: Session | None = None
        self._has_person = False
        with ExitStack() as stack:
            if company is Company.PERSON and is_wayland():
                raise InputError(
                    "Wayland lets no program see another's window or input. To play or watch a "
                    "[window] game, log in with an X11 session. Bots can play it as it is."
                )
            if plan.gamepad:
                stack.enter_context(only_game_with("the gamepad"))
            if plan.log.file and "{seed}" not in plan.log.file:
                stack.enter_context(only_game_with(f"the log {(folder / plan.log.file).resolve()}"))
            environment, is_private = environment_for(company, stack)
            display = environment.get("DISPLAY")
            desktop = stack.enter_context(closing(open_desktop(display)))
            keeper = None if is_private else stack.enter_context(closing(Keeper(display)))
            self._controls = Controls(plan, desktop, keeper)
            self._menus = read_menus(plan.menus, desktop)
            self._setting = Setting(plan, folder, environment, desktop, self._controls, is_private)
            self._stack = stack.pop_all()
        self.observation_space = spaces.Dict(rgb=spaces.Box(0, 255, (*plan.size, 3), np.uint8))
        self.action_space = self._controls.space
        self.metadata = {
            "render_fps": plan.rate,
            "max_steps": max(round(plan.match_seconds * plan.rate), 1),
            "bounds": plan.bounds,
            "watches_view": plan.log.position is None,
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        self.end_match()
        self._session = session = Session(self._setting, seed or 0)
        session.start(self._menus)
        has_focus = session.wait_for_focus(time.monotonic() + self._plan.start_seconds)
        if not has_focus or (picture := session.picture()) is None:
            session.program.check(may_exit=True)
            raise session.program.failure_to_start("The game's window did not get the focus.")
        self._picture: Array = picture
        self._began = self._due = self._changed_at = time.monotonic()
        self._steps, self._is_persons, self._seconds_away = 0, False, 0.0
        self._stillness = Stillness(self._plan.rate)
        self._controls.forget()
        _, info = session.news()
        return {"rgb": self._picture}, {"position": info["position"], "clock": 0.0}

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        session, is_persons, self._is_persons = self._playing, self._is_persons, False
        if not is_persons:
            self._controls.forget()
            if self._has_focus():
                self._controls.send(action)
            self._wait_out_the_step()
        self._look()
        now, self._steps = time.monotonic(), self._steps + 1
        is_late = now - self._due > _LATE / self._plan.rate
        self._due = now if is_late else self._due
        is_out_of_time = self._steps >= self.metadata["max_steps"] or self._is_past_the_end(now)
        if not (is_persons or session.is_over) and self._seems_frozen(now, is_out_of_time):
            self._probe()

        reward, info = session.news()
        if self.metadata["watches_view"]:
            is_trying = any(np.any(part) for part in action.values())
            if events := self._stillness.events(self._picture, is_trying):
                info["events"] = [*info.get("events", ()), *events]
        is_over = "won" in info or session.is_over
        session.program.check(may_exit=True)
        if is_out_of_time and not is_over and self._was_left_out():
            raise StoppedError
        if is_out_of_time and self._plan.log.won:
            info.setdefault("won", False)
        info |= {"clock": now - self._began, "is_late": is_late}
        return {"rgb": self._picture}, reward, is_over, is_out_of_time and not is_over, info

    def persons_action(self) -> Values:
        """Waits out the coming step, and gives what the person did in it."""
        self._has_person = True
        self._controls.let_go(for_person=True)
        self._wait_out_the_step()
        if self._playing.area() is None:
            self._controls.forget()
            if not self._has_focus():
                self._is_persons = True
                return {name: np.zeros_like(part) for name, part in self._controls.take().items()}
            self._wait_out_the_step()
        self._is_persons = True
        return self._controls.take()

    def is_touched(self) -> bool:
        return self._controls.is_touched() and self._playing.area() is not None

    def end_match(self) -> None:
        session, self._session = self._session, None
        if session:
            session.end()

    def close(self) -> None:
        with self._stack:
            self.end_match()

    @property
    def _playing(self) -> Session:
        if self._session is None:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")
        return self._session

    def _has_focus(self) -> bool:
        """Waits for it. The match's clock runs on, as the game does, but no step is late for it."""
        if self._playing.area():
            return True
        since = time.monotonic()
        has_focus = self._playing.wait_for_focus(self._began + self._plan.match_seconds) is not None
        self._due = self._changed_at = time.monotonic()
        self._seconds_away += self._due - since
        return has_focus

    def _was_left_out(self) -> bool:
        """A bot that another window kept from playing has tested nothing by its low score."""
        is_long = self._seconds_away > _MOST_TIME_AWAY * self._plan.match_seconds
        return is_long and not (self._setting.is_private or self._has_person)

    def _is_past_the_end(self, now: float) -> bool:
        return now - self._began >= self._plan.match_seconds

    def _wait_out_the_step(self) -> None:
        self._due += 1 / self._plan.rate
        keep_alive.wait(self._due - time.monotonic())

    def _look(self) -> None:
        """Never at another program's window, which may lie over the game's."""
        if not self._has_focus() or (picture := self._playing.picture()) is None:
            return
        # The focus may have gone while the picture was taken.
        if not np.array_equal(picture, self._picture) and self._playing.area():
            self._picture, self._changed_at = picture, time.monotonic()

    def _seems_frozen(self, now: float, is_last: bool) -> bool:
        """A short stillness, or a picture that never moved, is too little without another sign."""
        still, has_moved = now - self._changed_at, self._changed_at != self._began
        if has_moved and still > _STILL:
            return True
        if not (is_last and still > _STILL_AT_THE_END):
            return False
        is_alive = self._playing.is_alive()
        return (has_moved or still > _STILL_FROM_THE_START) if is_alive is None else not is_alive

    def _probe(self) -> None:
        """An idle game shows a still picture too. A frozen one never gets out of here: a hang."""
        session, before = self._playing, self._changed_at
        slides = [(way * _PROBE_PIXELS,) * 2 for way in (1, -1) if self._plan.mouse]
        for nudge in cycle([*self._controls.codes, *slides] or [None]):
            self._controls.forget()
            if session.area() is None:
                session.wait_for_focus(math.inf if self._setting.is_private else time.monotonic())
                break
            self._controls.hold([nudge] if isinstance(nudge, int) else ())
            if isinstance(nudge, tuple):
                self._controls.slide(*nudge)
            time.sleep(TAP_SECONDS)
            self._look()
            if self._changed_at != before or (nudge is None and session.is_alive() is not False):
                break
        self._controls.let_go()
        self._due = self._changed_at = time.monotonic()
