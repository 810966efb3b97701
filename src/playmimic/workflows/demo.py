"""`demo`: the whole loop on the arena, from pixels, within five minutes on two cores."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.progress import remark
from playmimic.learning.settings import Settings
from playmimic.players.choice import BotPlayer
from playmimic.recordings.folder import load_readable
from playmimic.report.write import Report
from playmimic.running.worker import GameChoice
from playmimic.workflows.playtest import playtest
from playmimic.workflows.record import record
from playmimic.workflows.train import train

RECORDINGS, BOT, RUN = "recordings", "driver.bot", "run"
_MARK = ".playmimic-demo"  # in a folder whose contents are the demo's to replace
# A bot decides 15 times a second anyway, so the other frames need not be drawn or stored.
_GAME = GameChoice("arena", {"frames_per_step": 4})
_DRIVER = "racer"
_FRESH_SEEDS = 1000


@dataclass(frozen=True)
class Size:
    recorded: int = 24
    played: int = 10
    seconds: float = 280
    least_training_seconds: float = 60


def demo(out: Path, size: Size, began: float) -> Report:
    """Training gets the time that recording and playing leave, so a slow machine is not late."""
    _take_over(out)
    remark(f"1 of 3. A scripted driver stands in for your testers, for {size.recorded} matches.")
    recording_began = time.monotonic()
    record(_GAME, out / RECORDINGS, player=_DRIVER, matches=size.recorded, seed=0)

    # A bot's match takes three to four times as long as a recorded one.
    to_play = 3.5 * size.played * (time.monotonic() - recording_began) / size.recorded
    left = size.seconds - (time.monotonic() - began) - to_play
    minutes = max(left, size.least_training_seconds) / 60
    remark(f"2 of 3. A bot learns from what it saw and did, for {minutes:.1f} minutes.")
    train([out / RECORDINGS], out / BOT, Settings(), minutes=minutes)

    remark(f"3 of 3. The bot plays {size.played} new matches.")
    return playtest(
        _GAME,
        BotPlayer((out / BOT).absolute()),
        out / RUN,
        player_name=BOT,
        matches=size.played,
        seed=_FRESH_SEEDS,
        reference=out / RECORDINGS,
    )


def _take_over(out: Path) -> None:
    ours = [out / name for name in (RECORDINGS, BOT, f"{BOT}.training", RUN)]
    if (out / _MARK).exists():
        _refuse_to_lose(out / RECORDINGS)
        for folder in filter(Path.is_dir, ours):
            shutil.rmtree(folder)
    elif in_the_way := next(filter(Path.exists, ours), None):
        raise InputError(f"{in_the_way} is not from an earlier demo. Give another --out.")
    make_folder(out)
    (out / _MARK).touch()


def _refuse_to_lose(folder: Path) -> None:
    for match in load_readable(folder) if folder.is_dir() else []:
        if (match.header.game, match.header.player) != (_GAME.name, _DRIVER):
            raise InputError(f"{match.path} is not the demo's own recording. Give another --out.")
