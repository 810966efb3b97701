"""A rating's folder."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from playmimic.analysis.levels.plays import Showing
from playmimic.analysis.levels.rating import VERSION, Level, Persona, Rating
from playmimic.core.errors import InputError, too_new
from playmimic.core.files import write_text
from playmimic.core.spec import Spec
from playmimic.core.spreadsheet import write_csv
from playmimic.core.text import read_text
from playmimic.recordings.run import PAGE_FILE
from playmimic.report.levels.page import render_rating

JSON_FILE, CSV_FILE, PLAYS_FOLDER = "levels.json", "levels.csv", "losing-plays"
_FIGURES = "win_rate", "score", "steps"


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


def refuse_folder(out: Path) -> None:
    """An earlier rating may be replaced, and nothing else."""
    if (out / JSON_FILE).exists():
        read_rating(out)
    elif taken := next(
        (out / name for name in (PAGE_FILE, CSV_FILE) if (out / name).exists()), None
    ):
        raise InputError(f"{taken} is not part of a rating of levels. Give another --out.")


def _table(rating: Rating) -> Iterator[list[object]]:
    figures = [f"{name}{end}" for name in _FIGURES for end in ("", "_low", "_high")]
    more = (
        "winnable",
        "spike",
        "unlike_recordings",
        "change",
        "real_win_rate",
        "calibrated_win_rate",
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
        ]
        for persona in level.personas if len(level.personas) > 1 else ():
            rest = None, None, persona.unlike_recordings, None, None, None
            yield [level.name, persona.name, *_figures(persona), *rest]


def _figures(results: Level | Persona) -> Iterator[float | None]:
    yield results.plays
    for name in _FIGURES:
        interval = getattr(results, f"{name}_interval") or (None, None)
        yield from map(_rounded, (getattr(results, name), *interval))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
