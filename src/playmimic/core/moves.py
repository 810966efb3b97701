"""Games that describe each of their moves by a row of features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from playmimic.core.arrays import Array, Bools, Floats, Values
from playmimic.core.controls import MASK
from playmimic.core.errors import BrokenStepError, InputError
from playmimic.core.spec import Channel, Spec

FEATURES = "action_features"


@dataclass(frozen=True)
class Moves:
    """Where a spec keeps its moves. They count from 0, wherever the game's start."""

    control: Channel
    features: Channel
    mask: Channel | None
    names: tuple[str, ...]  # of the features

    @classmethod
    def of(cls, spec: Spec, whose: str) -> Self:
        channels = {channel.name: channel for channel in spec.observation}
        if FEATURES not in channels or [each.kind for each in spec.action] != ["discrete"]:
            raise InputError(
                f'{whose} must have one Discrete action, and observation["{FEATURES}"] with a row '
                "of numbers for each of its moves."
            )
        (control,), features, mask = spec.action, channels[FEATURES], channels.get(MASK)
        moves = int(control.high[0] - control.low[0]) + 1
        if features.shape[:1] != (moves,) or (mask and mask.size != moves):
            wrong = mask if mask and mask.size != moves else features
            raise InputError(f'{whose} has {moves} moves, but its "{wrong.name}" is {wrong.form}.')
        width = features.size // moves
        if len(spec.feature_names) not in (0, width):
            raise InputError(
                f"{whose} has {width} features for each move, but {len(spec.feature_names)} in "
                'its metadata["feature_names"].'
            )
        numbered = tuple(f"feature {column}" for column in range(width))
        return cls(control, features, mask, spec.feature_names or numbered)

    @property
    def count(self) -> int:
        return self.features.shape[0]

    @property
    def first(self) -> int:
        return int(self.control.low[0])

    def read(self, observation: Any) -> tuple[Floats, Bools]:
        """As a batch of one."""
        features = self.features.take(observation).reshape(1, self.count, -1)
        mask = self.mask.take(observation) if self.mask else np.ones(self.count)
        return features, as_legal(mask.reshape(1, -1))


def as_legal(masks: Array) -> Bools:
    """Where a mask allows nothing, something must still be played."""
    legal: Bools = masks.astype(bool, copy=False)
    return legal | ~legal.any(axis=1, keepdims=True)


def without_illegal_moves(values: Values) -> Values:
    features, mask = values.get(FEATURES), values.get(MASK)
    if features is None or mask is None or features.shape[:1] != (mask.size,):
        return values
    return {**values, FEATURES: features[mask.ravel() != 0]}


def of_legal_moves(features: Floats, legal: Bools) -> Floats:
    """A game may leave anything in the rows of the other moves, even NaN."""
    if not np.isfinite(features).all():
        features = np.where(legal[..., None], features, 0)
        if not np.isfinite(features).all():
            raise BrokenStepError(f'"{FEATURES}" holds NaN or infinity for a legal move')
    return features
