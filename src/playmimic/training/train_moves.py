"""`train` by the methods that weigh moves."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from playmimic.agents.bots.file import MoveFile, keep_earlier, refuse_to_replace
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.core.errors import InputError
from playmimic.core.moves import FEATURES, Moves
from playmimic.recordings.checks.suite import warn_of_flaws
from playmimic.recordings.folder import load_all, load_some
from playmimic.recordings.match import Match
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.moves.skill import match_skill
from playmimic.training.moves.training import MoveSettings, train_moves

SHARE_TO_PLAY = 0.6
SECONDS_TO_FINISH = 2.0


def offers_moves(folders: Sequence[Path], without: Sequence[str]) -> bool:
    spec = load_some(folders[0])[0].spec
    has_features = any(channel.name == FEATURES for channel in spec.observation)
    is_one_choice = [control.kind for control in spec.action] == ["discrete"]
    return has_features and is_one_choice and FEATURES not in without


def train_mover(
    folders: Sequence[Path],
    out: Path,
    settings: MoveSettings,
    *,
    minutes: float,
    game: GameConfig | None = None,
    workers: int | None = None,
    began: float | None = None,
) -> MoveManifest:
    began = time.monotonic() if began is None else began
    refuse_to_replace(out)
    matches = load_all(folders)
    warn_of_flaws(matches, [each.name for each in matches[0].spec.observation], minutes)
    with ExitStack() as stack:
        pool = stack.enter_context(Pool(game, workers)) if game else None
        bot = learn_and_play(matches, settings, pool, began + 60 * minutes - SECONDS_TO_FINISH)
    quality = bot.quality.model_copy(update={"seconds": time.monotonic() - began})
    keep_earlier(out)
    MoveFile(bot := bot.model_copy(update={"quality": quality})).save(out)
    return bot


def learn_and_play(
    matches: Sequence[Match], settings: MoveSettings, pool: Pool | None, deadline: float
) -> MoveManifest:
    if pool is None:
        return train_moves(matches, settings, deadline).manifest
    refuse_another_game(pool, matches[0])
    until = deadline - SHARE_TO_PLAY * (deadline - time.monotonic())
    bot = train_moves(matches, settings, until).manifest
    is_free = settings.method == "choice" and settings.temperature is None
    return match_skill(pool, bot, matches, deadline, is_free=is_free)


def refuse_another_game(pool: Pool, match: Match) -> None:
    ours, theirs = Moves.of(match.spec, str(match.path)), Moves.of(pool.spec(), "The --game")
    if ours.features.shape != theirs.features.shape:
        raise InputError(
            f'The recordings are not of this game: their "{FEATURES}" is {ours.features.form}, '
            f"and the game's is {theirs.features.form}."
        )
