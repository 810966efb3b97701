"""A private X display, for games that can only draw into a window."""

import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from playmimic.core.errors import InputError

_ATTEMPTS = 3
# `read` returns when the pipe closes, which it does however this process ends. The shell gives up
# its standard output, so that the end of that pipe tells of a server that failed to start.
_TETHER = '"$@" & exec >&-; read _; kill $!; wait'


def find_xvfb() -> str:
    path = shutil.which("Xvfb")
    if path is None:
        raise InputError(
            "The program Xvfb is needed for a private display, but is not on PATH: "
            "install it (on Debian and Ubuntu: apt install xvfb)."
        )
    return path


@contextmanager
def private_display(width: int, height: int) -> Iterator[str]:
    """Yields a value for DISPLAY. The server leaves nothing behind, even if Python is killed."""
    program = find_xvfb()
    for _ in range(_ATTEMPTS):
        # Left to choose, Xvfb starts at :0, and can take a desktop's number from under it.
        name = f":{1000 + secrets.randbelow(50_000)}"
        # That leaves Linux's abstract socket, which has no file; -displayfd drops the lock file.
        sockets = ["-nolisten", "tcp", "-nolisten", "unix", "-displayfd", "1"]
        # Without -noreset the server restarts when its last client leaves, and refuses the next.
        screen = ["-noreset", "-screen", "0", f"{width}x{height}x24"]
        with (
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "playmimic-display", program, name, *sockets, *screen],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            ) as tether,
        ):
            assert tether.stdout
            if tether.stdout.readline():
                try:
                    yield name
                finally:
                    # A line, since a forked copy of this process may hold the pipe open.
                    tether.communicate(b"\n")
                return
            log.seek(0)
            printed = " ".join(log.read().decode(errors="replace").split())
    raise InputError(f"Xvfb did not start. It said: {printed[-300:]}")
