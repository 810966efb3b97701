"""A kart's controls: for one tick of the engine, for one step, and as an action."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from playmimic.samples.given import read_axis

Action: TypeAlias = dict[str, NDArray[Any]]

_AXES = {"steer": (-1.0, 1.0), "acceleration": (0.0, 1.0)}


class Controls(NamedTuple):
    steer: float = 0.0
    acceleration: float = 0.0
    brake: bool = False
    drift: bool = False
    nitro: bool = False
    fire: bool = False
    fire_back: bool = False


def summarise(ticks: Sequence[Controls]) -> Controls:
    """The controls that, held for a whole step, come closest to what was done tick by tick."""

    def mostly(button: str) -> bool:
        return fmean(getattr(tick, button) for tick in ticks) >= 0.5

    # The engine ignores the brake under any acceleration, so a step can hold only one of them.
    brake = mostly("brake")
    return Controls(
        steer=fmean(tick.steer for tick in ticks),
        acceleration=0.0 if brake else fmean(tick.acceleration for tick in ticks),
        brake=brake,
        drift=mostly("drift"),
        nitro=mostly("nitro"),
        # The AI presses these for a single tick.
        fire=any(tick.fire for tick in ticks),
        fire_back=any(tick.fire_back for tick in ticks),
    )


def action_space() -> spaces.Dict:
    parts: list[tuple[str, spaces.Space[Any]]] = [
        (name, spaces.Box(*_AXES[name], (1,)) if name in _AXES else spaces.MultiBinary(1))
        for name in Controls._fields
    ]
    return spaces.Dict(parts)


def as_action(controls: Controls) -> Action:
    return {
        name: np.array([value], np.float32 if name in _AXES else np.int8)
        for name, value in controls._asdict().items()
    }


def from_action(action: Action) -> Controls:
    return Controls._make(
        read_axis(action, name, *_AXES[name]) if name in _AXES else bool(action[name][0])
        for name in Controls._fields
    )
