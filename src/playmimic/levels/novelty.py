"""Whether a level puts a bot into situations that its recordings never showed."""

import numpy as np

from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.core.arrays import Floats

_MARGIN = 0.25  # of the recorded range


def unlike_recordings(situation: Floats | None, bot: MoveManifest | None) -> str | None:
    """A phrase on the feature that is furthest outside its range over the recorded levels."""
    if situation is None or bot is None or bot.familiar is None:
        return None
    lows, highs = np.array(bot.familiar.lows), np.array(bot.familiar.highs)
    room = highs - lows + 1e-6 * (np.abs(highs) + np.abs(lows)) + 1e-12
    beyond = np.maximum(lows - situation, situation - highs) / room
    if beyond[worst := int(beyond.argmax())] <= _MARGIN:
        return None
    return (
        f'"{bot.names[worst]}" averages {situation[worst]:.2g} here, and '
        f"{lows[worst]:.2g} to {highs[worst]:.2g} in the recorded levels"
    )
