"""Where a program's window opens: before the user, or on a display of its own."""

import os
import sys
from contextlib import ExitStack
from enum import Enum, auto

from playmimic.core.xvfb import private_display

_PRIVATE_SIZE = 1920, 1080


class Company(Enum):
    PERSON = auto()  # plays or watches
    NONE = auto()
    OTHER_WORKERS = auto()


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY")) or is_wayland()


def environment_for(company: Company, stack: ExitStack) -> tuple[dict[str, str], bool]:
    """A program's environment, and whether its display is private. `stack` closes that."""
    environment = dict(os.environ)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        if environment.get(name) == "1":  # That is meant for the worker, and not for the game.
            del environment[name]
    is_hidden = company is Company.OTHER_WORKERS or (company is Company.NONE and is_wayland())
    if sys.platform != "linux" or (has_screen() and not is_hidden):
        return environment, False
    environment.pop("WAYLAND_DISPLAY", None)
    environment.setdefault("SDL_AUDIODRIVER", "dummy")
    display = stack.enter_context(private_display(*_PRIVATE_SIZE))
    return environment | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}, True
