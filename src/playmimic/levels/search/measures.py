"""What a search says of a level, in the form that levels.json holds."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Self

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.levels.search.planner import Attempts
from playmimic.levels.search.solve import Outcome

_COUNTS = {"solution_length", "surprise", "retracing", "moves_tried", "dead_ends"}


class Difficulty(Stored):
    """Those after `choices` need a win."""

    effort: float  # steps that the search took to its first win, or in all
    choices: float  # moves that change something, in an average state
    solution_length: float | None = None
    losing_moves: float | None = None  # their share, along the solution
    winnable_states: float | None = None  # their share of those that were met
    surprise: float | None = None  # bits, by which the solution goes against instinct
    retracing: float | None = None  # how often it comes to each of its places
    moves_tried: float | None = None  # by a typical planner, before it wins
    dead_ends: float | None = None  # that it walks into

    @classmethod
    def of_unsolved(cls, outcome: Outcome) -> Self:
        is_move = outcome.graph.is_move[outcome.graph.expanded]
        return cls(effort=outcome.effort, choices=is_move.sum() / max(len(is_move), 1))

    @classmethod
    def of(cls, outcome: Outcome, instinct: Floats, tried: Attempts) -> Self:
        graph = outcome.graph
        states, _ = graph.solution()
        path, on_course = (
            graph.positions[states],
            (instinct * graph.is_progress)[states].sum(axis=1),
        )
        return cls(
            **cls.of_unsolved(outcome).model_dump(exclude_none=True),
            solution_length=len(outcome.solution or ()),
            losing_moves=graph.is_fatal[states].sum() / graph.is_move[states].sum(),
            winnable_states=np.isfinite(graph.distances).mean(),
            surprise=abs(np.log2(on_course).sum()),
            retracing=len(path) / len(np.unique(path, axis=0)) if np.isfinite(path).all() else None,
            moves_tried=math.exp(np.log(tried.steps).mean()),
            dead_ends=math.expm1(np.log1p(tried.mistakes).mean()),
        )

    @classmethod
    def mean(cls, deals: Sequence[Self]) -> Self:
        known = {
            name: [x for deal in deals if (x := getattr(deal, name)) is not None]
            for name in cls.model_fields
        }
        return cls(**{name: fmean(values) for name, values in known.items() if values})

    def hardness(self) -> dict[str, float]:
        """Each measure on a scale that rises with difficulty, as far as it is known."""
        scaled = {"effort": math.log1p(self.effort), "choices": -self.choices}
        if self.winnable_states is None:
            return scaled | {"unsolved": 1}
        counts = self.model_dump(include=_COUNTS, exclude_none=True)
        scaled |= {name: math.log1p(count) for name, count in counts.items()}
        shares = {
            "losing_moves": self.losing_moves or 0,
            "winnable_states": -math.log(self.winnable_states),
        }
        return scaled | shares | {"unsolved": 0}


class Solution(Stored):
    seed: int
    moves: tuple[int, ...]  # from 0
    file: str | None = None  # its recording, within the rating's folder


class WrongMove(Stored):
    """The move at which most attempts first go astray."""

    seed: int
    after: tuple[int, ...]  # the moves that lead to it
    position: Point | None
    move: int
    better: int
    share: float  # of the planners
    is_proved: bool  # to lose for good. Else a search of its own found no win after it.
