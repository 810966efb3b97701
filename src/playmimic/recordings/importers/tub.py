"""A DonkeyCar tub, as a table: manifest.json, records in .catalog files, and images/."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from playmimic.core.progress import Advance
from playmimic.core.words import count, natural_key, shortened
from playmimic.recordings.importers.json_rows import flatten
from playmimic.recordings.importers.sheet import Row, Sheet
from playmimic.recordings.importers.source import EmptyError, ImportOptions, Source
from playmimic.recordings.importers.table import open_sheet

_MANIFEST, _CATALOG = "manifest.json", ".catalog"
_INDEX, _TIME, _SESSION, _MODE = "_index", "_timestamp_ms", "_session_id", "user/mode"
_PICTURE, _CONTROLS = "cam/image_array", "user/angle,user/throttle"
_MAX_PAUSE_MS = 1000  # A car records only while its throttle is pressed.
# After a power cut the car writes on where the file ends: past NULs, or within a record.
_BETWEEN_RECORDS = re.compile(rb'\n|(\0+)|(?=\{"_index")')

_Records = dict[int, dict[str, Any]]


@dataclass(kw_only=True)
class _Tub(Sheet):
    row_noun = "record"
    records: _Records
    is_cut: bool  # after its last record

    def rows_and_gaps(self, advance: Advance | None = None) -> Iterator[Row]:
        before = None
        for done, (index, record) in enumerate(self.records.items()):
            if advance:
                advance(done / len(self.records), f"record {index:,}")
            if before and not _follows(before, record):
                yield Row(index, [""] * self.width, gap="")
            yield _row(record, self.header or [])
            before = record
        if self.is_cut:
            yield Row(max(self.records) + 1, [""] * self.width, gap="")


def is_tub(path: Path) -> bool:
    """A tub may be named by its folder or its manifest, and a part of it by a catalog."""
    folder = path.parent if path.name == _MANIFEST else path
    if folder.is_dir():
        return (folder / _MANIFEST).is_file() and any(folder.glob(f"*{_CATALOG}"))
    return path.suffix == _CATALOG and path.is_file()


def open_tub(path: Path, options: ImportOptions, advance: Advance) -> Source:
    folder = path if path.is_dir() else path.parent
    path = path if path.suffix == _CATALOG else folder
    notes: list[str] = []
    records, is_cut = _read_catalogs([*path.glob(f"*{_CATALOG}")] or [path], notes)
    deleted, due = _read_manifest(folder / _MANIFEST, notes)
    # A single catalog may begin and end anywhere.
    edges = [-1, *records, due] if path == folder else [*records]
    if lost := [f"{a + 1}" + f" to {b - 1}" * (b > a + 2) for a, b in pairwise(edges) if b > a + 1]:
        notes.append(f"Records that are missing: {shortened(', '.join(lost), 200)}.")
    seen, done = options.observation or _PICTURE, options.action or _CONTROLS
    left_out = {"as deleted in the tub": deleted & records.keys()}
    if "user/" in done:
        driven = {index for index, each in records.items() if _is_autopilots(each)}
        left_out["as driven by the autopilot"] = driven - deleted
    for why, indexes in left_out.items():
        notes += [f"Left out {count(len(indexes), 'record')} {why}."] * bool(indexes)
        records = {index: each for index, each in records.items() if index not in indexes}
    if not records:
        raise EmptyError(" ".join([f"{path} holds no record of play.", *notes]))
    # A record lacks each value that the car did not have yet.
    fullest = max(records.values(), key=len)
    names = [name for name, _ in flatten(fullest)]
    tub = _Tub(path, names, len(names), _row(fullest, names), records=records, is_cut=is_cut)
    time = options.time or (_TIME if _TIME in names else None)
    options = replace(options, observation=seen, action=done, time=time)
    pictures = folder / "images" if (folder / "images").is_dir() else folder
    source = open_sheet(tub, pictures, options, advance)
    source.notes.extend(notes)
    return source


def _read_catalogs(catalogs: list[Path], notes: list[str]) -> tuple[_Records, bool]:
    """With whether the last is cut. An index that was used twice has the later record's picture."""
    records: _Records = {}
    is_cut = False
    for catalog in sorted(catalogs, key=lambda path: natural_key(path.name)):
        place = "at its start"
        for piece in filter(None, _BETWEEN_RECORDS.split(catalog.read_bytes())):
            try:
                record = json.loads(piece)
                record[_INDEX] = int(record[_INDEX])
                records[record[_INDEX]] = record
                place, is_cut = f"after record {record[_INDEX]}", False
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                if piece.strip(b" \r\xef\xbb\xbf") and not is_cut:
                    notes.append(f"{catalog} is damaged {place}.")
                    is_cut = True
    return dict(sorted(records.items())), is_cut


def _read_manifest(path: Path, notes: list[str]) -> tuple[set[int], int]:
    """The deleted records, and how many there are in all. The car rewrites them at every step."""
    with suppress(OSError, ValueError, TypeError, LookupError, OverflowError):
        lines = [line for line in path.read_bytes().splitlines() if b'"deleted_indexes"' in line]
        about = json.loads(lines[-1].rstrip(b"\0"))
        return {*map(int, about["deleted_indexes"])}, int(about["current_index"])
    problem = "is damaged" if path.exists() else "is missing"
    notes.append(f"{path} {problem}, so records that were deleted in the tub are imported too.")
    return set(), 0


def _is_autopilots(record: dict[str, Any]) -> bool:
    return str(record.get(_MODE) or "user").strip().casefold() != "user"


def _follows(before: dict[str, Any], record: dict[str, Any]) -> bool:
    if record[_INDEX] != before[_INDEX] + 1 or record.get(_SESSION) != before.get(_SESSION):
        return False
    then, now = before.get(_TIME), record.get(_TIME)
    has_times = isinstance(then, int | float) and isinstance(now, int | float)
    return not has_times or 0 <= record[_TIME] - before[_TIME] <= _MAX_PAUSE_MS


def _row(record: dict[str, Any], names: list[str]) -> Row:
    """A power cut also leaves pictures empty, so a wrong value in any cell is damage."""
    cells = dict(flatten(record))
    return Row(record[_INDEX], [cells.get(name, "") for name in names], may_be_cut_from=0)
