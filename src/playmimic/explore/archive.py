"""The situations that one search has reached, the quickest way to each, and which to try next."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.explore.batch import Rollout
from playmimic.explore.graph import Graph
from playmimic.explore.hazards import Hazards
from playmimic.explore.routes import Node
from playmimic.explore.trail import FINE, Find, Known

MAX_ENTRIES = 100_000
_VISITS_TO_A_TRY = 10
_VISITS_OF_A_PERSON = 5  # What the recordings did is worth that much less.
_SLOW_WEIGHT = 0.03
_VARIANTS_SHARE, _VARIANT_WEIGHT = 0.4, 0.3
_DEAD_ENDS, _FEW_STEPS = 4, 10
_LATELY = 0.4  # of the effort


@dataclass(slots=True)
class Entry:
    find: Find
    node: Node
    found_at: int  # the archive's effort
    tries: float = 0
    visits: float = 0
    dead_ends: int = 0  # rollouts in a row that were over at once

    @property
    def attention(self) -> float:
        return self.tries + self.visits / _VISITS_TO_A_TRY


class Archive:
    def __init__(
        self, *, is_fine: bool = False, bias: Callable[[Find], float] | None = None
    ) -> None:
        self.known, self.graph, self.bias = Known(is_fine), Graph(), bias
        self.entries: dict[int, Entry] = {}
        self.effort = 0  # steps of search, without those of going back
        self.ends: Counter[int] = Counter()  # of rollouts, by place
        self._slow_places: set[int] = set()

    @property
    def situations(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.find.fact is None]

    def add(self, rollout: Rollout, *, is_persons: bool = False) -> int:
        """Gives the number of new situations."""
        trail, new = rollout.trail, 0
        self.effort += rollout.steps * bool(rollout.start.source)
        for find in trail.finds:
            node, entry = Node(rollout.segment, find.step), self.entries.get(find.key)
            if entry is None:
                self.entries[find.key] = Entry(find, node, self.effort)
                self.known.number_of(find.events)
                new += find.fact is None
            elif find.step < self.known.steps[find.key]:
                entry.find, entry.node, entry.dead_ends = find, node, 0
            else:
                continue
            self.known.note(find)
        for entry in filter(None, map(self.entries.get, trail.situations)):
            entry.visits += _VISITS_OF_A_PERSON if is_persons else 1
        if start := self.entries.get(rollout.start.key or 0):
            self._note_try(start, rollout)
        for _, place in trail.path[-1:]:
            self.ends[place] += 1
            if rollout.was_slow:
                self._slow_places.add(place)
        self.graph.add(rollout)
        if len(self.entries) > MAX_ENTRIES:
            self._halve()
        return new

    def choose(self, number: int, dice: random.Random, hazards: Hazards) -> list[Entry]:
        entries = [*self.entries.values()]
        weights = self._weights(entries)
        if hazards.places:
            weights *= [hazards.weight_of(entry.find.place) + 1e-12 for entry in entries]
        return dice.choices(entries, cum_weights=np.cumsum(weights).tolist(), k=number)

    def has_run_out(
        self, effort: int, *, share: float = 0.02, tries: int = 3, among: float = 0
    ) -> bool:
        """Whether it has lately found at most this `share` of its situations, and tried them all.

        `among` leaves out those whose bias is less.
        """
        if self.effort < effort:
            return False
        lately, bias = (1 - _LATELY) * self.effort, self.bias or (lambda find: 1)
        # There is no end of finer variants, which are only a means.
        entries = [
            e for e in self.entries.values() if e.find.fact != FINE and bias(e.find) >= among
        ]
        situations = [entry for entry in entries if entry.find.fact is None]
        old, new = ([e for e in entries if (e.found_at > lately) == side] for side in (False, True))
        new_situations = sum(entry.find.fact is None for entry in new)
        new_events = {frozenset(e.find.events) for e in new} - {
            frozenset(e.find.events) for e in old
        }
        return (
            new_situations <= share * len(situations)
            and len(new) <= 4 * share * len(entries)
            and not new_events
            and not {entry.find.fact for entry in new} - {entry.find.fact for entry in old}
            and sum(entry.attention < tries for entry in situations) <= share * len(situations)
        )

    def _note_try(self, entry: Entry, rollout: Rollout) -> None:
        entry.tries += 1
        is_dead_end = rollout.ending not in (None, "won") and rollout.steps < _FEW_STEPS
        entry.dead_ends = (entry.dead_ends + 1) * is_dead_end
        if entry.dead_ends >= _DEAD_ENDS:  # The quickest way here may be a fall.
            self.known.steps[entry.find.key] = math.inf

    def _weights(self, entries: list[Entry]) -> Floats:
        """Seldom tried, at a place that is seldom tried, and one of few with its events or fact."""
        finds = [entry.find for entry in entries]
        kinds = [find.events if find.fact is None else find.fact for find in finds]
        at_place: dict[tuple[int, bool], float] = defaultdict(float)
        for entry in entries:
            at_place[entry.find.place, entry.find.fact is None] += 1 + entry.attention
        of_kind = Counter(kinds)
        crowds = [
            at_place[find.place, find.fact is None] * math.sqrt(of_kind[kind])
            for find, kind in zip(finds, kinds, strict=True)
        ]
        tries = [1 + entry.attention for entry in entries]
        weights = 1 / (np.array(tries) ** 1.5 * np.sqrt(crowds))
        if slow := self._slow_places:
            weights *= [_SLOW_WEIGHT if find.place in slow else 1 for find in finds]
        if self.bias:
            weights *= [*map(self.bias, finds)]
        is_variant = np.array([find.fact is not None for find in finds])
        variants, situations = weights[is_variant].sum(), weights[~is_variant].sum()
        if variants and situations:
            most = situations * _VARIANTS_SHARE / (1 - _VARIANTS_SHARE)
            weights[is_variant] *= min(_VARIANT_WEIGHT, most / variants)
        return np.asarray(weights)

    def _halve(self) -> None:
        entries = [*self.entries.values()]
        for row in np.argsort(self._weights(entries))[: len(entries) // 2]:
            del self.entries[key := entries[row].find.key], self.known.steps[key]
