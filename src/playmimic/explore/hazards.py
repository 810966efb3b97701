"""Keeping a search away from what hangs the game or ends its process, since each time is dear."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from playmimic.explore.routes import Row

_LEAK = 0.03  # Of the rollouts, so many go on in spite of one loss, and fewer after each.
_MIN_LOSSES, _MIN_PLACES = 3, 2  # to blame an input

Input = frozenset[tuple[int, float]]
"""Controls by their column, each with its option or with the side that it is pushed to."""


@dataclass
class Hazards:
    axes: int
    places: Counter[int] = field(default_factory=Counter)
    inputs: Counter[Input] = field(default_factory=Counter)
    _losses: list[tuple[int, Input, list[Input]]] = field(default_factory=list)

    def for_a_worker(self) -> "Hazards":
        return Hazards(self.axes, self.places.copy(), self.inputs.copy())

    def note(self, place: int, fatal: Row, survived: Sequence[Row]) -> None:
        """`survived` are the rows that the same worker had played just before."""
        pressed = self._input(fatal)
        if known := next((each for each in self.inputs if each <= pressed), None):
            self.inputs[known] += 1
            return
        self.places[place] += 1
        loss = place, pressed, [*map(self._input, survived)]
        self._losses = [*self._losses, loss][-_MIN_LOSSES:]
        places, inputs, harmless = zip(*self._losses, strict=True)
        common = frozenset.intersection(*inputs)
        times_survived = sum(common <= each for rows in harmless for each in rows)
        is_spread = len(places) == _MIN_LOSSES and len({*places}) >= _MIN_PLACES
        if common and is_spread and times_survived < _MIN_LOSSES:
            self.inputs[common] += 1
            self.places -= Counter(places)
            self._losses.clear()

    def weight_of(self, place: int) -> float:
        return _LEAK ** self.places.get(place, 0)

    def bars_place(self, place: int, dice: random.Random) -> bool:
        return place in self.places and dice.random() > self.weight_of(place)

    def bars_row(self, row: Row, dice: random.Random) -> bool:
        pressed = self._input(row)
        barred = (times for each, times in self.inputs.items() if each <= pressed)
        return any(dice.random() > (_LEAK / 100) ** times for times in barred)

    def _input(self, row: Row) -> Input:
        sides = [float((value > 0) - (value < 0)) for value in row[: self.axes]]
        return frozenset(enumerate([*sides, *row[self.axes :]]))
