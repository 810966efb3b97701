"""Adding imported matches to a folder: all of them or none, and each only once."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.text import open_bytes
from playmimic.core.words import count, printable, shortened
from playmimic.recordings.folder import load_unedited, refuse_a_run
from playmimic.recordings.formats.source import DamagedError, Episode, NothingThereError, Source
from playmimic.recordings.schema import Header, new_batch
from playmimic.recordings.writer import MatchWriter

_HALF = 32  # A source's digest is that of its bytes, and then that of how they were read.
_MOST_NAMED = 5
_Item = TypeVar("_Item")


@dataclass
class Tally:
    matches: int = 0
    steps: int = 0
    already_there: int = 0  # of the matches, from an earlier import


class Arrival:
    """Matches wait in a hidden folder, and move into `out` if the `with` block succeeds."""

    def __init__(self, given: Path, out: Path, game: str | None, player: str | None) -> None:
        self._out, self._game, self._player = out, game, player
        # Named after the source, so that trying again clears what a killed import left.
        name = hashlib.sha256(bytes(given.resolve())).hexdigest()[:16]
        self._waiting_room = out / f".importing-{name}"
        self._waiting: list[Path] = []

    def __enter__(self) -> Self:
        refuse_a_run(self._out)
        self._made = [folder for folder in (self._out, *self._out.parents) if not folder.exists()]
        try:
            make_folder(self._out)
        except OSError as error:
            raise InputError(f"Cannot make the folder {self._out}: {error.strerror}.") from error
        self._there = [match.header for match in load_unedited(self._out) if match.header.source]
        shutil.rmtree(self._waiting_room, ignore_errors=True)
        try:
            self._waiting_room.mkdir()
        except OSError as error:
            raise InputError(f"Cannot write in {self._out}: {error.strerror}.") from error
        return self

    def add(self, source: Source) -> Tally:
        digest, tally = _digest(source), Tally()
        earlier = {header.index: header for header in self._there if header.source == digest}
        if not earlier and any(str(h.source)[:_HALF] == digest[:_HALF] for h in self._there):
            raise InputError(
                f"{source.path} is already in {self._out}, read with other options, and would then "
                "be there twice. Give another --out."
            )
        self._refuse_another_order(source)
        header = Header(
            spec=source.spec,
            batch=earlier[min(earlier)].batch if earlier else new_batch(),
            game=self._game,
            player=self._player,
            source=digest,
            source_name=printable(source.path.resolve().name),
            has_rewards=source.has_rewards,
        )
        damage: list[DamagedError] = []
        for episode in _until_damage(source.episodes, damage):
            if is_there := tally.matches in earlier:
                entries = _until_damage(episode.entries, damage)
                steps = sum(action is not None for _, action in entries)
            else:
                own = {"index": tally.matches, "seed": episode.seed}
                steps = self._write(header.model_copy(update=own), episode, damage)
            if steps:
                tally.matches, tally.steps = tally.matches + 1, tally.steps + steps
                tally.already_there += is_there
        named = [error for error in damage if str(error)]
        if not tally.matches:
            empty = NothingThereError(f"{source.path} is empty: it holds no step of play.")
            raise named[0] if named else empty
        source.notes.extend(map(str, named[:_MOST_NAMED]))
        if named:
            source.notes.append(
                f"It is damaged in {count(len(named), 'place')}. A match that was cut there is "
                "kept as far as it goes, and ends as interrupted."
            )
        return tally

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            for path in self._waiting:
                path.replace(self._out / path.name)
        shutil.rmtree(self._waiting_room, ignore_errors=True)
        if error is not None:
            with suppress(OSError):
                for folder in self._made:
                    folder.rmdir()

    def _refuse_another_order(self, source: Source) -> None:
        """Values go by their place, and `car` may be car.x, car.y in one file and not the next."""
        ours = {each.name: each.columns for each in source.spec.observation + source.spec.action}
        for header in self._there:
            for theirs in header.spec.observation + header.spec.action:
                own, known = ours.get(theirs.name) or (), theirs.columns or ()
                if own != known and sorted(own) == sorted(known):
                    now, then = (shortened(", ".join(names), 200) for names in (own, known))
                    raise InputError(
                        f"{source.path} gives the columns {now}, but an earlier file gave {then}. "
                        "Name them one by one, in that order."
                    )

    def _write(self, header: Header, episode: Episode, damage: list[DamagedError]) -> int:
        writer, was_stopped, known = MatchWriter(self._waiting_room, header), False, len(damage)
        try:
            for step, action in _until_damage(episode.entries, damage):
                writer.saw(step)
                if action is None:
                    was_stopped = not step.is_last
                else:
                    writer.did(action)
        except BaseException:
            writer.discard()
            raise
        if not writer.steps:
            writer.discard()
            return 0
        was_stopped |= len(damage) > known
        self._waiting.append(writer.finish("interrupted" if was_stopped else "finished"))
        self._there.append(header)
        return writer.steps


def _until_damage(items: Iterable[_Item], damage: list[DamagedError]) -> Iterator[_Item]:
    try:
        yield from items
    except DamagedError as error:
        damage.append(error)


def _digest(source: Source) -> str:
    content = hashlib.sha256()
    for path in sorted(source.path.rglob("*")) if source.path.is_dir() else [source.path]:
        if path.is_file():
            with open_bytes(path) as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
    reading = hashlib.sha256(f"{source.reading}{source.spec.model_dump_json()}".encode())
    return content.hexdigest()[:_HALF] + reading.hexdigest()[:_HALF]
