"""The page of `inspect`: the warnings and the matches, each with a clip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.compare.likeness import Grid
from playmimic.compare.paths import DistanceScale, known_rows
from playmimic.core.files import has_signature
from playmimic.recordings.checks.flaw import HARMLESS, Flaw
from playmimic.recordings.match import Match, Track
from playmimic.recordings.summary import RecordingsSummary
from playmimic.report.clips import Clip, MapPath, make_clip
from playmimic.report.html import render
from playmimic.report.maps import Projection

_MAX_WARNINGS, _MAX_MATCHES, _MAX_FRAMES = 30, 24, 64
_MAX_SIZE = 240, 180
_SIGNATURE = b'<p class="eyebrow"><b>playmimic</b> recordings</p>'  # in health.html, near its top


def is_health_page(path: Path) -> bool:
    return has_signature(path, b"<!doctype html>") and has_signature(
        path, _SIGNATURE, (1 << 20) - len(_SIGNATURE)
    )


def render_health(
    folder: Path, matches: Sequence[Match], summary: RecordingsSummary, flaws: Sequence[Flaw]
) -> str:
    by_name = {match.path.name: match for match in matches}
    warnings = [(flaw, _clip_of(flaw, by_name)) for flaw in flaws[:_MAX_WARNINGS]]
    picks = np.unique(np.linspace(0, len(matches) - 1, _MAX_MATCHES).round().astype(int))
    shown = [(matches[at], _clip(matches[at], range(len(matches[at]) + 1))) for at in picks]
    return render(
        "health",
        # A whole path would name the user, in a page that is passed on.
        folder=folder.resolve().name if folder.is_absolute() or not folder.name else str(folder),
        summary=summary,
        flaws=flaws,
        harmless=HARMLESS,
        warnings=warnings,
        shown=shown,
        for_script=[clip.for_script for _, clip in (*warnings, *shown) if clip],
    )


def _clip_of(flaw: Flaw, matches: dict[str, Match]) -> Clip | None:
    if not (flaw.file and flaw.steps):
        return None
    match = matches[flaw.file]
    fault = range(*(step - match.first_step for step in flaw.steps))
    margin = max(len(fault) // 4, round(match.spec.nominal_rate))
    steps = range(max(fault.start - margin, 0), min(fault.stop + margin, len(match)) + 1)
    return _clip(match, steps, fault)


def _clip(match: Match, steps: range, fault: range | None = None) -> Clip:
    spread = np.linspace(steps[0], steps[-1], _MAX_FRAMES).round().astype(int).tolist()
    # Without these, a picture from one side of the fault's edge would stand for the other.
    edges = (fault.start, min(fault.stop, steps[-1])) if fault else ()
    frames = {t: Image.fromarray(pixels) for t, pixels in match.pictures(sorted({*spread, *edges}))}
    for frame in frames.values():
        frame.thumbnail(_MAX_SIZE)
    track = match.read_track()
    return make_clip(match, track, steps, fault, frames, _path(match, track, steps))


def _path(match: Match, track: Track, steps: range) -> MapPath | None:
    """On a map of the whole match."""
    if track.positions is None:
        return None
    path = np.where(np.isfinite(track.positions), track.positions, np.nan)
    if not len(known := known_rows(path)):
        return None
    projection = Projection(Grid.around(known, match.spec.bounds))
    scale = DistanceScale.fit([known], match.spec)
    return MapPath.of(path[steps.start : steps.stop], projection, scale)
