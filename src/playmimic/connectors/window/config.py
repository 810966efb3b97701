"""The `[window]` table."""

import re
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from playmimic.connectors.programs.game import AS_LIST, ScreenConfig, TomlTable, Words
from playmimic.connectors.programs.program import ProgramConfig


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


class WindowConfig(ProgramConfig, ScreenConfig, frozen=True):
    keys: Words = ()
    mouse: Annotated[tuple[Literal["x", "y"], ...], AS_LIST] = ()
    pointer: bool = False
    gamepad: Words = ()
    title: re.Pattern[str] | None = None
    log: LogConfig = LogConfig()
