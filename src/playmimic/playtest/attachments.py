"""A replay that leaves files to pass on: a video, or a finding's ticket with all its evidence."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, make_folder
from playmimic.core.privacy import without_home
from playmimic.explore.instructions import instructions
from playmimic.explore.routes import Route
from playmimic.findings.analysis import analyse_alone
from playmimic.findings.finding import Finding
from playmimic.playtest.filming import film
from playmimic.playtest.replay import Overrides, ReplayReport, game_of, locate, replay
from playmimic.recordings.match import Match
from playmimic.report.tickets import ticket, title_of
from playmimic.report.video import Shot
from playmimic.runner.monitors.log import log_text

_SECONDS_BEFORE, _SECONDS_AFTER = 20, 5  # a finding, in its video


def replay_and_save(
    source: Path, name: str | None, overrides: Overrides, video: Path | None, ticket: Path | None
) -> ReplayReport:
    """The video shows the match as it was recorded, or else as it goes in `overrides.game`."""
    path, finding = locate(source, name)
    if ticket and not finding:
        raise InputError("--ticket is for a finding. Give a run's folder and the finding's id.")
    match, told, game = Match(path), ReplayReport(""), None
    if finding or overrides.game or (match.header.game and match.seed is not None):
        told = replay(source, name, overrides)
        is_faithful = told.has_repeated or (
            told.result == "back" and match.outcome.late_steps is None
        )
        game = game_of(match, overrides) if is_faithful or overrides.game else None
    shot = _shot_of(match, finding, is_there=not game or told.result != "gone")
    with TemporaryDirectory(prefix="playmimic-video-") as scratch:
        film(shot, game, file := video or Path(scratch, "video.mp4"))
        if ticket and finding:
            _save_ticket(finding, source, match, file, ticket)
    saved = (f"{what}: {at}" for what, at in (("Video", video), ("Ticket", ticket)) if at)
    return told._replace(words="\n".join([told.words, *saved]).lstrip())


def _shot_of(match: Match, finding: Finding | None, *, is_there: bool) -> Shot:
    whole = range(len(match) + 1)
    if not (finding and (moment := finding.moment)):
        return Shot(match.path.absolute(), whole)
    rate, step = match.spec.nominal_rate, min(moment.step, len(match))
    first, last = step - _SECONDS_BEFORE * rate, step + _SECONDS_AFTER * rate
    caption = finding.cause or title_of(finding, "player")
    steps = whole[max(round(first), 0) : round(last) + 1]
    return Shot(match.path.absolute(), steps, fault=step if is_there else None, caption=caption)


def _save_ticket(finding: Finding, run: Path, match: Match, video: Path, file: Path) -> None:
    assert finding.moment
    if not finding.inputs:  # A playtest's were not shrunk, and so its page leaves them out.
        route = Route.of(match, match.spec).cut(0, finding.moment.until)
        finding = finding.model_copy(update={"inputs": instructions(route, match.spec)})
    make_folder(file.parent)
    with atomic_write(file) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        archive.writestr("ticket.txt", without_home(ticket(finding, analyse_alone(run))) + "\n")
        archive.writestr("log.txt", log_text(match.read_signals()) + (match.outcome.log or ""))
        archive.write(video, "video.mp4")
        archive.write(match.path, f"{finding.id}{match.path.suffix}")
