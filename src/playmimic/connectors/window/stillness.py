"""Telling from the picture alone that a player is stuck."""

from collections import deque

import numpy as np

from playmimic.core.arrays import Array, Floats
from playmimic.core.game import MIN_INPUT_SHARE, STILL_VIEW_SECONDS, VIEW_FREED, VIEW_STUCK

_CELLS = 16  # along the longer side
_LITTLE = 0.25  # of the usual change. A weapon sways and a clock ticks, also at a wall.


class Stillness:
    """A view that hardly changes, while the player works the controls."""

    def __init__(self, rate: float) -> None:
        self._second = max(round(rate), 1)
        self._views: deque[Floats] = deque(maxlen=self._second + 1)
        self._changes: deque[float] = deque(maxlen=600)  # in a second of trying
        self._anchor: Floats | None = None
        self._tries: deque[bool] = deque(maxlen=round(STILL_VIEW_SECONDS * rate) or 1)
        self._steps = self._steps_away = 0
        self._is_stuck = False

    def events(self, picture: Array, is_trying: bool) -> list[str]:
        self._views.append(view := _coarse(picture))
        self._tries.append(is_trying)
        self._steps += 1
        if is_trying and not self._is_stuck and self._steps % self._second == 0:
            self._changes.append(float(np.abs(view - self._views[0]).mean()))
        usual = np.quantile(self._changes, 0.9) if self._changes else 0
        is_away = self._anchor is None or np.abs(view - self._anchor).mean() > _LITTLE * usual
        self._steps_away = self._steps_away + 1 if is_away else 0
        if self._is_stuck:
            self._is_stuck = self._steps_away <= self._second
            return [] if self._is_stuck else [VIEW_FREED]
        if is_away:
            self._anchor = view
            self._tries.clear()
        is_long = len(self._tries) == self._tries.maxlen
        self._is_stuck = is_long and sum(self._tries) >= MIN_INPUT_SHARE * len(self._tries)
        return [VIEW_STUCK] if self._is_stuck else []


def _coarse(picture: Array) -> Floats:
    side = max(min(max(picture.shape[:2]) // _CELLS, *picture.shape[:2]), 1)
    rows, columns = (length // side for length in picture.shape[:2])
    cells = picture[: rows * side, : columns * side].reshape(rows, side, columns, side * 3)
    return np.asarray(cells.sum(axis=1, dtype=np.uint32).sum(axis=2) / (3 * side * side))
