"""The folder beside a bot's file in which an unfinished training waits."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from safetensors import SafetensorError

from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder
from playmimic.core.progress import remark
from playmimic.training.recorded import Recorded
from playmimic.training.settings import Settings
from playmimic.training.trainer import read_standing

_MARK = "what-is-this.txt"
_MARK_TEXT = (
    "An unfinished playmimic training. The same command carries on from here, "
    "and removes this folder when it is done.\n"
)


def fingerprint_of(recorded: Recorded, settings: Settings) -> str:
    """Leaves out the time budget, so that a training can be given longer to finish."""
    names = [f"{match.path.name} {len(match)} {match.edit}" for match in recorded.matches]
    # Another release may build another network, which this one's checkpoint would not fit.
    parts = metadata.version("playmimic"), settings.model_dump_json(), *names
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


class Workspace:
    def __init__(self, bot: Path, cache: Path | None = None) -> None:
        self.folder = bot.with_name(f"{bot.name}.training")
        self.checkpoint = self.folder / "checkpoint.safetensors"
        self.cache = cache or self.folder  # for what other trainings could use too

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Afterwards the folder is gone, unless training broke off and left a checkpoint."""
        make_folder(self.cache)
        make_folder(self.folder)
        if not (self.folder / _MARK).exists() and any(self.folder.iterdir()):
            raise InputError(f"{self.folder} is in the way of training. Move it, or change --out.")
        (self.folder / _MARK).write_text(_MARK_TEXT, encoding="utf-8")
        is_spent = False
        try:
            with lock_folder(self.folder, "training"):
                try:
                    yield
                except InputError:
                    is_spent = not any(self.folder.glob("checkpoint*"))
                    raise
                is_spent = True
        finally:
            if is_spent:
                shutil.rmtree(self.folder, ignore_errors=True)

    def can_resume(self, fingerprint: str) -> bool:
        """Another training's checkpoint is set aside, so that a mistyped call loses nothing."""
        if self.checkpoint.exists():
            try:
                found = read_standing(self.checkpoint).fingerprint
            except (SafetensorError, KeyError, TypeError, ValueError):
                found = "damaged"
            if found == fingerprint:
                return True
            problem = "is damaged" if found == "damaged" else "is of other recordings or settings"
            remark(f"The last unfinished training in {self.folder} {problem}, and is set aside.")
            self.checkpoint.replace(self._aside(found))
        if self._aside(fingerprint).exists():
            self._aside(fingerprint).replace(self.checkpoint)
        return self.checkpoint.exists()

    def _aside(self, fingerprint: str) -> Path:
        return self.checkpoint.with_stem(f"checkpoint-{fingerprint}")
