"""When two moments of a level are the same state.

A game also keeps what has no bearing on its future, such as a count of moves or the last move.
With that no two moments would be alike, so random walks show which variables can be left out.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from playmimic.core.controls import MASK
from playmimic.core.game import Step
from playmimic.core.moves import FEATURES
from playmimic.levels.search.simulator import Simulator
from playmimic.levels.search.variables import Variable, frozen, is_single, read, variables_in

GAME, OBSERVATION, POSITION = "game", "observation", ("position",)
_SHORT_WALKS, _WALKS, _WALK_STEPS = 6, 20, 60
_RARELY, _MOSTLY = 0.01, 0.9  # of the steps
_MIN_TICKS = 10
_MIN_PLACES = 3  # from which a move must have led back


@dataclass(frozen=True)
class Identity:
    variables: Sequence[Variable]  # that tell states apart
    changing: Sequence[Variable]  # those of them that were seen to change
    constants: Collection[Variable] = ()  # that are taken never to change


def view_of(simulator: Simulator, step: Step) -> dict[str, Any]:
    """Where variables are read from. The attributes count if they are known to hold the state."""
    is_saved = simulator.method.way_back != "replay"
    attributes = vars(simulator.game.env.unwrapped) if is_saved else {}
    return {GAME: attributes, OBSERVATION: step.values, POSITION[0]: step.position}


def backward_moves(simulator: Simulator) -> set[int]:
    """Those that restart the level, or undo the last move."""
    rng, others = random.Random(0), set(range(simulator.move_count))
    restarts, undoes = defaultdict(list), defaultdict(list)
    for _ in range(_SHORT_WALKS):
        walk = [(move, _shown(step)) for move, step in simulator.walk(rng, _WALK_STEPS)]
        for (_, first), (earlier, before), (move, after) in zip(
            walk, walk[1:], walk[2:], strict=False
        ):
            if before != walk[0][1]:
                restarts[move].append((after == walk[0][1], before, earlier))
            if earlier != move and before != first and before != walk[0][1]:
                undoes[move].append((after == first, before, earlier))

    def always_holds(cases: list[tuple[bool, Hashable, int]]) -> bool:
        holds, places, earlier = zip(*cases, strict=True) if cases else ((), (), ())
        return all(holds) and len(set(places)) >= _MIN_PLACES and len(set(earlier)) > 1

    return {move for move in others if always_holds(restarts[move]) or always_holds(undoes[move])}


def _shown(step: Step) -> Hashable:
    """Without the features, which may tell of the past, and without counters."""
    boards = (v for name, v in step.values.items() if name != FEATURES and not is_single(v))
    return step.position, *map(frozen, boards)


class _Sample(NamedTuple):
    move: int  # that led here
    outcome: Hashable
    values: dict[Variable, Hashable]


def identities(simulator: Simulator) -> tuple[Identity, Identity]:
    """One with the fewest variables that the walks allow, and one with all that may matter."""
    at_start, varying = _compare_ends(simulator)
    rng = random.Random(2)
    walks = [
        [_sample(simulator, move, step, varying) for move, step in simulator.walk(rng, _WALK_STEPS)]
        for _ in range(_WALKS)
    ]
    histories = {name: _History.of(walks, name) for name in varying}
    singles = {name for name, value in at_start.items() if is_single(value)}
    features = {name for name in varying if _is_features(simulator, at_start[name])}
    counters = {name for name in varying if histories[name].is_counter(name in singles)}

    # Backward elimination. What is likeliest to be a mere record of the past goes first.
    needed, least = list(varying), _contradictions(walks, varying)
    for name in sorted(
        varying, key=lambda v: (v not in features, v not in counters, -histories[v].values)
    ):
        fewer = [other for other in needed if other != name]
        is_kept = name == POSITION or histories[name].is_flag
        if not is_kept and _contradictions(walks, fewer) <= least:
            needed = fewer
    still = [name for name in at_start if name not in varying]
    in_use = {name[:2] for name in varying}
    flags = [name for name in still if name in singles and (len(name) <= 2 or name[:2] in in_use)]

    # Only a clock is sure to be no part of a state. The features follow from the rest.
    unclocked = [name for name in varying if name not in features and not histories[name].is_clock]
    fewest = Identity([*needed, *flags], needed, {*still} - {*flags})
    return fewest, Identity([*dict.fromkeys([*needed, *unclocked, *still])], unclocked)


def _compare_ends(simulator: Simulator) -> tuple[dict[Variable, Any], list[Variable]]:
    """Every variable, with a value that it took, and those that change. Most never do."""
    rng, examples = random.Random(1), dict[Variable, Any]()
    seen: dict[Variable, set[Hashable]] = defaultdict(set)
    for steps in 0, 1, 2, *[_WALK_STEPS] * _SHORT_WALKS:
        for _, last in [*simulator.walk(rng, steps)][-1:]:
            for name in variables_in(view := view_of(simulator, last)):
                examples[name] = read(view, name)
                seen[name].add(frozen(examples[name]))
    return examples, [name for name, values in seen.items() if len(values) > 1]


def _sample(simulator: Simulator, move: int, step: Step, varying: Sequence[Variable]) -> _Sample:
    view, mask = view_of(simulator, step), frozen(step.values.get(MASK))
    outcome = step.position, mask, step.reward, step.terminated, bool(step.won)
    return _Sample(move, outcome, {name: frozen(read(view, name)) for name in varying})


def _is_features(simulator: Simulator, value: Any) -> bool:
    """Or the game's own copy of them."""
    shapes = [each.shape for each in simulator.game.spec.observation if each.name == FEATURES]
    return getattr(value, "shape", None) in shapes


def _contradictions(walks: Sequence[Sequence[_Sample]], variables: Sequence[Variable]) -> int:
    """How often the same move had another outcome, in what these variables call the same state."""
    outcomes = defaultdict(set)
    for before, after in (pair for walk in walks for pair in pairwise(walk)):
        outcomes[after.move, *map(before.values.get, variables)].add(after.outcome)
    return sum(len(each) - 1 for each in outcomes.values())


class _History(NamedTuple):
    """Of one variable, over all the walks."""

    values: int
    changes: float  # the share of steps
    recurs: bool  # whether it ever went back to an earlier value
    is_clock: bool  # Its value tells the number of moves, whichever they were.

    @classmethod
    def of(cls, walks: Sequence[Sequence[_Sample]], name: Variable) -> "_History":
        series = [[sample.values[name] for sample in walk] for walk in walks if walk]
        changes = [sum(a != b for a, b in pairwise(each)) for each in series]
        recurs = any(len(set(each)) <= n for each, n in zip(series, changes, strict=True))
        steps = sum(len(each) - 1 for each in series)
        by_step = {(step, value) for each in series for step, value in enumerate(each)}
        longest = max(map(len, series), default=0)
        is_clock = not recurs and len(by_step) == longest > _MIN_TICKS and sum(changes) == steps
        return cls(len(set().union(*series)), sum(changes) / max(steps, 1), recurs, is_clock)

    @property
    def is_flag(self) -> bool:
        """Such as a key, whose door the walks may never have come to."""
        return self.values <= 2 and (not self.recurs or self.changes < _RARELY)

    def is_counter(self, is_single: bool) -> bool:
        return not (self.recurs or self.is_flag) and (is_single or self.changes > _MOSTLY)
