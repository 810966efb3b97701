"""What a game's own log tells of a match."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from playmimic.games.programs.plan import LogPlan
from playmimic.games.programs.program import Program

_MOST_BYTES = 1 << 20  # in one step
_MARK_BYTES, _MOST_LINES = 64, 100_000
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Log:
    """Made just before the program starts. What its file holds by then is of an earlier match."""

    def __init__(self, plan: LogPlan, folder: Path) -> None:
        self._plan = plan
        self._tail = _Tail(folder / Path(plan.file).expanduser()) if plan.file else None
        self._position: tuple[float, ...] | None = None
        self._score = 0.0
        self._unread: deque[str] = deque(maxlen=_MOST_LINES)

    def catch_up(self, program: Program) -> None:
        printed = [program.unread.popleft() for _ in range(len(program.unread))]
        self._unread.extend(self._tail.lines() if self._tail else printed)

    def lines(self, program: Program) -> Iterator[str]:
        self.catch_up(program)
        while self._unread:
            yield self._unread.popleft()

    def read(self, lines: Iterator[str]) -> tuple[float, dict[str, Any]]:
        """The reward and the `info` of these lines."""
        plan, before = self._plan, self._score
        info: dict[str, Any] = {"events": []}
        for line in lines:
            self._position = _numbers(plan.position, line, ("x", "y")) or self._position
            (self._score,) = _numbers(plan.score, line, ("score",)) or (self._score,)
            info["events"] += [name for name, sign in plan.events.items() if sign.search(line)]
            for has_won, ending in ((True, plan.won), (False, plan.lost)):
                if ending and ending.search(line):
                    info.setdefault("won", has_won)
        if not plan.events:
            del info["events"]
        return self._score - before, info | {"position": self._position}


def _numbers(
    pattern: re.Pattern[str] | None, line: str, names: tuple[str, ...]
) -> tuple[float, ...] | None:
    if not (found := pattern and pattern.search(line)):
        return None
    groups = [
        found[name] if name in found.groupdict() else found[at] for at, name in enumerate(names, 1)
    ]
    if None in groups:
        return None
    with suppress(ValueError):
        # 1,250 is a likelier score than a place.
        comma = "" if names == ("score",) and _THOUSANDS.fullmatch(groups[0]) else "."
        numbers = tuple(float(group.replace(",", comma)) for group in groups)
        return numbers if abs(sum(numbers)) < float("inf") else None
    return None


class _Tail:
    """Follows a file that the game may add to, empty or make anew."""

    def __init__(self, path: Path) -> None:
        self._path, self._read, self._mark = path, 0, b""
        self._written = 0
        with suppress(OSError), path.open("rb") as file:
            self._read, self._written = file.seek(0, 2), os.fstat(file.fileno()).st_mtime_ns
            file.seek(max(self._read - _MARK_BYTES, 0))
            self._mark = file.read(min(self._read, _MARK_BYTES))

    def lines(self) -> list[str]:
        with suppress(OSError), self._path.open("rb") as file:
            facts = os.fstat(file.fileno())
            # Written to, and no longer: the game has put the same text there again.
            is_anew = self._written not in (0, facts.st_mtime_ns) and facts.st_size <= self._read
            file.seek(self._read - len(self._mark))
            if is_anew or file.read(len(self._mark)) != self._mark:
                self._read, self._mark = file.seek(0), b""
            data = file.read(_MOST_BYTES)
            self._written = 0 if data else self._written  # It is then of this launch.
            whole = data[: data.rfind(b"\n") + 1] or (data if len(data) == _MOST_BYTES else b"")
            self._read, self._mark = self._read + len(whole), (self._mark + whole)[-_MARK_BYTES:]
            return whole.replace(b"\0", b"").decode(errors="replace").splitlines()  # UTF-16 too
        return []
