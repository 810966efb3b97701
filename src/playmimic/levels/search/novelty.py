"""Which state a search should go on from, judged by its atoms alone.

This is count-based width search (Lipovetzky and Geffner, 2017), which also learns dead ends: an
atom that has held in many states and was never undone, such as a box in a corner, is shunned.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable
from itertools import combinations
from typing import TypeAlias

Atoms: TypeAlias = tuple[int, ...]

_MAX_ATOMS = 10  # of a state, since their pairs are counted
_PAIR_WEIGHT, _DEAD_END_WEIGHT = 4.0, 2.0
_PRIOR_STATES, _STATES_AN_UNDOING = 20, 10


class Novelty:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._held: Counter[int] = Counter()  # in how many of the states that were expanded
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._undone: Counter[int] = Counter()
        self._rewarded: set[int] = set()
        self._harmless: set[int] = set()  # however long they last: those, and the start's

    def number(self, atoms: Collection[Hashable]) -> Atoms:
        """Of too many, those that came up last are kept."""
        numbers, new = self._numbers, [atom for atom in atoms if atom not in self._numbers]
        # The order of a set differs from process to process.
        numbers.update((atom, len(numbers)) for atom in sorted(new, key=repr))
        return tuple(sorted(map(numbers.__getitem__, atoms))[-_MAX_ATOMS:])

    def note_state(self, atoms: Atoms) -> None:
        if not self._held:
            self._harmless.update(atoms)
        self._held.update(atoms)
        self._pairs.update(combinations(atoms, 2))

    def note_move(self, before: Atoms, after: Atoms) -> bool:
        """Whether it undid something lasting that progress had brought."""
        has_spoiled = False
        for atom in before:
            if atom not in after:
                self._undone[atom] += 1
                has_spoiled |= atom in self._rewarded and 2 * self._undone[atom] < self._held[atom]
        return has_spoiled

    def note_progress(self, before: Atoms, after: Atoms) -> None:
        """What the one state has and the other lacks is worth keeping."""
        self._rewarded |= (new := {*after} - {*before})
        self._harmless |= new

    def cost(self, atoms: Atoms) -> float:
        """The lower, the more promising."""
        held, undone, pairs = self._held.get, self._undone.get, self._pairs.get
        counts = [1 + pairs(pair, 0) for pair in combinations(atoms, 2)] or [1]
        lasting = [
            (held(atom, 0) + _PRIOR_STATES) / (1 + _STATES_AN_UNDOING * undone(atom, 0))
            for atom in atoms
            if atom not in self._harmless
        ]
        seen_before = math.log(math.prod(counts)) / len(counts)
        return _PAIR_WEIGHT * seen_before + _DEAD_END_WEIGHT * math.log(max([1, *lasting]))
