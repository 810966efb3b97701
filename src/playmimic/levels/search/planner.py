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
_MAX_CELLS = 1 << 25  # players times states, whose visits are counted at once
_STYLES_DRAWN = 8


class Attempts(NamedTuple):
    """The first four have a row for each player."""

    won: Bools
    steps: Ints
    scores: Floats
    mistakes: Ints  # dead ends that it walked into
    died: Bools  # One of them would have ended the match.
    takers: Ints  # by state and move: the players whose first mistake that was


def instinct_of(policy: MovePolicy | None, graph: StateGraph) -> Floats:
    """The chance of each move in each state, before any thought."""
    chances = np.exp(_LIKING_OF_GAINS * graph.gains + _LIKING_OF_CHANGES * graph.is_one_way)
    if policy and graph.features is not None:
        seen, legal = policy.seen(graph.features, graph.legal), graph.legal
        seeds = (np.full(len(legal), seed, np.uint64) for seed in range(_STYLES_DRAWN))
        with np.errstate(invalid="ignore", divide="ignore"):  # where no move is left
            own = np.nan_to_num(
                np.mean([policy.probabilities(seen, legal, s) for s in seeds], axis=0)
            )
        chances[graph.expanded] = own + _CURIOSITY / legal.sum(axis=1, keepdims=True).clip(1)
    chances = chances * graph.is_move
    return np.asarray(chances / (chances.sum(axis=1, keepdims=True) + 1e-30))


def attempt(
    graph: StateGraph,
    instinct: Floats,
    seeds: Sequence[int],
    patience: float,
    *,
    varies: bool = True,
) -> Attempts:
    """A player for each seed. Unless their skill `varies`, only their luck differs."""
    size = max(_MAX_CELLS // len(graph), 1)
    groups = (seeds[first : first + size] for first in range(0, len(seeds), size))
    *rows, takers = zip(
        *(_attempt(graph, instinct, own, patience, varies) for own in groups), strict=True
    )
    return Attempts._make([*map(np.concatenate, rows), sum(takers)])


def _attempt(
    graph: StateGraph, instinct: Floats, seeds: Sequence[int], usual_patience: float, varies: bool
) -> Attempts:
    talent = varies * np.array([np.random.default_rng([seed, 5]).normal(size=2) for seed in seeds])
    foresight = _FORESIGHT * np.exp(_SPREAD_OF_FORESIGHT * talent[:, :1])
    patience = np.ceil(usual_patience * np.exp(_SPREAD_OF_PATIENCE * talent[:, 1]))
    insight, is_open = (
        graph.is_progress / graph.distances.clip(1)[:, None],
        np.isfinite(graph.distances),
    )
    boredom, dice = 1 / (1 + np.arange(256)) ** 2, np.array(seeds, np.uint64)

    state, safe_state, lost_for, steps, mistakes = np.zeros((5, len(seeds)), int)
    score, safe_score = np.zeros((2, len(seeds)))
    died, visits = np.zeros(len(seeds), bool), np.zeros((len(seeds), len(graph)), np.uint8)
    takers, step, who = np.zeros(instinct.shape, int), 0, np.arange(len(seeds))
    while len(who):
        here = state[who]
        visits[who, here] = np.minimum(visits[who, here], 254) + 1
        following = graph.successors[here]
        chances = instinct[here] * boredom[visits[who[:, None], following]]
        moves = sample_moves(chances * (1 + foresight[who] * insight[here]), dice[who], step)
        state[who] = there = graph.successors[here, moves]
        score[who] += graph.rewards[here, moves]
        if (errs := graph.is_fatal[here, moves]).any():
            is_first = errs & graph.is_one_way[here, moves] & (mistakes[who] == 0)
            np.add.at(takers, (here[is_first], moves[is_first]), 1)
        died[who] |= graph.lost[there]
        safe = who[is_open[there]]
        safe_state[safe], safe_score[safe] = state[safe], score[safe]
        lost_for[who] = (lost_for[who] + 1) * ~is_open[there]
        is_stuck = ~graph.won[there] & ~graph.is_move[there].any(axis=1)
        back = who[is_stuck | (lost_for[who] > _MOVES_TO_NOTICE)]
        state[back], score[back], lost_for[back] = safe_state[back], safe_score[back], 0
        mistakes[back] += 1
        steps[who] = step = step + 1
        who = who[~graph.won[there] & (step < patience[who])]
    return Attempts(graph.won[state], steps, score, mistakes, died, takers)
