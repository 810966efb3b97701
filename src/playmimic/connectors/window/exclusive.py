"""What two copies of a game cannot share, even on displays of their own."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from playmimic.core.errors import WontStartError


@contextmanager
def only_game_with(thing: str) -> Iterator[None]:
    """On this machine. A call whose second worker is refused plays on with its first."""
    name = hashlib.sha256(os.fsencode(thing)).hexdigest()[:16]
    try:
        held = FileLock(Path(tempfile.gettempdir(), f"playmimic-{name}.lock")).acquire(timeout=0)
    except Timeout as error:
        raise WontStartError(f"Another game on this machine is using {thing}.") from error
    with held:
        yield
