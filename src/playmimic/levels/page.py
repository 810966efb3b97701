"""The rating as one HTML file, which needs no network."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.compare.paths import as_point, usable_bounds
from playmimic.core.privacy import masked
from playmimic.core.spec import Point, Spec
from playmimic.core.words import printable
from playmimic.levels import words
from playmimic.levels.curve import in_playing_order
from playmimic.levels.rating import Level, Rating
from playmimic.report.html import render
from playmimic.report.maps import data_address
from playmimic.runner.play_results import Showing

_ACROSS = 100.0  # a board's width in its SVG
_MOST_STEPS_SHOWN = 500
_MOST_LABELS = 16


@dataclass(frozen=True)
class _Board:
    """Turns positions into the coordinates of an SVG."""

    low: Point
    high: Point

    @property
    def height(self) -> float:
        return self.at(self.low)[1]

    def at(self, position: Point) -> Point:
        scale = _ACROSS / (self.high[0] - self.low[0])
        x, y = position[0] - self.low[0], self.high[1] - position[1]
        return round(x * scale, 1), round(y * scale, 1)


def render_rating(
    rating: Rating,
    spec: Spec,
    showings: Mapping[str, Showing],
    texts: Mapping[str, str],
    earlier: Rating | None,
    out: Path,
) -> str:
    levels = in_playing_order(rating.levels)
    shown = [showings.get(level.name, Showing()) for level in levels]
    board = _board(spec, levels, shown)
    names = {level.name for level in levels}
    return render(
        "rating",
        rating=rating,
        options=masked(rating.options),
        folder=out.resolve().name,
        levels=levels,
        shown=shown,
        texts=texts,
        board=board,
        words=words,
        personas=rating.personas,
        gone=[one.name for one in earlier.levels if one.name not in names] if earlier else [],
        label_every=math.ceil(len(levels) / _MOST_LABELS),
        address=lambda webp: data_address("webp", webp),
        command=lambda file: shlex.join(["playmimic", "replay", str(out / file), "--watch"]),
        for_script=[_for_script(showing, board) for showing in shown],
    )


def _board(spec: Spec, levels: list[Level], shown: list[Showing]) -> _Board | None:
    bounds = usable_bounds(spec.bounds)
    if bounds is not None and np.ptp(bounds, axis=0).all():
        return _Board(*map(tuple, bounds.tolist()))
    points = [spot.position for level in levels for spot in level.deaths]
    points += [point for showing in shown for point in showing.path if point]
    if bounds is not None:  # They enclose a line, to which the margin gives a width.
        points += map(as_point, bounds)
    if not points:
        return None
    margin = 0.06 * np.ptp(points, axis=0).max() or 1.0
    low, high = np.min(points, axis=0) - margin, np.max(points, axis=0) + margin
    return _Board(tuple(low.tolist()), tuple(high.tolist()))


def _for_script(showing: Showing, board: _Board | None) -> dict[str, Any]:
    film = showing.film
    first = film.first if film else max(len(showing.path) - _MOST_STEPS_SHOWN, 0)
    path = [point and board and board.at(point) for point in showing.path[first:]]
    return {
        "first": first,
        "notes": [printable(note) for note in showing.notes[first:]],
        "points": path if all(path) else [],
        "film": film and {"size": film.size, "columns": film.columns},
    }
