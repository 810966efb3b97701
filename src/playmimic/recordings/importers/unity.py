"""From a .demo file's records to matches, with each action on the observation it was taken on."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Floats, Ints, Values
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings.importers.source import (
    DamagedError,
    EmptyError,
    Episode,
    Source,
    Transition,
)
from playmimic.recordings.importers.unity_file import DemoFile, DemoRecord

_Timing: TypeAlias = Literal["same", "next"]
"""Which record holds the action that was taken on a record's observation."""
_Ranges: TypeAlias = dict[tuple[int, ...], Ints]
"""The lowest and the highest choice of each discrete branch, by the declared action."""

_SAMPLED_RECORDS, _SAMPLED_VALUES = 3000, 300
_CLEARLY, _UNLIKELY = 3, 0.05


def choice_ranges(paths: Iterable[Path]) -> _Ranges:
    """Unity records any choice, whatever size its branch was declared with.

    Files that declare the same action get the same ranges, so that one bot can learn from them.
    """
    ranges: _Ranges = {}
    for path in paths:
        with suppress(InputError):  # The import meets it again, and names it.
            demo = DemoFile(path)
            low, high = _range_of(demo, ranges)
            for record in demo.records(None, sensors=False) if demo.branches else ():
                if len(choices := record.action[demo.axes :].astype(np.int64)):
                    low[:], high[:] = np.minimum(low, choices), np.maximum(high, choices)
    return ranges


def _range_of(demo: DemoFile, ranges: _Ranges) -> Ints:
    declared = np.outer([0, 1], np.array(demo.branches, np.int64) - 1)
    return ranges.setdefault((demo.axes, *demo.branches), declared)


def open_demo(path: Path, timing: _Timing | None, ranges: _Ranges, advance: Advance) -> Source:
    demo = DemoFile(path)
    scan = _Scan(demo, demo.records(lambda share, detail="": advance(share / 2, detail)))
    low, high = _range_of(demo, ranges)
    parts: list[tuple[str, spaces.Space[Any]]] = []
    if demo.axes:
        parts.append(("continuous", spaces.Box(-scan.reach, scan.reach, (demo.axes,))))
    if demo.branches:
        parts.append(("discrete", spaces.MultiDiscrete(high - low + 1, start=low)))
    spec = Spec(
        observation=channels_of(scan.observation_space(), "observation"),
        action=channels_of(spaces.Dict(parts) if len(parts) > 1 else parts[0][1], "action"),
    )
    found, evidence = (timing, "--actions-from says so") if timing else scan.timing()
    notes = [f"Each observation's action was taken from the {found} record, because {evidence}."]
    if not timing:
        notes[0] += f" --actions-from {'next' if found == 'same' else 'same'} overrules that."
    notes += [
        f"Discrete branch {place + 1} is declared with size {size}, and was widened to the "
        f"choices {low[place]} to {high[place]}, which the recordings hold."
        for place, size in enumerate(demo.branches)
        if high[place] - low[place] + 1 != size
    ]
    records = demo.records(lambda share, detail="": advance((1 + share) / 2, detail))
    records = _with_last_actions(records) if scan.keeps_actions else records
    pairs = _transitions(records, demo, spec, found, restarts=scan.ends_show_the_next_start)
    episodes = (Episode(filter(None, own)) for is_play, own in groupby(pairs, bool) if is_play)
    reading = found + ", ends before resets" * scan.keeps_actions
    return Source(path, spec, episodes, reading=reading, notes=notes)


def _with_last_actions(records: Iterator[DemoRecord]) -> Iterator[DemoRecord]:
    """An ending's own action may be stale. The next match's first record has the right one."""
    for record in records:
        after = next(records, None) if record.is_done else None
        yield from (record._replace(action=after.action), after) if after else (record,)


def _transitions(
    records: Iterator[DemoRecord], demo: DemoFile, spec: Spec, timing: _Timing, *, restarts: bool
) -> Iterator[Transition | None]:
    """With None after each match that ended."""
    controls = Controls(spec)

    def action_in(record: DemoRecord) -> Values:
        flat = record.action if record.action.size else np.zeros(demo.axes + len(demo.branches))
        choices = flat[demo.axes :].astype(np.int64) - controls.first_options
        return controls.assemble(flat[: demo.axes], choices)

    for record, after in pairwise(chain(records, [None])):
        assert record
        if record.is_done and not restarts:
            continue  # It was given with the record before.
        step = _step(record, spec)
        if record.is_done:
            step = Step(step.values)  # Its reward and its ending are of the match before.
        if after is None:
            yield step, None
            return
        if after.is_done and restarts:
            # How the match ended was not recorded, so its last reward has no row of its own.
            step = replace(step, reward=step.reward + after.reward)
        yield step, action_in(record if timing == "same" else after)
        if after.is_done:
            yield from [None] if restarts else [(_step(after, spec), None), None]


def _step(record: DemoRecord, spec: Spec) -> Step:
    values = {}
    for channel, (_, seen) in zip(spec.observation, record.sensors, strict=True):
        if channel.dtype == "uint8" and seen.dtype != np.uint8:
            seen = (seen * 255).round()
        values[channel.name] = np.ascontiguousarray(seen, channel.dtype)
    is_cut = record.is_done and record.is_out_of_time
    return Step(values, record.reward, terminated=record.is_done and not is_cut, truncated=is_cut)


