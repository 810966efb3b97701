"""A best-first search of a level's states, which knows nothing of the game."""

import heapq
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from operator import call

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.game import Step
from playmimic.core.heartbeat import Phase
from playmimic.core.moves import FEATURES
from playmimic.core.spec import Point
from playmimic.explore.cursor import MAX_SAVED_BYTES
from playmimic.explore.states import SavedState
from playmimic.levels.search.graph import NOWHERE, StateGraph
from playmimic.levels.search.identity import GAME, Identity, view_of
from playmimic.levels.search.novelty import Atoms, Novelty
from playmimic.levels.search.simulator import Moves, Simulator
from playmimic.levels.search.variables import atom_reader, frozen, read, variables_in

_GAIN_WEIGHT, _DEPTH_WEIGHT = 2.0, 0.015
_SLACK = 0.1  # A state whose cost has risen by less is not put back in the queue.
_OVERRUN, _MIN_STEPS = 3, 3000  # A search goes on after its first win, for shorter ways.
_STATES_BETWEEN_CHECKS = 500
_MAX_CELLS = 1 << 23  # states times moves, which a graph has several tables of


@dataclass(slots=True)
class _Node:
    parent: int
    move: int
    depth: int
    position: Point | None
    gains: int = 0  # moves that looked like progress, less the setbacks
    atoms: Atoms = ()
    ending: bool | None = None  # whether it is won, if the level is over
    # The rest are kept until it has been expanded, as far as there is room.
    saved: SavedState | None = None
    legal: list[int] | None = None
    features: Array | None = None


