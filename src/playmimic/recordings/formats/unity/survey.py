"""A first pass over a .demo file, for what it does not say of itself."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np

from playmimic.core.arrays import Array, Floats
from playmimic.recordings.formats.source import DamagedError, NothingThereError
from playmimic.recordings.formats.unity.records import DemoFile, Record

Timing: TypeAlias = Literal["same", "next"]
"""Which record holds the action that was taken on a record's observation."""

_SAMPLED_RECORDS, _SAMPLED_VALUES = 3000, 300
_CLEARLY, _UNLIKELY = 3, 0.05


class _Ends:
    """How the records round the end of each match go together."""

    def __init__(self) -> None:
        self.start_at_rest = True
        self._repeats: dict[bool, list[bool]] = {False: [], True: []}  # by whether after an end
        self._change_before = self._change_after = self._change_to_end = 0.0

    def add(self, before: Record, record: Record) -> None:
        self._repeats[before.is_done].append(np.array_equal(before.action, record.action))
        if before.is_done:
            self.start_at_rest &= not record.action.any()
            self._change_before += self._change_to_end
            self._change_after += _change(before, record)
        if record.is_done:
            self._change_to_end = _change(before, record)

    @property
    def precede_the_reset(self) -> bool:
        """A reset makes the observation leap, and gives the player no time for a new action."""
        within, across = self._repeats[False], self._repeats[True]
        if not all(across):
            return self._change_after > _CLEARLY * self._change_before
        by_chance = (sum(within) / max(len(within), 1)) ** len(across)
        return by_chance < _UNLIKELY or self._change_after > self._change_before


def _change(before: Record, after: Record) -> float:
    pairs = zip(before.sensors, after.sensors, strict=True)
    return sum(float(np.nansum(np.abs(new.astype(float) - old))) for (_, old), (_, new) in pairs)


class Survey:
    def __init__(self, demo: DemoFile, records: Iterator[Record]) -> None:
        if (first := next(records, None)) is None:
            raise NothingThereError(f"{demo.path} is empty: Unity recorded no step in it.")
        self._demo, self.first = demo, first
        self.is_picture = [_is_picture(values) for _, values in first.sensors]
        self.reach = 1.0  # of the axes
        self._last, self._ends = first, _Ends()
        self._seen: list[Floats] = []
        self._done: list[Floats] = []
        self._note(first)
        with suppress(DamagedError):  # The import meets it again, and keeps what it can.
            for record in records:
                self._ends.add(self._last, record)
                self._note(record)

    @property
    def ends_show_the_next_start(self) -> bool:
        """Older versions reset the agent first. The newest clear its action after the end."""
        clears_actions = self._ends.start_at_rest and self._last.action.size
        return not (self._demo.is_new or clears_actions or self.keeps_actions)

    @property
    def keeps_actions(self) -> bool:
        """Round package 1.0, an end precedes the reset, and its action stays for the next start."""
        if self._demo.is_new or self._ends.start_at_rest or not self._last.action.size:
            return False
        return self._ends.precede_the_reset

    def timing(self) -> tuple[Timing, str]:
        """With the evidence. Unity records late, but shifted the actions of its converted files."""
        if self._demo.is_new:
            return "next", "this version of ML-Agents always stores it there"
        if not self._last.action.size:
            return "same", "the last record has no action"
        if self.keeps_actions:
            return "next", "each match's first record holds the last action of the match before"
        same, following = self._gains()
        if same > _CLEARLY * following:
            return "same", "that explains best how the observations change"
        if following > _CLEARLY * same:
            return "next", "that explains best how the observations change"
        return "next", "Unity usually stores it there, and nothing in this file speaks against it"

    def _note(self, record: Record) -> None:
        self._last = record
        axes = record.action[: self._demo.axes]
        self.reach = float(np.abs(axes[np.isfinite(axes)]).max(initial=self.reach))
        pairs = zip(self.is_picture, record.sensors, strict=True)
        self.is_picture = [so_far and _is_picture(values) for so_far, (_, values) in pairs]
        if len(self._seen) < _SAMPLED_RECORDS and record.action.size:
            numbers = [values for _, values in record.sensors if values.ndim == 1]
            self._seen.append(np.concatenate([[], *numbers])[:_SAMPLED_VALUES])
            self._done.append(record.action)

    def _gains(self) -> tuple[float, float]:
        """How much the same and the next record's action each add to foreseeing the next one."""
        seen, done, axes = np.nan_to_num(self._seen), np.nan_to_num(self._done), self._demo.axes
        seen = seen[:, seen.std(axis=0) > 0]
        choices = [column[:, None] == np.unique(column)[:20] for column in done[:, axes:].T]
        done = np.hstack([done[:, :axes], *choices])
        if not 0 < 5 * (seen.shape[1] + 2 * done.shape[1]) < len(seen):
            return 0, 0
        seen = (seen - seen.mean(axis=0)) / seen.std(axis=0)

        def misses(*actions: Floats) -> Floats:
            causes = np.hstack([seen[:-1], np.ones((len(seen) - 1, 1)), *actions])
            guesses = causes @ np.linalg.lstsq(causes, seen[1:], rcond=1e-6)[0]
            return np.asarray(np.log(((seen[1:] - guesses) ** 2).sum(axis=0) + 1e-6))

        both = misses(done[:-1], done[1:])
        return float((misses(done[1:]) - both).sum()), float((misses(done[:-1]) - both).sum())


def _is_picture(values: Array) -> bool:
    if values.ndim != 3 or values.shape[2] not in (1, 3):
        return False
    if values.dtype == np.uint8:
        return True
    # A camera that is stored as floats has whole steps of 1/255.
    return bool((np.abs(values * 255 - (values.clip(0, 1) * 255).round()) < 0.01).all())
