"""`inspect` for recordings, and the part of it that `train` prints."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import make_folder, write_text
from playmimic.core.progress import progress, remark
from playmimic.core.words import printable
from playmimic.recordings.folder import load_some
from playmimic.recordings.health.checkup import find_flaws, in_words
from playmimic.recordings.health.flaw import HARMLESS
from playmimic.recordings.match import Match
from playmimic.recordings.summarising import summarise

_SHARE_OF_TRAINING = 0.01


def inspect_recordings(folder: Path, page: Path | None, *, as_json: bool) -> str:
    if page:
        _refuse_page(page)
    matches = load_some(folder)
    summary, flaws = summarise(matches), find_flaws(matches)
    if page:
        from playmimic.report.health import render_health

        make_folder(page.parent)
        with progress("Writing the page"):
            write_text(page, render_health(folder, matches, summary, flaws))
    if as_json:
        warnings = [flaw.model_dump(mode="json") for flaw in flaws]
        return json.dumps(json.loads(summary.model_dump_json()) | {"warnings": warnings}, indent=2)
    health = list(in_words(flaws)) or ["The checks found nothing wrong."]
    lines = [*summary.in_words().split("\n"), "", *health, *[f"Page: {page}"] * bool(page)]
    return "\n".join(map(printable, lines))


def _refuse_page(page: Path) -> None:
    """An earlier page of `inspect` may be replaced, and nothing else."""
    from playmimic.report.health import is_health_page

    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--page is {page}, but must end in .html.")
    if page.exists() and not (page.is_file() and (not page.stat().st_size or is_health_page(page))):
        raise InputError(f"{page} exists, and was not written by `inspect`. Give another --page.")


def warn_of_flaws(matches: Sequence[Match], unseen: Collection[str], minutes: float) -> None:
    """Of those that would harm a bot that does not see these channels."""
    flaws = find_flaws(matches, _SHARE_OF_TRAINING * 60 * minutes)
    harmless = (*HARMLESS, "mixed specs", "nan")  # Training itself refuses the last two.
    for line in in_words([f for f in flaws if f.kind not in harmless and f.channel not in unseen]):
        remark(printable(line))