class Search:
    def __init__(self, simulator: Simulator, identity: Identity, first: Moves) -> None:
        self._simulator, self._identity, self._first = simulator, identity, first
        self._began, self._novelty = simulator.spent, Novelty()
        self._nodes: list[_Node] = []
        self._numbers: dict[Hashable, int] = {}
        self._queue: list[tuple[float, int]] = []
        self._edges: list[tuple[int, int, int, float, int]] = []
        self._expanded: dict[int, Array | None] = {}  # with their features
        self._legal: list[list[int]] = []
        self._rewards: Counter[float] = Counter()
        self._usual_reward, self._bytes, self._first_win = 0.0, 0, 0
        self.was_cut = False  # by the limit on a match's steps, or by a crash

        start = simulator.replay(first)
        assert start, "these moves have been played before"
        view = view_of(simulator, start)
        self._atoms_of = [atom_reader(read(view, name)) for name in identity.changing]
        self._others = [name for name in identity.variables if name not in identity.changing]
        self._constants = self._read_constants(start)
        varying = {name[:2] for name in variables_in(view) if name not in identity.constants}
        shared = [name for name in view[GAME] if identity.constants and (GAME, name) not in varying]
        self._saver = simulator.saver(shared)
        self._enqueue(
            self._number(start, _Node(NOWHERE, NOWHERE, len(first), start.position)), start
        )

    @property
    def has_more(self) -> bool:
        return bool(self._queue)

    @property
    def effort(self) -> int:
        return self._first_win or self._simulator.spent - self._began

    def run(self, until: int) -> bool:
        """False if something changed that was taken for constant."""
        simulator, queue = self._simulator, self._queue
        most_states = _MAX_CELLS // simulator.move_count
        while queue and simulator.spent < until and len(self._nodes) < most_states:
            cost, number = heapq.heappop(queue)
            if queue and (now := self._cost(self._nodes[number])) > max(cost + _SLACK, queue[0][0]):
                heapq.heappush(queue, (now, number))
                continue
            self._expand(number)
            if self._first_win:
                until = min(until, self._began + max(_OVERRUN * self._first_win, _MIN_STEPS))
            is_due = len(self._expanded) % _STATES_BETWEEN_CHECKS == 0
            if is_due and self._read_constants(simulator.step) != self._constants:
                return False
        return True

    def moves_to(self, number: int) -> Moves:
        """As the search came there."""
        moves = []
        while number:
            moves.append(self._nodes[number].move)
            number = self._nodes[number].parent
        return tuple(reversed(moves))

    def graph(self) -> StateGraph:
        self._simulator.heartbeat.beat(Phase.SETTING_UP)
        shape = len(self._nodes), self._simulator.move_count
        successors, (rewards, gains) = np.full(shape, NOWHERE), np.zeros((2, *shape), np.float32)
        states, moves, *results = np.array(self._edges).reshape(-1, 5).T
        edges = states.astype(int), moves.astype(int)
        successors[edges], rewards[edges], gains[edges] = results
        legal = np.zeros((len(self._legal), shape[1]), bool)
        for row, own in zip(legal, self._legal, strict=True):
            row[own] = True
        features = [each for each in self._expanded.values() if each is not None]
        return StateGraph(
            successors,
            rewards,
            gains,
            won=np.array([node.ending is True for node in self._nodes]),
            lost=np.array([node.ending is False for node in self._nodes]),
            expanded=np.array([*self._expanded], int),
            features=np.array(features).reshape(*legal.shape, -1) if features else None,
            legal=legal,
            positions=np.array([node.position or (np.nan, np.nan) for node in self._nodes]),
        )

    def state_of(self, step: Step) -> int | None:
        """The number of the state that the game is in, if the search has met it."""
        return self._numbers.get(self._identify(step)[0])

    def _cost(self, node: _Node) -> float:
        return (
            self._novelty.cost(node.atoms) + _DEPTH_WEIGHT * node.depth - _GAIN_WEIGHT * node.gains
        )

    def _expand(self, number: int) -> None:
        simulator, node = self._simulator, self._nodes[number]
        way = () if node.saved else self._first + self.moves_to(number)
        if node.legal is None:
            if not (there := simulator.replay(way)):
                self.was_cut = True
                return
            node.legal, node.features = simulator.legal(there), there.values.get(FEATURES)
        self._novelty.note_state(node.atoms)
        for tried, move in enumerate(node.legal):
            if node.saved and self._saver:
                self._saver.restore(node.saved)
            elif tried:
                simulator.replay(way)
            if step := simulator.play(move):
                self._note(number, move, step)
            else:
                self.was_cut = True
                if not simulator.crash:  # It counts only if it also comes without a restored state.
                    simulator.replay((*self._first, *self.moves_to(number), move))
        self._expanded[number] = node.features
        self._legal.append(node.legal)
        self._bytes -= _size(node)
        node.saved = node.legal = node.features = None

    def _note(self, number: int, move: int, step: Step) -> None:
        parent, is_over = self._nodes[number], step.terminated or step.won
        if not is_over and (step.truncated or parent.depth + 1 >= self._simulator.limit):
            self.was_cut, self._simulator.limit = True, min(self._simulator.limit, parent.depth + 1)
            return
        new = len(self._nodes)
        reached = self._number(step, _Node(number, move, parent.depth + 1, step.position))
        if reached == number:
            return
        child = self._nodes[reached]
        gain = self._gain(parent, move, step, child)
        self._edges.append((number, move, reached, step.reward, gain))
        if not is_over and reached == new:
            child.gains = parent.gains + gain
            self._enqueue(reached, step)
        if step.won and not self._first_win:
            self._first_win = self._simulator.spent - self._began

    def _gain(self, parent: _Node, move: int, step: Step, child: _Node) -> int:
        """By the subgoal, or else by whether the move earned more than most do."""
        novelty, rewards, subgoal = self._novelty, self._rewards, self._simulator.method.subgoal
        has_spoiled = child.ending is None and novelty.note_move(parent.atoms, child.atoms)
        if subgoal and parent.features is not None:
            gain = (
                int(np.ravel(parent.features[move])[subgoal.column] == subgoal.value) - has_spoiled
            )
        else:
            rewards[step.reward] += 1
            if rewards[step.reward] > rewards[self._usual_reward]:
                self._usual_reward = step.reward
            gain = (step.reward > self._usual_reward) - (step.reward < self._usual_reward)
        if gain > 0 or (has_spoiled and not gain):  # The second takes a box from goal to goal.
            novelty.note_progress(parent.atoms, child.atoms)
        elif gain < 0:
            novelty.note_progress(child.atoms, parent.atoms)
        return gain

    def _number(self, step: Step, node: _Node) -> int:
        """Of the step's state. If that is new, the node stands for it."""
        key, values, contents = self._identify(step)
        if (number := self._numbers.setdefault(key, len(self._nodes))) == len(self._nodes):
            self._nodes.append(node)
            node.ending = bool(step.won) if step.terminated or step.won else None
            parts = enumerate(map(call, self._atoms_of, values, contents))
            node.atoms = self._novelty.number([(at, atom) for at, atoms in parts for atom in atoms])
        return number

    def _enqueue(self, number: int, step: Step) -> None:
        """The game must be in that state."""
        node = self._nodes[number]
        if self._saver and self._bytes < MAX_SAVED_BYTES and (saved := self._saver.save()):
            node.saved, node.legal = saved, self._simulator.legal(step)
            node.features = step.values.get(FEATURES)
            self._bytes += _size(node)
        heapq.heappush(self._queue, (self._cost(node), number))

    def _identify(self, step: Step) -> tuple[Hashable, list[object], list[Hashable]]:
        """With the changing variables, as they are and frozen."""
        view = view_of(self._simulator, step)
        values = [read(view, name) for name in self._identity.changing]
        contents = [*map(frozen, values)]
        others = [frozen(read(view, name)) for name in self._others]
        return (step.terminated, bool(step.won), *contents, *others), values, contents

    def _read_constants(self, step: Step) -> dict[Hashable, Hashable]:
        view = view_of(self._simulator, step)
        return {v: frozen(read(view, v)) for v in self._identity.constants if v[0] == GAME}


def _size(node: _Node) -> int:
    return node.saved.size + getattr(node.features, "nbytes", 0) if node.saved else 0
