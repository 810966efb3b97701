"""Numba for the games' inner loops. Without it, the same code gives the same matches."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from playmimic.samples import HAS_NUMBA

if HAS_NUMBA:
    import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code reads any record's fields as attributes. Plain Python needs the slower np.record.
RECORD = np.void if HAS_NUMBA else np.record
# Nothing here allocates, and counting references to arrays would slow both compiling and play.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def jit(function: Function) -> Function:
    """For a function that Python calls."""
    if not HAS_NUMBA:
        return np.errstate(all="ignore")(function)  # Compiled code divides by 0 in silence.
    # Numba's cache goes by this name, and would miss a change to a callee in another file.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither this folder nor the user's cache can be written to.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def jitable(function: Function) -> Function:
    """For a function that compiled code calls. Without a wrapper for Python it compiles sooner."""
    return numba.extending.register_jitable(**_OPTIONS)(function) if HAS_NUMBA else function


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))
