"""`import`: adding other programs' matches to a folder, all of them or none, and each only once."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from playmimic.core.arrays import Ints
from playmimic.core.errors import InputError, needs_extra
from playmimic.core.files import make_folder
from playmimic.core.limits import limit_error_in
from playmimic.core.progress import Advance, progress
from playmimic.core.spec import check_channel_limits
from playmimic.core.text import open_bytes, open_text
from playmimic.core.words import count, duration, natural_key, printable, shortened
from playmimic.recordings.folder import load_unedited, refuse_a_run
from playmimic.recordings.importers.godot import open_godot
from playmimic.recordings.importers.source import (
    COLUMN_OPTIONS,
    DamagedError,
    EmptyError,
    Episode,
    ImportOptions,
    Source,
)
from playmimic.recordings.importers.table import open_table
from playmimic.recordings.importers.tub import is_tub, open_tub
from playmimic.recordings.schema import SEALED, Header, new_batch
from playmimic.recordings.writer import MatchWriter

_TABLE, _TUB, _MINARI = "a table", "a tub", "a Minari data set"
_UNITY, _GODOT = "a Unity demonstration", "a Godot recording"
_SUFFIXES = ".demo", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".catalog"
_UNITY_START = re.compile(rb"[\x02-\x20]\x08\x01\x12|\x00{33}[^\x00]")
_GODOT_START = re.compile(r"\s*\[\s*[\[\]]")
_HALF = 32  # A source's digest is that of its bytes, and then that of how they were read.
_MAX_NAMED = 5
_Item = TypeVar("_Item")


def import_files(given: Path, out: Path, options: ImportOptions) -> str:
    """Returns what was done, in words."""
    sources, said, has_any = _Sources(given, options), [], False
    with _staging(given, out) as staging:
        known = [match.header for match in load_unedited(out) if match.header.source]
        for path in sources.paths:
            try:
                with progress(f"Importing {path.name}") as advance:
                    source = sources.open(path, advance)
                    header = _header(source, options, known, out)
                    there = {each.index for each in known if each.source == header.source}
                    lengths = _add(source, header, there, staging)
            except (EmptyError, DamagedError) as error:
                if path == given:
                    raise
                said.append(f"Passed over: {error}")
            except ValueError as error:
                if limit := limit_error_in(error):
                    raise InputError(f"{path} is too large to import: {limit}.") from error
                raise
            else:
                known += [header.model_copy(update={"index": i}) for i in range(len(lengths))]
                said += _report(source, out, lengths, sum(i < len(lengths) for i in there))
                has_any = True
        if not has_any:
            raise InputError(" ".join([f"Nothing in {given} could be imported.", *said[:1]]))
    return "\n".join(said)


@contextmanager
def _staging(given: Path, out: Path) -> Iterator[Path]:
    """A hidden folder, whose matches move into `out` if the block succeeds."""
    refuse_a_run(out)
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    # Named after the source, so that trying again clears what a killed import left.
    staging = out / f".importing-{hashlib.sha256(bytes(given.resolve())).hexdigest()[:16]}"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        make_folder(out)
        staging.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
    try:
        yield staging
        for path in sorted(staging.glob(f"*{SEALED}")):
            path.replace(out / path.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):  # They go only if they stayed empty.
            for folder in made:
                folder.rmdir()


def _header(source: Source, options: ImportOptions, known: list[Header], out: Path) -> Header:
    """Refuses a source that does not go with the `known` imports."""
    check_channel_limits(source.spec.observation, "observation")
    check_channel_limits(source.spec.action, "action")
    digest = _digest(source)
    earlier = next((header for header in known if header.source == digest), None)
    if not earlier and any(str(header.source)[:_HALF] == digest[:_HALF] for header in known):
        raise InputError(
            f"{source.path} is already in {out}, read with other options, and would then be "
            "there twice. Give another --out."
        )
    # Values go by their place, and `car` may be car.x, car.y in one file and not in the next.
    ours = {each.name: each.columns for each in source.spec.observation + source.spec.action}
    for theirs in (each for h in known for each in h.spec.observation + h.spec.action):
        own = ours.get(theirs.name, ())
        if own != theirs.columns and sorted(own) == sorted(theirs.columns):
            raise InputError(
                f"{source.path} gives the columns {_listed(own)}, but an earlier file gave "
                f"{_listed(theirs.columns)}. Name them one by one, in that order."
            )
    return Header(
        spec=source.spec,
        batch=earlier.batch if earlier else new_batch(),
        game=options.game,
        player=options.player,
        source=digest,
        source_name=printable(source.path.resolve().name),
        has_rewards=source.has_rewards,
    )


def _digest(source: Source) -> str:
    content = hashlib.sha256()
    for path in filter(Path.is_file, [source.path, *sorted(source.path.rglob("*"))]):
        with open_bytes(path) as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    reading = hashlib.sha256(f"{source.reading}{source.spec.model_dump_json()}".encode())
    return content.hexdigest()[:_HALF] + reading.hexdigest()[:_HALF]


def _add(source: Source, header: Header, there: set[int], folder: Path) -> list[int]:
    """Writes the matches whose index is not `there` yet. Returns the lengths of all."""
    lengths: list[int] = []
    damage: list[DamagedError] = []
    for episode in _until_damage(source.episodes, damage):
        if len(lengths) in there:
            steps = sum(act is not None for _, act in _until_damage(episode.transitions, damage))
        else:
            own = header.model_copy(update={"index": len(lengths), "seed": episode.seed})
            steps = _write(MatchWriter(folder, own), episode, damage)
        if steps:
            lengths.append(steps)
    named = [error for error in damage if str(error)]
    if not lengths:
        raise (
            named[0] if named else EmptyError(f"{source.path} is empty: it holds no step of play.")
        )
    if named:
        source.notes.extend(map(str, named[:_MAX_NAMED]))
        source.notes.append(
            f"It is damaged in {count(len(named), 'place')}. A match that was cut there is kept "
            "as far as it goes, and ends as interrupted."
        )
    return lengths


def _write(writer: MatchWriter, episode: Episode, damage: list[DamagedError]) -> int:
    was_stopped, known = False, len(damage)
    try:
        for step, action in _until_damage(episode.transitions, damage):
            writer.on_step(step)
            if action is None:
                was_stopped = not step.is_last
            else:
                writer.on_action(action)
    except BaseException:
        writer.discard()
        raise
    if writer.steps:
        writer.finish("interrupted" if was_stopped or len(damage) > known else "finished")
    else:
        writer.discard()
    return writer.steps


def _until_damage(items: Iterable[_Item], damage: list[DamagedError]) -> Iterator[_Item]:
    try:
        yield from items
    except DamagedError as error:
        damage.append(error)


def _report(source: Source, out: Path, lengths: list[int], already_there: int) -> Iterator[str]:
    spec, amount = source.spec, f"{count(len(lengths), 'match')}, {count(sum(lengths), 'step')}"
    if spec.rate and not spec.turn_based:
        amount += f", {duration(sum(lengths) / spec.rate)} of play"
    if already_there == len(lengths):
        yield f"{source.path} is already in {out} ({amount}), so nothing was added."
        return
    yield f"Imported {source.path} into {out}: {amount}."
    if already_there:
        yield f"An earlier import had left {already_there:,} of them there."
    for channel in spec.observation + spec.action:
        origin = f" comes from {_listed(channel.columns)}" if channel.columns else ""
        yield f'  "{channel.name}" ({channel.form}){origin}'
    if not (spec.rate or spec.turn_based):
        yield "The steps in a second of play are not known. Give them as --rate."
    yield from source.notes


def _listed(columns: Iterable[str]) -> str:
    return shortened(", ".join(columns), 200)


class _Sources:
    """The file that a user gave, or those in their folder."""

    def __init__(self, given: Path, options: ImportOptions) -> None:
        self._given, self._options = given, options
        self.paths = _paths_in(given, options)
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


def _paths_in(given: Path, options: ImportOptions) -> list[Path]:
    if not given.is_dir() or _is_data_set(given):
        return [given]
    suffixes = (*_SUFFIXES, ".txt", ".log") if options.action else _SUFFIXES
    paths = sorted(given.glob("[!.]*"), key=lambda path: natural_key(path.name))
    if found := [
        p for p in paths if (_is_data_set(p) if p.is_dir() else p.suffix.lower() in suffixes)
    ]:
        return found
    if any(path.suffix == SEALED for path in paths):
        raise InputError(f"{given} holds playmimic's own recordings, which need no import.")
    kinds = ", ".join(_SUFFIXES)
    raise InputError(f"{given} holds no Minari data set, no DonkeyCar tub, and no file in {kinds}.")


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
