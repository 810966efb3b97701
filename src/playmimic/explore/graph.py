"""Which spots of a search lead to which, and from which of them no way leads on."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from playmimic.core.arrays import Ints
from playmimic.explore.batch import Rollout

_MAX_EDGES = 1_000_000
_PARTS_TO_MERGE = 2000


class Reach(NamedTuple):
    safe: set[int]  # vertices that lead to an ending, or back to the start
    safe_places: set[int]  # those of them
    homes: set[int]  # the places of that start
    places: int  # in all
    is_endless: bool


class Graph:
    def __init__(self) -> None:
        self._parts: list[Ints] = [np.empty((0, 4), np.int64)]  # from and to, each with its place
        self._endings: dict[int, float] = {}  # by vertex: the soonest step of one
        self._starts: set[int] = set()  # places at which a match begins
        self._entrances: set[int] = set()
        self.longest = 0  # match
        self._cut_at = math.inf  # the soonest step at which a match ran out of time

    def add(self, rollout: Rollout) -> None:
        if not (rollout.trail.ground and (path := rollout.trail.path)):
            return
        steps = np.array(path, np.int64)
        self._parts.append(np.hstack([steps[:-1], steps[1:]]))
        if not rollout.start.node.step:
            self._starts.add(path[0][1])
        self._entrances |= rollout.trail.entrances
        self.longest = max(self.longest, step := rollout.start.node.step + rollout.steps)
        if rollout.ending == "time":
            self._cut_at = min(self._cut_at, step)
        elif rollout.ending:
            self.mark_ending(path[-1][0], step if rollout.ending == "lost" else 0)
        if len(self._parts) > _PARTS_TO_MERGE:
            self.edges()

    def mark_ending(self, vertex: int, step: int = 0) -> None:
        self._endings[vertex] = min(self._endings.get(vertex, step), step)

    def endings(self) -> list[int]:
        """One at the very step that no match outlasts may be the game's own clock."""
        return [vertex for vertex, step in self._endings.items() if step < self.longest or not step]

    @property
    def time_limit(self) -> float:
        """As the rollouts met it, since a game need not declare its own."""
        has_a_clock = any(0 < step >= self.longest for step in self._endings.values())
        return min(self._cut_at, self.longest if has_a_clock else math.inf)

    def edges(self) -> Ints:
        table = np.vstack(self._parts)
        _, firsts = np.unique(table[:, 0] * 1_000_003 + table[:, 2], return_index=True)
        self._parts = [table[np.sort(firsts)[:_MAX_EDGES]]]
        return self._parts[0]

    def reach(self, *, is_endless: bool) -> Reach:
        """In a game that is not known to end in a win, a level or most of the map is no trap."""
        homes = self._starts | self._entrances if is_endless else self._starts
        ends = self.edges().reshape(-1, 2)
        vertices, firsts, numbers = np.unique(ends[:, 0], return_index=True, return_inverse=True)
        places, (sources, targets) = ends[firsts, 1], numbers.reshape(-1, 2).T
        size, all_places = len(vertices) + 1, len(np.unique(places))
        is_goal = np.isin(vertices, self.endings()) | np.isin(places, [*homes])
        if is_endless and len(vertices):
            links = sparse.coo_array((np.ones(len(sources)), (sources, targets)), (size, size))
            parts = sparse.csgraph.connected_components(links, connection="strong")[1][:-1]
            widths = np.bincount(np.unique(np.column_stack([parts, places]), axis=0)[:, 0])
            is_goal |= 2 * widths[parts] >= all_places
        # Backward, from one more vertex that stands for every goal.
        goals = np.flatnonzero(is_goal)
        pairs = np.r_[targets, np.full(len(goals), size - 1)], np.r_[sources, goals]
        backward = sparse.csr_array((np.ones(len(pairs[0])), pairs), (size, size))
        reached = sparse.csgraph.breadth_first_order(backward, size - 1, return_predecessors=False)
        safe = {*vertices[reached[1:]].tolist(), *self.endings()}
        return Reach(safe, {*places[reached[1:]].tolist()}, homes, all_places, is_endless)
