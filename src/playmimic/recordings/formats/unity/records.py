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
from playmimic.recordings.formats.source import DamagedError, NothingThereError
from playmimic.recordings.formats.unity.messages import FIRST_MESSAGE, messages_in, parse
from playmimic.recordings.formats.unity.sensors import read_sensors

_FURTHEST_CHOICE = 255  # past its branch's declared size. Any further is damage.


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
            summary, self._records_due = b"", 0
            with suppress(ValueError, StopIteration):
                summary = next(messages_in(file))
                self._records_due = parse("Summary", summary).records
            file.seek(FIRST_MESSAGE)
            try:
                brain = parse("Brain", next(messages_in(file), b""))
            except ValueError:
                brain = parse("Brain", b"")
            self._start = file.tell()
            # Unity leaves a copy of the summary at the end, also where it recorded nothing.
            if summary and not self._records_due and file.read(2 * len(summary)) == summary:
                raise NothingThereError(f"{path} is empty: Unity recorded no step in it.")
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

    def records(self, advance: Advance | None = None, *, sensors: bool = True) -> Iterator[Record]:
        size, done, first_forms = self.path.stat().st_size, 0, None
        with open_bytes(self.path) as file:
            place = file.seek(self._start)
            try:
                for data in messages_in(file):
                    record = self._read(data, sensors)
                    forms = [(values.shape, values.dtype) for _, values in record.sensors]
                    if forms != (first_forms := first_forms or forms):
                        raise ValueError("its observations are not those of the first")
                    yield record
                    done, place = done + 1, file.tell()
                    if advance:
                        advance(place / size, f"record {done:,}")
                    if done == self._records_due:
                        return
                if done < self._records_due:
                    raise ValueError(f"the file ends, though it should hold {self._records_due:,}")
            except ValueError as error:
                raise DamagedError(
                    f"{self.path} is damaged at record {done + 1:,}, from byte {place:,}: {error}."
                ) from error

    def _read(self, data: bytes, with_sensors: bool) -> Record:
        info, action = _info_and_action(data)
        sensors = read_sensors(info) if with_sensors else []
        is_blank = not (info.sensors or info.oldest_vector or info.oldest_pngs)
        if is_blank or (with_sensors and not sensors):
            raise ValueError("it holds no observation")
        if len(action) not in (0, self.axes + len(self.branches)):
            raise ValueError(f"its action has {len(action)} values")
        for choice, size in zip(action[self.axes :], self.branches, strict=False):
            if choice % 1 or not -_FURTHEST_CHOICE <= choice <= size + _FURTHEST_CHOICE:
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
