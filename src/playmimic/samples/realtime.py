"""What the arena, Doom and SuperTuxKart share: a camera, axes and buttons, and a time limit."""

import math
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError

HEIGHT, WIDTH = 150, 200

Info: TypeAlias = dict[str, Any]
Transition: TypeAlias = tuple[Values, float, bool, bool, Info]


class ActionLayout(NamedTuple):
    """Turns an action into plain values, the axes first, and back."""

    axes: Mapping[str, tuple[float, float]]
    buttons: tuple[str, ...]

    def encode(self, *values: float) -> Values:
        return {
            name: np.array([value], np.float32 if name in self.axes else np.int8)
            for name, value in zip((*self.axes, *self.buttons), values, strict=True)
        }

    def decode(self, action: Values) -> list[Any]:
        axes = []
        for name, (low, high) in self.axes.items():
            if math.isnan(value := float(action[name][0])):
                raise ValueError(f'The action\'s "{name}" must be from {low} to {high}, not NaN.')
            axes.append(float(min(max(value, low), high)))
        return axes + [bool(action[name][0]) for name in self.buttons]


class RealTimeGame(gymnasium.Env[Any, Any]):
    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        layout: ActionLayout,
        rate: float,
        match_seconds: float,
        bounds: Array,
        render_mode: str | None,
        **telemetry: Any,
    ) -> None:
        if type(match_seconds) not in (int, float) or not 0 < match_seconds < math.inf:
            raise InputError(f"match_seconds must be a number above 0, not {match_seconds!r}.")
        if render_mode not in (None, "rgb_array"):
            raise InputError(f'render_mode must be "rgb_array" or None, not {render_mode!r}.')
        self.render_mode = render_mode
        self._rate, self._max_steps = rate, max(1, round(match_seconds * rate))
        declared = {"render_fps": rate, "max_steps": self._max_steps, "bounds": bounds.tolist()}
        self.metadata = self.metadata | declared
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
            depth=spaces.Box(0, 255, (HEIGHT, WIDTH), np.uint8),
            **telemetry,
        )
        axes = [(name, spaces.Box(*limits, (1,))) for name, limits in layout.axes.items()]
        buttons = [(name, spaces.MultiBinary(1)) for name in layout.buttons]
        self.action_space = spaces.Dict([*axes, *buttons])
        self._steps, self._is_running = 0, False
        self._resources = ExitStack()  # of one match, such as an engine's process
        weakref.finalize(self, self._resources.close)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Values, Info]:
        super().reset(seed=seed)
        self.close()
        self._start(options or {})
        self._steps, self._is_running = 0, True
        return self._observe(events=[])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._check_running()
        return self._screen()

    def close(self) -> None:
        self._is_running = False
        self._resources.close()

    def _start(self, options: Info) -> None:
        raise NotImplementedError

    def _observe(self, events: list[str]) -> tuple[Values, Info]:
        raise NotImplementedError

    def _screen(self) -> Array:
        raise NotImplementedError

    def _check_running(self) -> None:
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")

    def _end_step(self, reward: float, events: list[str]) -> Transition:
        self._steps += 1
        observation, info = self._observe(events)
        return observation, float(reward), False, self._steps >= self._max_steps, info


def telemetry(position: tuple[float, float], heading: float, **others: Any) -> Values:
    channels = {"position": position, "direction": (math.cos(heading), math.sin(heading)), **others}
    return {name: np.array(values, np.float32) for name, values in channels.items()}


def forward_and_right(east: float, north: float, heading: float, limit: float) -> list[float]:
    """A velocity as the player feels it. A blast can throw the player faster than `limit`."""
    cos, sin = math.cos(heading), math.sin(heading)
    speeds = east * cos + north * sin, east * sin - north * cos
    return [min(max(speed, -limit), limit) for speed in speeds]
