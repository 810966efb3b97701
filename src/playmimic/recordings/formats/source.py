"""What every reader of another program's file gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.spec import Spec

Entry: TypeAlias = tuple[Step, Values | None]
"""An observation, with the action that was taken on it. A match's last may have none."""


@dataclass(frozen=True)
class Episode:
    entries: Iterable[Entry]
    seed: int | None = None


@dataclass(frozen=True)
class Source:
    """A file that is open. Each episode must be read to its end before the next."""

    path: Path
    spec: Spec
    episodes: Iterator[Episode]
    has_rewards: bool = True
    reading: str = ""  # whatever choices, beside the spec, make other data of the same file
    notes: list[str] = field(default_factory=list)  # It grows while the episodes are read.


class NothingThereError(InputError):
    """The file holds no play. One of a folder is passed over."""


class DamagedError(InputError):
    """Some of the file cannot be read. The steps before that are good, and end their match."""
