"""Reading a table with one row for each step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.progress import Advance
from playmimic.core.spec import Spec
from playmimic.core.words import count, shortened
from playmimic.recordings.formats.cells import CellReader, ChannelReader
from playmimic.recordings.formats.columns import (
    Column,
    columns_in_words,
    fill,
    find_columns,
    names_in,
    one_box,
    own_channels,
)
from playmimic.recordings.formats.json_rows import find_json_sheet, is_json
from playmimic.recordings.formats.match_ids import MatchIds
from playmimic.recordings.formats.options import FOR_TABLES, Options
from playmimic.recordings.formats.picture_cells import PictureReader, names_picture
from playmimic.recordings.formats.sheet import Row, Sheet, find_sheet
from playmimic.recordings.formats.source import DamagedError, Entry, Episode, Source
from playmimic.recordings.formats.time_cells import TimeReader


@dataclass(frozen=True)
class _Layout:
    observation: list[Column]  # those with numbers
    action: list[Column]
    match: list[Column]
    position: list[Column]
    time: list[Column]
    reward: list[Column]
    pictures: list[Column]


def open_table(path: Path, options: Options, advance: Advance) -> Source:
    names = [name for option in FOR_TABLES for name in names_in(getattr(options, option))]
    sheet = find_json_sheet(path) if is_json(path) else find_sheet(path, names)
    source = open_sheet(sheet, path.parent, options, advance)
    if not options.match:
        note = "All rows are one match. If a column tells matches apart, give it as --match."
        source.notes.append(note)
    return source


def open_sheet(sheet: Sheet, pictures: Path, options: Options, advance: Advance) -> Source:
    """`pictures` is the folder in which they are looked for."""
    layout = _layout(sheet, options)
    reader, notes = _Reader(sheet, pictures, layout, options), _notes(sheet, layout)

    def episodes() -> Iterator[Episode]:
        for _, own in groupby(reader.read(sheet.rows_and_gaps(advance)), itemgetter(0)):
            yield Episode(_entries(read for _, read in own))
        notes.extend(reader.cells.notes)

    places = [[column.place for column in columns] for columns in vars(layout).values()]
    return Source(sheet.path, reader.spec, episodes(), bool(layout.reward), str(places), notes)


def _entries(rows: Iterator[Entry | DamagedError]) -> Iterator[Entry]:
    """A row's reward is earned by its action, and so belongs to the next observation."""
    earned = 0.0
    for row, after in pairwise(chain(rows, [None])):
        if isinstance(row, DamagedError):
            raise row
        assert row
        step, action = row
        has_next = isinstance(after, tuple)
        yield replace(step, reward=earned if has_next else earned + step.reward), action
        earned = step.reward


class _Reader:
    def __init__(self, sheet: Sheet, pictures: Path, layout: _Layout, options: Options) -> None:
        self._layout, self._is_for_game = layout, options.spec is not None
        numbers = layout.observation + layout.action + layout.position + layout.time + layout.reward
        self.cells = cells = CellReader(sheet, numbers)
        self._pictures = PictureReader(cells, pictures)
        self._time = TimeReader(cells, *layout.time) if layout.time else None
        rate = options.rate or (self._time and self._time.rate(sheet))
        if game := options.spec:
            observation = fill(
                game.observation, "--observation", layout.observation, layout.pictures
            )
            action = fill(game.action, "--action", layout.action, [])
        else:
            shapes = {
                each: self._pictures.shape(sheet.whole_rows(), each) for each in layout.pictures
            }
            observation, action = (
                own_channels(layout.observation, shapes),
                one_box("action", layout.action),
            )
        changes = {"observation": observation, "action": action} | (
            {"rate": float(rate)} if rate else {}
        )
        self.spec = (game or Spec(observation=(), action=())).model_copy(update=changes)
        numbered = tuple(channel for channel in observation if not channel.is_picture)
        self._shown = [channel for channel in observation if channel.is_picture]
        self._seen = ChannelReader(cells, numbered, layout.observation)
        self._done = ChannelReader(cells, action, layout.action)

    def read(self, rows: Iterator[Row]) -> Iterator[tuple[tuple[int, int], Entry | DamagedError]]:
        """Each row with what tells its match: its id, and the gaps before it."""
        ids, number, gaps, last = MatchIds(self.cells, self._layout.match), 0, 0, None
        for row in rows:
            try:
                number = ids.number(row)
                if row.gap is not None:
                    raise DamagedError(row.gap)
                if self._time and (number, gaps) != last:
                    self._time.begin_match()
                last = number, gaps
                yield last, (self._step(row), self._done.read(row))
            except DamagedError as error:
                yield (number, gaps), error
                gaps += 1

    def _step(self, row: Row) -> Step:
        reward = sum(self.cells.number(row, column) for column in self._layout.reward)
        values = self._seen.read(row)
        for column, channel in zip(self._layout.pictures, self._shown, strict=True):
            values[channel.name] = self._pictures.read(
                row, column, channel, may_resize=self._is_for_game
            )
        place = [self.cells.number(row, column) for column in self._layout.position]
        clock = self._time.clock(row) if self._time else None
        return Step(values, reward, (place[0], place[1]) if place else None, clock=clock)


def _layout(sheet: Sheet, options: Options) -> _Layout:
    found = {name: find_columns(sheet, f"--{name}", getattr(options, name)) for name in FOR_TABLES}
    if not (found["observation"] and found["action"]):
        raise InputError(
            "Say which columns hold what the player saw, with --observation, and what the player "
            f"did, with --action. {sheet.path} {columns_in_words(sheet)}."
        )
    if len(found["position"]) not in (0, 2):
        raise InputError(
            f"--position names {count(len(found['position']), 'column')}, but needs two: "
            "the player's x and y on the map."
        )
    if len(found["time"]) > 1:
        raise InputError(f"--time names {len(found['time'])} columns, but needs one.")
    first = dict(enumerate(sheet.first_row.cells))
    pictures = [each for each in found["observation"] if names_picture(first.get(each.place, ""))]
    found["observation"] = [each for each in found["observation"] if each not in pictures]
    return _Layout(**found, pictures=pictures)


def _notes(sheet: Sheet, layout: _Layout) -> list[str]:
    notes = []
    if sheet.titles:
        notes.append(
            f"Passed over {count(len(sheet.titles), 'row')} above the table, "
            f'from "{shortened(" ".join(sheet.titles[0].filled), 60)}".'
        )
    first = sheet.first_row.filled
    if not sheet.header and first == list(map(str, range(max(len(first), 3)))):
        notes.append("The first row, 0, 1, 2..., was read as a step. If it is a header, delete it.")
    if both := [column for column in layout.action if column in layout.observation]:
        notes.append(f"The {both[0]} is in the observation too, so a bot would only copy it.")
    return notes
