"""What a match's `info` can be made of from outside: the game's log, or else its picture."""

import math
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from playmimic.connectors.window.config import LogConfig
from playmimic.core.arrays import Array, Floats
from playmimic.core.game import MIN_INPUT_SHARE, STILL_VIEW_SECONDS, VIEW_FREED, VIEW_STUCK

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_CELLS = 16  # along a picture's longer side
_LITTLE = 0.25  # of the usual change. A weapon sways and a clock ticks, also at a wall.


class LogMonitor:
    def __init__(self, config: LogConfig) -> None:
        self._config, self._score = config, 0.0
        self._position: tuple[float, ...] | None = None
        self._level: str | None = None
        has_height = config.position and "height" in config.position.groupindex
        self._axes = ("x", "y", "height") if has_height else ("x", "y")

    def read(self, lines: Iterable[str]) -> tuple[float, dict[str, Any]]:
        """The reward and the `info` of these lines."""
        config, before = self._config, self._score
        info: dict[str, Any] = {"events": []} if config.events else {}
        for line in lines:
            self._position = _numbers(config.position, line, *self._axes) or self._position
            (self._score,) = _numbers(config.score, line, "score") or (self._score,)
            if config.level and (named := config.level.search(line)):
                self._level = named[config.level.groupindex.get("level", 1)]
            if config.events:
                info["events"] += [name for name, at in config.events.items() if at.search(line)]
            for has_won, ending in ((True, config.won), (False, config.lost)):
                if ending and ending.search(line):
                    info.setdefault("won", has_won)
        return self._score - before, info | {"position": self._position, "level": self._level}


def _numbers(pattern: re.Pattern[str] | None, line: str, *names: str) -> tuple[float, ...]:
    """From the groups of these names, or else from the first ones."""
    if pattern and (found := pattern.search(line)):
        groups = [found[pattern.groupindex.get(name, at)] or "" for at, name in enumerate(names, 1)]
        # 1,250 is a likelier score than a place.
        comma = "" if names == ("score",) and _THOUSANDS.fullmatch(groups[0]) else "."
        with suppress(ValueError):
            numbers = tuple(float(group.replace(",", comma)) for group in groups)
            return numbers if math.isfinite(sum(numbers)) else ()
    return ()


class ViewMonitor:
    """A player is stuck when the view hardly changes, though they work the controls."""

    def __init__(self, rate: float) -> None:
        self._second = max(round(rate), 1)
        self._views: deque[Floats] = deque(maxlen=self._second + 1)
        self._changes: deque[float] = deque(maxlen=600)  # in a second of trying
        self._anchor: Floats | None = None
        self._tries: deque[bool] = deque(maxlen=round(STILL_VIEW_SECONDS * rate) or 1)
        self._steps = self._steps_away = 0
        self._is_stuck = False

    def events(self, picture: Array, is_trying: bool) -> list[str]:
        self._views.append(view := _downsample(picture))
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


def _downsample(picture: Array) -> Floats:
    side = max(min(max(picture.shape[:2]) // _CELLS, *picture.shape[:2]), 1)
    rows, columns = (length // side for length in picture.shape[:2])
    cells = picture[: rows * side, : columns * side].reshape(rows, side, columns, side * 3)
    return np.asarray(cells.sum(axis=1, dtype=np.uint32).sum(axis=2) / (3 * side * side))
