"""`import`: adding other programs' matches to a folder, all of them or none, and each only once."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.limits import limit_error_in
from playmimic.core.progress import progress
from playmimic.core.spec import check_channel_limits
from playmimic.core.text import open_bytes
from playmimic.core.words import count, duration, printable, shortened
from playmimic.recordings.folder import load_unedited, refuse_a_run
from playmimic.recordings.importers.detect import Sources
from playmimic.recordings.importers.source import (
    DamagedError,
    EmptyError,
    Episode,
    ImportOptions,
    Source,
)
from playmimic.recordings.schema import SEALED, Header, new_batch
from playmimic.recordings.writer import MatchWriter

_HALF = 32  # A source's digest is that of its bytes, and then that of how they were read.
_MOST_NAMED = 5
_Item = TypeVar("_Item")


def import_files(given: Path, out: Path, options: ImportOptions) -> str:
    """Returns what was done, in words."""
    sources, said, has_any = Sources(given, options), [], False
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
        source.notes.extend(map(str, named[:_MOST_NAMED]))
        source.notes.append(
            f"It is damaged in {count(len(named), 'place')}. A match that was cut there is kept "
            "as far as it goes, and ends as interrupted."
        )
    return lengths


def _write(writer: MatchWriter, episode: Episode, damage: list[DamagedError]) -> int:
    was_stopped, known = False, len(damage)
    try:
        for step, action in _until_damage(episode.transitions, damage):
            writer.saw(step)
            if action is None:
                was_stopped = not step.is_last
            else:
                writer.did(action)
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
