"""`import`: telling each file's format, and bringing its matches into a folder."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from playmimic.core.errors import InputError, needs_extra
from playmimic.core.limits import limit_error_in
from playmimic.core.progress import Advance, progress
from playmimic.core.spec import check_channel_limits
from playmimic.core.text import open_bytes, open_text
from playmimic.core.words import count, duration, natural_key, shortened
from playmimic.recordings.formats.arrival import Arrival, Tally
from playmimic.recordings.formats.options import FOR_TABLES, Options
from playmimic.recordings.formats.refit import refitted
from playmimic.recordings.formats.source import DamagedError, NothingThereError, Source
from playmimic.recordings.formats.table import open_table
from playmimic.recordings.formats.tub import is_tub, open_tub
from playmimic.recordings.schema import SEALED

if TYPE_CHECKING:
    from playmimic.recordings.formats.unity.branches import Branches

_Format = Literal[
    "a table", "a tub", "a Unity demonstration", "a Godot recording", "a Minari data set"
]
_SUFFIXES = ".demo", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".catalog"
_UNITY_START = re.compile(rb"[\x02-\x20]\x08\x01\x12|\x00{33}[^\x00]")
_GODOT_START = re.compile(r"\s*\[\s*[\[\]]")


@dataclass(frozen=True)
class Imported:
    source: Source
    out: Path
    tally: Tally

    def in_words(self) -> str:
        spec, path, tally = self.source.spec, self.source.path, self.tally
        amount = f"{count(tally.matches, 'match')}, {count(tally.steps, 'step')}"
        if spec.rate and not spec.turn_based:
            amount += f", {duration(tally.steps / spec.rate)} of play"
        if tally.already_there == tally.matches:
            return f"{path} is already in {self.out} ({amount}), so nothing was added."
        lines = [f"Imported {path} into {self.out}: {amount}."]
        if tally.already_there:
            lines.append(f"An earlier import had left {tally.already_there:,} of them there.")
        for channel in spec.observation + spec.action:
            origin = (
                f" comes from {shortened(', '.join(channel.columns), 200)}"
                if channel.columns
                else ""
            )
            lines.append(f'  "{channel.name}" ({channel.form}){origin}')
        if not (spec.rate or spec.turn_based):
            lines.append("The steps in a second of play are not known. Give them as --rate.")
        return "\n".join([*lines, *self.source.notes])


def import_files(given: Path, out: Path, options: Options) -> str:
    """Returns what was done, in words."""
    paths, said, has_any = _files(given, options), [], False
    branches = cache(partial(_branches, paths))
    with Arrival(given, out, options.game, options.player) as arrival:
        for path in paths:
            try:
                with progress(f"Importing {path.name}") as advance:
                    source = _open(path, options, branches, advance, is_named=path == given)
                    check_channel_limits(source.spec.observation, "observation")
                    check_channel_limits(source.spec.action, "action")
                    said.append(Imported(source, out, arrival.add(source)).in_words())
                    has_any = True
            except (NothingThereError, DamagedError) as error:
                if path == given:
                    raise
                said.append(f"Passed over: {error}")
            except ValueError as error:
                if limit := limit_error_in(error):
                    raise InputError(f"{path} is too large to import: {limit}.") from error
                raise
        if not has_any:
            raise InputError(" ".join([f"Nothing in {given} could be imported.", *said[:1]]))
    return "\n".join(said)


def _files(given: Path, options: Options) -> list[Path]:
    if not given.is_dir() or _is_one_source(given):
        return [given]
    suffixes = (*_SUFFIXES, *[".txt", ".log"] * bool(options.action))
    found = [
        path
        for path in given.glob("[!.]*")
        if (_is_one_source(path) if path.is_dir() else path.suffix.lower() in suffixes)
    ]
    if found:
        return sorted(found, key=lambda path: natural_key(path.name))
    if next(given.glob(f"*{SEALED}"), None):
        raise InputError(f"{given} holds playmimic's own recordings, which need no import.")
    kinds = ", ".join(_SUFFIXES)
    raise InputError(f"{given} holds no Minari data set, no DonkeyCar tub, and no file in {kinds}.")


def _is_one_source(folder: Path) -> bool:
    return is_tub(folder) or _minari_data(folder) is not None


def _minari_data(path: Path) -> Path | None:
    """A data set may be named by its folder, by `data` in that, or by its main file."""
    places = [path / "data", path] if path.is_dir() else [path.parent] * (path.suffix == ".hdf5")
    for folder in places:
        has_episodes = (folder / "main_data.hdf5").is_file() or (folder / "0").is_dir()
        if has_episodes and (folder / "metadata.json").is_file():
            return folder
    return None


def _format_of(path: Path) -> _Format:
    if _minari_data(path):
        return "a Minari data set"
    if is_tub(path):
        return "a tub"
    with open_bytes(path) as file:
        start = file.read(64)
    if not start.strip():
        raise NothingThereError(f"{path} is empty.")
    if path.suffix.lower() == ".demo" or _UNITY_START.match(start):
        return "a Unity demonstration"
    with open_text(path) as text:
        return "a Godot recording" if _GODOT_START.match(text.read(4096)) else "a table"


def _branches(paths: list[Path]) -> "Branches":
    from playmimic.recordings.formats.unity.branches import Branches

    return Branches(path for path in paths if len(paths) == 1 or path.suffix.lower() == ".demo")


def _open(
    path: Path,
    options: Options,
    branches: Callable[[], "Branches"],
    advance: Advance,
    *,
    is_named: bool,
) -> Source:
    kind = _format_of(path)
    if options.actions_from and kind != "a Unity demonstration" and is_named:
        raise InputError(f"--actions-from is for Unity's .demo files, and {path} is {kind}.")
    if kind == "a tub":
        return open_tub(path, options, advance)
    if kind == "a table":
        if not (is_named or options.action):
            raise NothingThereError(f"{path} needs --observation and --action, if it is a table.")
        return open_table(path, options, advance)
    if is_named and (typed := next((name for name in FOR_TABLES if getattr(options, name)), None)):
        raise InputError(f"--{typed} names a table's columns, but {path} is {kind}. Leave it out.")
    with needs_extra("formats", f"Reading {kind}"):
        if kind == "a Unity demonstration":
            from playmimic.recordings.formats.unity.demo import open_demo

            source = open_demo(path, options.actions_from, branches(), advance)
        elif kind == "a Godot recording":
            from playmimic.recordings.formats.godot import open_godot

            source = open_godot(path, advance)
        else:
            from playmimic.recordings.formats.minari_sets import open_minari

            source = open_minari(_minari_data(path) or path, advance)
    source = refitted(source, options.spec) if options.spec else source
    rate = options.rate or source.spec.rate
    return replace(source, spec=source.spec.model_copy(update={"rate": rate and float(rate)}))
