"""A worker's task: go back to situation after situation, and play on from each."""

import math
import pickle
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle
from typing import Literal, NamedTuple, TypeAlias

from playmimic.core.errors import ProgramError
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.explore.cursor import Cursor, GameFailedError, Setup, cursor_for
from playmimic.explore.hazards import Hazards
from playmimic.explore.moves import Source
from playmimic.explore.rollout_input import RolloutInput
from playmimic.explore.routes import Hold, Node, Route, RouteTree, Row, Segment
from playmimic.explore.screens import WIN, Screen, Sighting, Suspect
from playmimic.explore.trail import Known, Trail

_ROLLOUT_SECONDS, _MIN_ROLLOUT_STEPS = 2, 20
_LONG_SHARE, _LONG_SECONDS = 0.01, 60  # Some doors open only for one who waits.
_FOLLOW_UP_SHARE, _PICTURE_SHARE = 0.4, 1 / 16
_TIMES_THE_WAY_BACK, _SECONDS_OF_THE_WAY = 6, 4

Ending: TypeAlias = Literal["won", "lost", "time", "crash", "off the map"]
SetupFault: TypeAlias = Literal["unfaithful", "does not repeat"]


class Start(NamedTuple):
    node: Node
    key: int | None = None  # of its entry in the archive
    source: Source | None = None  # None: only `holds` are played, to retrace a route
    holds: tuple[Hold, ...] = ()  # to begin with


class Rollout(NamedTuple):
    start: Start
    seed: int
    steps: int  # without those of going back
    trail: Trail
    segment: int  # that holds its finds
    branch: Mapping[int, Segment]  # for the tree
    ending: Ending | None
    suspects: list[Suspect]
    was_slow: bool = False
    fatal: tuple[int, Row] | None = None  # the place and the action at which a program died
    digest: tuple[int, int] | None = None  # its last new situation's step, and the cursor's there


class BatchResult(NamedTuple):
    pickled: list[bytes]  # its rollouts, as the journal has them already
    spent: int  # steps, with those of going back
    seconds: float = 0.0
    seconds_in_game: float = 0.0
    slowest_step: float = 0.0
    audited: int = 0  # steps
    fault_in_setup: SetupFault | None = None

    @property
    def rollouts(self) -> list[Rollout]:
        return [*map(pickle.loads, self.pickled)]


@dataclass(frozen=True)
class Batch:
    """Its journal has each start's node, each change of row with its step, and each `Rollout`."""

    setup: Setup
    tree: RouteTree
    starts: Sequence[Start]
    known: Known
    steps: int
    seed: int = 0
    seconds: float = math.inf
    seconds_left: float = math.inf  # of the whole search
    patience: float = math.inf
    shares: Mapping[Source, float] = field(default_factory=dict)  # none: only `starts`, once
    hazards: Hazards | None = None
    shortest: Mapping[tuple[str, str, str], float] = field(default_factory=dict)  # by suspect
    audit_steps: int = 0

    def __call__(self, game: Game, heartbeat: Heartbeat) -> BatchResult:
        heartbeat.patience = self.patience
        try:
            return _Work(self, cursor_for(self.setup, game, heartbeat), heartbeat).run()
        finally:
            heartbeat.beat(Phase.SETTING_UP)
            if game.capabilities.end_match:
                game.capabilities.end_match()


