"""Progress and remarks, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LOG_LINES = 15
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Advance(Protocol):
    def __call__(self, share: float, detail: str = "") -> None:
        """Say what share of the work, from 0 to 1, is done."""


def remark(text: str) -> None:
    _console.print(text)


@contextmanager
def progress(title: str) -> Iterator[Advance]:
    """A bar in a terminal; in a log, a line now and then."""
    if not _console.is_terminal:
        yield _log_lines(title)
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
    )
    with Progress(*columns, console=_console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1, detail="")
        yield lambda share, detail="": bar.update(task, completed=share, detail=detail)


def _log_lines(title: str) -> Advance:
    remark(f"{title}...")
    last_line = time.monotonic()

    def advance(share: float, detail: str = "") -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            remark(f"{title}: {share:.0%} {detail}".rstrip())

    return advance
