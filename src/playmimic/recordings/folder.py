"""A folder of recordings."""

from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.recordings.edits import with_edits
from playmimic.recordings.match import Match
from playmimic.recordings.recovery import recover_folder
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE
from playmimic.recordings.schema import SEALED


def load(folder: str | PathLike[str]) -> list[Match]:
    """The matches in a folder, in the order of recording. One still being played is left out."""
    folder = Path(folder)
    if folder.is_file() and folder.suffix == SEALED:
        return [Match(folder)]
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}; a folder of recordings is needed.")
    return with_edits(folder, load_unedited(folder))


def load_unedited(folder: Path) -> list[Match]:
    return _in_order(map(Match, _sealed_files(folder)))


def load_readable(folder: Path) -> list[Match]:
    """As `load_unedited`, for work that a damaged file need not stop."""
    matches = []
    for path in _sealed_files(folder):
        with suppress(InputError):
            matches.append(Match(path))
    return _in_order(matches)


def load_some(folder: Path) -> list[Match]:
    """As `load`, where the work cannot go on with none."""
    if matches := load(folder):
        return matches
    inner = sorted({path.parent for path in folder.glob(f"*/*{SEALED}")})
    advice = (
        f"Did you mean {inner[0]}?"
        if inner
        else "Make some with `playmimic record` or `playmimic import`."
    )
    raise InputError(f"{folder} holds no recordings. {advice}")


def load_all(folders: Iterable[Path]) -> list[Match]:
    """Each match once, even where a folder is named twice."""
    return list({m.path.resolve(): m for folder in folders for m in load_some(folder)}.values())


def refuse_a_run(folder: Path) -> None:
    """Before recordings are added to it. A playtest would take them for its own, or remove them."""
    place = folder.resolve()
    run = place.parent if place.name == MATCHES_FOLDER else place
    if (run / PLAN_FILE).is_file() and (run / MATCHES_FOLDER).is_dir():
        raise InputError(f"{folder} belongs to a playtest. Give recordings a folder of their own.")


def _sealed_files(folder: Path) -> list[Path]:
    recover_folder(folder)
    # macOS leaves a hidden twin beside each file that it copies to another kind of disk.
    return sorted(folder.glob(f"[!.]*{SEALED}"))


def _in_order(matches: Iterable[Match]) -> list[Match]:
    begun = (match for match in matches if not _never_began(match))
    return sorted(begun, key=lambda match: (match.header.batch, match.header.index, match.path))


def _never_began(match: Match) -> bool:
    return len(match) == 0 and match.outcome.ending == "interrupted"
