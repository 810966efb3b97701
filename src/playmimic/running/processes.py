"""Ending a worker together with every process that its game started."""

import os
import signal
from contextlib import suppress

import psutil


def end_family(leader: int) -> None:
    """`leader` heads a process group, which also holds children that have lost their parent."""
    with suppress(psutil.Error):
        process = psutil.Process(leader)
        for member in process.children(recursive=True):
            with suppress(psutil.Error):
                member.kill()
        if not hasattr(os, "killpg"):
            process.kill()
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def how_it_ended(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    with suppress(ValueError):
        return f"was ended by signal {-status} ({signal.Signals(-status).name})"
    return f"was ended by signal {-status}"
