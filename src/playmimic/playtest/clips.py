"""Keeping pictures only around findings, and drawing them where a match kept none."""

import io
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from PIL import Image

from playmimic.agents.replay import Replayer
from playmimic.core.arrays import Values
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress, remark
from playmimic.findings.analysis import Analysis
from playmimic.findings.trajectory import FAILURES, Incident
from playmimic.recordings.clips import clip_around, clip_stride, drawn_clip_folder, keep_pictures
from playmimic.recordings.writer import ActionInfo
from playmimic.report.clips import MAX_CLIPS, clip_frames
from playmimic.runner.executor import Executor, ExecutorFactory
from playmimic.runner.match import Job, observe_match
from playmimic.runner.worker import GameConfig

_MAX_SIZE = 480, 360


def keep_pictures_of_findings(analysis: Analysis) -> None:
    clips: dict[str, list[range]] = {match.file: [] for match in analysis.context.now}
    for incident in (one for candidate in analysis.candidates for one in candidate.incidents):
        match = incident.trajectory
        clips[match.file].append(clip_around(incident.step, match.match.spec))
    for match in analysis.context.now:
        keep_pictures(match.match, clips[match.file])


def draw_missing_clips(
    analysis: Analysis, game: GameConfig, make_executor: ExecutorFactory
) -> None:
    """By a replay, for a game that has `render` but no picture in what its player sees."""
    repeats = {(one.file, one.step) for one in analysis.triage.replays if not one.divergence}
    wanted = [
        one
        for one in (candidate.typical for candidate in analysis.candidates[:MAX_CLIPS])
        if (one.trajectory.file, one.step) in repeats and one.step > 1
        if not clip_frames(analysis.run, one.trajectory.match, one.step)
    ]
    if not wanted:
        return
    try:
        with make_executor(replace(game, rendering=True), 1) as executor:
            if executor.ask(_renders):
                with progress("Drawing the clips") as advance:
                    for done, incident in enumerate(wanted, start=1):
                        _draw(incident, analysis.run, executor)
                        advance(done / len(wanted))
    except InputError as error:
        remark(f"The findings have no clips. {error}")


def _renders(game: Game, heartbeat: Heartbeat) -> bool:
    return Capability.RENDER in game.capabilities


def _draw(incident: Incident, run: Path, executor: Executor) -> None:
    match = incident.trajectory.match
    steps, stride = clip_around(incident.step, match.spec), clip_stride(match.spec)
    # The last action of a match that crashed or hung would only do so again.
    last = min(steps[-1], len(match) - (match.outcome.ending in FAILURES))
    job = Job(match.header, Replayer(match), Path(), keep_pictures=True, max_steps=last)
    wanted = range(steps.start + -steps.start % stride, last + 1, stride)
    make_folder(folder := drawn_clip_folder(run, match))
    for step, picture in executor.ask(partial(_pictures_of, job, wanted)).items():
        with atomic_write(folder / f"{step}.jpg") as draft:
            draft.write_bytes(picture)


def _pictures_of(job: Job, steps: range, game: Game, heartbeat: Heartbeat) -> dict[int, bytes]:
    observe_match(job, game, camera := _Camera(game, steps), heartbeat)
    return camera.pictures


@dataclass
class _Camera:
    """An observer that makes a JPEG of each wanted step."""

    game: Game
    wanted: range
    pictures: dict[int, bytes] = field(default_factory=dict)
    steps: int = 0
    picture_stride: int = 0
    keeps_action_info: bool = False

    def on_step(self, step: Step) -> None:
        if self.steps in self.wanted:
            picture, file = Image.fromarray(self.game.picture(step)), io.BytesIO()
            picture.thumbnail(_MAX_SIZE)
            picture.save(file, "JPEG", quality=88)
            self.pictures[self.steps] = file.getvalue()

    def on_action(self, action: Values, action_info: ActionInfo) -> None:
        self.steps += 1
