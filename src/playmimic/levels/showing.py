"""Inside a worker: one play of a level, with what is needed to show it."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.recordings.writer import NO_INFO, ActionInfo, MatchWriter
from playmimic.runner.match import Job, observe_match
from playmimic.runner.play_results import Film, Showing

_LARGEST_PICTURE = 360, 360
_MOST_FRAMES, _COLUMNS = 80, 8


@dataclass(frozen=True)
class ShowLevel:
    job: Job
    is_played: bool  # and recorded in the job's folder; else only the level is drawn
    is_filmed: bool

    def __call__(self, game: Game, pulse: Heartbeat) -> Showing:
        showing = Showing()
        with suppress(Exception, SystemExit):  # The rating already tells of a crash.
            showing = self._beginning(game)
        if not self.is_played:
            return showing
        watcher = _Watcher(self.job, game, self.is_filmed and game.shows)
        ending, _ = observe_match(self.job, game, watcher, pulse)
        file = watcher.finish(ending).name
        first = len(watcher.path_taken) - len(watcher.frames[-_MOST_FRAMES:])
        return replace(
            showing,
            file=file,
            path=watcher.path_taken,
            notes=watcher.notes,
            film=_film(watcher.frames[-_MOST_FRAMES:], first),
        )

    def _beginning(self, game: Game) -> Showing:
        start = game.reset(self.job.seed, self.job.header.level)
        if (plan := game.level_picture()) is not None:
            return Showing(plan=_webp(_small(plan)))
        return Showing(film=_film(_frames_of(game, start), 0) if game.shows else None)


class _Watcher(MatchWriter):
    def __init__(self, job: Job, game: Game, is_filmed: bool) -> None:
        super().__init__(job.folder, job.header, keep_pictures=False)
        self._game, self._is_filmed, self._move = game, is_filmed, "start"
        meanings = game.offer("get_action_meanings")
        self._meanings = list(meanings()) if meanings else []
        self.path_taken: list[tuple[float, float] | None] = []
        self.notes: list[str] = []
        self.frames: list[Image.Image] = []

    def saw(self, step: Step) -> None:
        super().saw(step)
        self.path_taken.append(step.position)
        self.notes.append(", ".join([self._move, *step.events]))
        if self._is_filmed:
            self.frames = [*self.frames[-_MOST_FRAMES:], *_frames_of(self._game, step)]

    def did(self, action: Values, manner: ActionInfo = NO_INFO) -> None:
        super().did(action, manner)
        values = np.concatenate([each.ravel() for each in action.values()])
        self._move = " ".join(f"{value:.3g}" for value in values[:4])
        place = int(values[0] - self._game.spec.action[0].low[0]) if self._meanings else -1
        if len(values) == 1 and 0 <= place < len(self._meanings):
            self._move = str(self._meanings[place])


def _frames_of(game: Game, step: Step) -> list[Image.Image]:
    with suppress(InputError):  # A rating is worth having without its pictures.
        return [_small(game.picture(step))]
    return []


def _small(pixels: Array) -> Image.Image:
    picture = Image.fromarray(pixels)
    if (times := -(-max(picture.size) // max(_LARGEST_PICTURE))) > 1:
        return picture.resize(
            (max(picture.width // times, 1), max(picture.height // times, 1)),
            Image.Resampling.NEAREST if picture.getcolors(256) else Image.Resampling.BOX,
        )
    return picture


def _film(frames: list[Image.Image], first: int) -> Film | None:
    if not frames:
        return None
    (width, height), columns = frames[0].size, min(_COLUMNS, len(frames))
    rows = -(-len(frames) // columns)
    sheet = Image.new("RGB", (width * columns, height * rows))
    for number, frame in enumerate(frames):
        sheet.paste(frame, (number % columns * width, number // columns * height))
    return Film(_webp(sheet), (width, height), columns, rows, first)


def _webp(picture: Image.Image) -> bytes:
    """Without loss where it has few colours, which also makes it smaller."""
    file, is_drawn = io.BytesIO(), picture.getcolors(1024) is not None
    picture.save(file, "WEBP", lossless=is_drawn, quality=30 if is_drawn else 60, method=1)
    return file.getvalue()
