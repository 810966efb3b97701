"""The states of a level that a search has met, and the moves between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.levels.search.simulator import Moves

NOWHERE = -1


@dataclass(frozen=True)
class StateGraph:
    """A row for each state, and a column for each move. State 0 is the start."""

    successors: Ints  # NOWHERE for a move that is not legal, changes nothing, or was not tried
    rewards: Floats
    gains: Floats  # 1 for a move that looks like progress, and -1 for a setback
    won: Bools
    lost: Bools
    expanded: Ints  # the states whose moves were tried
    features: Floats | None  # of those states' moves
    legal: Bools  # likewise
    positions: Floats

    def __len__(self) -> int:
        return len(self.successors)

    @cached_property
    def is_move(self) -> Bools:
        return np.asarray(self.successors != NOWHERE)

    @cached_property
    def distances(self) -> Floats:
        """In moves, to the nearest win. Infinite where none is known."""
        if not self.won.any():
            return np.full(len(self), np.inf)
        wins = np.flatnonzero(self.won)
        return np.asarray(sparse.csgraph.dijkstra(self._links.T, indices=wins, min_only=True))

    @cached_property
    def is_progress(self) -> Bools:
        """Of each move: whether it begins a shortest way to a win."""
        return np.asarray(
            self.is_move & (self.distances[self.successors] < self.distances[:, None])
        )

    @cached_property
    def is_fatal(self) -> Bools:
        """Of each move: whether it leaves the states from which a win is known."""
        is_open = np.isfinite(self.distances)
        return np.asarray(self.is_move & is_open[:, None] & ~is_open[self.successors])

    @cached_property
    def is_one_way(self) -> Bools:
        """Of each move: whether it is known that no single move takes it back."""
        states, moves = np.nonzero(self.is_move)
        after, is_known = self.successors[states, moves], self.won | self.lost
        is_known[self.expanded] = True
        one_way = np.zeros_like(self.is_move)
        one_way[states, moves] = is_known[after] & ~np.isin(
            after * len(self) + states, states * len(self) + after
        )
        return one_way

    def way_to(self, state: int) -> tuple[list[int], Moves]:
        """A shortest one: its states, without the last, and its moves."""
        states = [state]
        while states[-1]:
            states.append(int(self._predecessors[states[-1]]))
        states.reverse()
        moves = (self.successors[states[:-1]] == np.array(states)[1:, None]).argmax(axis=1)
        return states[:-1], tuple(moves.tolist())

    def solution(self) -> tuple[list[int], Moves]:
        state = 0
        while self.distances[state]:
            state = int(self.successors[state, self.is_progress[state].argmax()])
        return self.way_to(state)

    @cached_property
    def _links(self) -> sparse.csr_array:
        pairs = np.nonzero(self.is_move)[0], self.successors[self.is_move]
        return sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), (len(self), len(self)))

    @cached_property
    def _predecessors(self) -> Ints:
        return np.asarray(sparse.csgraph.breadth_first_order(self._links, 0)[1])
