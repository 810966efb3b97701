"""`demo`: the whole loop on the arena, from pixels, within five minutes on two cores."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from playmimic.agents.players import BotPlayer
from playmimic.compare.paths import as_point
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.progress import remark
from playmimic.core.spec import Point
from playmimic.core.text import read_text
from playmimic.findings.trajectory import Trajectory
from playmimic.playtest.explore import explore
from playmimic.playtest.playtest import playtest
from playmimic.playtest.run_folder import RUN_CONTENTS
from playmimic.recordings.folder import load_readable
from playmimic.recordings.match import Match
from playmimic.recordings.run import LOGS_FOLDER, PLAN_FILE, SUMMARY_FILE, read_plan
from playmimic.recordings.schema import SEALED
from playmimic.report.report import Report
from playmimic.report.tickets import place
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig
from playmimic.samples.arena.faults import REACH
from playmimic.samples.arena.game import DEFAULT_MAP
from playmimic.samples.arena.maps import TILE, grid_of, read_map
from playmimic.training.settings import Settings
from playmimic.training.train import train

RECORDINGS, BOT, RUNS = "recordings", "driver.bot", ("build-1", "build-2", "build-3")
_MARK = ".playmimic-demo"  # in a folder whose contents are the demo's to replace
# A bot decides 15 times a second anyway, so the other frames need not be drawn or stored.
_GAME = GameConfig("arena", {"frames_per_step": 4})
_DRIVER = "racer"
_FRESH_SEEDS = 1000
_BROKEN_TILES = 6  # A search of half a minute does not come to every corner.
_BOTS_MATCH, _TRIAGE, _CONFIRMING = 3.5, 14, 30  # how long each takes, in recorded matches


@dataclass(frozen=True)
class Size:
    recorded: int = 24
    played: int = 8
    played_again: int = 4  # in the second build
    exploring_seconds: float = 30
    seconds: float = 280
    least_training_seconds: float = 60


def demo(out: Path, size: Size, began: float) -> tuple[Report, Report, Report]:
    """Training gets the time that recording and playing leave, so a slow machine is not late."""
    _take_over(out)
    remark(f"1 of 5. A scripted driver stands in for your testers, for {size.recorded} matches.")
    recording_began = time.monotonic()
    record(_GAME, out / RECORDINGS, player=_DRIVER, matches=size.recorded, seed=0)

    recorded_match = (time.monotonic() - recording_began) / size.recorded
    to_play = recorded_match * (
        _BOTS_MATCH * (size.played + size.played_again) + _TRIAGE + _CONFIRMING
    )
    left = size.seconds - (time.monotonic() - began) - to_play - size.exploring_seconds
    minutes = max(left, size.least_training_seconds) / 60
    remark(f"2 of 5. A bot learns from what it saw and did, for {minutes:.1f} minutes.")
    # The search for cues finds none in the arena, and would take a fifth of so short a training.
    train([out / RECORDINGS], out / BOT, Settings(memory=False, routes=False), minutes=minutes)

    def play(game: GameConfig, run: str, matches: int, against: Path | None = None) -> Report:
        return playtest(
            game,
            BotPlayer((out / BOT).absolute()),
            out / run,
            player_name=BOT,
            matches=matches,
            seed=_FRESH_SEEDS,
            reference=out / RECORDINGS,
            against=against,
            build=run,
        )

    remark(f"3 of 5. The bot plays {size.played} new matches.")
    first = play(_GAME, RUNS[0], size.played)
    snag = _busiest_place(first.analysis.context.now[: size.played_again])
    remark(f"4 of 5. A second build hides a snag at {place(snag)}. The bot is not told.")
    faulty = replace(_GAME, options={**_GAME.options, "snag": list(snag)})
    second = play(faulty, RUNS[1], size.played_again, against=out / RUNS[0])

    crashes = _remotest_places([*first.analysis.context.recorded, *first.analysis.context.now])
    remark("5 of 5. A third build crashes on a few tiles where nobody drove. The explorer looks.")
    third = explore(
        replace(_GAME, options={**_GAME.options, "crash": [*map(list, crashes)]}),
        out / RUNS[2],
        minutes=size.exploring_seconds / 60,
        reference=out / RECORDINGS,
        build=RUNS[2],
    )
    return first, second, third


def _busiest_place(matches: Sequence[Trajectory]) -> Point:
    """One that most of these matches drive over, well under way and long before their end."""
    paths = [match.path[len(match.path) // 20 : len(match.path) * 2 // 3] for match in matches]
    points = np.concatenate(paths).round()
    visitors = sum(KDTree(path).query(points)[0] < REACH / 2 for path in paths)
    return as_point(points[np.argmax(visitors)])


def _remotest_places(matches: Sequence[Trajectory]) -> list[Point]:
    """The middles of the tiles of open ground that are farthest from their paths and each other."""
    tiles = grid_of(read_map(read_text(DEFAULT_MAP), DEFAULT_MAP.name))
    middles = (np.argwhere(tiles == ".") + 0.5) * TILE
    gaps = np.asarray(KDTree(np.concatenate([match.path for match in matches])).query(middles)[0])
    places: list[Point] = []
    while not places or (len(places) < _BROKEN_TILES and gaps.max() > REACH):
        places.append(as_point(middle := middles[np.argmax(gaps)]))
        gaps[np.linalg.norm(middles - middle, axis=1) < 2 * TILE] = 0
    return places


def _take_over(out: Path) -> None:
    ours = [out / name for name in (RECORDINGS, BOT, f"{BOT}.training", *RUNS)]
    if (out / _MARK).exists():
        if foreign := next(_not_the_demos(out), None):
            raise InputError(f"{foreign} is not the demo's own. Move it, or give another --out.")
        for folder in filter(Path.is_dir, ours):
            shutil.rmtree(folder)
    elif in_the_way := next(filter(Path.exists, ours), None):
        raise InputError(f"{in_the_way} is not from an earlier demo. Give another --out.")
    make_folder(out)
    (out / _MARK).touch()


def _not_the_demos(out: Path) -> Iterator[Path]:
    """What a user has put into the folders that a second demo would remove."""
    if (folder := out / RECORDINGS).is_dir():
        played = _GAME.name, _GAME.options, _DRIVER
        own = {
            match.path
            for match in load_readable(folder)
            if (match.header.game, match.header.options, match.header.player) == played
        }
        # One that was stopped before its first step is not loaded, and holds nothing.
        empty = {path for path in folder.glob(f"*{SEALED}") if _is_empty(path)}
        yield from (path for path in folder.glob("[!.]*") if path not in own | empty)
    for name in RUNS:
        if (out / name / PLAN_FILE).exists() and read_plan(out / name).build != name:
            yield out / name
        yield from (
            path
            for path in (out / name).glob("[!.]*")
            if path.name not in (*RUN_CONTENTS, LOGS_FOLDER, SUMMARY_FILE)
        )


def _is_empty(path: Path) -> bool:
    with suppress(InputError):
        return len(Match(path)) == 0
    return False
