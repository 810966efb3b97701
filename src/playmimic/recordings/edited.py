"""A match as it reads after an edit."""

import sqlite3
from dataclasses import replace

import numpy as np

from playmimic.core.arrays import Array
from playmimic.recordings.match import Edit, Match, Track
from playmimic.recordings.signals import Signals


class EditedMatch(Match):
    def __init__(self, whole: Match, edit: Edit) -> None:
        self.path, self.edit, self._whole = whole.path, edit, whole
        first, last = edit.keep or (0, len(whole))
        self.first_step = max(first, -edit.action_lag)
        steps = max(min(last, len(whole) - max(edit.action_lag, 0)) - self.first_step, 0)
        kept = tuple(each for each in whole.spec.observation if each.name not in edit.without)
        self._places = [whole.spec.observation.index(channel) for channel in kept]
        self.spec = whole.spec.model_copy(update={"observation": kept})
        # A seed leads to the old beginning, with the old actions.
        seed = None if self.first_step or edit.action_lag else whole.seed
        changes: dict[str, object] = {"spec": self.spec, "seed": seed}
        if edit.player:
            is_scripted = whole.header.who != whole.header.player
            changes["label"] = edit.player + " (scripted)" * is_scripted
            changes["player"] = edit.player
        self.header = whole.header.model_copy(update=changes)
        cut = {"ending": "interrupted", "won": None, "out_of_time": False}
        is_cut = last < len(whole)
        self.outcome = whole.outcome.model_copy(update={"steps": steps, **(cut if is_cut else {})})

    def read_track(self) -> Track:
        track, first = self._whole.read_track(), self.first_step
        rows = slice(first, first + len(self) + 1)
        done = slice(first + self.edit.action_lag, first + self.edit.action_lag + len(self))
        observations = {}
        for channel in self.spec.observation:
            if channel.name in track.observations:
                is_kept = ~np.isin(channel.labels, self.edit.without).reshape(channel.shape)
                values = track.observations[channel.name][rows]
                observations[channel.name] = np.where(is_kept, values, 0).astype(values.dtype)
        return Track(
            observations=observations,
            actions={name: values[done] for name, values in track.actions.items()},
            rewards=track.rewards[rows],
            positions=None if track.positions is None else track.positions[rows],
            events=[(t - first, name) for t, name in track.events if first <= t < rows.stop],
            seconds=track.seconds[done],
            clock=track.clock[rows],
            by_bot=track.by_bot[done],
        )

    def read_signals(self) -> Signals:
        signals = self._whole.read_signals()
        return replace(signals, rows=signals.rows[self.first_step :][: len(self) + 1])

    def picture_checksums(self) -> dict[tuple[int, str], int]:
        return {
            (step - self.first_step, name): checksum
            for (step, name), checksum in self._whole.picture_checksums().items()
            if 0 <= step - self.first_step <= len(self) and name not in self.edit.without
        }

    def connect(self) -> sqlite3.Connection:
        return self._whole.connect()

    def read_frame(
        self, database: sqlite3.Connection, place: int, t: int, shrink_by: int = 1
    ) -> Array | None:
        return self._whole.read_frame(database, self._places[place], t + self.first_step, shrink_by)
