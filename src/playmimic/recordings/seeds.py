"""The seeds that recorders in one folder are playing, so that no two pick the same."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

_CLAIM = re.compile(r"\.seeds-(\d+)-(\d+)-([\w-]+)")


class Claim(NamedTuple):
    batch: str
    seeds: range


@contextmanager
def live_claims(folder: Path) -> Iterator[list[Claim]]:
    """No other recorder makes one during the block."""
    with _lock(folder / ".seeds"):
        claims = []
        for path in folder.glob(".seeds-*"):
            if (parts := _CLAIM.fullmatch(path.name)) and _is_held(path):
                claims.append(Claim(parts[3], range(int(parts[1]), int(parts[2]))))
        yield claims


def stake(folder: Path, claim: Claim, until: ExitStack) -> None:
    """Call it within `live_claims`. A claim is a lock, so it also ends with a killed recorder."""
    path = folder / f".seeds-{claim.seeds.start}-{claim.seeds.stop}-{claim.batch}"
    until.enter_context(_lock(path))


def _is_held(path: Path) -> bool:
    with suppress(Timeout), _lock(path, timeout=0):
        return False
    return True


@contextmanager
def _lock(path: Path, timeout: float = -1) -> Iterator[None]:
    """Every tester who shares the folder can take it, and it leaves no file."""
    with FileLock(path, timeout, mode=0o666, thread_local=False):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, releasing it does this.
                path.unlink()
