"""A battle in a process of its own: starting it, asking it, and telling why it ended."""

import faulthandler
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import threading
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from playmimic.samples.stk.battle import Battle, Outcome, Setup
from playmimic.samples.stk.controls import Controls

_SOFTWARE_DRAWING = {
    "SDL_VIDEODRIVER": "x11",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    # Threads cost more than they give on so small a picture, and anisotropic filtering stalls.
    "LP_NUM_THREADS": "0",
    "MESA_EXTENSION_OVERRIDE": (
        "-GL_EXT_texture_filter_anisotropic -GL_ARB_texture_filter_anisotropic"
    ),
}
_LOG_BYTES = 4000
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


class EngineError(RuntimeError):
    """The engine's process ended in the middle of a match."""


class Engine:
    """Plays one match. A seed repeats only in a fresh process, so the next needs another."""

    def __init__(self, setup: Setup, display: str, home: Path) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._connection, theirs = Pipe()
        with theirs:
            self._connection.send(setup)
            self._process = subprocess.Popen(
                [sys.executable, "-Pu", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env=_environment(display, home),
                start_new_session=True,  # Ctrl-C is the caller's to handle.
            )

    def look(self, draw: bool) -> Outcome:
        return self._ask("look", draw)

    def step(self, controls: Controls | None, draw: bool) -> Outcome:
        return self._ask("step", controls, draw)

    def check(self) -> None:
        if self._process.poll() is not None:
            raise self._failure()

    def close(self) -> None:
        self._process.kill()  # It has nothing to save.
        self._process.wait()
        self._connection.close()
        self._log.close()

    def _ask(self, method: str, *arguments: object) -> Outcome:
        try:
            self._connection.send((method, arguments))
            outcome: Outcome = self._connection.recv()
        except (EOFError, OSError):
            raise self._failure() from None
        return outcome

    def _failure(self) -> EngineError:
        status = self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_BYTES))
        printed = _COLOUR_CODE.sub("", self._log.read().decode(errors="replace")).strip()
        if status < 0:
            how = f"was ended by {signal.Signals(-status).name}."
        else:
            how = f"exited with status {status}: " + printed.rpartition("\n")[2]
        error = EngineError(f"The SuperTuxKart engine {how}")
        error.add_note(f"The last that it printed:\n{printed}")
        return error


def _environment(display: str, home: Path) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("XDG_", "SUPERTUXKART_", "SDL_", "WAYLAND_"))
    }
    return {
        **inherited,
        **_SOFTWARE_DRAWING,
        "DISPLAY": display,
        **{f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "CACHE")},
        # Without this, pystk2 downloads its own copy of the data.
        "SUPERTUXKART_DATADIR": str(home),
        "OPENBLAS_NUM_THREADS": "1",
    }


def _serve(connection: Connection) -> None:
    faulthandler.enable()
    threading.Thread(target=_exit_once_alone, args=(connection,), daemon=True).start()
    battle = Battle(connection.recv())
    while True:
        method, arguments = connection.recv()
        connection.send(getattr(battle, method)(*arguments))


def _exit_once_alone(connection: Connection) -> None:
    """The other end closes however the caller ends, even while the engine hangs."""
    watch = select.poll()
    watch.register(connection, select.POLLHUP)
    watch.poll()
    os._exit(0)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
