"""A small process that lets go of the bot's keys, even if playmimic itself is killed.

A key that was sent down stays down when its sender dies. The keeper belongs to no process that a
kill would take along, reads which keys are down, and releases them when its pipe closes.
"""

import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress

from playmimic.connectors.window.desktop import Press, open_desktop


class Keeper:
    def __init__(self, display: str | None) -> None:
        command = [sys.executable, "-P", "-m", __name__, "leave", display or ""]
        starter = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        assert starter.stdin
        self._pipe = starter.stdin
        starter.wait()

    def mind(self, codes: Collection[int]) -> None:
        with suppress(OSError):
            self._pipe.write(f"{' '.join(map(str, codes))}\n".encode())
            self._pipe.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._pipe.close()


def _keep(display: str | None) -> None:
    codes: list[str] = []
    for line in sys.stdin:
        codes = line.split()
    if codes:
        desktop = open_desktop(display)
        for code in codes:
            desktop.send(Press(int(code), is_down=False))
        desktop.close()


if __name__ == "__main__":
    if sys.argv[1] == "leave":
        again = [
            sys.executable,
            "-P",
            "-m",
            "playmimic.connectors.window.keeper",
            "stay",
            sys.argv[2],
        ]
        subprocess.Popen(again, stdin=sys.stdin)
    else:
        _keep(sys.argv[2] or None)
