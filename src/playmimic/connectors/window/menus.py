"""The way through a game's menus, which is played before each match."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from playmimic.connectors.window.controls import code_of
from playmimic.connectors.window.desktop import Desktop
from playmimic.core.errors import InputError


class Wait(NamedTuple):
    seconds: float


class Until(NamedTuple):
    line: re.Pattern[str]


class Tap(NamedTuple):
    codes: tuple[int, ...]
    place: tuple[float, float] | None = None  # of the pointer, as shares of the window


MenuStep: TypeAlias = Wait | Until | Tap


def read_menus(steps: Sequence[str], desktop: Desktop) -> list[MenuStep]:
    return [_read(step, desktop) for step in steps]


def _read(step: str, desktop: Desktop) -> MenuStep:
    verb, _, rest = step.strip().partition(" ")
    try:
        match verb.casefold():
            case "wait" if 0 <= float(rest.replace(",", ".")) <= 3600:
                return Wait(float(rest.replace(",", ".")))
            case "until" if rest:
                return Until(re.compile(rest.strip()))
            case "click":
                x, y = map(float, rest.split())
                if 0 <= x <= 1 and 0 <= y <= 1:
                    return Tap((code_of("left click", desktop),), (x, y))
            case word if word not in ("wait", "until"):
                return Tap(tuple(code_of(key.strip(), desktop) for key in step.split("+")))
    except InputError:
        raise
    except (ValueError, re.error):
        pass
    raise InputError(
        f'"{step}" in menus is not a key, "wait SECONDS", "until PATTERN" or "click X Y", '
        "with X and Y from 0 to 1."
    )
