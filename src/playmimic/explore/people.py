"""Stretches of recorded input, to be played where they were recorded, or anywhere."""

import random
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from playmimic.core.arrays import Floats
from playmimic.core.spec import Spec
from playmimic.explore.routes import Hold, Route, holds_of
from playmimic.recordings.match import Match

_SECONDS, _NEIGHBOURS, _ANYWHERE = 6, 6, 0.2


class RecordedInput:
    def __init__(self, matches: Sequence[Match], spec: Spec) -> None:
        self._length = round(_SECONDS * spec.nominal_rate)
        self._rows = [row for match in matches for row in Route.of(match, spec).rows]
        places: list[Floats] = [np.empty((0, 2))]
        for match in matches:
            positions = match.read_track().positions
            unknown = np.full((len(match), 2), np.nan)
            places.append(unknown if positions is None else positions[: len(match)])
        table = np.vstack(places)
        self._placed = np.flatnonzero(np.isfinite(table).all(axis=1))
        self._tree = KDTree(table[self._placed]) if len(self._placed) >= _NEIGHBOURS else None

    def __bool__(self) -> bool:
        return bool(self._rows)

    def stretch_near(self, place: Sequence[float] | None, dice: random.Random) -> tuple[Hold, ...]:
        first = dice.randrange(len(self._rows))
        if place and self._tree and dice.random() > _ANYWHERE:
            _, nearest = self._tree.query(place[:2], _NEIGHBOURS)
            first = dice.choice(self._placed[nearest].tolist())
        return holds_of(self._rows[first : first + self._length])
