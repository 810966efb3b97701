"""What a worker needs of the operating system, above all an end to what its game started."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

if sys.platform == "win32":
    from playmimic.core import windows_processes

SCRATCH = "PLAYMIMIC_SCRATCH"  # In a worker's environment, a folder that is removed after it.
UTF8_OUTPUT = {"PYTHONIOENCODING": "utf-8:backslashreplace"}
"""For a child's environment. Into a file or a pipe, Python on Windows would print a code page."""
_SET_CHILD_SUBREAPER = 36


def start_in_new_group(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
    """Out of the reach of this terminal's Ctrl-C."""
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(command, start_new_session=True, **options)


def start_detached(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
    """So that it outlives this process and its terminal."""
    if sys.platform == "win32":
        flags = subprocess.CREATE_BREAKAWAY_FROM_JOB | subprocess.CREATE_NO_WINDOW
        with suppress(PermissionError):  # A build server's job may forbid it.
            return subprocess.Popen(command, creationflags=flags, **options)
    return start_in_new_group(command, **options)


def become_leader() -> None:
    """In a worker, before it starts anything. On Linux, its process group has done this."""
    if sys.platform == "win32":
        windows_processes.enter_job()
        windows_processes.disable_error_dialogs()


@contextmanager
def appending_to(file: IO[bytes]) -> Iterator[int]:
    """A descriptor for a child, which writes at the file's end even after that was cut short."""
    if sys.platform == "win32":
        descriptor = windows_processes.append_only(file)
    else:
        descriptor = os.dup(file.fileno())
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def kill_process_tree(leader: int) -> None:
    """`leader` heads a process group, which also holds children that have lost their parent."""
    with suppress(psutil.Error):
        process = psutil.Process(leader)
        if leader != os.getpid():
            process.suspend()  # Or it would see its hung game die, and take that for a crash.
        for member in process.children(recursive=True):
            with suppress(psutil.Error):
                member.kill()
        if sys.platform == "win32":  # There the worker's job takes the others along.
            process.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def adopt_orphans() -> None:
    """From now on, a descendant whose parent exits becomes this process's child."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children_and_orphans() -> list[psutil.Process]:
    """With the descendants that have lost their parent, and on Windows all the others too."""
    found = psutil.Process().children()
    if sys.platform == "win32":
        for pid in {*windows_processes.job_members()} - {child.pid for child in found}:
            with suppress(psutil.Error):
                found.append(psutil.Process(pid))
    return found


def watch_exit(pid: int) -> Callable[[], int | None]:
    """Polls the exit status of a process that is no child. On Linux, `reap` has that instead."""
    if sys.platform == "win32":
        with suppress(OSError):
            return windows_processes.ProcessHandle(pid).poll
    return lambda: None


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
