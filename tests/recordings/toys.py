"""Tiny games whose every value is known."""

from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

import playmimic

StepResult = tuple[Any, float, bool, bool, dict[str, Any]]


class Clock(gymnasium.Env[Any, Any]):
    """Shows its tick, and lasts as many steps as its seed says."""

    metadata: ClassVar[dict[str, Any]] = {"render_fps": 10}
    observation_space = spaces.Box(0, np.inf, (1,), np.float64)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.length = seed
        self.tick = 0
        return self.show(), {"position": (0, 0)}

    def step(self, action: Any) -> StepResult:
        self.tick += 1
        info: dict[str, Any] = {"position": (self.tick, -self.tick)}
        if self.tick % 2 == 0:
            info["events"] = ["even"]
        if over := self.tick == self.length:
            info["won"] = self.tick > 2
        return self.show(), 0.5, over, False, info

    def show(self) -> Any:
        return np.array([self.tick], np.float64)


class Slideshow(Clock):
    """Shows the observations that it is given, one a step."""

    def __init__(
        self, space: spaces.Space[Any], slides: list[Any], controls: spaces.Space[Any] | None = None
    ) -> None:
        self.observation_space = space
        self.action_space = controls or self.action_space
        self.slides = slides

    def show(self) -> Any:
        return self.slides[self.tick]


def play(env: gymnasium.Env[Any, Any], length: int, stop_after: int | None = None) -> None:
    env.reset(seed=length)
    for tick in range(length if stop_after is None else stop_after):
        env.step(tick % 3)


def record(folder: Path, *lengths: int, game: Clock | None = None) -> list[Any]:
    with playmimic.Recorder(game or Clock(), folder, player="tester") as env:
        for length in lengths:
            play(env, length)
    return playmimic.load(folder)


def pairs(match: Any) -> list[tuple[int, int]]:
    return [(int(match.observation(t)[0]), int(match.action(t))) for t in range(len(match))]


def ticks(length: int) -> list[tuple[int, int]]:
    """What `pairs` gives for a match of Clock."""
    return [(tick, tick % 3) for tick in range(length)]


def gradient(shift: int = 0) -> Any:
    rows, columns = np.mgrid[:90, :120]
    return np.stack([rows + shift, columns, rows + columns], axis=-1).astype(np.uint8)


def film(length: int) -> Slideshow:
    space = spaces.Box(0, 255, (90, 120, 3), np.uint8)
    return Slideshow(space, [gradient(20 * tick) for tick in range(length + 1)])
