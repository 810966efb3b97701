"""A folder's edits.toml: what to leave out, trim and label, while the files stay as they are."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, shortened
from playmimic.recordings.match import Edit, Match, Track
from playmimic.recordings.schema import SEALED
from playmimic.recordings.signals import Signals

EDITS_FILE = "edits.toml"
_Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Edits(BaseModel):
    model_config = ConfigDict(extra="forbid")

    leave_out: _Names = ()
    without: _Names = ()
    action_lag: int = 0
    keep: dict[str, tuple[NonNegativeInt, NonNegativeInt]] = Field(default_factory=dict)
    players: dict[str, _Names] = Field(default_factory=dict)


class EditedMatch(Match):
    """A view of a match, whose file stays as it is."""

    def __init__(self, whole: Match, edit: Edit) -> None:
        self.path, self.edit, self._whole = whole.path, edit, whole
        self._address = whole._address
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

    def read_frame(
        self, database: sqlite3.Connection, place: int, t: int, shrink_by: int = 1
    ) -> Array | None:
        return self._whole.read_frame(database, self._places[place], t + self.first_step, shrink_by)


def with_edits(folder: Path, matches: list[Match]) -> list[Match]:
    if not (matches and (path := folder / EDITS_FILE).exists()):
        return matches
    edits = _read(path)
    _refuse_unknown_names(path, edits, matches)
    edited: list[Match] = []
    for match in matches:
        if _is_among(match, edits.leave_out):
            continue
        keep = next((span for name, span in edits.keep.items() if _is_among(match, [name])), None)
        player = next((who for who, own in edits.players.items() if _is_among(match, own)), None)
        edit = Edit(keep, edits.without, edits.action_lag, player)
        if edit == Edit():
            edited.append(match)
        elif len(changed := EditedMatch(match, edit)) or not len(match):
            edited.append(changed)
    if not edited:
        raise InputError(f"{path} leaves every match out.")
    return edited


def _read(path: Path) -> _Edits:
    given = {_plain(key): value for key, value in read_toml(path).items()}
    # A line that is added at the end of the file belongs to its last table.
    for table, inner in given.items():
        for key in inner if isinstance(inner, dict) else ():
            if _plain(key) in _Edits.model_fields:
                raise InputError(f'In {path}, "{key}" stands under [{table}]. Move it to the top.')
    try:
        edits = _Edits.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0]).replace("_", "-")
        if first["type"] == "extra_forbidden":
            known = [name.replace("_", "-") for name in _Edits.model_fields]
            raise InputError(
                f'{path} has "{key}", which is no edit.{did_you_mean(key, known)}'
            ) from error
        raise InputError(
            f'In {path}, "{key}" holds {shortened(repr(first["input"]), 60)}: {first["msg"]}.'
        ) from error
    if backward := next((name for name, (a, b) in edits.keep.items() if a >= b), None):
        raise InputError(f'In {path}, "{backward}" must keep [FIRST, LAST], in rising steps.')
    return edits


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _is_among(match: Match, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(match.path.stem, each.strip().removesuffix(SEALED)) for each in patterns)


def _refuse_unknown_names(path: Path, edits: _Edits, matches: Sequence[Match]) -> None:
    """A typo would otherwise leave in what the user believes to be out."""
    for name in chain(edits.leave_out, edits.keep, *edits.players.values()):
        if not any(_is_among(match, [name]) for match in matches):
            raise InputError(f'{path} names the match "{name}", which is not in its folder.')
    channels = {channel for match in matches for channel in match.spec.observation}
    known = {each.name for each in channels}
    known |= {label for each in channels if each.role == "numbers" for label in each.labels}
    if unknown := next((name for name in edits.without if name not in known), None):
        raise InputError(
            f'{path} names "{unknown}", which is no channel or value of these recordings.'
            + did_you_mean(unknown, known)
        )
    if any({each.name for each in match.spec.observation} <= {*edits.without} for match in matches):
        raise InputError(f"{path} leaves no channel, so a bot would see nothing at all.")
