"""A .demo file as a run of records, whichever version of ML-Agents wrote it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.core.arrays import Array, Floats
from playmimic.core.errors import InputError
from playmimic.core.progress import Advance
from playmimic.core.text import open_bytes
from playmimic.formats.source import DamagedError
from playmimic.formats.unity.messages import FIRST_MESSAGE, messages_in, parse
from playmimic.formats.unity.sensors import read_sensors


@dataclass(frozen=True)
class Record:
    sensors: list[tuple[str, Array]]  # by name, which may be empty
    action: Floats  # the axes, then the choices; empty where none was stored
    reward: float  # earned since the record before
    is_done: bool
    is_out_of_time: bool


class DemoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with open_bytes(path) as file:
            self._records_due = 0
            with suppress(ValueError, StopIteration):
                self._records_due = parse("Summary", next(messages_in(file))).records
            file.seek(FIRST_MESSAGE)
            try:
                brain = parse("Brain", next(messages_in(file), b""))
            except ValueError:
                brain = parse("Brain", b"")
            self._start = file.tell()
        self.is_new = bool(brain.actions.axes or brain.actions.branches)
        if self.is_new:
            self.axes, self.branches = brain.actions.axes, list(brain.actions.branches)
        elif brain.old_is_continuous:
            self.axes, self.branches = sum(brain.old_sizes[:1]), []
        else:
            self.axes, self.branches = 0, list(brain.old_sizes)
        is_sane = 0 <= self.axes <= 4096 and min(self.branches, default=1) > 0
        if not (is_sane and (self.axes or self.branches)):
            raise InputError(f"{path} is no Unity demonstration, or its beginning is damaged.")

    def records(self, advance: Advance | None = None) -> Iterator[Record]:
        size, done, first_forms = self.path.stat().st_size, 0, None
        with open_bytes(self.path) as file:
            place = file.seek(self._start)
            try:
                for data in messages_in(file):
                    record = self._read(data)
                    forms = [(values.shape, values.dtype) for _, values in record.sensors]
                    if forms != (first_forms := first_forms or forms):
                        raise ValueError("its observations are not those of the first")
                    yield record
                    done, place = done + 1, file.tell()
                    if advance:
                        advance(place / size, f"record {done:,}")
                    if done == self._records_due:
                        return  # Unity leaves a copy of the summary after the last.
                if done < self._records_due:
                    raise ValueError(f"the file ends, though it should hold {self._records_due:,}")
            except ValueError as error:
                raise DamagedError(
                    f"{self.path} is damaged at record {done + 1:,}, from byte {place:,}: {error}."
                ) from error

    def _read(self, data: bytes) -> Record:
        info, action = _info_and_action(data)
        if not (sensors := read_sensors(info)):
            raise ValueError("it holds no observation")
        if len(action) not in (0, self.axes + len(self.branches)):
            raise ValueError(f"its action has {len(action)} values")
        if not all(map(lambda a, n: a in range(n), action[self.axes :], self.branches)):
            raise ValueError("its action makes a choice that there is not")
        return Record(sensors, np.array(action), info.reward, info.is_done, info.is_out_of_time)


def _info_and_action(data: bytes) -> tuple[Any, list[float]]:
    with suppress(ValueError):
        if (record := parse("Record", data)).info.sensors:
            action = record.action
            return record.info, [*action.axes, *action.choices] or list(action.old)
    # Up to ML-Agents 0.11, the action was part of the observation's message.
    info = parse("Info", data)
    return info, list(info.oldest_action)
