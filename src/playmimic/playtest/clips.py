"""Keeping pictures only around findings, and drawing them where a match kept none."""

import io
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.agents.replay import Replayer
from playmimic.core.arrays import Floats
from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress, remark
from playmimic.findings.analysis import Analysis
from playmimic.findings.replays import ReplaySession, path_of
from playmimic.findings.trajectory import FAILURES, Incident
from playmimic.recordings.clips import clip_around, clip_stride, drawn_clip_folder, keep_pictures
from playmimic.recordings.writer import Observer
from playmimic.report.clips import MAX_CLIPS, clip_frames
from playmimic.runner.drawing import renders
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job, observe_match

_MAX_SIZE = 480, 360


def keep_pictures_of_findings(analysis: Analysis) -> None:
    clips: dict[str, list[range]] = {match.file: [] for match in analysis.context.now}
    for incident in (one for candidate in analysis.candidates for one in candidate.incidents):
        match = incident.trajectory
        clips[match.file].append(clip_around(incident.step, match.match.spec))
    for match in analysis.context.now:
        keep_pictures(match.match, clips[match.file])


def draw_missing_clips(analysis: Analysis, game: ReplaySession) -> None:
    """By a replay, where the match kept no picture of that moment."""
    log = analysis.triage
    parted = {(one.file, one.step) for one in log.replays if one.divergence}
    wanted = [
        one
        for one in (candidate.typical for candidate in analysis.candidates[:MAX_CLIPS])
        if (one.trajectory.file, one.step) not in parted
        if one.trajectory.outcome.steps > (one.trajectory.outcome.ending in FAILURES)
        if one.trajectory.outcome.late_steps is None
        if not clip_frames(analysis.run, one.trajectory.match, one.step)
    ]
    try:
        if wanted and game.monitoring and game.monitoring.pictures and game.executor.ask(renders):
            with progress("Drawing the clips") as advance:
                for done, incident in enumerate(wanted, start=1):
                    _draw(incident, analysis.run, game.executor)
                    advance(done / len(wanted))
    except InputError as error:
        remark(f"The findings have no clips. {error}")


def _draw(incident: Incident, run: Path, executor: Executor) -> None:
    match = incident.trajectory.match
    steps, stride = clip_around(incident.step, match.spec), clip_stride(match.spec)
    # The last action of a match that crashed or hung would only do so again.
    last = min(steps[-1], len(match) - (match.outcome.ending in FAILURES))
    job = Job(match.header, Replayer(match), Path(), keep_pictures=True, max_steps=last)
    wanted = range(steps.start + -steps.start % stride, last + 1, stride)
    make_folder(folder := drawn_clip_folder(run, match))
    for step, picture in executor.ask(partial(_pictures_of, job, wanted, path_of(match))).items():
        with atomic_write(folder / f"{step}.jpg") as draft:
            draft.write_bytes(picture)


def _pictures_of(
    job: Job, steps: range, path: Floats, game: Game, heartbeat: Heartbeat
) -> dict[int, bytes]:
    observe_match(job, game, camera := _Camera(game, steps, path), heartbeat)
    return camera.pictures


@dataclass
class _Camera(Observer):
    """Makes a JPEG of each wanted step in which the player is where it was in the match."""

    game: Game
    wanted: range
    path: Floats
    pictures: dict[int, bytes] = field(default_factory=dict)

    def on_step(self, step: Step) -> None:
        then = self.path[self.steps : self.steps + 1]
        is_there = not (step.position and len(then)) or np.allclose(then[0], step.position)
        if self.steps in self.wanted and is_there:
            picture, file = Image.fromarray(self.game.picture(step)), io.BytesIO()
            picture.thumbnail(_MAX_SIZE)
            picture.save(file, "JPEG", quality=88)
            self.pictures[self.steps] = file.getvalue()
