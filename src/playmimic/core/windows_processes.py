"""Windows has no process groups to kill, and no parent to adopt orphans. A job object does both."""

import _winapi
import ctypes
import msvcrt
import os
import sys
import weakref
from ctypes import c_size_t, wintypes
from typing import IO

assert sys.platform == "win32"  # for the type checker

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_NO_ERROR_DIALOGS = 0x1 | 0x2  # SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX
_KILL_ON_CLOSE, _BREAKAWAY_OK = 0x2000, 0x800
_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9  # kinds of information about a job
_APPEND_DATA, _READ_ATTRIBUTES, _QUERY_LIMITED_INFORMATION = 0x4, 0x80, 0x1000
_MAX_PROCESSES = 1024
_job = wintypes.HANDLE()


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", c_size_t),
        ("priorities", wintypes.DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", c_size_t * 4),
    )


class _ProcessIds(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST"""

    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", c_size_t * _MAX_PROCESSES),
    )


def enter_job() -> None:
    """All that this process starts will end with it, since it holds the job's only handle."""
    _job.value = _kernel.CreateJobObjectW(None, None)
    limits = _Limits(flags=_KILL_ON_CLOSE | _BREAKAWAY_OK)
    size = ctypes.sizeof(limits)
    _kernel.SetInformationJobObject(_job, _EXTENDED_LIMITS, ctypes.byref(limits), size)
    _kernel.AssignProcessToJobObject(_job, wintypes.HANDLE(_winapi.GetCurrentProcess()))


def job_members() -> list[int]:
    """The ids of the other processes in the job that this one has entered, if it has."""
    found = _ProcessIds()
    if _job:
        size = ctypes.sizeof(found)
        _kernel.QueryInformationJobObject(_job, _PROCESS_ID_LIST, ctypes.byref(found), size, None)
    return [pid for pid in found.ids[: found.listed] if pid != os.getpid()]


def disable_error_dialogs() -> None:
    """Children inherit this. Behind "has stopped working", a crash would look like a hang."""
    _kernel.SetErrorMode(_kernel.GetErrorMode() | _NO_ERROR_DIALOGS)


def append_only(file: IO[bytes]) -> int:
    """A descriptor whose every write goes to the end, even in a child. Mode "a" only seeks."""
    own, handle = _winapi.GetCurrentProcess(), msvcrt.get_osfhandle(file.fileno())
    access = _APPEND_DATA | _READ_ATTRIBUTES | _winapi.SYNCHRONIZE
    copy = _winapi.DuplicateHandle(own, handle, own, access, False)
    return msvcrt.open_osfhandle(copy, os.O_NOINHERIT)


class ProcessHandle:
    """Windows keeps an exit status for as long as anyone has the process open."""

    def __init__(self, pid: int) -> None:
        self._handle = _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)
        weakref.finalize(self, _winapi.CloseHandle, self._handle)

    def poll(self) -> int | None:
        status = _winapi.GetExitCodeProcess(self._handle)
        return None if status == _winapi.STILL_ACTIVE else status
