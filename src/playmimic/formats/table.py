"""Importing a table with one row for each step."""

import hashlib
import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.core.text import open_bytes
from playmimic.core.words import count, duration
from playmimic.formats.arrival import Arrival
from playmimic.formats.cells import CellReader, ChannelReader
from playmimic.formats.columns import (
    Column,
    columns_in_words,
    fill,
    find_columns,
    names_in,
    one_box,
)
from playmimic.formats.match_ids import MatchIds
from playmimic.formats.sheet import CutShortError, Row, Sheet, find_sheet
from playmimic.recordings.schema import Header, new_batch


@dataclass(frozen=True)
class Imported:
    source: Path
    out: Path
    spec: Spec
    matches: int
    steps: int
    already_there: int  # of the matches, from an earlier import
    notes: tuple[str, ...] = ()

    def in_words(self) -> str:
        amount = f"{count(self.matches, 'match')}, {count(self.steps, 'step')}"
        if self.spec.rate and not self.spec.turn_based:
            amount += f", {duration(self.steps / self.spec.rate)} of play"
        if self.already_there == self.matches:
            return f"{self.source} is already in {self.out} ({amount}), so nothing was added."
        lines = [f"Imported {self.source} into {self.out}: {amount}."]
        if self.already_there:
            lines.append(f"An earlier import had left {self.already_there:,} of them there.")
        lines += [
            f'  "{channel.name}" ({channel.form}) comes from {", ".join(channel.columns)}'
            for channel in self.spec.observation + self.spec.action
        ]
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True)
class _Layout:
    observation: list[Column]
    action: list[Column]
    match: list[Column]
    position: list[Column]


def import_table(
    source: Path,
    out: Path,
    *,
    observation: str | None,
    action: str | None,
    match: str | None = None,
    position: str | None = None,
    rate: float | None = None,
    spec: Spec | None = None,
    game: str | None = None,
) -> Imported:
    """The strings are COLS as typed. `spec` is that of `game`, whose channels the columns fill."""
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"--rate is {rate:g}, but must be above 0: the rows in a second of play.")
    names = [name for typed in (observation, action, match, position) for name in names_in(typed)]
    sheet = find_sheet(source, names)
    layout = _Layout(
        find_columns(sheet, "--observation", observation),
        find_columns(sheet, "--action", action),
        find_columns(sheet, "--match", match),
        find_columns(sheet, "--position", position),
    )
    _check_layout(sheet, layout)
    spec = _spec(layout, spec, rate)
    digest = _digest(source, layout, spec)
    header = Header(spec=spec, batch=new_batch(), game=game, source=digest, has_rewards=False)
    cells = CellReader(sheet, layout.observation + layout.action + layout.position)
    seen = ChannelReader(cells, spec.observation, layout.observation)
    done = ChannelReader(cells, spec.action, layout.action)

    def read_step(row: Row) -> tuple[Step, Values]:
        place = [cells.number(row, column) for column in layout.position]
        step = Step(seen.read(row), position=(place[0], place[1]) if place else None)
        return step, done.read(row)

    notes = _notes(sheet, layout, spec)
    with progress(f"Importing {source.name}") as advance, Arrival(out, header) as arrival:
        try:
            for _, rows in groupby(sheet.rows(advance), MatchIds(cells, layout.match).number):
                arrival.add(map(read_step, rows))
        except CutShortError as error:
            if not arrival.matches:
                raise
            notes.append(f"The file is cut short, so its last match is left out. {error}")
    return Imported(
        source,
        out,
        spec,
        arrival.matches,
        arrival.steps,
        arrival.already_there,
        (*notes, *cells.notes),
    )


def _check_layout(sheet: Sheet, layout: _Layout) -> None:
    if not (layout.observation and layout.action):
        raise InputError(
            "Say which columns hold what the player saw, with --observation, and what the player "
            f"did, with --action. {sheet.path} {columns_in_words(sheet)}."
        )
    if len(layout.position) not in (0, 2):
        raise InputError(
            f"--position names {count(len(layout.position), 'column')}, but needs two: "
            "the player's x and y on the map."
        )


def _spec(layout: _Layout, game: Spec | None, rate: float | None) -> Spec:
    if game is None:
        observation = one_box("observation", layout.observation)
        return Spec(observation=observation, action=one_box("action", layout.action), rate=rate)
    changes = {
        "observation": fill(game.observation, "--observation", layout.observation),
        "action": fill(game.action, "--action", layout.action),
        "rate": float(rate) if rate else game.rate,
    }
    return game.model_copy(update=changes)


def _digest(source: Path, layout: _Layout, spec: Spec) -> str:
    with open_bytes(source) as file:
        digest = hashlib.file_digest(file, "sha256")
    places = [[column.place for column in columns] for columns in vars(layout).values()]
    digest.update(f"{places}{spec.model_dump_json()}".encode())
    return digest.hexdigest()


def _notes(sheet: Sheet, layout: _Layout, spec: Spec) -> list[str]:
    notes = []
    if sheet.titles:
        notes.append(
            f"Passed over {count(len(sheet.titles), 'row')} above the table, "
            f'from "{" ".join(sheet.titles[0].filled):.60}".'
        )
    if not sheet.header and sheet.first_row.filled == list(map(str, range(max(sheet.width, 3)))):
        notes.append("The first row, 0, 1, 2..., was read as a step. If it is a header, delete it.")
    if both := [column for column in layout.action if column in layout.observation]:
        notes.append(f"The {both[0]} is in the observation too, so a bot would only copy it.")
    if not layout.match:
        notes.append("All rows are one match. If a column tells matches apart, give it as --match.")
    if not (spec.rate or spec.turn_based):
        notes.append("The rows in a second of play are not known. Give them as --rate.")
    return notes
