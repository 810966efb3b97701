"""Reading a table with one row for each step."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.game import Step, split_position
from playmimic.core.progress import Advance
from playmimic.core.spec import Spec
from playmimic.core.words import count, shortened
from playmimic.recordings.importers import cells, columns
from playmimic.recordings.importers.columns import Column, Filled
from playmimic.recordings.importers.json_rows import find_json_sheet, is_json
from playmimic.recordings.importers.sheet import Row, Sheet, find_sheet
from playmimic.recordings.importers.source import (
    COLUMN_OPTIONS,
    DamagedError,
    Episode,
    ImportOptions,
    Source,
    Transition,
)

_ZERO_FRACTION = re.compile(r"[.,]0+$")


def open_table(path: Path, options: ImportOptions, advance: Advance) -> Source:
    names = [name for each in COLUMN_OPTIONS for name in columns.names_in(getattr(options, each))]
    sheet = find_json_sheet(path) if is_json(path) else find_sheet(path, names)
    source = open_sheet(sheet, path.parent, options, advance)
    if not options.match:
        note = "All rows are one match. If a column tells matches apart, give it as --match."
        source.notes.append(note)
    return source


def open_sheet(sheet: Sheet, folder: Path, options: ImportOptions, advance: Advance) -> Source:
    """`folder` is where pictures are looked for."""
    used = _used_columns(sheet, options)
    reader, notes = _RowReader(sheet, folder, used, options), [*_notes(sheet, used)]

    def episodes() -> Iterator[Episode]:
        for _, own in groupby(reader.read(sheet.rows_and_gaps(advance)), itemgetter(0)):
            yield Episode(_transitions(read for _, read in own))
        notes.extend(sheet.notes.values())

    places = [[column.place for column in own] for own in used.values()]
    return Source(sheet.path, reader.spec, episodes(), bool(used["reward"]), str(places), notes)


def _used_columns(sheet: Sheet, options: ImportOptions) -> dict[str, list[Column]]:
    """By option. Those of the observation that name pictures are apart, as "pictures"."""
    used = {o: columns.find_columns(sheet, f"--{o}", getattr(options, o)) for o in COLUMN_OPTIONS}
    if not (used["observation"] and used["action"]):
        raise InputError(
            "Say which columns hold what the player saw, with --observation, and what the player "
            f"did, with --action. {sheet.path} {columns.columns_in_words(sheet)}."
        )
    if len(used["position"]) not in (0, 2, 3):
        raise InputError(
            f"--position names {count(len(used['position']), 'column')}, but needs two: "
            "the player's x and y on the map. A third may give the height."
        )
    if len(used["time"]) > 1:
        raise InputError(f"--time names {len(used['time'])} columns, but needs one.")
    paths = [at for at, cell in enumerate(sheet.first_row.cells) if cells.PICTURE_PATH.search(cell)]
    used["pictures"] = [column for column in used["observation"] if column.place in paths]
    used["observation"] = [column for column in used["observation"] if column.place not in paths]
    return used


def _notes(sheet: Sheet, used: dict[str, list[Column]]) -> Iterator[str]:
    if sheet.titles:
        title = shortened(" ".join(sheet.titles[0].filled), 60)
        yield f'Passed over {count(len(sheet.titles), "row")} above the table, from "{title}".'
    first = sheet.first_row.filled
    if not sheet.header and first == list(map(str, range(max(len(first), 3)))):
        yield "The first row, 0, 1, 2..., was read as a step. If it is a header, delete it."
    if both := [column for column in used["action"] if column in used["observation"]]:
        yield f"The {both[0]} is in the observation too, so a bot would only copy it."


def _transitions(rows: Iterator[Transition | DamagedError]) -> Iterator[Transition]:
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


class _RowReader:
    def __init__(
        self, sheet: Sheet, folder: Path, used: dict[str, list[Column]], options: ImportOptions
    ) -> None:
        self._used, self._ids, game = used, _MatchCounter(sheet, used["match"]), options.spec
        numeric = [column for name in COLUMN_OPTIONS if name != "match" for column in used[name]]
        self._numbers = cells.NumberReader(sheet, numeric)
        self._pictures = cells.PictureReader(sheet, folder, may_resize=game is not None)
        self._time = cells.TimeReader(self._numbers, *used["time"]) if used["time"] else None
        rate = options.rate or (self._time and self._time.rate()) or (game and game.rate)
        if game is None:
            shapes = [(column.label, self._pictures.shape(column)) for column in used["pictures"]]
            game = Spec(
                observation=columns.default_channels(
                    "observation", len(used["observation"]), shapes
                ),
                action=columns.default_channels("action", len(used["action"]), []),
            )
        seen = columns.fill(
            game.observation, "--observation", used["observation"], used["pictures"]
        )
        done = columns.fill(game.action, "--action", used["action"], [])
        sides = {"observation": tuple(c for c, _ in seen), "action": tuple(c for c, _ in done)}
        self.spec = game.model_copy(update={**sides, "rate": float(rate) if rate else None})
        self._seen, self._done = self._readers(seen), self._readers(done)

    def read(self, rows: Iterator[Row]) -> Iterator[tuple[object, Transition | DamagedError]]:
        """Each row with what tells its match: its number, and the gaps before it."""
        gaps = 0
        for row in rows:
            try:
                match = self._ids.count(row), gaps
                if row.gap is not None:
                    raise DamagedError(row.gap)
                yield match, self._transition(row, match)
            except DamagedError as error:
                yield (self._ids.matches, gaps), error
                gaps += 1

    def _transition(self, row: Row, match: object) -> Transition:
        reward = sum(self._numbers.read(row, column) for column in self._used["reward"])
        values = {name: read(row) for name, read in self._seen.items()}
        place = [self._numbers.read(row, column) for column in self._used["position"]]
        clock = self._time.clock(row, match) if self._time else None
        position, signals = split_position(place) if place else (None, {})
        step = Step(values, reward, position, clock=clock, signals=signals)
        return step, {name: read(row) for name, read in self._done.items()}

    def _readers(self, filled: Filled) -> dict[str, Callable[[Row], Array]]:
        return {
            channel.name: partial(self._pictures.read, channel, own[0])
            if channel.is_picture
            else cells.ChannelReader(self._numbers, channel, own)
            for channel, own in filled
        }


class _MatchCounter:
    """An id that comes back starts a new match, because logs that count from 0 get joined."""

    def __init__(self, sheet: Sheet, ids: list[Column]) -> None:
        self._sheet, self._columns = sheet, ids
        self._known: set[str] = set()
        self._current: str | None = None
        self.matches = self._rows_in_match = self._repeats = self._interleaved = 0

    def count(self, row: Row) -> int:
        """The number of the match that a row is in. Call it once for each row, in order."""
        own = [cells.Cell(self._sheet, row, column) for column in self._columns]
        if empty := [cell for cell in own if not cell.text]:
            if row.gap is not None:
                return self.matches
            raise empty[0].error("is empty. Every row must name its match")
        name = " ".join(_ZERO_FRACTION.sub("", cell.text) for cell in own)
        if name != self._current:
            if name in self._known:
                self._on_repeated_id(own[0], name)
            self._known.add(name)
            self._current, self._rows_in_match = name, 0
            self.matches += 1
        self._rows_in_match += 1
        return self.matches

    def _on_repeated_id(self, cell: cells.Cell, name: str) -> None:
        self._repeats += 1
        self._interleaved += self._rows_in_match == 1
        what = f'goes back to "{shortened(name, 40)}"'
        if self._interleaved > max(1, self._repeats / 2):
            raise cell.error(
                f"{what} after a single {self._sheet.row_noun}, so the matches seem to be mixed "
                "together. Sort the rows by match and then by time, or give --match another column"
            )
        cell.note("return", f"{what}. Each return is a new match")
