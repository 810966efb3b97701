"""Whether a level can be won: a solution, a proof by exhaustion, or neither."""

import pickle
import random
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from playmimic.core.game import Step
from playmimic.explore.states import global_dice
from playmimic.levels.search.best_first import Search
from playmimic.levels.search.graph import StateGraph
from playmimic.levels.search.identity import Identity, view_of
from playmimic.levels.search.simulator import Moves, Simulator
from playmimic.levels.search.variables import DICE, UNREADABLE, frozen, read, variables_in

_SHARE_FOR_ALL_VARIABLES, _MIN_STEPS = 0.2, 5000
_WALKS, _WALK_STEPS, _ROUTES = 6, 1000, 30  # that a proof is checked by


class Outcome(NamedTuple):
    graph: StateGraph
    solution: Moves | None  # It has won in the game itself.
    effort: int  # steps until the first win, or in all
    is_exhaustive: bool = False  # Every state was tried.


def solve(
    simulator: Simulator, identities: tuple[Identity, Identity], steps: int, first: Moves = ()
) -> Outcome:
    """From the start, or from after the `first` moves."""
    began, (fewest, every) = simulator.spent, identities
    search = Search(simulator, fewest, first)
    is_sound = search.run(began + steps)
    outcome = _outcome(simulator, search, first)
    if outcome.solution is not None or (
        is_sound and search.has_more and not outcome.graph.won.any()
    ):
        return outcome

    # The fewest variables may have taken different states for one, and a move that seems only to
    # go back may keep a key. After a wrong move, though, a restart is no way out.
    ignored, simulator.ignored = simulator.ignored, simulator.ignored if first else ()
    search = Search(simulator, every, first)
    search.run(
        simulator.spent + min(steps, max(_MIN_STEPS, round(_SHARE_FOR_ALL_VARIABLES * steps)))
    )
    outcome = _outcome(simulator, search, first)
    has_run_out = not (outcome.graph.won.any() or search.has_more or search.was_cut)
    is_exhaustive = has_run_out and _is_proof(simulator, search, outcome.graph, first)
    simulator.ignored = ignored
    return outcome._replace(is_exhaustive=is_exhaustive)


def _outcome(simulator: Simulator, search: Search, first: Moves) -> Outcome:
    graph = search.graph()
    if graph.won.any():
        # The shortest way may join what only seemed to be one state. The search's own does not.
        for way in graph.solution()[1], search.moves_to(int(graph.won.argmax())):
            if (last := simulator.replay(first + way)) and last.won:
                return Outcome(graph, way, search.effort)
    return Outcome(graph, None, search.effort)


def _is_proof(simulator: Simulator, search: Search, graph: StateGraph, first: Moves) -> bool:
    """Whether all of the game's state was seen, no dice are rolled, and play keeps to the graph."""
    if simulator.method.way_back == "replay" or not (start := simulator.replay(first)):
        return False
    view = view_of(simulator, start)
    values = {name: read(view, name) for name in variables_in(view)}
    if simulator.method.way_back == "own" and UNREADABLE in map(frozen, values.values()):
        return False

    def dice() -> bytes:
        now = view_of(simulator, simulator.step)
        own = [read(now, name) for name, value in values.items() if isinstance(value, DICE)]
        return pickle.dumps((own, global_dice()))

    def keeps_to_graph(play: Iterator[tuple[int, Step]]) -> bool:
        state, before = 0, [dice() for _ in islice(play, 1 + len(first))][-1:]
        for move, step in play:
            state = int(graph.successors[state, move]) if graph.is_move[state, move] else state
            if step.won or not (step.is_last or search.state_of(step) == state):
                return False
        return [dice()] == before

    # A loss in the graph may be due to bad luck, or to a detour that a clock punishes.
    ends = [*np.flatnonzero(graph.lost)[-_ROUTES:], *range(len(graph))[-_ROUTES:]]
    plays = [simulator.follow(iter(first + graph.way_to(state)[1])) for state in ends]
    rng = random.Random(3)
    plays += [simulator.walk(rng, _WALK_STEPS, first) for _ in range(_WALKS)]
    return all(map(keeps_to_graph, plays))
