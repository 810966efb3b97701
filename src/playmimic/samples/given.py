"""Checks of the options and actions that the built-in games are given."""

import math
from collections.abc import Mapping

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError


def check_whole_number(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def check_common_options(match_seconds: float, render_mode: str | None) -> None:
    if type(match_seconds) not in (int, float) or not 0 < match_seconds < math.inf:
        raise InputError(f"match_seconds must be a number above 0, not {match_seconds!r}.")
    if render_mode not in (None, "rgb_array"):
        raise InputError(f'render_mode must be "rgb_array" or None, not {render_mode!r}.')


def read_axis(action: Mapping[str, Array], name: str, low: float = -1, high: float = 1) -> float:
    value = float(action[name][0])
    if math.isnan(value):
        raise ValueError(f'The action\'s "{name}" must be from {low:g} to {high:g}, not NaN.')
    return float(min(max(value, low), high))
