"""How a game that is waiting on purpose, for a window or a person, shows that it has not hung."""

import time
from collections.abc import Callable

_NAP_SECONDS = 0.02


class _Heart:
    beat: Callable[[], None] = staticmethod(lambda: None)  # A worker puts its pulse here.

    def wait(self, seconds: float = _NAP_SECONDS) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.beat()
            time.sleep(min(left, _NAP_SECONDS))


heart = _Heart()
