"""`record --learn`: a q-mimic bot that goes on learning from each match as it ends."""

from pathlib import Path

from playmimic.agents.bots.file import MoveFile, keep_earlier, read_bot
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.players import BotPlayer, PlayerFactory, UnsavedBot
from playmimic.core.errors import InputError
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec
from playmimic.runner.match import Result


class Pupil:
    def __init__(self, path: Path, spec: Spec) -> None:
        from playmimic.training.moves.training import untaught_bot

        self.path, self._has_saved = path, False
        Moves.of(spec, "For --learn, the game")
        self.bot: MoveManifest = _q_mimic(path) if path.exists() else untaught_bot(spec)

    def is_played_by(self, player: PlayerFactory) -> bool:
        return isinstance(player, BotPlayer) and player.path.resolve() == self.path.resolve()

    @property
    def player(self) -> PlayerFactory:
        return UnsavedBot(self.bot)

    def learn_from(self, result: Result) -> None:
        from playmimic.training.moves.training import learn_on

        if (match := result.match) is not None and len(match):
            self.bot = learn_on(self.bot, match)
            if not self._has_saved:
                keep_earlier(self.path)
            MoveFile(self.bot).save(self.path)
            self._has_saved = True


def _q_mimic(path: Path) -> MoveManifest:
    file = read_bot(path)
    if not (isinstance(file, MoveFile) and file.manifest.values):
        raise InputError(f"--learn needs a q-mimic bot, and {path} is {file.manifest.method}.")
    return file.manifest
