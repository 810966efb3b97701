"""The folder beside a bot's file in which an unfinished training waits."""

import hashlib
import shutil
from pathlib import Path

from safetensors import SafetensorError

from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.progress import remark
from playmimic.learning.recorded import Recorded
from playmimic.learning.settings import Settings
from playmimic.learning.trainer import read_standing

_MARK = "README.txt"
_MARK_TEXT = (
    "An unfinished playmimic training. The same command carries on from here, "
    "and removes this folder when it is done.\n"
)


def fingerprint_of(recorded: Recorded, settings: Settings) -> str:
    """Leaves out the time budget, so that a training can be given longer to finish."""
    names = [f"{match.path.name} {len(match)}" for match in recorded.matches]
    return hashlib.sha256("\n".join([settings.model_dump_json(), *names]).encode()).hexdigest()[:16]


class Workspace:
    def __init__(self, bot: Path) -> None:
        self.folder = bot.with_name(f"{bot.name}.training")
        self.checkpoint = self.folder / "checkpoint.safetensors"
        if self.folder.is_dir() and not (self.folder / _MARK).exists() and self._has_files():
            raise InputError(f"{self.folder} is in the way of training. Move it, or change --out.")

    def open(self, fingerprint: str) -> bool:
        """Returns whether there is a checkpoint to carry on from."""
        make_folder(self.folder)
        (self.folder / _MARK).write_text(_MARK_TEXT, encoding="utf-8")
        if not self.checkpoint.exists():
            return False
        try:
            if read_standing(self.checkpoint).fingerprint == fingerprint:
                return True
            problem = "is of other recordings or settings"
        except (SafetensorError, KeyError, TypeError, ValueError):
            problem = "is damaged"
        remark(f"The unfinished training in {self.folder} {problem}, so this one starts afresh.")
        self.remove()
        return self.open(fingerprint)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _has_files(self) -> bool:
        return any(self.folder.iterdir())
