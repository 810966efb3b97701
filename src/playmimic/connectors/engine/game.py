"""An engine as a Gymnasium environment. It waits for each action, and so needs no clock."""

import json
import math
import os
import shutil
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil
from gymnasium import spaces
from pydantic import Field, JsonValue, model_validator

from playmimic.connectors.engine.protocol import EngineProgram, ListenReply, SaveReply, StateReply
from playmimic.connectors.programs.game import Positive, ProgramGame, SharedWith
from playmimic.connectors.programs.program import ProgramConfig, environment_for, find_program
from playmimic.core.arrays import Values
from playmimic.core.errors import BrokenStepError
from playmimic.core.processes import SCRATCH

_SEEDS = 2**31  # An engine's JSON may hold no larger whole number.


class EngineConfig(ProgramConfig, frozen=True):
    display: bool = True
    restart: bool | None = None  # for each match. None: as the engine says
    match_seconds: Positive | None = None  # None: as the engine says
    fresh_user_data: bool = False
    scene: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)  # for the add-on

    @model_validator(mode="before")
    @classmethod
    def _leave_the_scene_to_the_command(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Where that has a {scene}, `--set scene` is meant for it."""
        return table | {"scene": None} if "{scene}" in str(table.get("command")) else table

    def options_for_pictures(self, height: int, width: int) -> dict[str, Any]:
        return {"settings": self.settings | {"picture_size": [width, height]}}


class _SavedMatch(NamedTuple):
    text: str  # the engine's
    steps: int


class EngineGame(ProgramGame):
    config: EngineConfig
    remedies = ProgramGame.remedies | {
        "time": "set match_seconds.",
        "position": "send the player's position.",
        "bounds": "give the add-on the level's bounds.",
        "rewards": "tell the add-on of each score. Random play may just have earned none.",
        "events": "tell the add-on of each.",
        "wins": "tell the add-on when a match is won or lost.",
        "repeat": "It may have a random generator of its own, or go by the wall clock.",
        "speed": "Without a GPU, drawing takes most of the time. Run it headless, or without "
        "pictures.",
    }

    def _open(self, shared_with: SharedWith, stack: ExitStack) -> None:
        config = self.config
        find_program(config, self.folder)
        environment = environment_for(shared_with, stack)[0] if config.display else os.environ
        settings = config.settings | ({"scene": config.scene} if config.scene else {})
        self._environment = {**environment, "PLAYMIMIC_SETTINGS": json.dumps(settings)}
        self._user_data = stack.enter_context(TemporaryDirectory(dir=os.getenv(SCRATCH)))
        self._program = self._launch(seed=None)
        stack.callback(lambda: self._program.quit())
        print(*self._program.output.last_lines(), sep="\n", file=sys.stderr)  # for each match's log
        self._hello = hello = self._program.hello
        self.has_window, self.draws_pictures = config.display, True
        self._pictures: Values = {p.name: np.zeros(p.shape, np.uint8) for p in hello.pictures}
        channels: dict[str, spaces.Space[Any]] = {
            **{each.name: spaces.Box(0, 255, each.shape, np.uint8) for each in hello.pictures},
            **{each.name: spaces.Box(-np.inf, np.inf, (each.size,)) for each in hello.telemetry},
        }
        self.observation_space = spaces.Dict(channels)
        self.action_space = spaces.Dict({each.name: each.space() for each in hello.controls})
        seconds = config.match_seconds or hello.match_seconds
        self.metadata = {
            "render_fps": hello.rate,
            "max_steps": max(round(seconds * hello.rate), 1) if seconds else None,
            "bounds": hello.bounds,
        }
        self._restarts = hello.restart if config.restart is None else config.restart
        self._has_played = False
        self._persons_action: Values | None = None
        self._megabytes: float | None = None
        if hello.saves:
            self.clone_state, self.restore_state = self._save, self._restore

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(_SEEDS)) if seed is None else seed % _SEEDS
        if self._restarts and (self._has_played or self._hello.wants_seed):
            self._program.quit()
            self._program = self._launch(seed)
            if self._hello.wants_seed:  # Its match has begun.
                print(*self._program.output.last_lines(), sep="\n", file=sys.stderr)
        self._program.output.begin_match()
        self._steps, self._persons_action, self._has_played = 0, None, True
        observation, _, info = self._ask(do="reset", seed=seed, level=(options or {}).get("level"))
        return observation, info

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        numbers = [float(np.ravel(action[each.name])[0]) for each in self._hello.controls]
        is_persons = self._persons_action is not None
        self._steps, self._persons_action = self._steps + 1, None
        observation, state, info = self._ask(do="step", action=numbers, real_time=is_persons)
        is_out_of_time = not state.over and self._steps == self.metadata["max_steps"]
        if state.won is not None and (state.over or is_out_of_time):
            info["won"] = state.won
        return observation, state.reward, state.over, is_out_of_time, info

    def program_processes(self) -> set[psutil.Process]:
        return self._program.members()

    def allocated_memory(self) -> float | None:
        return self._megabytes

    def persons_action(self) -> Values:
        if self._persons_action is None:
            numbers = self._program.ask({"do": "listen"}, ListenReply).action
            if len(numbers) != len(controls := self._hello.controls):
                raise BrokenStepError(
                    f"The engine gave {len(numbers)} numbers for its {len(controls)} controls."
                )
            pairs = zip(controls, numbers, strict=True)
            self._persons_action = {each.name: each.nearest(number) for each, number in pairs}
        return self._persons_action

    def is_touched(self) -> bool:
        action = self.persons_action()
        return any((action[each.name] != each.nearest(0)).any() for each in self._hello.controls)

    def _launch(self, seed: int | None) -> EngineProgram:
        """`seed` is that of the match for which it is started anew."""
        if seed is not None:
            self._environment["PLAYMIMIC_SEED"] = str(seed)
        if self.config.fresh_user_data:
            shutil.rmtree(self._user_data, ignore_errors=True)
            self._environment |= dict.fromkeys(("XDG_DATA_HOME", "APPDATA"), self._user_data)
        return EngineProgram(self.config, self.folder, self._environment, seed is not None)

    def _save(self) -> _SavedMatch | None:
        text = self._program.ask({"do": "save"}, SaveReply).saved
        return None if text is None else _SavedMatch(text, self._steps)

    def _restore(self, saved: _SavedMatch) -> None:
        self._program.output.begin_match()
        self._steps, self._has_played = saved.steps, True
        self._program.ask({"do": "restore", "saved": saved.text}, SaveReply)

    def _ask(self, **request: Any) -> tuple[Values, StateReply, dict[str, Any]]:
        state = self._program.ask(request | {"pictures": self.draws_pictures}, StateReply)
        for picture in self._hello.pictures if state.pictures else ():
            data = self._program.receive_picture(math.prod(picture.shape))
            self._pictures[picture.name] = np.frombuffer(data, np.uint8).reshape(picture.shape)
        if self._pictures and self.draws_pictures and not state.pictures:
            raise BrokenStepError("The engine declared pictures, but sent none when asked.")
        sent, declared = len(state.telemetry), sum(each.size for each in self._hello.telemetry)
        if sent != declared:
            raise BrokenStepError(
                f"The engine sent {sent} numbers of telemetry, but declared {declared}."
            )
        observation, numbers = dict(self._pictures), iter(state.telemetry)
        for each in self._hello.telemetry:
            observation[each.name] = np.fromiter(numbers, np.float32, each.size)
        if state.log:
            print(*state.log, sep="\n", file=sys.stderr)
        info = {"position": state.position, "level": state.level, "events": state.events or []}
        self._megabytes = state.memory
        return observation, state, info | {"busy_seconds": state.seconds}
