"""The `[window]` table."""

import re
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from playmimic.connectors.programs.game import MAX_SIDE, Positive, TomlTable
from playmimic.connectors.programs.program import ProgramConfig
from playmimic.core.errors import InputError
from playmimic.core.spec import Point

_Side = Annotated[int, Field(ge=8, le=MAX_SIDE)]
_AS_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_Words = Annotated[tuple[str, ...], _AS_LIST]


class LogConfig(TomlTable, frozen=True):
    file: str | None = None  # None: what the program prints
    position: re.Pattern[str] | None = None
    score: re.Pattern[str] | None = None
    level: re.Pattern[str] | None = None
    won: re.Pattern[str] | None = None
    lost: re.Pattern[str] | None = None
    events: dict[str, re.Pattern[str]] = Field(default_factory=dict)

    @field_validator("position", "score", "level")
    @classmethod
    def _must_have_groups(cls, pattern: re.Pattern[str], info: ValidationInfo) -> re.Pattern[str]:
        if pattern.groups < (2 if info.field_name == "position" else 1):
            raise ValueError("it needs a group in (brackets) for each value")
        return pattern


class WindowConfig(ProgramConfig, frozen=True):
    rate: Annotated[Positive, Field(le=240)] = 10
    match_seconds: Positive = 60
    keys: _Words = ()
    mouse: Annotated[tuple[Literal["x", "y"], ...], _AS_LIST] = ()
    gamepad: _Words = ()
    size: tuple[_Side, _Side] = (150, 200)
    title: re.Pattern[str] | None = None
    menus: _Words = ()
    stop_key: str = "F12"
    bounds: tuple[Point, Point] | None = None
    log: LogConfig = LogConfig()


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
                    return MenuStep(keys=("left click",), place=(x, y))
            case word if word not in ("wait", "until"):
                return MenuStep(keys=tuple(key.strip() for key in step.split("+")))
    raise InputError(
        f'"{step}" in menus is not a key, "wait SECONDS", "until PATTERN" or "click X Y", '
        "with X and Y from 0 to 1."
    )
