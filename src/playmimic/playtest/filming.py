"""Making a match's video: from a replay with larger pictures, or else from those that it kept."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from playmimic.agents.replay import Replayer
from playmimic.connectors.registry import read_config
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.core.user_code import names_program
from playmimic.findings.trajectory import FAILURES
from playmimic.recordings.match import Match
from playmimic.recordings.writer import Observer
from playmimic.report.video import VIEW, Shot, Video, open_video
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job, observe_match
from playmimic.runner.monitors.match import Monitors
from playmimic.runner.worker import GameConfig


def film(shot: Shot, game: GameConfig | None, file: Path) -> None:
    """`game` is None where a replay would show another match."""
    make_folder(file.parent)
    with progress("Making the video") as advance, atomic_write(file.absolute()) as draft:
        if game and _film_a_replay(shot, game, draft):
            return
        kept = Match(shot.match)
        with open_video(shot, draft) as video:
            for done, step in enumerate(shot.steps):
                video.add(step, next((picture for _, picture in kept.pictures([step])), None))
                advance(done / len(shot.steps))


def _film_a_replay(shot: Shot, game: GameConfig, file: Path) -> bool:
    match = Match(shot.match)
    # The last action of a match that crashed or hung would only do so again.
    last = min(shot.steps[-1], len(match) - (match.outcome.ending in FAILURES))
    job = Job(match.header, Replayer(match), Path(), keep_pictures=False, max_steps=max(last, 1))
    with suppress(InputError), Pool(_for_a_video(game, match), 1) as pool:
        return pool.ask(partial(_film, shot, job, file))
    return False


def _for_a_video(game: GameConfig, match: Match) -> GameConfig:
    """A program's pictures are made for a bot, and are too small for a reader."""
    seen = next((channel for channel in match.spec.observation if channel.role == "rgb"), None)
    larger = {}
    if seen and names_program(game.name):
        config = read_config((game.folder or Path()) / game.name, game.options)
        times = max(min(VIEW[0] / seen.shape[1], VIEW[1] / seen.shape[0]), 1)
        larger = config.options_for_pictures(*(round(times * side) for side in seen.shape[:2]))
    return replace(game, options={**game.options, **larger}, rendering=False, samples_pictures=True)


def _film(shot: Shot, job: Job, file: Path, game: Game, heartbeat: Heartbeat) -> bool:
    """A task. Gives whether the game drew anything."""
    if Capability.RENDER not in game.capabilities:
        return False
    shot = shot._replace(names=game.action_names())
    with open_video(shot, file) as video:
        observe_match(job, game, camera := _Camera(game, shot, video), heartbeat, _Drawing(shot))
        if camera.last is not None and camera.last + 1 == shot.fault:
            video.add(shot.fault, None)  # The game never finished that step.
    return camera.last is not None


@dataclass
class _Drawing(Monitors):
    shot: Shot

    def needs_pictures(self, number: int) -> bool:
        return number in self.shot.steps


@dataclass
class _Camera(Observer):
    game: Game
    shot: Shot
    video: Video
    last: int | None = None  # the step

    def on_step(self, step: Step) -> None:
        if self.steps in self.shot.steps:
            self.video.add(self.steps, self.game.picture(step))
            self.last = self.steps
