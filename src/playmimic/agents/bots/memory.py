"""The memory that a bot's network may take. A few bytes of ONNX can ask for any amount."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from playmimic.core.limits import LimitError

MOST_WORKING_MEMORY = 1 << 30  # beside its weights
_COPIES_OF_WEIGHTS = 4  # that ONNX Runtime may hold while it loads them
_OUT_OF_MEMORY = "Available memory of", "Failed to allocate", "bad_alloc", "bad allocation"
_cap_lock = threading.Lock()  # Two threads at once would restore each other's cap.


@contextmanager
def shortage_as_limit() -> Iterator[None]:
    """ONNX Runtime has no class of error for running out of memory."""
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
            raise LimitError(
                f"its network asks for more memory than the limit of {MOST_WORKING_MEMORY >> 30} "
                "GiB, or than is free"
            ) from error
        raise


@contextmanager
def capped_for_loading(model_bytes: int) -> Iterator[None]:
    """Loading allocates outside ONNX Runtime's arena, such as for sparse weights."""
    if sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    with _cap_lock:
        soft, hard = process.rlimit(psutil.RLIMIT_DATA)
        cap = process.memory_info().data + MOST_WORKING_MEMORY + _COPIES_OF_WEIGHTS * model_bytes
        process.rlimit(psutil.RLIMIT_DATA, (cap if soft < 0 else min(cap, soft), hard))
        try:
            yield
        finally:
            process.rlimit(psutil.RLIMIT_DATA, (soft, hard))
