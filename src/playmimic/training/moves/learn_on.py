"""`record --learn`: a q-mimic bot that goes on learning from each match as it ends."""

from collections.abc import Iterator
from pathlib import Path

from playmimic.agents.bots.file import MoveFile, keep_earlier, read_bot
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.players import BotPlayer, PlayerFactory, UnsavedBot
from playmimic.core.errors import InputError
from playmimic.core.moves import Moves
from playmimic.core.progress import remark
from playmimic.core.words import count
from playmimic.runner.executor import Pool
from playmimic.runner.match import Result
from playmimic.training.moves.train import new_q_bot, update_q_bot


class OnlineLearner:
    def __init__(self, path: Path) -> None:
        self._path = path

    def start(self, pool: Pool) -> None:
        spec = pool.spec()
        Moves.of(spec, "For --learn, the game")
        self._bot = _q_mimic(self._path) if self._path.exists() else new_q_bot(spec)
        pool.spec(UnsavedBot(self._bot))

    def latest(self, player: PlayerFactory) -> PlayerFactory:
        is_ours = isinstance(player, BotPlayer) and player.path.resolve() == self._path.resolve()
        return UnsavedBot(self._bot) if is_ours else player

    def learn_from(self, results: Iterator[Result]) -> Iterator[Result]:
        has_saved = False
        for result in results:
            if not result.broke_its_spec and (match := result.match) is not None and len(match):
                self._bot = update_q_bot(self._bot, match)
                if not has_saved:
                    keep_earlier(self._path)
                MoveFile(self._bot).save(self._path)
                has_saved = True
            yield result
        remark(f"{self._path} has now learned from {count(self._bot.trained_on.matches, 'match')}.")


def _q_mimic(path: Path) -> MoveManifest:
    file = read_bot(path)
    if not (isinstance(file, MoveFile) and file.manifest.values):
        raise InputError(f"--learn needs a q-mimic bot, and {path} is {file.manifest.method}.")
    return file.manifest
