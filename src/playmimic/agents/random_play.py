"""Random actions, each held for a moment: enough to try any game."""

from typing import Any

import numpy as np

from playmimic.core.controls import MASK, Controls
from playmimic.core.game import Act, FrameSkip, Player
from playmimic.core.spec import Spec, join

_MEAN_HOLD_SECONDS = 0.4


def random_player(spec: Spec) -> Player:
    controls = Controls(spec)
    low, high = controls.finite_ranges
    mean_hold = 1.0 if spec.turn_based else _MEAN_HOLD_SECONDS * spec.nominal_rate

    def start(seed: int) -> Act:
        # The game gets the same seed, and must not share a stream with its player.
        rng = np.random.default_rng([seed, 1])
        axes, switches = rng.uniform(low, high), rng.integers(controls.option_counts)

        def act(observation: Any, info: dict[str, Any]) -> Any:
            nonlocal axes, switches
            change = rng.random() * mean_hold < 1
            if change:
                axes, switches = rng.uniform(low, high), rng.integers(controls.option_counts)
            if controls.is_masked:
                legal = np.flatnonzero(observation[MASK])
                if legal.size and (change or switches[0] not in legal):
                    switches = rng.choice(legal, 1)
            return join(spec.action, controls.assemble(axes, switches))

        return FrameSkip(act, every=0)

    return start
