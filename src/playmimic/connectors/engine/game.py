"""An engine as a Gymnasium environment. It waits for each action, and so needs no clock."""

import math
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces

from playmimic.connectors.engine.link import Link
from playmimic.connectors.engine.messages import Control, Hands, State
from playmimic.connectors.programs.game import ProgramGame
from playmimic.connectors.programs.plan import EnginePlan
from playmimic.connectors.programs.screen import Company, environment_for
from playmimic.core.arrays import Array, Values
from playmimic.core.errors import BrokenStepError

_SEEDS = 2**31  # An engine's JSON may hold no larger whole number.


class EngineGame(ProgramGame):
    remedies = MappingProxyType(
        {
            **ProgramGame.remedies,
            "time": "set match_seconds.",
            "position": "send the player's position.",
            "bounds": "give the add-on the level's bounds.",
            "rewards": "tell the add-on of each score. Random play may just have earned none.",
            "events": "tell the add-on of each.",
            "wins": "tell the add-on when a match is won or lost.",
        }
    )

    def __init__(self, plan: EnginePlan, folder: Path, company: Company) -> None:
        super().__init__(plan, folder)
        with ExitStack() as stack:
            environment = environment_for(company, stack)[0] if plan.display else os.environ
            self._launch = partial(Link, plan, folder, environment)
            self._link = self._launch(is_restart=False)
            stack.callback(lambda: self._link.close())
            self._stack = stack.pop_all()
        self._hello = hello = self._link.hello
        self.has_window, self.draws_pictures = plan.display, True
        self._pictures: Values = {
            each.name: np.zeros(each.shape, np.uint8) for each in hello.pictures
        }
        seen: dict[str, spaces.Space[Any]] = {
            **{each.name: spaces.Box(0, 255, each.shape, np.uint8) for each in hello.pictures},
            **{each.name: spaces.Box(-np.inf, np.inf, (each.size,)) for each in hello.telemetry},
        }
        self.observation_space = spaces.Dict(seen)
        self.action_space = spaces.Dict({each.name: _space(each) for each in hello.controls})
        seconds = plan.match_seconds or hello.match_seconds
        self.metadata = {
            "render_fps": hello.rate,
            "max_steps": max(round(seconds * hello.rate), 1) if seconds else None,
            "bounds": hello.bounds,
        }
        self._hands: Values | None = None
        self._restarts = hello.restart if plan.restart is None else plan.restart
        self._has_played = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(_SEEDS)) if seed is None else seed % _SEEDS
        if self._restarts and self._has_played:
            self._link.close()
            self._link = self._launch(is_restart=True)
        self._link.begin_match()
        self._steps, self._hands, self._has_played = 0, None, True
        level = (options or {}).get("level")
        observation, _, info = self._ask({"do": "reset", "seed": seed, "level": level})
        return observation, info

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        numbers = [float(np.ravel(action[each.name])[0]) for each in self._hello.controls]
        request = {"do": "step", "action": numbers, "real_time": self._hands is not None}
        self._steps, self._hands = self._steps + 1, None
        observation, state, info = self._ask(request)
        is_out_of_time = not state.over and self._steps == self.metadata["max_steps"]
        if state.won is not None and (state.over or is_out_of_time):
            info["won"] = state.won
        return observation, state.reward, state.over, is_out_of_time, info

    def persons_action(self) -> Values:
        if self._hands is None:
            numbers, controls = self._link.ask({"do": "listen"}, Hands).action, self._hello.controls
            if len(numbers) != len(controls):
                raise BrokenStepError(
                    f"The engine gave {len(numbers)} numbers for its {len(controls)} controls."
                )
            self._hands = {c.name: _value(c, n) for c, n in zip(controls, numbers, strict=True)}
        return self._hands

    def is_touched(self) -> bool:
        hands = self.persons_action()
        return any((hands[each.name] != _value(each, 0)).any() for each in self._hello.controls)

    def close(self) -> None:
        self._stack.close()

    def _ask(self, request: dict[str, Any]) -> tuple[Values, State, dict[str, Any]]:
        state = self._link.ask(request | {"pictures": self.draws_pictures}, State)
        for each in self._hello.pictures if state.pictures else ():
            data = self._link.receive_picture(math.prod(each.shape))
            self._pictures[each.name] = np.frombuffer(data, np.uint8).reshape(each.shape)
        if self._pictures and self.draws_pictures and not state.pictures:
            raise BrokenStepError("The engine declared pictures, but sent none when asked.")
        sizes = [each.size for each in self._hello.telemetry]
        if len(state.telemetry) != sum(sizes):
            raise BrokenStepError(
                f"The engine sent {len(state.telemetry)} numbers of telemetry, but declared "
                f"{sum(sizes)}."
            )
        parts = np.split(np.array(state.telemetry, np.float32), np.cumsum(sizes, dtype=int))
        numbers = {
            each.name: part for each, part in zip(self._hello.telemetry, parts, strict=False)
        }
        observation: Values = {**self._pictures, **numbers}
        return observation, state, {"position": state.position, "events": state.events or []}


def _space(control: Control) -> spaces.Space[Any]:
    if control.kind == "axis":
        return spaces.Box(control.low, control.high, (1,))
    return spaces.MultiBinary(1) if control.kind == "button" else spaces.Discrete(control.options)


def _value(control: Control, number: float) -> Array:
    if control.kind == "axis":
        return np.clip([number], control.low, control.high).astype(np.float32)
    if control.kind == "button":
        return np.array([number >= 0.5], np.int8)
    return np.array(min(max(round(number), 0), control.options - 1))
