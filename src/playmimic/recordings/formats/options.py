"""What a user may say of an import."""

import math
from dataclasses import dataclass
from typing import Literal

from playmimic.core.errors import InputError
from playmimic.core.spec import Spec

FOR_TABLES = "observation", "action", "match", "position", "time", "reward"


@dataclass(frozen=True)
class Options:
    """Those in `FOR_TABLES` are COLS as typed."""

    observation: str | None = None
    action: str | None = None
    match: str | None = None
    position: str | None = None
    time: str | None = None
    reward: str | None = None
    rate: float | None = None
    actions_from: Literal["same", "next"] | None = None
    player: str | None = None
    game: str | None = None
    spec: Spec | None = None  # of `game`

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InputError(
                f"--rate is {self.rate:g}, but must be above 0: the steps in a second of play."
            )
