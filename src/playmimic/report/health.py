"""The page of `inspect`: the warnings and the matches, each with its pictures and controls."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.analysis.health.flaw import HARMLESS, Flaw
from playmimic.core.pictures import as_rgb
from playmimic.recordings.match import Match
from playmimic.recordings.summary import Summary
from playmimic.report.clips import Clip, sheet_of, traces_of
from playmimic.report.html import render

_MOST_WARNINGS, _MOST_MATCHES, _MOST_FRAMES = 30, 24, 64
_LARGEST = 240, 180


def render_health(
    folder: Path, matches: Sequence[Match], summary: Summary, flaws: Sequence[Flaw]
) -> str:
    by_name = {match.path.name: match for match in matches}
    warnings = [(flaw, _clip_of(flaw, by_name)) for flaw in flaws[:_MOST_WARNINGS]]
    picks = np.unique(np.linspace(0, len(matches) - 1, _MOST_MATCHES).round().astype(int))
    shown = [(matches[at], _clip(matches[at], 0, len(matches[at]))) for at in picks]
    clips = [clip for _, clip in (*warnings, *shown) if clip]
    return render(
        "health",
        folder=str(folder),
        summary=summary,
        flaws=flaws,
        harmless=HARMLESS,
        warnings=warnings,
        shown=shown,
        for_script=[
            {"rate": one.rate, "frames": one.frames, "size": one.size, "columns": one.columns}
            for one in clips
        ],
    )


def _clip_of(flaw: Flaw, matches: dict[str, Match]) -> Clip | None:
    if not (flaw.file and flaw.steps):
        return None
    match = matches[flaw.file]
    first, last = (step - match.first_step for step in flaw.steps)
    margin = max((last - first) // 4, round(match.spec.nominal_rate))
    return _clip(match, max(first - margin, 0), min(last + margin, len(match)))


def _clip(match: Match, first: int, last: int) -> Clip:
    """Its steps are those of the file, as an edit would name them."""
    shift, frames = match.first_step, {}
    steps = np.unique(np.linspace(first, last, _MOST_FRAMES).round().astype(int)).tolist()
    pictures = [each for each in enumerate(match.spec.observation) if each[1].is_picture]
    for place, _ in sorted(pictures, key=lambda each: each[1].role != "rgb")[:1]:
        with closing(match.connect()) as database:
            for step in steps:
                if (pixels := match.read_frame(database, place, step)) is not None:
                    frames[shift + step] = picture = Image.fromarray(as_rgb(pixels))
                    picture.thumbnail(_LARGEST)
    rate, traces = match.spec.nominal_rate, traces_of(match, first, last)
    clip = Clip(shift + first, shift + last, shift + first, rate, [], traces)
    if not frames:
        return clip
    sheet, drawn, size = sheet_of(frames)
    return replace(clip, sheet=sheet, frames=drawn, size=size)
