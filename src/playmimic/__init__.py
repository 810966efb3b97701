"""Automated game playtesting by bots that learn from recordings of people."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playmimic.agents.bots.bot import load_bot
    from playmimic.core.errors import InputError
    from playmimic.recordings.folder import load
    from playmimic.recordings.recorder import Recorder

__all__ = ["InputError", "Recorder", "load", "load_bot"]

_HOMES = {
    "InputError": "core.errors",
    "Recorder": "recordings.recorder",
    "load": "recordings.folder",
    "load_bot": "agents.bots.bot",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'playmimic' has no attribute {name!r}")
    return getattr(import_module(f"playmimic.{_HOMES[name]}"), name)
