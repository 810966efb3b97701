"""An MP4 of a stretch of a match, with its controls under the picture."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from playmimic.compare.paths import known_rows
from playmimic.core.arrays import Array
from playmimic.core.controls import Controls
from playmimic.core.words import printable
from playmimic.recordings.match import Match

VIEW = 720, 480  # the width and height of the game's part
_MARGIN, _ROW, _COLUMNS, _MAX_CONTROLS = 12, 30, 4, 24
_SECONDS_AT_THE_END = 1.5
_NIGHT, _CARD, _INK, _QUIET = "#0e1016", "#2c303d", "#eceef3", "#9ba2b3"
_ON, _FAULT = "#c9571b", "#d92638"


class Shot(NamedTuple):
    """What a video is to show. It can be sent to a worker."""

    match: Path
    steps: range
    names: Sequence[str] = ()  # the game's own, for the options of its one choice
    fault: int | None = None  # its step
    caption: str = ""  # from that step on


class _Gauge(NamedTuple):
    label: str
    filled: tuple[float, float]  # from and to, as shares of its width


class Video:
    """Takes the steps in order. A step without a picture shows the last, or else the map."""

    def __init__(self, shot: Shot, container: "av.container.OutputContainer") -> None:
        self._shot, self._container, match = shot, container, Match(shot.match)
        track, self._controls = match.read_track(), Controls(match.spec)
        self._axes, self._switches = self._controls.flatten(track.actions)
        self._path = None if track.positions is None else track.positions[: shot.steps.stop]
        self._rate, self._font = match.spec.nominal_rate, ImageFont.load_default(15)
        self._view: Image.Image | None = None
        self._frame: Image.Image | None = None
        self._shown = self._worth_showing()
        rows = 1 + -(-len(self._shown) // _COLUMNS)
        self._size = VIEW[0], VIEW[1] + rows * _ROW + _MARGIN
        # Every browser plays H.264 in 4:2:0.
        stream = container.add_stream("h264", Fraction(self._rate).limit_denominator(1000))
        stream.width, stream.height = self._size
        stream.pix_fmt, stream.options = "yuv420p", {"preset": "veryfast", "crf": "22"}
        self._stream = stream

    def add(self, step: int, picture: Array | None) -> None:
        if picture is not None:
            is_small = 2 * picture.shape[0] <= VIEW[1]  # Its pixels then stay sharp.
            method = Image.Resampling.NEAREST if is_small else Image.Resampling.BICUBIC
            self._view = ImageOps.contain(Image.fromarray(picture), VIEW, method)
        self._frame = frame = Image.new("RGB", self._size, _NIGHT)
        pen, action = ImageDraw.Draw(frame), min(step, len(self._axes) - 1)
        if view := self._view:
            corner = (VIEW[0] - view.width) // 2, (VIEW[1] - view.height) // 2
            frame.paste(view, corner)
            if self._controls.pointer and action >= 0:
                x, y = corner + self._axes[action, self._controls.pointer] * view.size
                pen.circle((x, y), 9, outline=_ON, width=3)
        else:
            self._draw_map(pen, step)
        self._draw_caption(pen, step)
        for place, column in enumerate(self._shown if action >= 0 else ()):
            self._draw_gauge(pen, place, self._gauge(action, column))
        self._encode(frame)

    def finish(self) -> None:
        for _ in range(round(_SECONDS_AT_THE_END * self._rate)) if self._frame else ():
            self._encode(self._frame)
        self._container.mux(self._stream.encode(None))

    def _encode(self, frame: Image.Image | None) -> None:
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame))))

    def _worth_showing(self) -> list[int]:
        """Of many controls, those that are used most."""
        table = np.hstack([self._axes, self._switches])[
            self._shot.steps.start : self._shot.steps.stop
        ]
        uses = np.count_nonzero(table, axis=0)
        columns = [column for column in range(len(uses)) if column not in self._controls.pointer]
        if len(columns) > _MAX_CONTROLS:
            columns = sorted(filter(uses.__getitem__, columns), key=lambda column: -uses[column])
        return sorted(columns[:_MAX_CONTROLS])

    def _gauge(self, action: int, column: int) -> _Gauge:
        controls, axes = self._controls, len(self._controls.axis_labels)
        if column < axes:
            low, high = (ends[column] for ends in controls.finite_ranges)
            value = self._axes[action, column]
            ends = np.clip((np.sort([0, value]) - low) / (high - low or 1), 0, 1)
            return _Gauge(f"{value:+.2f}  {controls.axis_labels[column]}", (ends[0], ends[1]))
        column -= axes
        label, option = controls.switch_labels[column], self._switches[action, column]
        if controls.is_button[column]:
            return _Gauge(label, (0, option))
        if controls.option_counts.tolist() == [len(self._shot.names)]:
            return _Gauge(self._shot.names[option], (0, 1))
        return _Gauge(f"{label} {option + controls.first_options[column]}", (0, 1))

    def _draw_gauge(self, pen: ImageDraw.ImageDraw, place: int, gauge: _Gauge) -> None:
        row, column = divmod(place, _COLUMNS)
        pitch = (VIEW[0] - _MARGIN) / _COLUMNS
        left, top, width = _MARGIN + column * pitch, VIEW[1] + (1 + row) * _ROW + 4, pitch - _MARGIN
        pen.rectangle((left, top, left + width, top + _ROW - 6), _CARD)
        if (start := gauge.filled[0]) < (end := gauge.filled[1]):
            pen.rectangle((left + start * width, top, left + end * width, top + _ROW - 6), _ON)
        self._write(pen, (left + 6, top + 3), gauge.label, width - 12, _INK)

    def _draw_caption(self, pen: ImageDraw.ImageDraw, step: int) -> None:
        words, colour = f"Step {step}, {step / self._rate:.1f} s", _QUIET
        if self._shot.fault is not None and step >= self._shot.fault:
            pen.rectangle((0, VIEW[1], VIEW[0], VIEW[1] + _ROW - 2), _FAULT)
            words, colour = f"{words}. {self._shot.caption}", _INK
        self._write(pen, (_MARGIN, VIEW[1] + 5), words, VIEW[0] - 2 * _MARGIN, colour)

    def _draw_map(self, pen: ImageDraw.ImageDraw, step: int) -> None:
        path = np.empty((0, 2)) if self._path is None else self._path[self._shot.steps.start :]
        note = "The game gives no picture." + " This is the player's path." * bool(len(path))
        self._write(pen, (_MARGIN, _MARGIN), note, VIEW[0], _QUIET)
        if not len(known := known_rows(path)):
            return
        scale = 0.8 * min(VIEW / np.maximum(np.ptp(known, axis=0), 1e-9))
        centre = (known.min(axis=0) + known.max(axis=0)) / 2
        points = (path - centre) * (scale, -scale) + np.divide(VIEW, 2)  # as on the report's maps
        behind = known_rows(points[: step - self._shot.steps.start + 1])
        pen.line(known_rows(points).ravel().tolist(), _CARD, 2)
        if len(behind):
            pen.line(behind.ravel().tolist(), _ON, 3)
            pen.circle(behind[-1].tolist(), 7, _INK)

    def _write(
        self, pen: ImageDraw.ImageDraw, at: tuple[float, float], words: str, width: float, ink: str
    ) -> None:
        words = printable(words)[:200]
        while self._font.getlength(words) > width:
            words = words[:-4] + "..."
        pen.text(at, words, ink, self._font)


@contextmanager
def open_video(shot: Shot, file: Path) -> Iterator[Video]:
    # With its index first, it plays while it is still loading.
    with av.open(str(file), "w", "mp4", options={"movflags": "faststart"}) as container:
        yield (video := Video(shot, container))
        video.finish()
