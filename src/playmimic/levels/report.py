"""A rating's folder: levels.json, levels.csv, and a page that needs no network."""

import json
import math
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from playmimic.compare.paths import usable_bounds
from playmimic.core.errors import InputError, too_new
from playmimic.core.files import refuse_foreign_file, write_text
from playmimic.core.privacy import masked
from playmimic.core.spec import Point, Spec
from playmimic.core.spreadsheet import write_csv
from playmimic.core.text import read_text
from playmimic.core.words import printable
from playmimic.levels import words
from playmimic.levels.inputs import CSV_FILE, JSON_FILE
from playmimic.levels.preview import SHEET_COLUMNS, Clip, Preview
from playmimic.levels.rating import VERSION, PlayStats, Rating, in_playing_order
from playmimic.levels.search.measures import Difficulty
from playmimic.recordings.run import PAGE_FILE
from playmimic.report.html import render
from playmimic.report.maps import data_address

PLAYS_FOLDER, SOLUTIONS_FOLDER = "losing-plays", "solutions"
_CSV_HEADER = (
    "level,persona,plays,win_rate,win_rate_low,win_rate_high,score,score_low,score_high,steps,"
    "steps_low,steps_high,winnable,spike,unlike_recordings,change,real_win_rate,"
    "calibrated_win_rate,calibrated_win_rate_low,calibrated_win_rate_high,"
    + ",".join(Difficulty.model_fields)
)
_CSV_MARK = "level,persona,plays,win_rate,win_rate_low,".encode("utf-8-sig")
_PAGE_MARK = b"<b>playmimic</b> level rating"
_MAX_STEPS_SHOWN, _MAX_LABELS = 500, 16


def read_rating(given: Path) -> Rating:
    path = given if given.is_file() else given / JSON_FILE
    if not path.is_file():
        raise InputError(f"{given} holds no {JSON_FILE}. Name a folder that `levels rate` wrote.")
    text = read_text(path)
    try:
        if (version := int(json.loads(text)["version"])) <= VERSION:
            return Rating.model_validate_json(text)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by `levels rate`.") from error
    raise too_new(path, version, VERSION)


def claim_folder(out: Path) -> list[Path]:
    """An earlier rating may be replaced, and nothing else. Returns its recordings."""
    refuse_foreign_file(out / PAGE_FILE, _PAGE_MARK, "levels rate", within=1 << 18)
    refuse_foreign_file(out / CSV_FILE, _CSV_MARK, "levels rate")
    levels = read_rating(out).levels if (out / JSON_FILE).exists() else []
    named = {play.file for level in levels for play in (level.losing_play, level.solution) if play}
    there = (path for name in (PLAYS_FOLDER, SOLUTIONS_FOLDER) for path in (out / name).glob("*"))
    return [path for path in there if f"{path.parent.name}/{path.name}" in named]


def write_rating(
    out: Path, rating: Rating, spec: Spec, previews: Mapping[str, Preview], earlier: Rating | None
) -> None:
    levels = in_playing_order(rating.levels)
    shown = [previews[level.name] for level in levels]
    points = [spot.position for level in levels for spot in level.deaths]
    clips = [{"losing": each.loss, "winning": each.solution} for each in shown]
    points += [
        point
        for own in clips
        for clip in filter(None, own.values())
        for point in clip.path
        if point
    ]
    view = _viewport(spec, points)
    page = render(
        "rating",
        "playmimic.levels",
        rating=rating,
        options=masked(rating.options),
        folder=out.resolve().name,
        levels=levels,
        previews=shown,
        view=view,
        words=words,
        hardness=[level.difficulty.hardness() for level in levels if level.difficulty],
        label_every=math.ceil(len(levels) / _MAX_LABELS),
        gone=[one.name for one in earlier.levels if one.name not in previews] if earlier else [],
        address=partial(data_address, "webp"),
        command=lambda file: shlex.join(["playmimic", "replay", str(out / file), "--watch"]),
        for_script=[{kind: _for_script(c, view) for kind, c in own.items() if c} for own in clips],
    )
    write_text(out / JSON_FILE, rating.model_dump_json(indent=2) + "\n")
    write_text(out / PAGE_FILE, page)
    write_csv(out / CSV_FILE, [_CSV_HEADER.split(","), *_csv_rows(rating)])


def _csv_rows(rating: Rating) -> Iterator[list[object]]:
    for level in rating.levels:
        personas = level.personas if len(level.personas) > 1 else ()
        yield _csv_row(
            level,
            level=level.name,
            persona=level.personas[0].name if len(level.personas) == 1 else "(all)",
            spike=level.is_spike,
            unlike_recordings=level.unlike_recordings,
            change=level.change and level.change.verdict,
            **dict(level.difficulty or ()),
        )
        yield from (_csv_row(each, level=level.name, persona=each.name) for each in personas)


def _csv_row(stats: PlayStats, **more: Any) -> list[object]:
    cells = dict(stats) | more
    for name in ("win_rate", "score", "steps", "calibrated_win_rate"):
        cells[f"{name}_low"], cells[f"{name}_high"] = cells.get(f"{name}_interval") or (None, None)
    row = map(cells.get, _CSV_HEADER.split(","))
    return [round(cell, 4) if isinstance(cell, float) else cell for cell in row]


class _Viewport(NamedTuple):
    """The part of the map that an SVG of width 100 shows."""

    low: Point
    high: Point

    @property
    def height(self) -> float:
        return self.at(self.low)[1]

    def at(self, position: Point) -> Point:
        scale = 100 / (self.high[0] - self.low[0])
        x, y = position[0] - self.low[0], self.high[1] - position[1]
        return round(float(x * scale), 1), round(float(y * scale), 1)


def _viewport(spec: Spec, points: list[Point]) -> _Viewport | None:
    if (bounds := usable_bounds(spec.bounds)) is not None:
        if np.ptp(bounds, axis=0).all():
            return _Viewport(*bounds)
        points = [*points, *bounds]  # They enclose a line, to which the margin gives a width.
    if not points:
        return None
    margin = 0.06 * np.ptp(points, axis=0).max() or 1.0
    return _Viewport(np.min(points, axis=0) - margin, np.max(points, axis=0) + margin)


def _for_script(clip: Clip, view: _Viewport | None) -> dict[str, Any]:
    first = max(len(clip.path) - (clip.frames or _MAX_STEPS_SHOWN), 0)
    path = [point and view and view.at(point) for point in clip.path[first:]]
    return {
        "first": first,
        "captions": [printable(caption) for caption in clip.captions[first:]],
        "points": path if all(path) else [],
        "sheet": clip.sheet and {"size": clip.frame_size, "columns": SHEET_COLUMNS},
    }
