"""Asking the game whether it can draw, and what its levels look like."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.files import atomic_write
from playmimic.core.heartbeat import Phase
from playmimic.core.progress import remark
from playmimic.core.spec import Spec
from playmimic.findings.analysis import Analysis
from playmimic.findings.replays import ReplaySession
from playmimic.recordings.run import level_file
from playmimic.report.maps import drawn_levels
from playmimic.runner.drawing import first_level_picture, level_picture_in, try_to_render
from playmimic.runner.executor import Executor
from playmimic.runner.worker import WorkerLostError

_MAX_LEVEL_PICTURE = 1200, 1200


def can_render(executor: Executor, spec: Spec, seed: int) -> bool:
    """On a build server, render() may fail or even abort for lack of a display."""
    if any(channel.role == "rgb" for channel in spec.observation):
        return True
    ((_, problem),) = executor.ask_each([partial(try_to_render, seed)])
    if isinstance(problem, WorkerLostError):
        problem = None if problem.phase is Phase.GAME else f"In render(), the game {problem.how}."
    if problem:
        remark(f"The game's pictures are not checked. {problem}")
    return not problem


def save_first_level(executor: Executor, run: Path, seed: int) -> None:
    with suppress(WontStartError):
        _save(executor.ask(partial(first_level_picture, seed)), level_file(run, None))


def save_each_level(analysis: Analysis, game: ReplaySession) -> None:
    """Of a game with several, by a replay of the match that got there soonest."""
    for level in filter(None, drawn_levels(analysis.matches)):
        stays = (
            (s.steps.start, m) for m in analysis.context.now for s in m.stays if s.level == level
        )
        if soonest := min(stays, key=lambda each: each[0], default=None):
            job = game.replay_job(soonest[1].match, max(soonest[0], 1))
            with suppress(InputError):
                _save(
                    game.executor.ask(partial(level_picture_in, job, level)),
                    level_file(analysis.run, level),
                )


def _save(pixels: Array | None, file: Path) -> None:
    if pixels is not None:
        picture = Image.fromarray(pixels)
        picture.thumbnail(_MAX_LEVEL_PICTURE)
        with atomic_write(file) as draft:
            picture.save(draft, "PNG")
