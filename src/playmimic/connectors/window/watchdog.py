"""A process that puts the desktop right even if playmimic is killed.

A key that was sent down stays down when its sender dies, and so does a changed mouse setting.
"""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from playmimic.connectors.window.desktop import KeyEvent, open_desktop
from playmimic.core.processes import start_detached

_DETACH = (
    "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=sys.stdin,"
    " creationflags=getattr(subprocess, 'CREATE_NO_WINDOW', 0))"
)


class Watchdog:
    """Told of a change before it is made. When the pipe closes, it undoes what it last heard of."""

    def __init__(self, pipe: IO[bytes] | None = None) -> None:
        self._pipe = pipe  # None where the display closes with the game.

    def tell(self, keys: Iterable[int], acceleration: tuple[int, ...] = ()) -> None:
        """The keys to release, and the user's settings of the mouse to put back."""
        if self._pipe:
            with suppress(OSError):
                self._pipe.write(f"{json.dumps([[*keys], acceleration])}\n".encode())


@contextmanager
def start_watchdog(display: str | None) -> Iterator[Watchdog]:
    # Its starter exits at once, so that it is the child of no process that a kill takes along.
    command = [sys.executable, "-Pc", _DETACH, sys.executable, "-Pm", __name__, display or ""]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with start_detached(command, bufsize=0, stdin=subprocess.PIPE, **silent) as starter:
        starter.wait()
        yield Watchdog(starter.stdin)


def _undo(display: str | None, keys: list[int], acceleration: list[int]) -> None:
    if keys or acceleration:
        with closing(open_desktop(display)) as desktop:
            if acceleration:
                desktop.set_acceleration(tuple(acceleration))
            for code in keys:
                desktop.send(KeyEvent(code, is_down=False))


if __name__ == "__main__":
    for line in deque(sys.stdin, maxlen=1):
        _undo(sys.argv[1] or None, *json.loads(line))