class _Work:
    def __init__(self, batch: Batch, cursor: Cursor, heartbeat: Heartbeat) -> None:
        self._batch, self._cursor, self._heartbeat = batch, cursor, heartbeat
        self._dice = random.Random(batch.seed)
        self._input = RolloutInput(cursor, heartbeat, self._dice, batch.hazards)
        self._shortest = dict(batch.shortest)
        self._fresh: list[Start] = []
        self._last_step, self._began = cursor.spent + batch.steps, time.perf_counter()
        self._rate, self._slowest = cursor.game.spec.nominal_rate, 0.0

    def run(self) -> BatchResult:
        batch, cursor, rollouts = self._batch, self._cursor, list[Rollout]()
        spent, seconds, pickled = cursor.spent, cursor.seconds_playing, []
        self._last_step -= batch.audit_steps
        for start in self._starts():
            way_back = cursor.steps_to(batch.tree, start.node)
            is_late = rollouts and time.perf_counter() - self._began > batch.seconds
            if is_late or cursor.spent + way_back >= self._last_step:
                break
            rollouts.append(self._roll_out(start, way_back))
            pickled.append(self._heartbeat.record(rollouts[-1]))
            if len(rollouts) > batch.steps:  # Its matches are over before their first step.
                break
        before = cursor.spent
        fault = self._audit(rollouts)
        return BatchResult(
            pickled,
            spent=cursor.spent - spent,
            seconds=time.perf_counter() - self._began,
            seconds_in_game=cursor.seconds_playing - seconds,
            slowest_step=self._slowest,
            audited=cursor.spent - before,
            fault_in_setup=fault,
        )

    def _starts(self) -> Iterator[Start]:
        """What has just been found is followed up at once."""
        batch = self._batch
        for start in cycle(batch.starts) if batch.shares else batch.starts:
            yield start
            while self._fresh and batch.shares and self._dice.random() < _FOLLOW_UP_SHARE:
                sources = {name: share for name, share in batch.shares.items() if name != "people"}
                (source,) = self._dice.choices([*sources], [*sources.values()])
                yield self._fresh.pop()._replace(source=source)

    def _roll_out(self, start: Start, way_back: int) -> Rollout:
        cursor, tree, trail, rows = self._cursor, self._batch.tree, Trail(), list[Row]()
        self._heartbeat.record(start.node)
        began = time.perf_counter()
        origin, saved, digest, fatal = tree[start.node.segment].route, {}, None, None
        screen, is_eager = Screen(cursor, self._is_known), cursor.setup.saves_eagerly
        ending: Ending | None
        try:
            # A route of another build may lead straight into what hangs this one.
            hazards = None if start.source else self._batch.hazards
            if cursor.go_to(tree, start.node, hazards.places if hazards else ()):
                screen = Screen(cursor, self._is_known)
                for _ in self._play(start, way_back, self._deadline(began), trail, screen, rows):
                    saved[cursor.steps] = cursor.checkpoint() if is_eager else None
                    digest = cursor.steps, cursor.digest
            ending = self._ending(screen)
        except GameFailedError as failure:
            screen.note_failure(failure.error)
            ending = "crash"
            if isinstance(failure.error, ProgramError) and rows:
                fatal = cursor.tracker.place, rows[-1]
        sightings = [one for one in screen.finish() if self._is_wanted(one, origin)]
        branch, end = RouteTree(), start.node
        if trail.finds or sightings:
            end = branch.add(origin.with_rows(rows), start.node)
            tree.update(branch)
        for find in (one for one in trail.finds if one.fact is None and one.step in saved):
            cursor.keep(node := Node(end.segment, find.step), saved[find.step])
            self._fresh.append(Start(node, find.key))
        route = tree.route_to(end) if sightings else origin
        suspects = [self._suspect(one, route) for one in sightings]
        return Rollout(
            start._replace(holds=()),
            origin.seed,
            len(rows),
            trail,
            end.segment,
            branch,
            ending,
            suspects,
            screen.was_slow,
            fatal,
            digest,
        )

    def _play(
        self,
        start: Start,
        way_back: int,
        deadline: float,
        trail: Trail,
        screen: Screen,
        rows: list[Row],
    ) -> Iterator[None]:
        """Yields in each new situation. A rollout that finds one goes on for longer."""
        cursor, known, dice = self._cursor, self._batch.known, self._dice
        hazards, place = self._batch.hazards, cursor.tracker.place
        length = self._length(way_back)
        until = cursor.steps + length
        if trail.note(cursor.tracker, cursor.steps, known, may_go_on=True):
            yield
        if dice.random() < _PICTURE_SHARE:
            screen.sample_pictures()
        for row in self._rows(start, screen):
            if not rows or row != rows[-1]:
                self._heartbeat.record((cursor.steps, row))
            rows.append(row)
            cursor.play(row)
            screen.look(row)
            if cursor.step.events:
                trail.events.update(cursor.step.events)
            if cursor.seconds > self._slowest:
                self._slowest = cursor.seconds
            is_over = cursor.is_over
            if cursor.has_changed:
                tracker, may_go_on = cursor.tracker, not (is_over or screen.is_outside)
                if trail.note(tracker, cursor.steps, known, may_go_on=may_go_on):
                    until = max(until, cursor.steps + length // 2)
                    if tracker.position:
                        screen.sample_pictures()
                    yield
                if tracker.place != place:
                    place = tracker.place
                    if hazards and hazards.bars_place(place, dice):
                        screen.is_barred = True
                        return
            is_long = cursor.steps >= until and not screen.may_be_stuck
            is_done = start.source and (is_long or screen.is_too_slow)
            if is_over or is_done or screen.must_stop or cursor.spent >= self._last_step:
                return
            if (
                not len(rows) % 16
                and time.perf_counter() > deadline
                and not screen.may_be_locked_up
            ):
                return

    def _deadline(self, began: float) -> float:
        """Of a rollout that has just got to its start, so that a long way there is not in vain."""
        batch, now = self._batch, time.perf_counter()
        latest = max(self._began + 2 * batch.seconds, now + _TIMES_THE_WAY_BACK * (now - began))
        return min(latest, self._began + batch.seconds_left)

    def _length(self, way_back: int) -> int:
        seconds = _LONG_SECONDS if self._dice.random() < _LONG_SHARE else _ROLLOUT_SECONDS
        usual = max(seconds * self._rate, _MIN_ROLLOUT_STEPS) * self._dice.uniform(0.5, 1.5)
        return round(max(usual, self._batch.setup.worthwhile_steps(way_back)))

    def _rows(self, start: Start, screen: Screen) -> Iterator[Row]:
        since = start.node.step - round(_SECONDS_OF_THE_WAY * self._rate)
        way = self._batch.tree.stretch(start.node, since).holds
        return self._input.rows(start.source, start.holds, way, screen)

    def _ending(self, screen: Screen) -> Ending | None:
        step = self._cursor.step
        if step.is_last and step.won:
            return "won"
        if screen.is_barred:
            return "crash"  # as it would most likely have been
        if self._cursor.steps >= self._batch.setup.limit or step.truncated:
            return "time"
        return "lost" if step.terminated else "off the map" if screen.is_outside else None

    def _is_known(self, *key: str) -> bool:
        return key in self._shortest

    def _is_wanted(self, sighting: Sighting, origin: Route) -> bool:
        key = sighting.kind, sighting.what, _where(sighting, origin)
        if is_wanted := sighting.step < self._shortest.get(key, math.inf):
            self._shortest[key] = sighting.step
        return is_wanted

    def _suspect(self, sighting: Sighting, route: Route) -> Suspect:
        kind, what, _, step, message, trace, wait = sighting
        # A frozen picture shows only while the player moves.
        route = route if what == "frozen" else route.cut(0, step)
        route = route.then(Hold(self._cursor.actions.rest, wait)) if wait else route
        return Suspect(kind, what, _where(sighting, route), route, message, trace)

    def _audit(self, rollouts: Sequence[Rollout]) -> SetupFault | None:
        """Whether a replay from the reset comes to the most eventful of the new situations."""
        cursor, tree = self._cursor, self._batch.tree
        finds = [
            (len(rollout.trail.finds[-1].events), *rollout.digest, rollout.segment)
            for rollout in rollouts
            if rollout.digest and 2 * rollout.digest[0] <= self._batch.audit_steps
        ]
        if not finds:
            return None
        _, step, expected, segment = max(finds)
        route = tree.route_to(Node(segment, step))
        self._heartbeat.record(Node(segment, step))

        def replayed() -> int | None:
            with suppress(GameFailedError):
                cursor.reset(route)
                cursor.pass_through(step)
                for row in route.rows:
                    if cursor.is_over:
                        return None
                    cursor.play(row)
                return cursor.digest
            return None

        # One replay may have met a flaky fault.
        if (first := replayed()) == expected or (second := replayed()) == expected:
            return None
        is_saved = self._batch.setup.way_back != "replay"
        return "unfaithful" if is_saved and first == second else "does not repeat"


def _where(sighting: Sighting, route: Route) -> str:
    return f"seed {route.seed}" if sighting.kind == WIN else sighting.where
