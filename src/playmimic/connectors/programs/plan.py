"""A game's TOML file. docs/connecting.md says what each key means."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
)

from playmimic.core.errors import InputError
from playmimic.core.spec import Point
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, shortened

LARGEST_SIDE = 4096
_Amount = Annotated[FiniteFloat, Field(gt=0)]
_Side = Annotated[int, Field(ge=8, le=LARGEST_SIDE)]
_AS_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_Words = Annotated[tuple[str, ...], _AS_LIST]
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class LogPlan(_Table):
    file: str | None = None  # None: what the program prints
    position: re.Pattern[str] | None = None
    score: re.Pattern[str] | None = None
    won: re.Pattern[str] | None = None
    lost: re.Pattern[str] | None = None
    events: dict[str, re.Pattern[str]] = Field(default_factory=dict)

    @field_validator("position", "score")
    @classmethod
    def _must_catch_numbers(cls, pattern: re.Pattern[str], info: Any) -> re.Pattern[str]:
        if pattern.groups < (2 if info.field_name == "position" else 1):
            raise ValueError("it needs a group in (brackets) for each number")
        return pattern


class ProgramPlan(_Table):
    command: tuple[str, ...] = Field(min_length=1)
    defaults: dict[str, Any] = Field(default_factory=dict)  # for the command's {blanks}
    environment: dict[str, str] = Field(default_factory=dict)
    start_seconds: _Amount = 10  # until it shows a window, or connects
    level_picture: str | None = None  # a file
    fatal: re.Pattern[str] | None = None  # a line of its output that counts as a crash

    @field_validator("command", mode="before")
    @classmethod
    def _may_be_one_line(cls, command: Any) -> Any:
        return shlex.split(command.replace("\\", "\\\\")) if isinstance(command, str) else command


class WindowPlan(ProgramPlan):
    rate: Annotated[FiniteFloat, Field(gt=0, le=240)] = 10
    match_seconds: _Amount = 60
    keys: _Words = ()
    mouse: Annotated[tuple[Literal["x", "y"], ...], _AS_LIST] = ()
    gamepad: _Words = ()
    size: tuple[_Side, _Side] = (150, 200)
    title: re.Pattern[str] | None = None
    menus: _Words = ()
    stop_key: str = "F12"
    bounds: tuple[Point, Point] | None = None
    log: LogPlan = LogPlan()


class EnginePlan(ProgramPlan):
    fatal: re.Pattern[str] | None = re.compile("SCRIPT ERROR")  # Godot runs on after one.
    display: bool = True
    restart: bool | None = None  # for each match. None: as the engine says
    match_seconds: _Amount | None = None  # None: as the engine says


_KINDS: dict[str, type[WindowPlan | EnginePlan]] = {"window": WindowPlan, "engine": EnginePlan}


def read_plan(path: Path, options: Mapping[str, Any]) -> WindowPlan | EnginePlan:
    """An option takes the place of a key, or else of {its name} in the command."""
    kind, table = _table_in(path)
    known = _KINDS[kind].model_fields
    table |= {key: value for key, value in options.items() if key in known}
    try:
        plan = _KINDS[kind].model_validate(table)
    except ValidationError as error:
        raise _mistake(path, kind, error) from error
    blanks = {name for word in plan.command for name in _PLACEHOLDER.findall(word)} - {"seed"}
    if unknown := next((key for key in options if key not in {*known, *blanks}), None):
        raise InputError(
            f'{path} has no option "{unknown}" to --set: it is no key of [{kind}], and the command '
            f"has no {{{unknown}}}.{did_you_mean(unknown, [*known, *blanks])}"
        )
    return plan.model_copy(update={"command": filled(plan.command, {**plan.defaults, **options})})


def filled(command: tuple[str, ...], values: Mapping[str, Any]) -> tuple[str, ...]:
    def fill(blank: re.Match[str]) -> str:
        value = values.get(blank[1], blank[0])
        return value if isinstance(value, str) else json.dumps(value)

    return tuple(_PLACEHOLDER.sub(fill, word) for word in command)


def _table_in(path: Path) -> tuple[str, dict[str, Any]]:
    tables = {name.lower(): table for name, table in read_toml(path).items()}
    kinds = [name for name, table in tables.items() if name in _KINDS and isinstance(table, dict)]
    if len(kinds) != 1:
        raise InputError(f"{path} must hold one table, [window] or [engine].")
    if stray := next((name for name in tables if name not in kinds), None):
        raise InputError(f'In {path}, "{stray}" must stand under [{kinds[0]}].')
    return kinds[0], {key.lower().replace("-", "_"): v for key, v in tables[kinds[0]].items()}


def _mistake(path: Path, kind: str, error: ValidationError) -> InputError:
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(part for part in first["loc"] if isinstance(part, str))
    if first["type"] == "extra_forbidden":
        known = LogPlan.model_fields if key.startswith("log.") else _KINDS[kind].model_fields
        guess = did_you_mean(key.rpartition(".")[2], known)
        return InputError(f'{path} has "{key}", which is no key of [{kind}].{guess}')
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return InputError(f'{path} needs "{key}" under [{kind}].')
    problem = (
        first["msg"].removeprefix("Value error, ").replace("Input", "it").replace("tuple", "list")
    )
    return InputError(
        f'In {path}, "{key}" is {shortened(repr(first["input"]), 60)}, but {problem.lower()}.'
    )
