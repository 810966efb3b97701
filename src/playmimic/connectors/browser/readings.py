"""From the values of a game's expressions to a step's reward, ending and `info`."""

import math
import re
from typing import Any

import numpy as np

from playmimic.connectors.browser.config import EVENT
from playmimic.core.arrays import Array

_NUMBER = re.compile(r"NaN|-?Infinity|-?\d+(?:,\d{3})*(?:\.\d+)?")


class Scorekeeper:
    """For one match. An expression gives nothing while its variables do not exist."""

    def __init__(self, first: dict[str, Any], *, can_be_won: bool) -> None:
        self._can_be_won, self._score = can_be_won, number_in(first.get("score")) or 0.0
        self._counts = _counts(first)
        # A title screen may look like an ending, so each counts only once it has been false.
        self._armed = {name for name in ("over", "won") if not first.get(name)}

    def reward(self, values: dict[str, Any]) -> float:
        before, score = self._score, number_in(values.get("score"))
        self._score = before if score is None else score
        return self._score - before

    def ending(self, values: dict[str, Any], *, is_out_of_time: bool) -> tuple[bool, bool | None]:
        """Whether the match is over, and whether it was won."""
        met = {name for name in ("over", "won") if values.get(name)}
        self._armed |= {"over", "won"} - met
        met &= self._armed
        is_told = self._can_be_won and (met or is_out_of_time)
        return bool(met), "won" in met if is_told else None

    def events(self, values: dict[str, Any]) -> list[str]:
        before, self._counts = self._counts, self._counts | _counts(values)
        return [name for name, now in self._counts.items() if now > before.get(name, 0)]


def _counts(values: dict[str, Any]) -> dict[str, float]:
    own = (name for name in values if name.startswith(EVENT))
    return {name.removeprefix(EVENT): number_in(values[name]) or 0 for name in own}


def number_in(value: Any) -> float | None:
    """Also of a text such as "Score: 1,250" or "40px"."""
    if isinstance(value, str):
        return float(found[0].replace(",", "")) if (found := _NUMBER.search(value)) else None
    return float(value) if isinstance(value, int | float) else None


def whereabouts(values: dict[str, Any]) -> dict[str, Any]:
    given, level = values.get("position"), values.get("level")
    position = [*map(number_in, given)] if isinstance(given, list) else []
    return {
        "position": position if len(position) in (2, 3) and None not in position else None,
        "level": None if level in (None, "") else str(level),
    }


def state_of(values: dict[str, Any], length: int) -> Array:
    given = values.get("state")
    numbers = [number_in(each) or 0 for each in (given if isinstance(given, list) else [given])]
    state, largest = np.zeros(length, np.float32), np.finfo(np.float32).max
    state[: len(numbers)] = np.clip(numbers[:length], -largest, largest)
    return state


def is_usable(name: str, value: Any) -> bool:
    if name == "position":
        return whereabouts({name: value})["position"] is not None
    if name == "score":
        return (score := number_in(value)) is not None and not math.isnan(score)
    return value is not None
