"""Matches as the search for faults sees them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from playmimic.compare.yardstick import Yardstick
from playmimic.core.arrays import Bools, Floats
from playmimic.core.cache import LazyMap
from playmimic.core.spec import Point
from playmimic.findings.stuck import Spell
from playmimic.findings.trials import Inquiry
from playmimic.recordings.schema import Outcome


class StillSpell(NamedTuple):
    """Stuck, as a game without positions told it from its picture."""

    start: int
    until: int  # the step by which it was plain
    was_freed: bool


class Trail(NamedTuple):
    path: Floats  # a row for each step up to the last known position; none without positions
    inside: Bools  # whether each row is within the bounds
    strangeness: Floats | None = None  # for each row; over 1 where no recording is like it


@dataclass(frozen=True, eq=False, slots=True)
class Outing:
    file: str
    seed: int | None
    outcome: Outcome
    trail: Callable[[], Trail]  # The trails of a long run do not fit in memory.
    has_path: bool
    spells: Sequence[Spell] = ()
    still_spells: Sequence[StillSpell] = ()

    @property
    def path(self) -> Floats:
        return self.trail().path

    @property
    def inside(self) -> Bools:
        return self.trail().inside

    @property
    def strangeness(self) -> Floats | None:
        return self.trail().strangeness

    @property
    def was_spared(self) -> bool:
        """No fault ended it, so it had its chance to meet any."""
        is_trapped = any(spell.release == "never" for spell in self.spells)
        return self.outcome.ending == "finished" and not is_trapped

    @property
    def exits(self) -> list[int]:
        """The last step inside the bounds, for each time that the player left them."""
        steps: list[int] = np.flatnonzero(self.inside[:-1] & ~self.inside[1:]).tolist()
        return steps

    @property
    def last_position(self) -> Point | None:
        """The last one inside the map."""
        rows = self.path[self.inside] if self.inside.any() else self.path
        return as_point(rows[-1]) if len(rows) else None


@dataclass(frozen=True)
class Incident:
    """One time that something went wrong."""

    outing: Outing
    step: int
    until: int  # the step by which it was plain
    place: Point | None


@dataclass(frozen=True)
class Case:
    """All that there is to judge a build by."""

    now: Sequence[Outing]
    people: Sequence[Outing] = ()  # the reference
    earlier: Sequence[Outing] = ()  # the same player in the earlier build
    any_earlier: Sequence[Outing] = ()  # whoever played it
    unchecked: Collection[str] = ()  # the kinds of finding that cannot be looked for
    yardstick: Yardstick | None = None  # None where the game gives no position
    inquiry: Inquiry = field(default_factory=Inquiry)
    froze_before: bool = False  # The earlier build, too, held a player at a place of no note.
    player: str = "bot"  # what to call the two sides after "the"
    reference: str = "recordings"


def as_point(row: Floats) -> Point:
    return float(row[0]), float(row[1])


def matches_of(incidents: Sequence[Incident]) -> int:
    return len({incident.outing for incident in incidents})


def placed(outings: Sequence[Outing]) -> list[Outing]:
    return [outing for outing in outings if outing.has_path]


def paths_of(outings: Sequence[Outing]) -> Sequence[Floats]:
    return LazyMap(lambda outing: outing.path, placed(outings))
