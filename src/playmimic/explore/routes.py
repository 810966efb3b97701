"""Ways to a situation: a seed and the controls that were held, alone or as a tree."""

import hashlib
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from playmimic.core.arrays import Values
from playmimic.core.controls import MASK, Controls
from playmimic.core.game import Act, FrameSkip, Game, Player
from playmimic.core.spec import Point, Spec, join
from playmimic.recordings.match import Match

Row: TypeAlias = tuple[float, ...]
"""One action: its axes, and then its switches, as `Controls` has them."""


class Hold(NamedTuple):
    row: Row
    steps: int


def holds_of(rows: Iterable[Row]) -> tuple[Hold, ...]:
    return tuple(Hold(row, sum(1 for _ in alike)) for row, alike in groupby(rows))


class Route(NamedTuple):
    seed: int
    holds: tuple[Hold, ...] = ()
    level: str | None = None  # the text that the game is reset with

    @classmethod
    def of(cls, match: Match, spec: Spec, seed: int = 0) -> Self:
        """In the order of the game's `spec`. `seed` is for a match that has none."""
        table = np.hstack(Controls(spec).flatten(match.read_track().actions))
        holds = holds_of(map(tuple, table.tolist()))
        return cls(seed if match.seed is None else match.seed, holds, match.header.level)

    @property
    def steps(self) -> int:
        return sum(hold.steps for hold in self.holds)

    @property
    def rows(self) -> list[Row]:
        return [*chain.from_iterable(repeat(*hold) for hold in self.holds)]

    def with_rows(self, rows: Iterable[Row]) -> Self:
        return self._replace(holds=holds_of(rows))

    def cut(self, start: int, stop: int) -> Self:
        """The part from one step up to another."""
        holds, end = [], 0
        for row, steps in self.holds:
            begin, end = end, end + steps
            if (length := min(end, stop) - max(begin, start)) > 0:
                holds.append(Hold(row, length))
        return self._replace(holds=tuple(holds))

    def then(self, *holds: Hold) -> Self:
        return self._replace(holds=(*self.holds, *holds))


class Node(NamedTuple):
    """A moment of a match."""

    segment: int
    step: int  # since the reset


class Segment(NamedTuple):
    start: Node | None  # None: the reset
    route: Route  # with only the holds that follow it

    @property
    def first_step(self) -> int:
        return self.start.step if self.start else 0


class RouteTree(dict[int, Segment]):
    """Routes that begin alike share that part. A segment's number is a digest of it."""

    def add(self, route: Route, start: Node | None = None) -> Node:
        """Gives where it ends."""
        segment = Segment(start, route)
        number = int.from_bytes(hashlib.blake2b(repr(segment).encode(), digest_size=6).digest())
        self[number] = segment
        return Node(number, segment.first_step + route.steps)

    def lineage(self, node: Node | None) -> Iterator[Node]:
        """The node, and each at which its route left an earlier segment."""
        while node:
            yield node
            node = self[node.segment].start

    def route_to(self, node: Node) -> Route:
        parts = [self.stretch(each) for each in self.lineage(node)]
        holds = chain.from_iterable(part.holds for part in reversed(parts))
        return parts[-1]._replace(holds=tuple(holds))

    def stretch(self, node: Node, since: int = 0) -> Route:
        """Of the node's own segment, from that step of the match."""
        segment = self[node.segment]
        return segment.route.cut(since - segment.first_step, node.step - segment.first_step)

    def part(self, nodes: Iterable[Node]) -> "RouteTree":
        """Only what leads to these."""
        part = RouteTree()
        for last in nodes:
            for node in self.lineage(last):
                if node.segment in part:
                    break
                part[node.segment] = self[node.segment]
        return part


class Actions:
    """From rows to a game's own actions, and back."""

    def __init__(self, spec: Spec) -> None:
        self._channels, self.controls = spec.action, Controls(spec)
        self.axes = len(self.controls.axis_labels)
        self.click = None if self.controls.click is None else self.axes + self.controls.click
        middle = np.clip(0, *self.controls.finite_ranges).tolist()
        self.rest: Row = (*middle, *[0.0] * len(self.controls.option_counts))
        self.values = lru_cache(maxsize=1024)(self._values)

    def action(self, row: Row) -> Any:
        return join(self._channels, self.values(row))

    def single_controls(self) -> Iterator[Row]:
        """Each end of an axis, each button and each option, with all else at rest."""
        ends = zip(*(end.tolist() for end in self.controls.finite_ranges), strict=True)
        options = (range(1, options) for options in self.controls.option_counts.tolist())
        for column, values in enumerate([*ends, *options]):
            for value in values:
                yield *self.rest[:column], float(value), *self.rest[column + 1 :]

    def pointing(self, row: Row, place: Point, pressed: int | None = None) -> Row:
        """With the pointer at that place, and the button in that column down."""
        changes = dict(zip(self.controls.pointer, place, strict=True))
        return tuple(1.0 if at == pressed else changes.get(at, old) for at, old in enumerate(row))

    def legal(self, row: Row, observation: Any, dice: random.Random) -> Row:
        """In a game with a mask, which has one choice."""
        mask = np.ravel(observation[MASK])
        if mask[int(row[self.axes])] or not mask.any():
            return row
        return (*row[: self.axes], float(dice.choice(mask.nonzero()[0].tolist())))

    def row(self, action: Any) -> Row:
        return tuple(np.hstack(self.controls.flatten_one(action)).tolist())

    def _values(self, row: Row) -> Values:
        return self.controls.assemble(np.array(row[: self.axes]), np.array(row[self.axes :], int))


@dataclass(frozen=True)
class RoutePlayer:
    """Follows a route, and then lets go of the controls. It makes no move that a mask forbids."""

    route: Route

    def __call__(self, game: Game) -> Player:
        actions = Actions(game.spec)

        def start(seed: int) -> Act:
            rows, dice = iter(self.route.rows), random.Random(seed)

            def act(observation: Any, info: dict[str, Any]) -> Any:
                row, is_masked = next(rows, actions.rest), actions.controls.is_masked
                return actions.action(actions.legal(row, observation, dice) if is_masked else row)

            return FrameSkip(act, every=0)

        return start
