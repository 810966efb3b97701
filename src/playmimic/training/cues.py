"""The cues that a bot could remember, and what it would hold in mind at each recorded step."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from playmimic.agents.bots.manifest import Coding
from playmimic.agents.bots.memory import (
    CELL_SIGNALS,
    COLOUR_SIGNALS,
    VIEW_SIDE,
    Condition,
    Cue,
    Fact,
    describe_picture,
)
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.pictures import shrink_factor
from playmimic.core.spec import Channel
from playmimic.training.dataset import Dataset

NEVER = 2**30  # the age of a cue that has not been seen
CELLS_ACROSS = 16  # of a map
_THRESHOLDS_OF_NUMBER, _THRESHOLDS_OF_PICTURE, _THRESHOLDS_OF_ALL_NUMBERS = 16, 3, 1000
# A close call goes to the simpler cue, and to the one that depends less on a place in the picture.
_PRIOR_OF_PLACE, _PRIOR_OF_COLOUR, _PRIOR_OF_CELL = 0.95, 0.95, 0.9
_SLICED_NUMBERS, _NARROWINGS = 8, 24
_PICTURES_AT_ONCE = 256


def read_signals(dataset: Dataset, levels: Floats, view: Channel | None, rows: Ints) -> Floats:
    numbers = levels.shape[1]
    width = numbers + (COLOUR_SIGNALS + CELL_SIGNALS if view else 0)
    signals = np.empty((len(rows), width), np.float32, order="F")  # Cues read it by column.
    signals[:, :numbers] = levels[rows]
    if view:
        for first in range(0, len(rows), _PICTURES_AT_ONCE):
            some = slice(first, first + _PICTURES_AT_ONCE)
            frames = dataset.read_frames(view, shrink_factor(view, VIEW_SIDE), rows[some])
            signals[some, numbers:] = [*map(describe_picture, frames)]
    return signals


def candidate_cues(signals: Floats, numbers: int, position: tuple[int, ...]) -> dict[Cue, float]:
    """Each with its prior. The first `numbers` signals are not of a picture."""
    priors = {}
    for signal, values in enumerate(signals.T):
        ordered = np.sort(values)
        if signal < numbers:
            most = min(_THRESHOLDS_OF_NUMBER, 1 + _THRESHOLDS_OF_ALL_NUMBERS // numbers)
            # Evenly through its range and through its values, and just below its highest.
            evenly = np.linspace(ordered[0], ordered[-1], most + 1)[1:]
            wanted, prior = np.r_[evenly, ordered[:: -(-len(ordered) // most)]], 1.0
        else:
            wanted = np.linspace(ordered[0], ordered[-1], _THRESHOLDS_OF_PICTURE + 2)[1:-1]
            prior = _PRIOR_OF_COLOUR if signal < numbers + COLOUR_SIGNALS else _PRIOR_OF_CELL
        for below in np.unique(np.searchsorted(ordered, wanted)):
            if 0 < below < len(ordered):
                rarer_side = "up_to" if below < len(ordered) / 2 else "above"
                midway = float(ordered[below - 1] + ordered[below]) / 2
                priors[Cue(conditions=(Condition(signal=signal, **{rarer_side: midway}),))] = prior
    for cell in product(*(_intervals(signals, column) for column in position)) if position else ():
        if (cue := Cue(conditions=cell)).is_in(signals).any():
            priors[cue] = _PRIOR_OF_PLACE
    return priors


def slices_of(levels: Floats) -> list[Ints]:
    """The rows in each narrow range of each of the first numbers."""
    return [
        rows
        for column in range(min(levels.shape[1], _SLICED_NUMBERS))
        for interval in _intervals(levels, column)
        if len(rows := np.flatnonzero(Cue(conditions=(interval,)).is_in(levels)))
    ]


def tighter_cues(cue: Cue, place: int, levels: Floats) -> list[Cue]:
    """With its condition at `place` narrowed by more and more, from either end that it has."""
    condition = cue.conditions[place]
    inside = np.unique(levels[cue.is_in(levels), condition.signal])
    midways = (inside[1:] + inside[:-1]) / 2
    return [
        Cue(conditions=(*cue.conditions[:place], narrowed, *cue.conditions[place + 1 :]))
        for end in ("above", "up_to")
        if np.isfinite(getattr(condition, end))
        for bound in midways[:: 1 + len(midways) // _NARROWINGS].tolist()
        for narrowed in [condition.model_copy(update={end: bound})]
    ]


def _intervals(signals: Floats, column: int) -> Iterator[Condition]:
    edges = np.linspace(signals[:, column].min(), signals[:, column].max(), CELLS_ACROSS + 1)
    for above, up_to in pairwise([-np.inf, *edges[1:-1], np.inf]):
        yield Condition(signal=column, above=above, up_to=up_to)


def ages_of(is_seen: Bools, decision_of: Ints) -> Ints:
    """Decisions since it was last seen in the same match. `decision_of` counts from each start."""
    rows = np.arange(len(is_seen))
    ages = rows - np.maximum.accumulate(np.where(is_seen, rows, -NEVER))
    return np.where(ages <= decision_of, ages, NEVER)


def recalled_facts(dataset: Dataset, coding: Coding, levels: Floats) -> Floats:
    """What a bot's `Recall` would give at each row."""
    is_decision, facts = dataset.step_of % coding.stride == 0, coding.memory.facts
    if not facts:
        return np.zeros((len(levels), 0))
    decisions, tables = np.flatnonzero(is_decision), []
    for rows in np.split(decisions, np.flatnonzero(dataset.step_of[decisions] == 0)[1:]):
        signals = read_signals(dataset, levels, coding.remembered_view, rows)
        holds, values = zip(*(_latch(fact, signals) for fact in facts), strict=True)
        tables.append(np.column_stack([*np.where(holds, 1, -1), *values]))
    return np.asarray(np.vstack(tables)[np.cumsum(is_decision) - 1])


def _latch(fact: Fact, signals: Floats) -> tuple[Bools, Floats]:
    """At each decision of one match: whether the fact holds, and its value."""
    decisions = np.arange(len(signals))
    ages = ages_of(fact.cue.is_in(signals), decisions)
    since_reset = ages_of(fact.reset.is_in(signals), decisions) if fact.reset else NEVER
    latest = np.minimum(ages, since_reset)
    values = signals[np.maximum(decisions - latest, 0), fact.signal] * (latest < NEVER)
    return (ages < (fact.lasts or NEVER)) & (ages <= since_reset), values
