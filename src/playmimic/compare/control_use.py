"""How a player handles the controls, which a map and a score do not show."""

from dataclasses import dataclass

import numpy as np

from playmimic.core.arrays import Array, Floats, Values
from playmimic.core.controls import Controls
from playmimic.core.spec import Spec

_LEAP = 10  # times a brisk step: a respawn, and not speed


@dataclass(frozen=True)
class ControlUse:
    """Of one match, in steps. What the match does not show is left out."""

    movement: dict[str, float]  # each axis's mean change from one step to the next
    holds: dict[str, float]  # how long each button stays down, or each choice stays the same
    speed: float | None


def control_use_of(spec: Spec, actions: Values, positions: Floats | None) -> ControlUse:
    if len(next(iter(actions.values()))) < 2:
        return ControlUse({}, {}, None)
    controls = Controls(spec)
    axes, switches = controls.flatten(actions)
    with np.errstate(invalid="ignore", over="ignore"):
        movement = np.abs(np.diff(axes, axis=0)).mean(axis=0)
    holds = list(map(_mean_hold, switches.T, controls.is_button))
    return ControlUse(
        movement=_known(controls.axis_labels, movement.tolist()),
        holds=_known(controls.switch_labels, holds),
        speed=None if positions is None else _speed(positions),
    )


def _known(labels: list[str], values: list[float]) -> dict[str, float]:
    return {label: value for label, value in zip(labels, values, strict=True) if value < 1e100}


def _mean_hold(options: Array, is_button: bool) -> float:
    counts = options != 0 if is_button else np.ones(len(options), bool)
    begins = np.r_[True, options[1:] != options[:-1]] & counts
    return float(counts.sum() / begins.sum()) if begins.any() else np.nan


def _speed(positions: Floats) -> float | None:
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    steps = steps[steps < 1e100]
    if not steps.any():
        return 0.0 if len(steps) else None
    return float(steps[steps <= _LEAP * np.quantile(steps[steps > 0], 0.9, method="lower")].mean())
