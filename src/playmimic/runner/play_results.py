"""What plays of a level came to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.spec import Point


@dataclass(frozen=True)
class Plays:
    seeds: range
    scores: Floats
    steps: Ints
    won: Floats  # 1, 0, or NaN where the game did not say
    ends: Floats  # the last position, or NaN
    crashes: dict[int, str] = field(default_factory=dict)  # causes, by seed
    situation: Floats | None = None  # each feature of the bot's, averaged over some of the plays

    @classmethod
    def unplayed(cls, seeds: range) -> Self:
        plays = len(seeds)
        unknown = np.full(plays, np.nan), np.full((plays, 2), np.nan)
        return cls(seeds, np.zeros(plays), np.zeros(plays, np.int64), *unknown)

    @property
    def wins(self) -> Bools:
        return np.asarray(self.won == 1)

    @property
    def losses(self) -> Bools:
        """By the game's rules, and not by a crash."""
        return np.asarray(~self.wins & ~np.isin(self.seeds, list(self.crashes)))

    def note(
        self, play: int, score: float, steps: int, won: bool | None, end: Point | None
    ) -> None:
        self.scores[play], self.steps[play] = score, steps
        self.won[play], self.ends[play] = np.nan if won is None else won, end or np.nan

    def first(self, plays: int) -> Self:
        names = "seeds", "scores", "steps", "won", "ends"
        return replace(self, **{name: getattr(self, name)[:plays] for name in names})

    def with_situations(self, sample: Sequence[Floats]) -> Self:
        return replace(self, situation=np.concatenate(sample).mean(axis=0)) if sample else self


class Film(NamedTuple):
    sheet: bytes  # WebP, with the frames in rows
    size: tuple[int, int]  # of a frame
    columns: int
    rows: int
    first: int  # the step of the first frame


@dataclass(frozen=True)
class Showing:
    """A level, and perhaps one play of it. The lists have an entry for each step, from 0."""

    plan: bytes | None = None  # WebP: the level from above
    file: str | None = None  # of the recording
    path: Sequence[Point | None] = ()
    notes: Sequence[str] = ()
    film: Film | None = None
