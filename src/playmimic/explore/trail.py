"""What one rollout met on its way, and which of it is new or was reached sooner than before."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from playmimic.core.spec import Point
from playmimic.explore.situations import Tracker, number_for

FINE = 0
"""In place of a fact, for a variant that differs only in its spot or its heading."""
_MAX_EVENT_SETS = 48
_SOONER = 0.92  # A way that is only a little quicker is not worth a new saved state.

Spot: TypeAlias = tuple[str | None, int, int]
"""On the map of a level."""


class Find(NamedTuple):
    """A situation, or a variant of a place."""

    key: int
    fact: int | None  # that makes it a variant
    step: int
    place: int
    vertex: int  # its spot with its events
    level: str | None
    position: tuple[float, ...] | None
    events: tuple[str, ...]
    score: float = 0

    @property
    def on_the_map(self) -> Point | None:
        return (self.position[0], self.position[1]) if self.position else None


@dataclass
class Known:
    """As much of an archive as it takes to tell what is new."""

    is_fine: bool = False  # Spots and headings then make variants too.
    optional: frozenset[str] = frozenset()  # events that make only variants
    steps: dict[int, float] = field(default_factory=dict)  # within which each key would be news
    event_sets: set[int] = field(default_factory=set)

    def copy(self) -> "Known":
        return replace(self, steps=self.steps.copy(), event_sets=self.event_sets.copy())

    def note(self, find: Find) -> None:
        self.steps[find.key] = _SOONER * find.step - 1

    def number_of(self, events: tuple[str, ...]) -> int:
        """Many events that come in any order would make too many sets, and are then counted."""
        number = sum(map(number_for, events))
        if number in self.event_sets or len(self.event_sets) < _MAX_EVENT_SETS:
            self.event_sets.add(number)
            return number
        return hash((len(events), number_for(events[-1] if events else None)))


class Trail:
    def __init__(self) -> None:
        self.finds: list[Find] = []
        self.news = 0  # the situations among them that were not known at all
        self.situations: set[int] = set()
        self.path: list[tuple[int, int]] = []  # vertices, each with its place
        self.events: set[str] = set()
        self.entrances: set[int] = set()  # places at which it came to another level
        self._level: str | None = None
        self.ground: set[Spot] = set()
        self._met: tuple[str, ...] | None = None  # the tracker's events
        self._events: tuple[str, ...] = ()
        self._number = 0  # of those
        self._last: object = None

    def note(self, tracker: Tracker, step: int, known: Known, *, may_go_on: bool) -> bool:
        """Whether it is a new situation. One that ends its match is not kept to go back to."""
        if tracker.events is not self._met:
            self._met = tracker.events
            self._events = tuple(name for name in self._met if name not in known.optional)
            self._number = known.number_of(self._events)
        place, events = tracker.place, self._number
        situation, vertex = hash((place, events)), hash((tracker.spot, events))
        if self.path and tracker.level != self._level:
            self.entrances.add(place)
        self._level = tracker.level
        self.path.append((vertex, place))
        if tracker.position:
            self.ground.add((tracker.level, tracker.cell[0], tracker.cell[1]))
        if not may_go_on:
            return False
        keys: list[tuple[int, int | None]] = []
        if self._last != (situation, tracker.facts):
            self._last = situation, tracker.facts
            self.situations.add(situation)
            keys = [(situation, None), *((hash((fact, place, 0)), fact) for fact in tracker.facts)]
        if known.is_fine:
            keys.append((hash((vertex, tracker.heading, 1)), FINE))
        is_new = situation not in known.steps
        for key, fact in keys:
            if key not in known.steps or step < known.steps[key]:
                where = tracker.level, tracker.position, self._events, tracker.score
                self.finds.append(find := Find(key, fact, step, place, vertex, *where))
                known.note(find)
        self.news += is_new
        return is_new
