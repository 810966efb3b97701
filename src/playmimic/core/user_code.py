"""Loading a name from a user's Python file."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from playmimic.core.errors import InputError, WontStartError, describe
from playmimic.core.words import did_you_mean


def names_program(text: str) -> bool:
    return text.lower().endswith(".toml")


def file_named_by(text: str) -> Path | None:
    """The user's file in a GAME or a PLAYER, if there is one."""
    if names_python_file(text):
        return Path(text.rpartition(":")[0])
    return Path(text) if names_program(text) else None


def names_python_file(text: str) -> bool:
    return text.endswith(".py") or ".py:" in text


def file_and_name(text: str) -> tuple[Path, str]:
    """The parts of `FILE.py:NAME`."""
    if text.endswith(".py"):
        raise InputError(f"Say which function or class of {text} to use: {text}:NAME.")
    file, _, name = text.rpartition(":")
    return Path(file), name


def load_callable(file: Path, name: str) -> Callable[..., Any]:
    module = import_file(file)
    found: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(found):
        raise InputError(
            f'{file} has no function or class "{name}".{did_you_mean(name, vars(module))}'
        )
    return found


def import_file(file: Path) -> ModuleType:
    if not file.is_file():
        neighbours = (each.name for each in file.parent.glob("*.py"))
        raise InputError(f"The file {file} does not exist.{did_you_mean(file.name, neighbours)}")
    path = file.resolve()
    # As under `python FILE.py`, the file can import its neighbours.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    name = path.stem
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_" + hashlib.sha256(bytes(path)).hexdigest()[:8]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise WontStartError(f"{file} failed to load: {describe(error)}") from error
    return module
