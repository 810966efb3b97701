"""What was tried in the game after a playtest's matches, kept so that reports need no game."""

from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import ValidationError

from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.core.spec import Point
from playmimic.core.stored import Stored

INQUIRY_FILE = "inquiry.json"


class Divergence(Stored):
    """Where a replay first differed from its match."""

    step: int
    what: str  # such as 'the channel "speed"'


class Replay(Stored):
    """A match's actions, given to the game again."""

    file: str
    step: int  # of the incident that it was to bring about
    reproduced: bool
    divergence: Divergence | None


class Escape(Stored):
    """An attempt to get free of a stuck spell, with other controls than the player used."""

    file: str
    step: int  # at which the spell began
    result: Literal["got free", "held", "missed"]  # missed: it was not stuck there this time
    seconds: float = 0.0


class Retrial(Stored):
    """A recording that went to a place, played again in this build."""

    file: str
    step: int  # at which it had got there
    place: Point
    result: Literal["got there", "stopped", "parted"]  # parted: it went another way long before


ReplayResult: TypeAlias = Literal["back", "gone", "unknown"]
"""Unknown: the replay left its old path before the place of the fault."""


class Recheck(Stored):
    """The earlier build's match that showed a finding, played again in this build."""

    id: str
    result: ReplayResult


class Inquiry(Stored):
    replays: tuple[Replay, ...] = ()
    escapes: tuple[Escape, ...] = ()
    retrials: tuple[Retrial, ...] = ()
    rechecks: tuple[Recheck, ...] = ()

    def save(self, run: Path) -> None:
        write_text(run / INQUIRY_FILE, self.model_dump_json(indent=1))


def read_inquiry(run: Path) -> Inquiry:
    path = run / INQUIRY_FILE
    try:
        return Inquiry.model_validate_json(path.read_bytes()) if path.exists() else Inquiry()
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Delete it, and run the playtest again.") from error
