"""The steps that lead from a game's start into play."""

import re
from contextlib import suppress
from typing import NamedTuple

from playmimic.core.errors import InputError
from playmimic.core.pointer import CLICK
from playmimic.core.spec import Point

TAP_SECONDS = 0.15


class MenuStep(NamedTuple):
    seconds: float = 0  # to wait
    until: re.Pattern[str] | None = None  # a line of the log to wait for
    keys: tuple[str, ...] = ()  # to press together
    place: Point | None = None  # of the pointer, as shares of the window


def parse_menu_step(step: str) -> MenuStep:
    verb, _, rest = step.strip().partition(" ")
    with suppress(ValueError, re.error):
        match verb.casefold():
            case "wait" if 0 <= (seconds := float(rest.replace(",", "."))) <= 3600:
                return MenuStep(seconds)
            case "until" if rest:
                return MenuStep(until=re.compile(rest.strip()))
            case "click":
                x, y = map(float, rest.split())
                if 0 <= x <= 1 and 0 <= y <= 1:
                    return MenuStep(keys=(CLICK,), place=(x, y))
            case word if word not in ("wait", "until"):
                return MenuStep(keys=tuple(key.strip() for key in step.split("+")))
    raise InputError(
        f'"{step}" in menus is not a key, "wait SECONDS", "until PATTERN" or "click X Y", '
        "with X and Y from 0 to 1."
    )
