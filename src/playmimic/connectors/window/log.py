"""What a game's own log tells of a match."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from playmimic.connectors.programs.plan import LogPlan

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Log:
    def __init__(self, plan: LogPlan) -> None:
        self._plan = plan
        self._position: tuple[float, ...] | None = None
        self._score = 0.0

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
