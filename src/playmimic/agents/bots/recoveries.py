"""Getting free as the players did.

A network that sees one moment cannot tell a bump from a minute against the same wall.
"""

from collections.abc import Iterable

import numpy as np
from pydantic import PositiveInt

from playmimic.core.arrays import Bools, Floats
from playmimic.core.stored import Stored


class Recoveries(Stored):
    place: tuple[int, ...]  # the columns of the levels that say where the player is
    crawl: float  # From one decision to the next, a shorter way than this is standing still,
    leap: float  # and a longer one than this is a respawn.
    pushes: tuple[tuple[int, float, float], ...]  # a control, and a range in which it moves one
    patience: PositiveInt  # decisions for which a player keeps trying without getting anywhere
    moves: tuple[tuple[tuple[float, ...], ...], ...]  # by recovery and decision: axes, switches


def is_trying_to_move(pushes: Iterable[tuple[int, float, float]], actions: Floats) -> Bools:
    """Firing or turning on the spot is not trying to get anywhere."""
    pushing = np.zeros(actions.shape[:-1], bool)
    for control, low, high in pushes:
        pushing |= (low <= actions[..., control]) & (actions[..., control] <= high)
    return pushing


class StuckRecovery:
    """For one match. Plays a recovery once the bot has tried in vain for longer than players do."""

    def __init__(self, recoveries: Recoveries, rng: np.random.Generator) -> None:
        self._recoveries, self._rng = recoveries, rng
        self._place: Floats | None = None
        self._in_vain = 0
        self._to_play: list[tuple[float, ...]] = []

    def overrule(self, levels: Floats, action: Floats) -> Floats:
        known = self._recoveries
        place = levels[list(known.place)]
        moved = np.inf if self._place is None else np.linalg.norm(place - self._place)
        self._place = place
        if moved > known.leap:
            self._to_play.clear()
        is_trying = not self._to_play and is_trying_to_move(known.pushes, action)
        self._in_vain = self._in_vain + 1 if is_trying and moved < known.crawl else 0
        if self._in_vain > known.patience:
            self._to_play = list(known.moves[self._rng.integers(len(known.moves))])
        return np.array(self._to_play.pop(0)) if self._to_play else action
