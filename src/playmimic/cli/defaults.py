"""Defaults for options, from playmimic.toml."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from playmimic.core.constants import DEFAULTS_FILE
from playmimic.core.errors import InputError
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean

FILE = Path(DEFAULTS_FILE)
JOBS = "jobs"  # its table of the suite's jobs
_NOT_INHERITED = {"replay": ("game", "set")}  # A match replays in the game that it was played in.


def read_defaults(main: click.Group) -> dict[str, dict[str, Any]]:
    """A key at the top goes to each command that takes it, and one in a [table] to that one."""
    if not FILE.exists():
        return {}
    table = {key: value for key, value in read_toml(FILE).items() if key != JOBS}
    return _defaults(main, table, [], "")


def as_arguments(command: click.Command, table: Mapping[str, Any], title: str) -> list[str]:
    """A table of a command's options, as they would be typed."""
    known, flags, positional = _options(command), [], []
    _refuse_unknown(table, {*known}, f" under [{title}]")
    for key, value in table.items():
        option = known[_spelling(key)]
        typed = _as_typed(key, value, option)
        if not isinstance(option, click.Option):
            positional.append(typed)
        elif option.is_flag:
            flags += [option.opts[0]] * click.BOOL.convert(typed, option, None)
        else:
            flags += [
                f"{option.opts[0]}={each}" for each in (typed if option.multiple else [typed])
            ]
    return [*flags, "--", *positional]


def _defaults(
    command: click.Command, table: dict[str, Any], above: list[tuple[str, Any]], title: str
) -> dict[str, Any]:
    inner = command.commands if isinstance(command, click.Group) else {}
    tables = {name: table.pop(name) for name in inner if isinstance(table.get(name), dict)}
    known, kept = _options(command), _NOT_INHERITED.get(title, ())
    given = [*(pair for pair in above if _spelling(pair[0]) not in kept), *table.items()]
    _refuse_unknown(table, {*inner, *known}, f" under [{title}]" if title else "")
    if inner:
        return {
            name: _defaults(each, tables.get(name, {}), given, f"{title}.{name}".lstrip("."))
            for name, each in inner.items()
        }
    chosen: dict[str, Any] = {}
    for key, value in given:
        if (option := known.get(_spelling(key))) and option.name:
            typed = _as_typed(key, value, option)
            # A table's `set` adds to the one at the top, as --set adds to both.
            earlier = chosen.get(option.name, []) if _spelling(key) == "set" else None
            chosen[option.name] = earlier + typed if earlier else typed
    return chosen


def _options(command: click.Command) -> dict[str, click.Parameter]:
    if isinstance(command, click.Group):
        return dict(pair for each in command.commands.values() for pair in _options(each).items())
    return {_spelling(name): option for option in command.params for name in option.opts}


def _spelling(key: str) -> str:
    return key.strip("- ").lower().replace("_", "-")


def _refuse_unknown(given: Mapping[str, Any], known: set[str], where: str) -> None:
    for key in given:
        if _spelling(key) not in known:
            raise InputError(
                f'{FILE} has "{key}"{where}, which is not an option.' + did_you_mean(key, known)
            )


def _as_typed(key: str, value: Any, option: click.Parameter) -> Any:
    """As text, so that it is checked as on the command line, where 2.5 matches are refused."""
    if _spelling(key) == "set" and isinstance(value, dict):
        return [f"{name}={json.dumps(each, default=str)}" for name, each in value.items()]
    if isinstance(value, dict):
        raise InputError(f'In {FILE}, "{key}" takes a value, not a table.')
    parts = [str(part) for part in (value if isinstance(value, list) else [value])]
    return parts if option.multiple or option.nargs < 0 else ",".join(parts)