class _Scan:
    """A first pass over a file, for what it does not say of itself."""

    def __init__(self, demo: DemoFile, records: Iterator[DemoRecord]) -> None:
        if (first := next(records, None)) is None:
            raise EmptyError(f"{demo.path} is empty: Unity recorded no step in it.")
        self._demo, self._first, self._last = demo, first, first
        self.reach = 1.0  # of the axes
        self._is_picture = [True] * len(first.sensors)
        self._sample: list[tuple[Floats, Floats]] = []  # of observations and actions
        self._repeats: dict[bool, list[bool]] = {False: [], True: []}  # by whether after an end
        self._starts_at_rest = True
        self._change_before = self._change_after = self._change_to_end = 0.0
        self._add(first)
        with suppress(DamagedError):  # The import meets it again, and keeps what it can.
            for record in records:
                self._add_pair(self._last, record)
                self._add(record)
        is_old = not demo.has_action_spec
        has_late_actions = is_old and self._last.action.size > 0
        # Round package 1.0, an end precedes the reset, and its action stays for the next start.
        self.keeps_actions = has_late_actions and not self._starts_at_rest and self._resets_later()
        # Older versions reset the agent first. The newest clear its action after the end.
        clears_actions = has_late_actions and self._starts_at_rest
        self.ends_show_the_next_start = is_old and not (clears_actions or self.keeps_actions)

    def timing(self) -> tuple[_Timing, str]:
        """With the evidence. Unity records late, but shifted the actions of its converted files."""
        if self._demo.has_action_spec:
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

    def observation_space(self) -> spaces.Space[Any]:
        parts: dict[str, spaces.Space[Any]] = {}
        box: spaces.Space[Any]
        for number, (name, values) in enumerate(self._first.sensors):
            if (is_picture := self._is_picture[number]) or values.dtype == np.uint8:
                box = spaces.Box(0, 255, values.shape, np.uint8)
            else:
                box = spaces.Box(-np.inf, np.inf, values.shape)
            if len(self._first.sensors) == 1 and values.shape[2:] != (1,):
                return box
            if not name or name in parts or name in ("rgb", "depth"):
                name = f"sensor {number}"
            if is_picture and "rgb" not in parts:
                parts["rgb"] = box
            else:
                parts[name] = spaces.Dict(rgb=box) if is_picture else box
        return spaces.Dict(list(parts.items()))

    def _add(self, record: DemoRecord) -> None:
        self._last = record
        axes = record.action[: self._demo.axes]
        self.reach = float(np.abs(axes[np.isfinite(axes)]).max(initial=self.reach))
        pairs = zip(self._is_picture, record.sensors, strict=True)
        self._is_picture = [so_far and _is_picture(values) for so_far, (_, values) in pairs]
        if len(self._sample) < _SAMPLED_RECORDS and record.action.size:
            numbers = [values for _, values in record.sensors if values.ndim == 1]
            self._sample.append((np.concatenate([[], *numbers])[:_SAMPLED_VALUES], record.action))

    def _add_pair(self, before: DemoRecord, record: DemoRecord) -> None:
        self._repeats[before.is_done].append(np.array_equal(before.action, record.action))
        if before.is_done:
            self._starts_at_rest &= not record.action.any()
            self._change_before += self._change_to_end
            self._change_after += _change(before, record)
        if record.is_done:
            self._change_to_end = _change(before, record)

    def _resets_later(self) -> bool:
        """A reset makes the observation leap, and gives the player no time for a new action."""
        within, across = self._repeats[False], self._repeats[True]
        if not all(across):
            return self._change_after > _CLEARLY * self._change_before
        by_chance = (sum(within) / max(len(within), 1)) ** len(across)
        return by_chance < _UNLIKELY or self._change_after > self._change_before

    def _gains(self) -> tuple[float, float]:
        """How much the same and the next record's action each add to predicting the next one."""
        seen, done = map(np.nan_to_num, zip(*self._sample, strict=True))
        seen, axes = seen[:, seen.std(axis=0) > 0], self._demo.axes
        choices = [column[:, None] == np.unique(column)[:20] for column in done[:, axes:].T]
        done = np.hstack([done[:, :axes], *choices])
        if not 0 < 5 * (seen.shape[1] + 2 * done.shape[1]) < len(seen):
            return 0, 0
        seen = (seen - seen.mean(axis=0)) / seen.std(axis=0)

        def log_error(*actions: Floats) -> float:
            inputs = np.hstack([seen[:-1], np.ones((len(seen) - 1, 1)), *actions])
            guesses = inputs @ np.linalg.lstsq(inputs, seen[1:], rcond=1e-6)[0]
            return float(np.log(((seen[1:] - guesses) ** 2).sum(axis=0) + 1e-6).sum())

        both = log_error(done[:-1], done[1:])
        return log_error(done[1:]) - both, log_error(done[:-1]) - both


def _change(before: DemoRecord, after: DemoRecord) -> float:
    pairs = zip(before.sensors, after.sensors, strict=True)
    return sum(float(np.nansum(np.abs(new.astype(float) - old))) for (_, old), (_, new) in pairs)


def _is_picture(values: Array) -> bool:
    if values.ndim != 3 or values.shape[2] not in (1, 3):
        return False
    if values.dtype == np.uint8:
        return True
    # A camera that is stored as floats has whole steps of 1/255.
    return bool((np.abs(values * 255 - (values.clip(0, 1) * 255).round()) < 0.01).all())
