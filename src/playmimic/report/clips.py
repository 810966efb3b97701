"""A stretch of a match, for a page: its pictures, every control at every step, and the path."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from playmimic.compare.paths import DistanceScale, known_rows
from playmimic.core.arrays import Floats
from playmimic.core.controls import stack_channels
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.words import shortened
from playmimic.findings.analysis import Analysis
from playmimic.findings.finding import Moment
from playmimic.recordings.clips import clip_around, clip_stride, drawn_clip_folder
from playmimic.recordings.match import Match, Track
from playmimic.report.maps import FINENESS, Projection, as_address, teleports_in
from playmimic.runner.monitors.log import log_lines

MAX_CLIPS = 12
_MAX_SIZE = 320, 240
_COLUMNS = 8
_LINES_AROUND, _MAX_LINE = 100, 300  # of the log


class SpriteSheet(NamedTuple):
    address: str  # every picture in one
    size: tuple[int, int]  # of a picture
    steps: list[int]  # of each

    @classmethod
    def of(cls, frames: Mapping[int, Image.Image]) -> "SpriteSheet | None":
        if not frames:
            return None
        width, height = size = next(iter(frames.values())).size
        sheet = Image.new("RGB", (_COLUMNS * width, -(-len(frames) // _COLUMNS) * height))
        for number, frame in enumerate(frames.values()):
            row, column = divmod(number, _COLUMNS)
            sheet.paste(frame.resize(size), (column * width, row * height))
        return cls(as_address(sheet, "webp", quality=60, method=2), size, list(frames))


class MapPath(NamedTuple):
    projection: Projection
    points: Floats  # on the map, for each step; NaN where the game gave no position
    teleports: list[int]

    @classmethod
    def of(cls, path: Floats, projection: Projection, scale: DistanceScale | None) -> "MapPath":
        points = np.rint(projection.points(path) * FINENESS) / FINENESS  # These compress well.
        return cls(projection, points, teleports_in(path, scale).tolist())

    @property
    def last_known(self) -> list[float]:
        known: list[list[float]] = known_rows(self.points).tolist()
        return known[-1] if known else [0, 0]


class Clip(NamedTuple):
    steps: range
    fault: range | None
    rate: float
    controls: list[tuple[str, bool]]  # each one's name, and whether it is ever other than 0
    values: str  # of one control after another, packed
    sheet: SpriteSheet | None
    path: MapPath | None
    log: Sequence[tuple[int, str]] = ()  # lines, each with its step

    @property
    def for_script(self) -> dict[str, Any]:
        sheet, path = self.sheet, self.path
        return {
            "rate": self.rate,
            "fault": self.fault and (self.fault[0], self.fault[-1]),
            "values": self.values,
            "sheet": sheet and {"size": sheet.size, "columns": _COLUMNS, "steps": sheet.steps},
            "path": path and {"points": _packed(path.points), "teleports": path.teleports},
        }


def make_clip(
    match: Match,
    track: Track,
    steps: range,
    fault: range | None,
    frames: Mapping[int, Image.Image],
    path: MapPath | None,
) -> Clip:
    """The page counts steps as the match's file does, and so as an edit would name them."""

    def of_file(span: range) -> range:
        return range(match.first_step + span.start, match.first_step + span.stop)

    actions = {name: rows[steps.start : steps.stop] for name, rows in track.actions.items()}
    values = stack_channels(match.spec.action, actions, min(steps.stop, len(match)) - steps.start).T
    names = [label for channel in match.spec.action for label in channel.labels]
    return Clip(
        steps=of_file(steps),
        fault=fault and of_file(fault),
        rate=match.spec.nominal_rate,
        controls=list(zip(names, (bool(own.any()) for own in values), strict=True)),
        values=_packed(values),
        sheet=SpriteSheet.of({match.first_step + step: frame for step, frame in frames.items()}),
        path=path,
    )


def _packed(numbers: Floats) -> str:
    """As `unpack` in clip.js reads them."""
    return base64.b64encode(zlib.compress(numbers.astype("<f8").tobytes())).decode()


def clip_of(
    analysis: Analysis, moment: Moment, level: Projection | None, *, with_pictures: bool
) -> Clip:
    trajectory = next(one for one in analysis.context.now if one.file == moment.file)
    match = trajectory.match
    step = min(moment.step, len(match))
    around = clip_around(step, match.spec)
    steps = range(around.start, min(around.stop, len(match) + 1))
    is_here = trajectory.is_in(trajectory.level_at(step), len(trajectory.path))
    rows = np.where(is_here[:, None], trajectory.path, np.nan)[steps.start : steps.stop]
    path = MapPath.of(rows, level, analysis.context.scale) if level and len(rows) else None
    frames = clip_frames(analysis.run, match, moment.step) if with_pictures else {}
    for frame in frames.values():
        frame.thumbnail(_MAX_SIZE)
    clip = make_clip(match, match.read_track(), steps, range(step, step + 1), frames, path)
    lines = [
        (t, shortened(line, _MAX_LINE)) for t, line in log_lines(trajectory.signals()) if t in steps
    ]
    at = next((row for row, (t, _) in enumerate(lines) if t >= step), len(lines))
    return clip._replace(log=lines[max(at - _LINES_AROUND, 0) : at + _LINES_AROUND])


def clip_frames(run: Path, match: Match, step: int) -> dict[int, Image.Image]:
    """By step: those that the match kept, or else those that a replay drew."""
    steps, checksums, frames = clip_around(step, match.spec), match.picture_checksums(), {}
    if name := next((c.name for c in match.spec.observation if c.role == "rgb"), None):
        kept = [t for t in steps if (t, name) in checksums]
        every = max(1, round(len(kept) * clip_stride(match.spec) / len(steps)))
        with suppress(ValueError):
            frames = {t: Image.fromarray(pixels) for t, pixels in match.pictures(kept[::every])}
    for t in () if frames else steps:
        with suppress(OSError, LimitError):
            frames[t] = open_picture(drawn_clip_folder(run, match) / f"{t}.jpg", ("JPEG",))
    return frames
