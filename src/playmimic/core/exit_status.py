"""What an exit status says: minus a signal's number on Linux, or an exception's code on Windows.

The two never overlap, so a cluster may have both.
"""

import signal

CLOSED_AS_HUNG = 0xCFFFFFFF
"""Of a program that Windows ended, when its window had stopped responding and was closed."""

_FIRST_ERROR, _FIRST_NEGATIVE = 0x80000000, 0xF0000000  # No code of Windows begins with an F.
# Each with the signal that Linux sends for the same.
_EXCEPTIONS = {
    0x40010004: ("a debugger or a shutdown", "SIGTERM"),
    0x40000015: ("a fatal exit", "SIGABRT"),
    0x80000001: ("a guard page violation", "SIGSEGV"),
    0x80000002: ("a misaligned access", "SIGBUS"),
    0x80000003: ("a breakpoint", "SIGTRAP"),
    0xC0000005: ("an access violation", "SIGSEGV"),
    0xC0000006: ("an in-page error", "SIGBUS"),
    0xC0000008: ("an invalid handle", "SIGABRT"),
    0xC0000017: ("a lack of memory", "SIGABRT"),
    0xC000001D: ("an illegal instruction", "SIGILL"),
    0xC000008C: ("an index out of bounds", "SIGSEGV"),
    0xC000008E: ("a floating-point division by zero", "SIGFPE"),
    0xC0000090: ("an invalid floating-point operation", "SIGFPE"),
    0xC0000091: ("a floating-point overflow", "SIGFPE"),
    0xC0000093: ("a floating-point underflow", "SIGFPE"),
    0xC0000094: ("an integer division by zero", "SIGFPE"),
    0xC0000095: ("an integer overflow", "SIGFPE"),
    0xC0000096: ("a privileged instruction", "SIGILL"),
    0xC00000FD: ("a stack overflow", "SIGSEGV"),
    0xC000013A: ("Ctrl-C or the closing of its console", "SIGTERM"),
    0xC0000374: ("heap corruption", "SIGABRT"),
    0xC0000409: ("an abort or a stack buffer overrun", "SIGABRT"),
    0xC0000417: ("an invalid argument to the C runtime", "SIGABRT"),
    0xC000041D: ("an unhandled exception in a callback", "SIGABRT"),
    0xC0000420: ("a failed assertion", "SIGABRT"),
    0xC0000602: ("a fail-fast exception", "SIGABRT"),
    0xE0434352: ("an unhandled .NET exception", "SIGABRT"),
    0xE06D7363: ("an unhandled C++ exception", "SIGABRT"),
    CLOSED_AS_HUNG: ("Windows, as it had stopped responding", "SIGKILL"),
}
# The program never ran, so these are faults of the machine or the command.
_LOADER_ERRORS = {
    0xC000007B: "a DLL that is damaged or for another processor",
    0xC0000135: "a missing DLL",
    0xC0000139: "a DLL that lacks a function",
    0xC0000142: "a DLL that failed to start",
    0xC000026B: "a shutdown",
}


def signal_name(status: int | None) -> str | None:
    """Of the signal that ended a process, or that stands for the exception that did."""
    if status in _EXCEPTIONS:
        return _EXCEPTIONS[status][1]
    return next((each.name for each in signal.Signals if each and -each == status), None)


def is_abnormal(status: int) -> bool:
    """Whether a signal or an exception ended a process, which did not exit by itself."""
    is_error = _FIRST_ERROR <= status < _FIRST_NEGATIVE and status not in _LOADER_ERRORS
    return status < 0 or status in _EXCEPTIONS or is_error


def describe_exit(status: int) -> str:
    """Findings' ids are made from this, with its words and a decimal code but no hex number."""
    if status < 0:
        name = signal_name(status)
        return f"was ended by signal {-status}" + (f" ({name})" if name else "")
    if status in _EXCEPTIONS:
        return f"was ended by {_EXCEPTIONS[status][0]} (0x{status:08X})"
    if status in _LOADER_ERRORS:
        return f"was kept from starting by {_LOADER_ERRORS[status]} (0x{status:08X})"
    if is_abnormal(status):
        return f"was ended by exception code {status} (0x{status:08X})"
    return f"exited with status {status - (1 << 32) * (status >= _FIRST_NEGATIVE)}"
