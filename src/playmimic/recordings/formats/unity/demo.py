"""From a .demo file's records to matches, with each action on the observation it was taken on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Values
from playmimic.core.controls import Controls
from playmimic.core.game import Step
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings.formats.source import Entry, Episode, Source
from playmimic.recordings.formats.unity.branches import Branches
from playmimic.recordings.formats.unity.records import DemoFile, Record
from playmimic.recordings.formats.unity.survey import Survey, Timing


def open_demo(path: Path, timing: Timing | None, branches: Branches, advance: Advance) -> Source:
    demo = DemoFile(path)
    survey = Survey(demo, demo.records(lambda share, detail="": advance(share / 2, detail)))
    spec = Spec(
        observation=channels_of(_observation_space(survey), "observation"),
        action=channels_of(_action_space(demo, survey.reach, branches), "action"),
    )
    found, evidence = survey.timing()
    if timing:
        found, evidence = timing, "--actions-from says so"
    note = f"Each observation's action was taken from the {found} record, because {evidence}."
    if not timing:
        note += f" --actions-from {'next' if found == 'same' else 'same'} overrules that."
    pairing = _Pairing(demo, spec, found, survey.ends_show_the_next_start)
    records = demo.records(lambda share, detail="": advance((1 + share) / 2, detail))
    entries = pairing.entries(_with_last_actions(records) if survey.keeps_actions else records)
    episodes = (Episode(filter(None, own)) for is_play, own in groupby(entries, bool) if is_play)
    reading = found + ", ends before resets" * survey.keeps_actions
    return Source(path, spec, episodes, reading=reading, notes=[note, *branches.notes(demo)])


def _with_last_actions(records: Iterator[Record]) -> Iterator[Record]:
    """An ending's own action may be stale. The next match's first record has the right one."""
    for record in records:
        after = next(records, None) if record.is_done else None
        yield from (replace(record, action=after.action), after) if after else (record,)


class _Pairing:
    def __init__(self, demo: DemoFile, spec: Spec, timing: Timing, restarts: bool) -> None:
        self._demo, self._spec, self._controls = demo, spec, Controls(spec)
        self._timing, self._restarts = timing, restarts

    def entries(self, records: Iterator[Record]) -> Iterator[Entry | None]:
        """With None after each match that ended."""
        for record, after in pairwise(chain(records, [None])):
            assert record
            step = self._step(record)
            if record.is_done and not self._restarts:
                continue  # It was given with the record before.
            if record.is_done:
                step = Step(step.values)  # Its reward and its ending are of the match before.
            if after is None:
                yield step, None
            elif after.is_done and self._restarts:
                # How the match ended was not recorded, so its last reward has no row of its own.
                yield replace(step, reward=step.reward + after.reward), self._action(record, after)
                yield None
            else:
                yield step, self._action(record, after)
                if after.is_done:
                    yield from ((self._step(after), None), None)

    def _step(self, record: Record) -> Step:
        values = {}
        for channel, (_, seen) in zip(self._spec.observation, record.sensors, strict=True):
            is_scaled = channel.dtype == "uint8" and seen.dtype != np.uint8
            values[channel.name] = np.ascontiguousarray(
                (seen * 255).round() if is_scaled else seen, channel.dtype
            )
        is_cut = record.is_done and record.is_out_of_time
        return Step(
            values, record.reward, terminated=record.is_done and not is_cut, truncated=is_cut
        )

    def _action(self, record: Record, after: Record) -> Values:
        axes, action = self._demo.axes, (record if self._timing == "same" else after).action
        if not action.size:
            action = np.zeros(axes + len(self._demo.branches))
        choices = action[axes:].astype(np.int64) - self._controls.first_options
        return self._controls.assemble(action[:axes], choices)


def _observation_space(survey: Survey) -> spaces.Space[Any]:
    parts: dict[str, spaces.Space[Any]] = {}
    for number, (name, values) in enumerate(survey.first.sensors):
        is_bytes = survey.is_picture[number] or values.dtype == np.uint8
        box = (
            spaces.Box(0, 255, values.shape, np.uint8)
            if is_bytes
            else spaces.Box(-np.inf, np.inf, values.shape)
        )
        if len(survey.first.sensors) == 1 and values.shape[2:] != (1,):
            return box
        if not name or name in parts or name in ("rgb", "depth"):
            name = f"sensor {number}"
        if not survey.is_picture[number]:
            parts[name] = box
        elif "rgb" in parts:
            parts[name] = spaces.Dict(rgb=box)
        else:
            parts["rgb"] = box
    return spaces.Dict(list(parts.items()))


def _action_space(demo: DemoFile, reach: float, branches: Branches) -> spaces.Space[Any]:
    parts: list[tuple[str, spaces.Space[Any]]] = []
    if demo.axes:
        parts.append(("continuous", spaces.Box(-reach, reach, (demo.axes,))))
    if demo.branches:
        parts.append(("discrete", branches.space(demo)))
    return spaces.Dict(parts) if len(parts) > 1 else parts[0][1]
