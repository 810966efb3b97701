"""The moments round a finding, for the page: pictures, controls and the path."""

import io
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.analysis.findings import Moment
from playmimic.core.controls import Controls
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.pictures import as_rgb
from playmimic.core.words import printable
from playmimic.recordings.film import clip_around, clip_stride, drawn_clip_folder
from playmimic.recordings.match import Match
from playmimic.report.pictures import data_address
from playmimic.report.study import Study

MOST_CLIPS = 12
_LARGEST = 320, 240
_COLUMNS = 8
_MOST_CONTROLS, _MOST_POINTS = 8, 500


@dataclass(frozen=True)
class Trace:
    """One control over the clip, as the points of a line in a box of 1,000 by 20."""

    name: str
    points: str


@dataclass(frozen=True)
class Clip:
    first: int
    last: int
    step: int
    rate: float
    path: list[list[float]]  # at each step from the first
    traces: list[Trace]
    sheet: str | None = None  # every picture in one, as a `data:` address
    frames: tuple[int, ...] = ()  # the step of each
    size: tuple[int, int] = (0, 0)
    columns: int = _COLUMNS


def clip_of(study: Study, moment: Moment, *, with_pictures: bool) -> Clip:
    match = study.match(moment.file)
    steps = clip_around(moment.step, match.spec)
    first, last = steps.start, min(steps[-1], len(match))
    outing = next(one for one in study.sides.tested.outings if one.file == moment.file)
    path = outing.path[first : last + 1].tolist()
    facts = first, last, moment.step, match.spec.nominal_rate, path, traces_of(match, first, last)
    frames = clip_frames(study.run, match, moment.step) if with_pictures else {}
    if not frames:
        return Clip(*facts)
    for frame in frames.values():
        frame.thumbnail(_LARGEST)
    return Clip(*facts, *sheet_of(frames))


def sheet_of(frames: dict[int, Image.Image]) -> tuple[str, tuple[int, ...], tuple[int, int]]:
    """A clip's `sheet`, `frames` and `size`."""
    width, height = size = next(iter(frames.values())).size
    sheet = Image.new("RGB", (_COLUMNS * width, -(-len(frames) // _COLUMNS) * height))
    for number, frame in enumerate(frames.values()):
        sheet.paste(frame.resize(size), (number % _COLUMNS * width, number // _COLUMNS * height))
    file = io.BytesIO()
    sheet.save(file, "WEBP", quality=60, method=2)
    return data_address("webp", file.getvalue()), tuple(frames), size


def clip_frames(run: Path, match: Match, step: int) -> dict[int, Image.Image]:
    """By step: those that the match kept, or else those that a replay drew."""
    steps, frames = clip_around(step, match.spec), {}
    channels = list(enumerate(match.spec.observation))
    for place, channel in [each for each in channels if each[1].role == "rgb"][:1]:
        kept = sorted(
            t for t, name in match.picture_checksums() if name == channel.name and t in steps
        )
        every = max(1, round(len(kept) * clip_stride(match.spec) / len(steps)))
        with closing(match.connect()) as database, suppress(ValueError):
            for t in kept[::every]:
                frames[t] = Image.fromarray(
                    as_rgb(np.asarray(match.read_frame(database, place, t)))
                )
    for t in () if frames else steps:
        with suppress(OSError, LimitError):
            frames[t] = open_picture(drawn_clip_folder(run, match) / f"{t}.jpg", ("JPEG",))
    return frames


def traces_of(match: Match, first: int, last: int) -> list[Trace]:
    if last <= first:
        return []
    controls = Controls(match.spec)
    axes, switches = controls.flatten(match.read_track().actions)
    low = np.where(np.isfinite(controls.axis_low), controls.axis_low, axes.min(axis=0))
    high = np.where(np.isfinite(controls.axis_high), controls.axis_high, axes.max(axis=0))
    shares = np.hstack(
        [
            (axes - low) / np.where(high > low, high - low, 1),
            switches / np.maximum(controls.option_counts - 1, 1),
        ]
    )[first : last : 1 + (last - first) // _MOST_POINTS]
    names = [*controls.axis_labels, *controls.switch_labels]
    # Of many controls, those that are used in the clip.
    busiest = np.argsort(-shares.std(axis=0) - 1e-3 * shares.any(axis=0), kind="stable")
    edges = np.linspace(0, 1000, len(shares) + 1).round().repeat(2)[1:-1]
    traces = []
    for column in sorted(busiest[:_MOST_CONTROLS]):
        heights = (18 - 16 * np.nan_to_num(shares[:, column]).clip(0, 1)).round(1).repeat(2)
        points = " ".join(f"{x:g},{y:g}" for x, y in zip(edges, heights, strict=True))
        traces.append(Trace(printable(names[column]), points))
    return traces
