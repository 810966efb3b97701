"""Players who plan, within the states that a search has met.

As in Jarušek and Pelánek's model of people (2011), a planner wanders by instinct, and sees the way
on more surely the nearer the win is. It shuns states that it has been in, is slow to notice a dead
end, takes its moves back when it does, and gives up when its patience is spent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playmimic.agents.bots.moves.bot import MovePolicy, sample_moves
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.levels.search.graph import StateGraph

_FORESIGHT = 25  # moves from the win, at which the right move is twice as likely as by instinct
_SPREAD_OF_FORESIGHT, _SPREAD_OF_PATIENCE = 0.7, 0.8  # of their logarithms, among players
_MOVES_TO_NOTICE = 10
_CURIOSITY = 0.1  # the share of moves that ignore a bot's instinct
_LIKING_OF_GAINS, _LIKING_OF_CHANGES = 2.0, 1.5  # in log odds, without a bot
_CARELESSNESS = 0.002  # likewise: the odds of a move that loses at once
_MAX_CELLS = 1 << 25  # players times states, whose visits are counted at once
_STYLES_DRAWN = 8


class Attempts(NamedTuple):
    """The first four have a row for each player."""

    won: Bools
    steps: Ints
    scores: Floats
    mistakes: Ints  # dead ends that it walked into
    takers: Ints  # by state and move: the players whose first mistake that was


class Planners(NamedTuple):
    seeds: Sequence[int]
    patience: float  # of a typical one
    spread: float = 1.0  # of their skill. With 0 only their luck differs.
    limit: int | None = None  # of a match's moves. With None, even a loss is taken back.


def instinct_of(policy: MovePolicy | None, graph: StateGraph) -> Floats:
    """The chance of each move in each state, before any thought."""
    care = np.where(graph.lost[graph.successors], _CARELESSNESS, 1)
    chances = care * np.exp(_LIKING_OF_GAINS * graph.gains + _LIKING_OF_CHANGES * graph.is_one_way)
    if policy and graph.features is not None:
        seen, legal = policy.seen(graph.features, graph.legal), graph.legal
        styles = (np.full(len(legal), seed, np.uint64) for seed in range(_STYLES_DRAWN))
        with np.errstate(invalid="ignore", divide="ignore"):  # where no move is left
            own = np.mean([policy.probabilities(seen, legal, each) for each in styles], axis=0)
        evenly = (care[graph.expanded] == 1) / legal.sum(axis=1, keepdims=True).clip(1)
        chances[graph.expanded] = np.nan_to_num(own) + _CURIOSITY * evenly + 1e-9
    chances = chances * graph.is_move
    return np.asarray(chances / (chances.sum(axis=1, keepdims=True) + 1e-30))


def attempt(graph: StateGraph, instinct: Floats, planners: Planners) -> Attempts:
    seeds, size = planners.seeds, max(_MAX_CELLS // len(graph), 1)
    groups = (planners._replace(seeds=seeds[at : at + size]) for at in range(0, len(seeds), size))
    *rows, takers = zip(*(_attempt(graph, instinct, group) for group in groups), strict=True)
    return Attempts._make([*map(np.concatenate, rows), sum(takers)])


def _attempt(graph: StateGraph, instinct: Floats, planners: Planners) -> Attempts:
    seeds, usual_patience, spread, limit = planners
    talent = spread * np.array([np.random.default_rng([seed, 5]).normal(size=2) for seed in seeds])
    foresight = _FORESIGHT * np.exp(_SPREAD_OF_FORESIGHT * talent[:, :1])
    patience = np.ceil(usual_patience * np.exp(_SPREAD_OF_PATIENCE * talent[:, 1]))
    insight = graph.is_progress / graph.distances.clip(1)[:, None]
    boredom, dice = 1 / (1 + np.arange(256)) ** 2, np.array(seeds, np.uint64)
    is_open, is_closed = np.isfinite(graph.distances), ~graph.won & ~graph.is_move.any(axis=1)
    is_end = graph.won | (graph.lost & (limit is not None))

    # `safe` is the last state from which a win was known, and `astray` the moves since.
    state, safe, astray, moves_kept, steps, mistakes = np.zeros((6, len(seeds)), int)
    score, safe_score = np.zeros((2, len(seeds)))
    visits, takers = np.zeros((len(seeds), len(graph)), np.uint8), np.zeros(instinct.shape, int)
    step, who = 0, np.arange(len(seeds))
    while len(who):
        here = state[who]
        visits[who, here] = np.minimum(visits[who, here], 254) + 1
        chances = instinct[here] * boredom[visits[who[:, None], graph.successors[here]]]
        moves = sample_moves(chances * (1 + foresight[who] * insight[here]), dice[who], step)
        state[who] = there = graph.successors[here, moves]
        score[who] += graph.rewards[here, moves]
        if (errs := graph.is_fatal[here, moves]).any():
            is_first = errs & graph.is_one_way[here, moves] & (mistakes[who] == 0)
            np.add.at(takers, (here[is_first], moves[is_first]), 1)

        on_course = who[is_open[there]]
        safe[on_course], safe_score[on_course] = state[on_course], score[on_course]
        moves_kept[on_course] += 1
        astray[who] = (astray[who] + 1) * ~is_open[there]
        back = who[~is_end[there] & (is_closed[there] | (astray[who] > _MOVES_TO_NOTICE))]
        state[back], score[back], astray[back] = safe[back], safe_score[back], 0
        mistakes[back] += 1
        steps[who] = step = step + 1
        who = who[~is_end[there] & (step < patience[who]) & (moves_kept[who] < (limit or np.inf))]
    return Attempts(graph.won[state], steps, score, mistakes, takers)
