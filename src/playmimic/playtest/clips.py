"""Keeping pictures only around findings, and drawing them where a match kept none."""

from dataclasses import replace
from pathlib import Path

from playmimic.agents.replaying import Replayer
from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress, remark
from playmimic.findings.filming import FilmSteps
from playmimic.findings.outings import Incident
from playmimic.findings.repeats import job_like
from playmimic.recordings.film import clip_around, clip_stride, drawn_clip_folder, keep_pictures
from playmimic.recordings.match import Match
from playmimic.report.clips import MOST_CLIPS, clip_frames
from playmimic.report.sides import read_sides
from playmimic.report.study import Study
from playmimic.runner.executor import Executor, ExecutorFactory
from playmimic.runner.worker import GameConfig


def keep_likely_pictures(match: Match) -> None:
    """Straight after a match, so that a long run does not fill the disk."""
    if not match.picture_checksums():
        return
    (outing,) = read_sides([match], [], [], (None, None)).tested.outings
    steps = [spell.start for spell in outing.spells] + outing.exits
    steps += [spell.start for spell in outing.still_spells]
    steps += [len(match)] * (match.outcome.ending in ("crash", "hang"))
    # Beside the other matches, a spell may turn out to begin a little sooner or later.
    margin = round(match.spec.nominal_rate)
    windows = (clip_around(step, match.spec) for step in steps)
    keep_pictures(match, [range(each.start - margin, each.stop + margin) for each in windows])


def keep_pictures_of_findings(study: Study) -> None:
    steps: dict[str, list[int]] = {}
    for incident in (incident for lead in study.leads for incident in lead.incidents):
        steps.setdefault(incident.outing.file, []).append(incident.step)
    for match in (one.match for one in study.sides.tested.played):
        keep_pictures(match, [clip_around(s, match.spec) for s in steps.get(match.path.name, ())])


def draw_missing_clips(study: Study, game: GameConfig, hire: ExecutorFactory) -> None:
    """By a replay, for a game that has `render` but no picture in what its player sees."""
    repeats = {(one.file, one.step) for one in study.inquiry.replays if not one.divergence}
    moments = (lead.typical for lead in sorted(study.leads, key=lambda lead: lead.blame != "game"))
    wanted = [
        one
        for one in list(moments)[:MOST_CLIPS]
        if (one.outing.file, one.step) in repeats and one.step > 1
        if not clip_frames(study.run, study.match(one.outing.file), one.step)
    ]
    if not wanted:
        return
    with hire(replace(game, rendering=True), 1) as crew:
        try:
            if crew.ask(_shows):
                with progress("Drawing the clips") as advance:
                    for done, incident in enumerate(wanted):
                        _draw(study, incident, crew)
                        advance((done + 1) / len(wanted))
        except InputError as error:
            remark(f"The findings have no clips. {error}")


def _shows(game: Game, pulse: Heartbeat) -> bool:
    return game.shows


def _draw(study: Study, incident: Incident, crew: Executor) -> None:
    match = study.match(incident.outing.file)
    steps = clip_around(incident.step, match.spec)
    # The last action of a match that crashed or hung would only do so again.
    last = min(steps[-1], len(match) - (match.outcome.ending in ("crash", "hang")))
    job = job_like(match, match.spec, Replayer(match), Path())
    stride = clip_stride(match.spec)
    filmed = range(steps.start + -steps.start % stride, last + 1, stride)
    pictures = crew.ask(FilmSteps(replace(job, max_steps=last), filmed))
    folder = drawn_clip_folder(study.run, match)
    make_folder(folder)
    for step, picture in pictures.items():
        with atomic_write(folder / f"{step}.jpg") as draft:
            draft.write_bytes(picture)
