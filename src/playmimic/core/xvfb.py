"""A private X display, for games that can only draw into a window."""

import math
import os
import secrets
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from playmimic.core.errors import InputError

_ATTEMPTS = 3
_SCHEME = b"MIT-MAGIC-COOKIE-1"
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
    """Yields a value for DISPLAY, which no other user of this machine can connect to.

    The server leaves nothing behind, even if Python is killed.
    """
    program, cookie = find_xvfb(), secrets.token_bytes(16)
    for _ in range(_ATTEMPTS):
        # Left to choose, Xvfb starts at :0, and can take a desktop's number from under it.
        name = f":{1000 + secrets.randbelow(50_000)}"
        # That leaves Linux's abstract socket, which has no file; -displayfd drops the lock file.
        options = [name, "-nolisten", "tcp", "-nolisten", "unix", "-displayfd", "1"]
        # Without -noreset the server restarts when its last client leaves, and refuses the next.
        options += ["-noreset", "-screen", "0", f"{width}x{height}x24"]
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile(buffering=0) as authority:
            # An entry of an .Xauthority file: for any address and display, a scheme and a cookie.
            authority.write(struct.pack(">4H18sH16s", 0xFFFF, 0, 0, 18, _SCHEME, 16, cookie))
            options += ["-auth", f"/dev/fd/{authority.fileno()}"]
            with subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "playmimic-display", program, *options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                pass_fds=[authority.fileno()],
                start_new_session=True,
            ) as tether:
                if tether.stdout and tether.stdout.readline():
                    try:
                        _admit_this_user(name, cookie)
                        yield name
                    finally:
                        # A line, since a forked copy of this process may hold the pipe open.
                        tether.communicate(b"\n")
                    return
            log.seek(0)
            printed = " ".join(log.read().decode(errors="replace").split())
    raise InputError(f"Xvfb did not start. It said: {printed[-300:]}")


def _admit_this_user(display: str, cookie: bytes) -> None:
    """As `xhost +si:localuser:#UID` does, so that no game has to be handed the cookie."""
    if sys.platform != "linux":
        raise InputError("A private display needs Linux.")
    user = b"localuser\0#%d" % os.geteuid()
    setup = struct.pack("<cx4H2x20s16s", b"l", 11, 0, len(_SCHEME), len(cookie), _SCHEME, cookie)
    # The request ChangeHosts (109), of 2 words and an address of the server-interpreted family (5).
    words = math.ceil(len(user) / 4)
    change_hosts = struct.pack(f"<BxHBxH{4 * words}s", 109, 2 + words, 5, len(user), user)
    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as replies:
        server.connect(f"\0/tmp/.X11-unix/X{display[1:]}")
        server.sendall(setup + change_hosts)
        server.shutdown(socket.SHUT_WR)
        replies.read()  # It hangs up once it has done so.
