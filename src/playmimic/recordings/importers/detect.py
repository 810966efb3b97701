"""Finding the files to import, and opening each with the importer for its format."""

import re
from dataclasses import replace
from pathlib import Path

from playmimic.core.arrays import Ints
from playmimic.core.errors import InputError, needs_extra
from playmimic.core.progress import Advance
from playmimic.core.text import open_bytes, open_text
from playmimic.core.words import natural_key
from playmimic.recordings.importers.godot import open_godot
from playmimic.recordings.importers.source import COLUMN_OPTIONS, EmptyError, ImportOptions, Source
from playmimic.recordings.importers.table import open_table
from playmimic.recordings.importers.tub import is_tub, open_tub
from playmimic.recordings.schema import SEALED

_TABLE, _TUB, _MINARI = "a table", "a tub", "a Minari data set"
_UNITY, _GODOT = "a Unity demonstration", "a Godot recording"
_SUFFIXES = ".demo", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".catalog"
_UNITY_START = re.compile(rb"[\x02-\x20]\x08\x01\x12|\x00{33}[^\x00]")
_GODOT_START = re.compile(r"\s*\[\s*[\[\]]")


class Sources:
    """The file that a user gave, or those in their folder."""

    def __init__(self, given: Path, options: ImportOptions) -> None:
        self._given, self._options = given, options
        self.paths = (
            _paths_in(given, options) if given.is_dir() and not _is_data_set(given) else [given]
        )
        self._choices: dict[tuple[int, ...], Ints] = {}

    def open(self, path: Path, advance: Advance) -> Source:
        options, kind, is_named = self._options, _format_of(path), path == self._given
        if options.actions_from and kind != _UNITY and is_named:
            raise InputError(f"--actions-from is for Unity's .demo files, and {path} is {kind}.")
        if kind == _TABLE and not (is_named or options.action):
            raise EmptyError(f"{path} needs --observation and --action, if it is a table.")
        if kind in (_TABLE, _TUB):
            return (open_table if kind == _TABLE else open_tub)(path, options, advance)
        if is_named and (typed := [name for name in COLUMN_OPTIONS if getattr(options, name)]):
            raise InputError(
                f"--{typed[0]} names a table's columns, but {path} is {kind}. Leave it out."
            )
        with needs_extra("formats", f"Reading {kind}"):
            if kind == _UNITY:
                from playmimic.recordings.importers.unity import choice_ranges, open_demo

                demos = [
                    p for p in self.paths if len(self.paths) == 1 or p.suffix.lower() == ".demo"
                ]
                self._choices = self._choices or choice_ranges(demos)
                source = open_demo(path, options.actions_from, self._choices, advance)
            elif data := _minari_data(path):
                from playmimic.recordings.importers.minari import open_minari

                source = open_minari(data, advance)
            else:
                source = open_godot(path, advance)
        source = source.for_game(options.spec) if options.spec else source
        rate = options.rate or source.spec.rate
        return replace(source, spec=source.spec.model_copy(update={"rate": rate and float(rate)}))


def _paths_in(folder: Path, options: ImportOptions) -> list[Path]:
    suffixes = (*_SUFFIXES, ".txt", ".log") if options.action else _SUFFIXES
    paths = sorted(folder.glob("[!.]*"), key=lambda path: natural_key(path.name))
    if found := [
        p for p in paths if (_is_data_set(p) if p.is_dir() else p.suffix.lower() in suffixes)
    ]:
        return found
    if any(path.suffix == SEALED for path in paths):
        raise InputError(f"{folder} holds playmimic's own recordings, which need no import.")
    kinds = ", ".join(_SUFFIXES)
    raise InputError(
        f"{folder} holds no Minari data set, no DonkeyCar tub, and no file in {kinds}."
    )


def _is_data_set(path: Path) -> bool:
    return is_tub(path) or _minari_data(path) is not None


def _minari_data(path: Path) -> Path | None:
    """A data set may be named by its folder, by `data` in that, or by its main file."""
    places = [path / "data", path] if path.is_dir() else [path.parent] * (path.suffix == ".hdf5")
    for folder in places:
        has_episodes = (folder / "main_data.hdf5").is_file() or (folder / "0").is_dir()
        if has_episodes and (folder / "metadata.json").is_file():
            return folder
    return None


def _format_of(path: Path) -> str:
    if _is_data_set(path):
        return _MINARI if _minari_data(path) else _TUB
    with open_bytes(path) as file:
        start = file.read(64)
    if not start.strip():
        raise EmptyError(f"{path} is empty.")
    if path.suffix.lower() == ".demo" or _UNITY_START.match(start):
        return _UNITY
    with open_text(path) as text:
        return _GODOT if _GODOT_START.match(text.read(4096)) else _TABLE
