"""Inside a worker: pictures of some steps of a match, for a finding's clip."""

import io
from dataclasses import dataclass, field, replace

from PIL import Image

from playmimic.core.arrays import Values
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.recordings.writer import Manner
from playmimic.runner.match import Job, observe_match

_LARGEST = 480, 360


@dataclass(frozen=True)
class FilmSteps:
    """Gives a JPEG for each of the steps that the match reaches."""

    job: Job
    steps: range

    def __call__(self, game: Game, pulse: Heartbeat) -> dict[int, bytes]:
        camera = _Camera(game, self.steps)
        observe_match(replace(self.job, keep_pictures=True), game, camera, pulse)
        return camera.pictures


@dataclass
class _Camera:
    game: Game
    wanted: range
    pictures: dict[int, bytes] = field(default_factory=dict)
    steps: int = 0
    film_every: int = 0
    keeps_manner: bool = False

    def saw(self, step: Step) -> None:
        if self.steps in self.wanted:
            picture, file = Image.fromarray(self.game.picture(step)), io.BytesIO()
            picture.thumbnail(_LARGEST)
            picture.save(file, "JPEG", quality=88)
            self.pictures[self.steps] = file.getvalue()

    def did(self, action: Values, manner: Manner) -> None:
        self.steps += 1
