"""From a game's TOML file to a Gymnasium environment. The file's one table names the connector."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.engine.game import EngineConfig, EngineGame
from playmimic.connectors.programs.game import ProgramGame, SharedWith
from playmimic.connectors.programs.program import PLACEHOLDER
from playmimic.connectors.window.config import WindowConfig
from playmimic.connectors.window.game import WindowGame
from playmimic.core.errors import InputError, needs_extra
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, shortened


def _browser_game(config: BrowserConfig, folder: Path, shared_with: SharedWith) -> ProgramGame:
    with needs_extra("browser", "A [browser] game"):
        from playmimic.connectors.browser.game import BrowserGame
    return BrowserGame(config, folder, shared_with)


CONNECTORS: dict[str, tuple[Any, Callable[..., ProgramGame]]] = {
    "window": (WindowConfig, WindowGame),
    "engine": (EngineConfig, EngineGame),
    "browser": (BrowserConfig, _browser_game),
}


def open_program(path: Path, options: Mapping[str, Any], shared_with: SharedWith) -> ProgramGame:
    config = read_config(path, options)
    connector = next(opens for table, opens in CONNECTORS.values() if type(config) is table)
    return connector(config, path.absolute().parent, shared_with)


def read_config(path: Path, options: Mapping[str, Any]) -> Any:
    """An option takes the place of a key, or else of {its name} in the command."""
    kind, table = _read_table(path)
    model, _ = CONNECTORS[kind]
    table |= {key: value for key, value in options.items() if key in model.model_fields}
    try:
        config = model.model_validate(table, context=options)
    except ValidationError as error:
        raise InputError(_explain(error, path, kind)) from error
    known = {*model.model_fields, *PLACEHOLDER.findall(str(table.get("command")))} - {"seed"}
    if unknown := next((key for key in options if key not in known), None):
        raise InputError(
            f'{path} has no option "{unknown}" to --set: it is no key of [{kind}], and the command '
            f"has no {{{unknown}}}.{did_you_mean(unknown, known)}"
        )
    return config


def _read_table(path: Path) -> tuple[str, dict[str, Any]]:
    tables = {name.lower(): table for name, table in read_toml(path).items()}
    kinds = [name for name in CONNECTORS if isinstance(tables.get(name), dict)]
    if len(kinds) != 1:
        raise InputError(f"{path} must hold one table, [{'] or ['.join(CONNECTORS)}].")
    if stray := next((name for name in tables if name not in kinds), None):
        raise InputError(f'In {path}, "{stray}" must stand under [{kinds[0]}].')
    return kinds[0], {key.lower().replace("-", "_"): v for key, v in tables[kinds[0]].items()}


def _explain(error: ValidationError, path: Path, kind: str) -> str:
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    names = [part for part in first["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if first["type"] == "extra_forbidden":
        model, _ = CONNECTORS[kind]
        for name in names[:-1]:
            model = model.model_fields[name].annotation
        guess = did_you_mean(names[-1], model.model_fields)
        return f'{path} has "{key}", which is no key of [{kind}].{guess}'
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return f'{path} needs "{key}" under [{kind}].'
    problem = first["msg"].removeprefix("Value error, ").replace("Input", "it").lower()
    given = shortened(repr(first["input"]), 60)
    return f'In {path}, "{key}" is {given}, but {problem.replace("tuple", "list")}.'
