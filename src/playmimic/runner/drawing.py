"""Tasks that have the game draw: a trial picture, and its levels from above."""

from playmimic.connectors.programs.game import ProgramGame
from playmimic.core.arrays import Array
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError
from playmimic.core.game import LEVEL, Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.recordings.writer import Observer
from playmimic.runner.match import Job, observe_match


def renders(game: Game, heartbeat: Heartbeat) -> bool:
    return Capability.RENDER in game.capabilities


def try_to_render(seed: int, game: Game, heartbeat: Heartbeat) -> str | None:
    if Capability.RENDER in game.capabilities and (step := _reset(seed, game, heartbeat)):
        try:
            game.picture(step)
        except InputError as error:
            return str(error)
    return None


def _reset(seed: int, game: Game, heartbeat: Heartbeat) -> Step | None:
    heartbeat.beat(Phase.GAME)
    try:
        return game.reset(seed)
    except (Exception, SystemExit):
        return None  # The first match will meet the same, and make it a finding.
    finally:
        heartbeat.beat(Phase.SETTING_UP)


def first_level_picture(seed: int, game: Game, heartbeat: Heartbeat) -> Array | None:
    """A game may have no level until it is reset. A program's picture is a file."""
    needs_reset = game.capabilities.level_picture and not isinstance(game.env, ProgramGame)
    return None if needs_reset and not _reset(seed, game, heartbeat) else game.level_picture()


def level_picture_in(job: Job, level: str, game: Game, heartbeat: Heartbeat) -> Array | None:
    if isinstance(game.env, ProgramGame):
        return game.env.picture_of(level)
    if not game.capabilities.level_picture:
        return None
    observe_match(job, game, camera := _LevelCamera(game, level), heartbeat)
    return camera.picture


class _LevelCamera(Observer):
    def __init__(self, game: Game, level: str) -> None:
        self._game, self._level = game, level
        self.picture: Array | None = None

    def on_step(self, step: Step) -> None:
        if self.picture is None and step.signals.get(LEVEL) == self._level:
            self.picture = self._game.level_picture()
