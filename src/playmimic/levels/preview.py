"""Inside a worker: pictures of a level, of a losing play, of a solution and of a wrong move."""

import io
import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array, Values
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.spec import Point
from playmimic.levels.search.measures import WrongMove
from playmimic.levels.search.simulator import Method, Simulator
from playmimic.recordings.writer import NO_INFO, ActionInfo, MatchWriter
from playmimic.runner.match import Job, observe_match

SHEET_COLUMNS = 8
_MAX_SIDE, _MAX_FRAMES = 360, 120


@dataclass
class Clip:
    file: str | None = None  # of the recording
    path: list[Point | None] = field(default_factory=list)  # for each step, from 0
    captions: list[str] = field(default_factory=list)  # likewise
    sheet: bytes | None = None  # WebP: a sprite sheet of the last frames
    frame_size: tuple[int, int] = (0, 0)
    frames: int = 0

    def set_frames(self, frames: Sequence[Image.Image]) -> None:
        if frames:
            width, height = self.frame_size = frames[0].size
            self.frames, rows = len(frames), math.ceil(len(frames) / SHEET_COLUMNS)
            sheet = Image.new("RGB", (width * min(SHEET_COLUMNS, len(frames)), height * rows))
            for at, frame in enumerate(frames):
                sheet.paste(frame, (at % SHEET_COLUMNS * width, at // SHEET_COLUMNS * height))
            self.sheet = _webp(sheet)


@dataclass
class Preview:
    text: str  # of the level
    top_view: bytes | None = None  # WebP, as are the others
    start: bytes | None = None  # where it has no top view
    loss: Clip | None = None
    solution: Clip | None = None
    wrong_move: list[bytes] = field(default_factory=list)  # before it, and after


@dataclass(frozen=True)
class MakePreview:
    """The jobs are played, and recorded in their folders."""

    level: str
    seed: int
    loss: Job | None
    solution: Job | None
    wrong_move: WrongMove | None
    draws_steps: bool

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Preview:
        preview, renders = Preview(self.level), Capability.RENDER in game.capabilities
        with suppress(Exception, SystemExit):  # The rating already tells of a crash.
            start = game.reset(self.seed, self.level)
            if (picture := game.level_picture()) is not None:
                preview.top_view = _webp(_thumbnail(picture))
            elif renders:
                preview.start = _webp(_thumbnail(game.picture(start)))
        if (wrong := self.wrong_move) and renders:
            simulator = Simulator(
                game, heartbeat, self.level, wrong.seed, Method(len(wrong.after) + 1)
            )
            game.want_pictures(True)
            steps = map(simulator.replay, (wrong.after, (*wrong.after, wrong.move)))
            with suppress(InputError):
                preview.wrong_move = [_webp(_thumbnail(game.picture(s))) for s in steps if s]

        def clip(job: Job) -> Clip:
            writer = _ClipWriter(job, game, self.draws_steps and renders)
            writer.clip.file = writer.finish(observe_match(job, game, writer, heartbeat)[0]).name
            writer.clip.set_frames(writer.frames)
            return writer.clip

        preview.loss, preview.solution = (
            clip(job) if job else None for job in (self.loss, self.solution)
        )
        return preview


class _ClipWriter(MatchWriter):
    def __init__(self, job: Job, game: Game, draws: bool) -> None:
        super().__init__(job.folder, job.header, keep_pictures=False)
        self._game, self.clip, self._draws, self._move = game, Clip(), draws, "start"
        self._meanings = game.action_names()
        self.frames: deque[Image.Image] = deque(maxlen=_MAX_FRAMES)

    def on_step(self, step: Step) -> None:
        super().on_step(step)
        self.clip.path.append(step.position)
        self.clip.captions.append(", ".join([self._move, *step.events]))
        if self._draws:
            with suppress(InputError):  # A rating is worth having without its pictures.
                self.frames.append(_thumbnail(self._game.picture(step)))

    def on_action(self, action: Values, info: ActionInfo = NO_INFO) -> None:
        super().on_action(action, info)
        values = np.concatenate(list(action.values()), axis=None)
        self._move = " ".join(f"{value:.3g}" for value in values[:4])
        index = int(values[0] - self._game.spec.action[0].low[0]) if self._meanings else -1
        if len(values) == 1 and 0 <= index < len(self._meanings):
            self._move = self._meanings[index]


def _thumbnail(pixels: Array) -> Image.Image:
    """Smaller by a whole factor, so that pixel art stays sharp."""
    picture = Image.fromarray(pixels)
    factor = math.ceil(max(picture.size) / _MAX_SIDE)
    size = max(picture.width // factor, 1), max(picture.height // factor, 1)
    is_drawn = picture.getcolors(256) is not None
    return picture.resize(size, Image.Resampling.NEAREST if is_drawn else Image.Resampling.BOX)


def _webp(picture: Image.Image) -> bytes:
    """Without loss where it has few colours, which also makes it smaller."""
    file, is_drawn = io.BytesIO(), picture.getcolors(1024) is not None
    picture.save(file, "WEBP", lossless=is_drawn, quality=30 if is_drawn else 60, method=1)
    return file.getvalue()
