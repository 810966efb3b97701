"""What a worker needs of the operating system, above all an end to what its game started."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from typing import IO

import psutil

SCRATCH = "PLAYMIMIC_SCRATCH"  # In a worker's environment, a folder that is removed after it.
_SET_CHILD_SUBREAPER = 36


def kill_process_tree(leader: int) -> None:
    """`leader` heads a process group, which also holds children that have lost their parent."""
    with suppress(psutil.Error):
        process = psutil.Process(leader)
        if leader != os.getpid():
            process.suspend()  # Or it would see its hung game die, and take that for a crash.
        for member in process.children(recursive=True):
            with suppress(psutil.Error):
                member.kill()
        if not hasattr(os, "killpg"):
            process.kill()
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def adopt_orphans() -> None:
    """From now on, a descendant whose parent exits becomes this process's child."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap(process: psutil.Process) -> int | None:
    """The exit status of an adopted child that has ended."""
    with suppress(psutil.Error):
        if process.status() == psutil.STATUS_ZOMBIE:
            return process.wait(0)
    return None


def widen_pipe(pipe: IO[bytes]) -> None:
    """A picture in 64 kB pieces waits for a core a dozen times, which a busy machine makes slow."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def signal_name(status: int | None) -> str | None:
    """Of the signal that ended a process, if one did."""
    return next((each.name for each in signal.Signals if -each == status), None)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    name = signal_name(status)
    return f"was ended by signal {-status}" + (f" ({name})" if name else "")
