"""The situations that one search has reached, the quickest way to each, and which to try next."""

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from playmimic.core.arrays import Array, Floats
from playmimic.explore.batch import Rollout
from playmimic.explore.cursor import Setup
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
_BEST_SHARE, _NEARLY = 0.3, 0.8  # of the tries, and of the range of the scores
_LATELY = 0.4  # of the effort


@dataclass(slots=True)
class Entry:
    find: Find
    node: Node
    found_at: int  # the archive's effort
    place: int  # numbered from 0, for counting
    kind: int  # likewise: its events, or its fact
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
        self._places: dict[int, int] = {}  # their numbers
        self._kinds: dict[object, int] = {}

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
                self.entries[find.key] = self._new_entry(find, node)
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

    def choose(
        self, number: int, dice: random.Random, hazards: Hazards, setup: Setup
    ) -> list[Entry]:
        entries = [*self.entries.values()]
        weights = self._weights(entries)
        if setup.reset_steps and setup.way_back == "replay":
            weights *= setup.yields_at(np.array([entry.node.step for entry in entries], float))
        if setup.grid.basis == "picture":
            weights = _favouring_the_best(weights, np.array([e.find.score for e in entries]))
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

    def _new_entry(self, find: Find, node: Node) -> Entry:
        kind = find.events if find.fact is None else find.fact
        place = self._places.setdefault(find.place, len(self._places))
        return Entry(find, node, self.effort, place, self._kinds.setdefault(kind, len(self._kinds)))

    def _note_try(self, entry: Entry, rollout: Rollout) -> None:
        entry.tries += 1
        is_dead_end = rollout.ending not in (None, "won") and rollout.steps < _FEW_STEPS
        entry.dead_ends = (entry.dead_ends + 1) * is_dead_end
        if entry.dead_ends >= _DEAD_ENDS:  # The quickest way here may be a fall.
            self.known.steps[entry.find.key] = math.inf

    def _weights(self, entries: list[Entry]) -> Floats:
        """Seldom tried, at a place that is seldom tried, and one of few with its events or fact."""

        def column(name: str, kind: type = float) -> Array:
            return np.fromiter(map(attrgetter(name), entries), kind, len(entries))

        places, kinds = column("place", int), column("kind", int)
        is_variant = np.array([not isinstance(kind, tuple) for kind in self._kinds])[kinds]
        tries, groups = (
            1 + column("tries") + column("visits") / _VISITS_TO_A_TRY,
            2 * places + is_variant,
        )
        crowds = np.bincount(groups, tries)[groups] * np.sqrt(np.bincount(kinds)[kinds])
        weights = 1 / (tries**1.5 * np.sqrt(crowds))
        if slow := [self._places[place] for place in self._slow_places & self._places.keys()]:
            weights[np.isin(places, slow)] *= _SLOW_WEIGHT
        if self.bias:
            weights *= [self.bias(entry.find) for entry in entries]
        variants, situations = weights[is_variant].sum(), weights[~is_variant].sum()
        if variants and situations:
            most = situations * _VARIANTS_SHARE / (1 - _VARIANTS_SHARE)
            weights[is_variant] *= min(_VARIANT_WEIGHT, most / variants)
        return np.asarray(weights)

    def _halve(self) -> None:
        entries = [*self.entries.values()]
        for row in np.argsort(self._weights(entries))[: len(entries) // 2]:
            del self.entries[key := entries[row].find.key], self.known.steps[key]


def _favouring_the_best(weights: Floats, scores: Floats) -> Floats:
    """A new picture may be only a flicker, but a higher score is progress."""
    is_best = scores > scores.min() + _NEARLY * np.ptp(scores)
    if (best := weights[is_best].sum()) > 0:
        lift = max(_BEST_SHARE / (1 - _BEST_SHARE) * weights[~is_best].sum() / best, 1)
        return np.where(is_best, lift * weights, weights)
    return weights
