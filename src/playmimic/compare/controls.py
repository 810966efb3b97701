"""How a player handles controls that are not labelled, and when it is trying to move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from playmimic.core.arrays import Array, Bools, Floats, Ints, Values
from playmimic.core.controls import Controls
from playmimic.core.spec import Channel, Channels, Spec

DEAD_ZONE = 0.1  # of an axis's travel: a stick that is let go does not return to exactly 0
_AT_THE_TARGET, _CLEAR_AGREEMENT = 0.02, 0.9
_MIN_USES = 10
_WEAKEST_PUSH = 0.3  # of the strongest control's
MAX_SETTINGS = 512
_TELEPORT = 10  # times a brisk step: a respawn, and not speed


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
    return float(
        steps[steps <= _TELEPORT * np.quantile(steps[steps > 0], 0.9, method="lower")].mean()
    )


@dataclass(frozen=True)
class ControlSettings:
    """How each control was set in each step: 0 for at rest, 1 for in use, or a choice's number."""

    settings: Ints  # steps x controls
    is_choice: tuple[bool, ...]  # a choice's 0 may be a move like any other

    @classmethod
    def read(
        cls, channels: Channels, actions: Values, positions: Floats | None = None
    ) -> "ControlSettings":
        ordered = sorted(channels, key=lambda channel: channel.name)
        return cls(
            np.hstack([_settings(channel, actions, positions) for channel in ordered]),
            tuple("discrete" in channel.kind for channel in ordered for _ in range(channel.size)),
        )


def _settings(channel: Channel, actions: Values, positions: Floats | None) -> Ints:
    values = np.nan_to_num(actions[channel.name].reshape(-1, channel.size).astype(float))
    low, high = channel.limits
    rest = np.clip(0, low, high)
    if channel.kind != "box":
        return np.asarray(((values - rest) % (high - low + 1)).clip(0, MAX_SETTINGS), np.int16)
    if positions is not None and (to_go := _way_to_target(values, rest, positions)) is not None:
        return np.asarray(np.abs(to_go) > _AT_THE_TARGET * np.ptp(values, axis=0).max(), np.int16)
    travel = np.maximum(high - rest, rest - low)
    used = np.abs(values - rest)
    travel = np.where(travel < 1e30, travel, used.max(axis=0, initial=0))
    return np.asarray(used > DEAD_ZONE * travel, np.int16)


def _way_to_target(values: Floats, rest: Floats, positions: Floats) -> Floats | None:
    """Where two axes are a place to go to, the player is at rest once it is there."""
    if values.shape[1] != 2 or len(positions) < len(values):
        return None
    to_go, moves = np.nan_to_num(values - positions[: len(values)]), np.diff(positions, axis=0)
    moves = np.nan_to_num(moves[: len(values)])

    def agreement(headings: Floats) -> float:
        headings = headings[: len(moves)]
        most = np.hypot(*headings.T) @ np.hypot(*moves.T)
        return float((headings * moves).sum() / most) if most else 0

    return to_go if agreement(to_go) > max(_CLEAR_AGREEMENT, agreement(values - rest)) else None


@dataclass(frozen=True)
class MotionModel:
    """Which settings of which controls move the player. Firing and turning on the spot do not."""

    moves: Bools  # controls x settings
    rest_is_idle: bool

    def pushing(self, controls: ControlSettings) -> Bools:
        settings = controls.settings
        pushing = self.moves[np.arange(settings.shape[1]), settings].any(axis=1)
        return np.asarray(pushing & settings.any(axis=1) if self.rest_is_idle else pushing)


def fit_motion_model(plays: Sequence[tuple[ControlSettings, Floats]]) -> MotionModel:
    """From matches of one game, each with the speed in as many of its first steps as count.

    Speed is fitted as a part of the last step's speed, which explains coasting, plus a push from
    each control in use. A setting that was hardly used is taken to move the player unless it is 0.
    """
    is_choice = np.array(plays[0][0].is_choice)
    settings = np.vstack([controls.settings[: len(speeds)] for controls, speeds in plays])
    moves = np.ones((len(is_choice), MAX_SETTINGS + 1), bool)
    moves[:, 0] = False
    steps, control = np.nonzero((settings > 0) | is_choice)
    places = np.ravel_multi_index((control, settings[steps, control]), moves.shape)
    used, column, uses = np.unique(places, return_inverse=True, return_counts=True)
    if not 0 < len(used) <= MAX_SETTINGS:
        return MotionModel(moves, rest_is_idle=True)
    in_use = sparse.csr_array((np.ones(len(steps)), (steps, column)), (len(settings), len(used)))
    before = np.concatenate([np.append(0, speeds)[:-1] for _, speeds in plays])
    causes = sparse.hstack([in_use, sparse.csr_array(before[:, None])], format="csr")
    speeds = np.concatenate([speeds for _, speeds in plays])
    push = _fit((causes.T @ causes).toarray(), causes.T @ speeds)[:-1]
    known = uses >= _MIN_USES
    if (strongest := push[known].max(initial=0)) > 0:
        movers = used[known & (push >= _WEAKEST_PUSH * strongest)]
        moves.flat[used[known]] = False
        # Where a choice's 0 is a move, any of its untried settings may be the one that waits.
        moves[np.isin(np.arange(len(moves)) * moves.shape[1], movers)] = False
        moves.flat[movers] = True
    return MotionModel(moves, rest_is_idle=bool((~settings.any(axis=1)).sum() < _MIN_USES))


def _fit(gram: Floats, moments: Floats) -> Floats:
    """Least squares with no weight below 0, from sums whose size does not grow with the steps."""
    # The ridge shares the credit evenly between controls that are always used together.
    root = linalg.cholesky(gram + np.diag(0.01 * gram.diagonal() + 1e-9))
    weights: Floats = optimize.nnls(root, linalg.solve_triangular(root, moments, trans="T"))[0]
    return weights
