"""Adding imported matches to a folder: all of them or none, and each only once."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.game import Step
from playmimic.recordings.folder import load
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import MatchWriter


class Arrival:
    """Matches wait in a hidden folder, and move into `out` if the `with` block succeeds."""

    def __init__(self, out: Path, header: Header) -> None:
        assert header.source is not None
        self.matches = 0
        self.steps = 0
        self.already_there = 0
        self._out = out
        self._header = header
        # Named after the source, so that trying again clears what a killed import left.
        self._waiting_room = out / f".importing-{header.source[:16]}"
        self._waiting: list[Path] = []

    def __enter__(self) -> Self:
        self._made = [folder for folder in (self._out, *self._out.parents) if not folder.exists()]
        try:
            make_folder(self._out)
        except OSError as error:
            raise InputError(f"Cannot make the folder {self._out}: {error.strerror}.") from error
        headers = (match.header for match in load(self._out))
        earlier = [header for header in headers if header.source == self._header.source]
        self._present = {header.index for header in earlier}
        if earlier:
            self._header = self._header.model_copy(update={"batch": earlier[0].batch})
        shutil.rmtree(self._waiting_room, ignore_errors=True)
        try:
            self._waiting_room.mkdir()
        except OSError as error:
            raise InputError(f"Cannot write in {self._out}: {error.strerror}.") from error
        return self

    def add(self, steps: Iterable[tuple[Step, Values]]) -> None:
        """Take the next match: each observation with the action that was taken on it."""
        if self.matches in self._present:
            self.steps += sum(1 for _ in steps)
            self.already_there += 1
        else:
            self.steps += self._write(steps)
        self.matches += 1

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

    def _write(self, steps: Iterable[tuple[Step, Values]]) -> int:
        header = self._header.model_copy(update={"index": self.matches})
        writer = MatchWriter(self._waiting_room, header)
        try:
            for step, action in steps:
                writer.saw(step)
                writer.did(action)
        except BaseException:
            writer.discard()
            raise
        self._waiting.append(writer.finish("finished"))
        return writer.steps
