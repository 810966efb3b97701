"""A web game as a Gymnasium environment. Its clock moves only with each step."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import psutil
from gymnasium import spaces

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.browser.discovery import Trials
from playmimic.connectors.browser.keys import KEYBOARD, Key, control_of
from playmimic.connectors.browser.readings import Scorekeeper, is_usable, state_of, whereabouts
from playmimic.connectors.browser.tab import Reading, Tab
from playmimic.connectors.programs.game import ProgramGame, SharedWith
from playmimic.connectors.programs.menus import TAP_SECONDS, MenuStep, parse_menu_step
from playmimic.connectors.programs.program import has_screen
from playmimic.core.arrays import Array, Values
from playmimic.core.capabilities import ControlHints
from playmimic.core.errors import InputError, ScriptError, StopKeyError, WontStartError
from playmimic.core.game import BLOCKED, UNREAD
from playmimic.core.heartbeat import keep_alive
from playmimic.core.pointer import CLICK, POINTER, Target, pointer_space, things_in
from playmimic.core.spaces import BUTTON_NAMES
from playmimic.core.spec import Point
from playmimic.core.words import printable, shortened

_STEPS_BETWEEN_LOOKS = 8  # Things to click on are sought in a picture that is at most so old.


class BrowserGame(ProgramGame):
    config: BrowserConfig
    action_space: spaces.Dict
    _unpaced_steps = 0
    _hints: ControlHints | None = None
    remedies = ProgramGame.remedies | {
        "position": 'give an expression for them, such as position = "[player.x, player.y]".',
        "bounds": "set bounds = [[x_min, y_min], [x_max, y_max]].",
        "rewards": 'give an expression, such as score = "game.score". Random play may just have '
        "earned none.",
        "events": 'give an expression for each, such as events.key = "player.hasKey".',
        "wins": 'give expressions such as won = "game.cleared" and over = "game.lives === 0".',
        "repeat": "It may use a worker, a socket or a video, which keep to real time.",
    }

    def get_action_meanings(self) -> list[str]:
        return [*self._names]

    def _open(self, shared_with: SharedWith, stack: ExitStack) -> None:
        config, clicks = self.config, (CLICK, "right click")
        unlisted = *KEYBOARD, *(clicks if config.has_pointer else ())
        self._names = unlisted if config.keys is None else config.keys
        self._controls = [*map(control_of, self._names)]
        self._menus = [*map(parse_menu_step, config.menus)]
        for name in (config.stop_key, *(key for step in self._menus for key in step.keys)):
            control_of(name)  # A mistake is told before anything starts.
        parts: dict[str, Any] = {"keys": self._names and spaces.MultiBinary(len(self._names))}
        parts[POINTER] = config.has_pointer and pointer_space()
        self.action_space = spaces.Dict({name: part for name, part in parts.items() if part})
        if not self.action_space:
            raise InputError("A [browser] game needs keys or a pointer to be played with.")
        self.shows_itself = shared_with is SharedWith.PERSON and has_screen()
        self.has_window, self.stop_key = has_screen(), config.stop_key
        self._tab = Tab(config, self.folder, stack, is_visible=self.shows_itself)
        for name, code in config.expressions.items():
            if error := self._tab.syntax_error(code):
                raise InputError(f'{name} = "{code}" is no JavaScript expression. {error}.')
        self._unread = dict.fromkeys(config.expressions, "")  # why each has given no value yet
        self._picture: Array = np.zeros((*config.size, 3), np.uint8)
        self.draws_pictures, self.metadata = True, config.metadata
        self.metadata[BUTTON_NAMES] = [
            f"key {name}" if isinstance(control, Key) else name
            for name, control in zip(self._names, self._controls, strict=True)
        ]
        if config.has_pointer and control_of(CLICK) in self._controls:
            self.metadata["click"] = self._controls.index(control_of(CLICK))
        self._state_length = self._measure_state() if config.state else 0
        channels: dict[str, Any] = {"rgb": spaces.Box(0, 255, self._picture.shape, np.uint8)}
        if config.state:
            channels["state"] = spaces.Box(-np.inf, np.inf, (self._state_length,))
        self.observation_space = spaces.Dict(channels)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        reading = self._begin(int(self.np_random.integers(2**31)) if seed is None else seed)
        self._scorekeeper = Scorekeeper(reading.values, can_be_won=bool(self.config.won))
        self._steps = 0
        self._persons_action: Values | None = None
        return self._observe(reading)

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        if self.shows_itself:
            self.persons_action()  # for the stop key
        is_down = np.ravel(action.get("keys", ())).tolist()
        held = [control for control, down in zip(self._controls, is_down, strict=True) if down]
        place = None
        if self.config.has_pointer:
            place = tuple(np.clip(action[POINTER], 0, 1).tolist())
        self._steps, self._persons_action = self._steps + 1, None
        reading = self._tab.step(
            held,
            place,
            1 / self.config.rate,
            wants_picture=self.draws_pictures,
            may_be_looked_at=self.config.has_pointer and self._steps % _STEPS_BETWEEN_LOOKS == 0,
            is_paced=self.shows_itself and self._steps > self._unpaced_steps,
        )
        observation, info = self._observe(reading)
        keeper, is_out_of_time = self._scorekeeper, self._steps >= self.metadata["max_steps"]
        is_over, info["won"] = keeper.ending(reading.values, is_out_of_time=is_out_of_time)
        if self.config.events:
            info["events"] = keeper.events(reading.values)
        reward = keeper.reward(reading.values)
        return observation, reward, is_over, is_out_of_time and not is_over, info

    def fast_forward(self, steps: int) -> None:
        self._unpaced_steps = steps

    def persons_action(self) -> Values:
        if self._persons_action is None:
            heard = self._tab.call("heard")
            if _heard_as(control_of(self.stop_key)) in heard["held"]:
                raise StopKeyError(f"{self.stop_key} was pressed.")
            keys = [_heard_as(control) in heard["held"] for control in self._controls]
            both: Values = {"keys": np.array(keys, np.int8)}
            both[POINTER] = np.array(heard["share"], np.float32)
            self._persons_action = {name: both[name] for name in self.action_space}
        return self._persons_action

    def is_touched(self) -> bool:
        return bool(np.any(self.persons_action().get("keys", False)))

    def click_targets(self) -> list[Target]:
        marked = (Target._make(each) for each in self._tab.call("targets"))
        return [*marked, *things_in(self._tab.look())]

    def try_controls(self, is_thorough: bool) -> ControlHints:
        if is_thorough or not self._hints:
            trials = Trials(self._tab, self.config, self._names, self._begin, self.click_targets)
            self._hints = trials.hints(tries_keys=is_thorough or self.config.keys is None)
        return self._hints

    def program_processes(self) -> list[psutil.Process]:
        return psutil.Process().children(recursive=True)

    def match_memory(self) -> float:
        return self._tab.megabytes()

    def _begin(self, seed: int) -> Reading:
        """Load the page, and go through the menus."""
        reading = self._tab.load(seed, wants_picture=False)
        log = reading.log
        for step in self._menus:
            for reading in self._play(step, log):
                log += reading.log
        picture = self._tab.look() if self.draws_pictures else None
        return reading._replace(log=log, picture=picture)

    def _play(self, step: MenuStep, log: Sequence[str]) -> Iterator[Reading]:
        def wait(
            seconds: float, held: Sequence[str] = (), place: Point | None = None
        ) -> Iterator[Reading]:
            # In steps, since the page may load something in each.
            for _ in range(max(round(seconds * self.config.rate), 1)):
                keep_alive.beat()
                controls, seconds = [*map(control_of, held)], 1 / self.config.rate
                yield self._tab.step(controls, place, seconds, may_be_looked_at=False)

        for held in (*range(1, len(step.keys) + 1), 0) if step.keys else ():
            yield from wait(TAP_SECONDS, step.keys[:held], step.place)
        if step.seconds:
            yield from wait(step.seconds)
        if step.until:
            waiting, limit = wait(self.config.start_seconds), self.config.start_seconds
            while not any(map(step.until.search, log)):
                if not (reading := next(waiting, None)):
                    wanted = f'"{step.until.pattern}" in {limit:g} seconds'
                    raise WontStartError(f"No line of the console matched {wanted}.")
                yield reading

    def _measure_state(self) -> int:
        code = self.config.expressions["state"]
        try:
            state = self._begin(0).values.get("state")
        except ScriptError:  # The first match will make a finding of it.
            state = None
        length = len(state) if isinstance(state, list) else int(state is not None)
        if not (length := length or self._tab.call("lengthOf", code)):
            raise InputError(
                f'state = "{code}" gives no numbers when a match begins, so their count is not '
                'known. Write them out as a list, such as "[player.vx, player.vy]".'
            )
        return int(length)

    def _observe(self, reading: Reading) -> tuple[Values, dict[str, Any]]:
        if reading.log:
            print(*reading.log, sep="\n", file=sys.stderr)
        if reading.picture is not None:
            self._picture = reading.picture
        observation = {"rgb": self._picture}
        if self._state_length:
            observation["state"] = state_of(reading.values, self._state_length)
        for name in [*self._unread]:
            value = reading.values.get(name)
            why = reading.failures.get(name, f"it gave {json.dumps(value)}")
            self._unread[name] = shortened(printable(why), 100)
            if is_usable(name, value):
                del self._unread[name]
        return observation, whereabouts(reading.values) | {
            "busy_seconds": float(reading.seconds),
            BLOCKED: "\n".join(sorted(self._tab.blocked_hosts)),
            UNREAD: "\n".join(f"{name} ({why})" for name, why in self._unread.items()),
        }


def _heard_as(control: Key | int) -> str | int:
    return control.code if isinstance(control, Key) else control
