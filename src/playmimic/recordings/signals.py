"""Named values beside a match's steps, such as a log line, the cost of a step or the level.

A step stores only how its signals differ from those of the step before, so a value that repeats
costs nothing.
"""

import json
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from playmimic.core.limits import check_limit

MAX_SIGNALS = 256  # names in one match
MAX_SIGNAL_LENGTH = 1 << 16  # characters of a text
_Value = float | str | None  # None where a step lacks the signal


class SignalEncoder:
    def __init__(self) -> None:
        self._last: dict[str, _Value] = {}
        self._given: Mapping[str, float | str] = {}

    def encode(self, signals: Mapping[str, float | str]) -> bytes | None:
        """Call it once for each row, in order. None where nothing has changed."""
        if signals == self._given:
            return None
        self._given = dict(signals)
        now: dict[str, _Value] = dict.fromkeys(self._last)
        for name, value in signals.items():
            if name in now or len(now) < MAX_SIGNALS:
                now[name] = value[:MAX_SIGNAL_LENGTH] if isinstance(value, str) else float(value)
            else:  # A person's match is too dear to stop for that.
                warnings.warn(f"Only {MAX_SIGNALS} signals of a match are kept.", stacklevel=1)
        changes = {name: value for name, value in now.items() if value != self._last.get(name)}
        self._last = now
        if not changes:
            return None
        data = json.dumps(changes, separators=(",", ":")).encode()
        return _crc(data) + data


@dataclass(frozen=True)
class Signals:
    """A match's signals. Rows count as in its `Track`; a name that it lacks has no rows."""

    _changes: dict[str, list[tuple[int, _Value]]]  # by row of the file
    rows: range  # those of the file that the match is made of

    @classmethod
    def decode(cls, blobs: Iterable[tuple[int, bytes]], rows: int) -> Self:
        """Raises ValueError where one is damaged."""
        changes: dict[str, list[tuple[int, _Value]]] = {}
        for row, blob in blobs:
            if blob[:4] != _crc(blob[4:]):
                raise ValueError(f"the signals of step {row} fail their checksum")
            for name, value in dict(json.loads(blob[4:], parse_int=float)).items():
                if isinstance(value, str):
                    check_limit(MAX_SIGNAL_LENGTH, len(value), "characters", "a signal")
                changes.setdefault(name, []).append((row, value))
            check_limit(MAX_SIGNALS, len(changes), "signals")
        return cls(changes, range(rows))

    @property
    def names(self) -> list[str]:
        return [name for name in self._changes if any(self._spans(name))]

    def spans(self, name: str) -> list[tuple[range, str]]:
        """Each text of this name, with the rows that it lasts for."""
        return [(rows, value) for rows, value in self._spans(name) if isinstance(value, str)]

    def numbers(self, name: str) -> dict[int, float]:
        """The value in each row that has a number of this name."""
        return {row: value for row, value in self._values(name) if isinstance(value, float)}

    def texts(self, name: str) -> dict[int, str]:
        """The value in each row that has a text of this name."""
        return {row: value for row, value in self._values(name) if isinstance(value, str)}

    def _values(self, name: str) -> Iterator[tuple[int, float | str]]:
        return ((row, value) for rows, value in self._spans(name) for row in rows)

    def _spans(self, name: str) -> Iterator[tuple[range, float | str]]:
        first, end = self.rows.start, self.rows.stop
        for (start, value), (stop, _) in pairwise([*self._changes.get(name, ()), (end, None)]):
            rows = range(max(start, first) - first, min(stop, end) - first)
            if rows and value is not None:
                yield rows, value


def _crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")
