"""A folder of recordings: its matches, and the seeds that its recorders are playing."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from playmimic.core.differences import spec_difference
from playmimic.core.errors import InputError
from playmimic.recordings.edits import with_edits
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, PLAN_FILE
from playmimic.recordings.schema import SEALED, UNSEALED
from playmimic.recordings.writer import recover


def load(folder: str | PathLike[str]) -> list[Match]:
    """The matches in a folder, in the order of recording. One still being played is left out."""
    folder = Path(folder)
    if folder.is_file() and folder.suffix == SEALED:
        return [Match(folder)]
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}; a folder of recordings is needed.")
    return with_edits(folder, load_unedited(folder))


def load_unedited(folder: Path, *, skipping: tuple[type[Exception], ...] = ()) -> list[Match]:
    recover_folder(folder)
    matches = []
    # macOS leaves a hidden twin beside each file that it copies to another kind of disk.
    for path in sorted(folder.glob(f"[!.]*{SEALED}")):
        with suppress(*skipping):
            matches.append(Match(path))
    begun = (match for match in matches if len(match) or match.outcome.was_played_out)
    return sorted(begun, key=lambda match: (match.header.batch, match.header.index))


def load_readable(folder: Path) -> list[Match]:
    """For work that a damaged file need not stop."""
    return load_unedited(folder, skipping=(InputError,))


def load_some(folder: Path) -> list[Match]:
    """As `load`, where the work cannot go on with none."""
    if matches := load(folder):
        return matches
    advice = "Make some with `playmimic record` or `playmimic import`."
    if inner := sorted(folder.glob(f"*/*{SEALED}")):
        advice = f"Did you mean {inner[0].parent}?"
    raise InputError(f"{folder} holds no recordings. {advice}")


def load_all(folders: Iterable[Path]) -> list[Match]:
    """Each match once, even where a folder is named twice."""
    return list({m.path.resolve(): m for folder in folders for m in load_some(folder)}.values())


def recover_folder(folder: Path) -> None:
    """Seal the matches that a killed recorder left open."""
    for path in folder.glob(f"*{UNSEALED}"):
        try:
            recover(path, "interrupted")
        except (InputError, OSError) as error:
            warnings.warn(f"An unfinished match is left out. {error}", stacklevel=2)


def group_by_spec(matches: Iterable[Match]) -> list[list[Match]]:
    """One bot can learn from all the matches of a group."""
    groups: list[list[Match]] = []
    for match in matches:
        alike = (g for g in groups if not spec_difference(g[0].spec, match.spec, we="", they=""))
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(match)
    return groups


def refuse_a_run(folder: Path) -> None:
    """Before recordings are added to it. A playtest would take them for its own, or remove them."""
    place = folder.resolve()
    run = place.parent if place.name == MATCHES_FOLDER else place
    if (run / PLAN_FILE).is_file() and (run / MATCHES_FOLDER).is_dir():
        raise InputError(f"{folder} belongs to a playtest. Give recordings a folder of their own.")


class SeedLease(NamedTuple):
    """Keeps two recorders in one folder from picking the same seeds."""

    batch: str
    seeds: range


@contextmanager
def seed_leases(folder: Path) -> Iterator[list[SeedLease]]:
    """Those that are held. No other recorder takes one during the block."""
    with _lock(folder / ".seeds"):
        leases = []
        for path in folder.glob(".seeds-*"):
            if parts := re.fullmatch(r"\.seeds-(\d+)-(\d+)-([\w-]+)", path.name):
                with suppress(Timeout), _lock(path, timeout=0):
                    continue  # Its recorder is gone.
                leases.append(SeedLease(parts[3], range(int(parts[1]), int(parts[2]))))
        yield leases


def take_lease(folder: Path, lease: SeedLease, until: ExitStack) -> None:
    """Call it within `seed_leases`. A lease is a lock, so it also ends with a killed recorder."""
    path = folder / f".seeds-{lease.seeds.start}-{lease.seeds.stop}-{lease.batch}"
    until.enter_context(_lock(path))


@contextmanager
def _lock(path: Path, timeout: float = -1) -> Iterator[None]:
    """Every tester who shares the folder can take it, and it leaves no file."""
    with FileLock(path, timeout, mode=0o666, thread_local=False):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, releasing it does this.
                path.unlink()
