"""Compiling with Numba, so that only the first start is slow."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing here allocates, and counting references to arrays would slow both compiling and play.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """For a function that Python calls."""
    # Numba's cache goes by this name, and would miss a change to a helper in another file.
    function.__qualname__ += f"_{_edition(Path(function.__code__.co_filename).parent):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither this folder nor the user's cache can be written to.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """For a function that compiled code calls. Without a wrapper for Python it compiles sooner."""
    return register_jitable(**_OPTIONS)(function)


@cache
def _edition(game: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(game.glob("*.py")))))
