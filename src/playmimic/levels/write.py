"""A rating's folder."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from playmimic.core.errors import InputError, too_new
from playmimic.core.files import refuse_foreign_file, write_text
from playmimic.core.spec import Spec
from playmimic.core.spreadsheet import write_csv
from playmimic.core.text import read_text
from playmimic.levels.page import render_rating
from playmimic.levels.rating import VERSION, Level, Persona, Rating
from playmimic.recordings.run import PAGE_FILE
from playmimic.runner.play_results import Showing

JSON_FILE, CSV_FILE, PLAYS_FOLDER = "levels.json", "levels.csv", "losing-plays"
_FIGURES = "win_rate", "score", "steps"
_PAGE_MARK = b"<b>playmimic</b> level rating"
_CSV_MARK = "level,persona,plays,win_rate,win_rate_low,".encode("utf-8-sig")


def write_rating(
    out: Path,
    rating: Rating,
    spec: Spec,
    showings: Mapping[str, Showing],
    texts: Mapping[str, str],
    earlier: Rating | None,
) -> None:
    page = render_rating(rating, spec, showings, texts, earlier, out)
    write_text(out / JSON_FILE, rating.model_dump_json(indent=2) + "\n")
    write_text(out / PAGE_FILE, page)
    write_csv(out / CSV_FILE, _table(rating))


def read_rating(given: Path) -> Rating:
    path = given if given.is_file() else given / JSON_FILE
    if not path.is_file():
        raise InputError(f"{given} holds no {JSON_FILE}. Name a folder that `levels rate` wrote.")
    text = read_text(path)
    try:
        if (version := int(json.loads(text)["version"])) <= VERSION:
            return Rating.model_validate_json(text)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by `levels rate`.") from error
    raise too_new(path, version, VERSION)


def claim_folder(out: Path) -> list[Path]:
    """An earlier rating may be replaced, and nothing else. Returns its losing plays."""
    refuse_foreign_file(out / PAGE_FILE, _PAGE_MARK, "levels rate", within=1 << 18)
    refuse_foreign_file(out / CSV_FILE, _CSV_MARK, "levels rate")
    levels = read_rating(out).levels if (out / JSON_FILE).exists() else []
    named = {level.losing_play.file for level in levels if level.losing_play}
    there = (out / PLAYS_FOLDER).glob("*")
    return [path for path in there if f"{PLAYS_FOLDER}/{path.name}" in named]


def _table(rating: Rating) -> Iterator[list[object]]:
    figures = [f"{name}{end}" for name in _FIGURES for end in ("", "_low", "_high")]
    more = (
        "winnable",
        "spike",
        "unlike_recordings",
        "change",
        "real_win_rate",
        "calibrated_win_rate",
        "calibrated_win_rate_low",
        "calibrated_win_rate_high",
    )
    yield ["level", "persona", "plays", *figures, *more]
    for level in rating.levels:
        unlike = next(filter(None, (each.unlike_recordings for each in level.personas)), None)
        yield [
            level.name,
            level.personas[0].name if len(level.personas) == 1 else "(all)",
            *_figures(level),
            *(level.winnable, level.is_spike, unlike, level.change and level.change.verdict),
            *map(_rounded, (level.real_win_rate, level.calibrated_win_rate)),
            *map(_rounded, level.calibrated_win_rate_interval or (None, None)),
        ]
        for persona in level.personas if len(level.personas) > 1 else ():
            rest = None, None, persona.unlike_recordings, *[None] * 5
            yield [level.name, persona.name, *_figures(persona), *rest]


def _figures(results: Level | Persona) -> Iterator[float | None]:
    yield results.plays
    for name in _FIGURES:
        interval = getattr(results, f"{name}_interval") or (None, None)
        yield from map(_rounded, (getattr(results, name), *interval))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
