"""Inside a worker: a game that can be sent back to any moment of a tree of routes."""

import math
import time
import zlib
from collections import Counter, OrderedDict
from collections.abc import Container
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.core.arrays import Floats
from playmimic.core.errors import WontStartError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.spec import Point, Spec, join
from playmimic.explore.routes import Actions, Hold, Node, Route, RouteTree, Row
from playmimic.explore.situations import Grid, Tracker, numbers_in
from playmimic.explore.states import SavedState, StateSaver, WayBack
from playmimic.runner.match import checked_step
from playmimic.runner.monitors.rules import RuleMonitor

MAX_SAVED_BYTES = 256 << 20  # in each worker
_BYTES_BESIDE_A_STATE, _BYTES_OF_RULES = 3000, 50_000
_STEPS_BETWEEN_SAVES = 100  # along a replay
PLACE, STEP, SPENT = range(3)
"""The marks that it leaves in the heartbeat, in case the game never finishes the step."""


@dataclass(frozen=True)
class Setup:
    """What is known of a game before the search, and holds for all of it."""

    grid: Grid
    way_back: WayBack
    limit: int  # of a match's steps
    repeats_exactly: bool = False  # Else only what makes a situation does.
    uses_global_dice: bool = False
    saves_eagerly: bool = True  # each new situation, and not only those that are gone back to
    bounds: tuple[Point, Point] | None = None  # wide enough for the recordings
    teleport: float | None = None  # A longer step ends a rollout, as no way that was walked.
    has_pictures: bool = False
    rules: Path | None = None
    bot: PlayerFactory | None = None
    weights: tuple[float, ...] = ()  # of the buttons, where the game has tried them
    opening: tuple[Hold, ...] = ()  # that gets past the title screen
    reset_steps: int = 0  # that take as long as a reset, where that is long
    required: frozenset[str] = frozenset()  # the events that every recorded win had

    def worthwhile_steps(self, way_back: int) -> float:
        """Of a rollout, so that going back by a replay does not take most of the time."""
        if self.way_back != "replay":
            return 0
        return way_back + 3 * self.reset_steps if self.reset_steps else way_back / 2

    def yields_at(self, steps: Floats) -> Floats:
        """What a start after so many steps is worth, by the share of its time that is new play."""
        ahead = np.clip(self.limit - steps, 1, 4 * self.reset_steps)
        return np.square(ahead / (self.reset_steps + steps + ahead))


@dataclass(eq=False)
class GameFailedError(Exception):
    error: BaseException


class _Checkpoint(NamedTuple):
    state: SavedState
    step: Step
    tracker: Tracker
    rules: RuleMonitor | None
    size: int


def digest_of(spec: Spec, tracker: Tracker, step: Step, *, is_exact: bool) -> int:
    """Of what must be the same each time that a route is played."""
    gist = repr((tracker.position, tracker.spot, tracker.events, tracker.score, step.is_last))
    return zlib.crc32(gist.encode() + numbers_in(spec, step).tobytes() * is_exact)


class Cursor:
    def __init__(self, setup: Setup, game: Game, heartbeat: Heartbeat) -> None:
        self.setup, self.game, self._heartbeat = setup, game, heartbeat
        self.actions = Actions(game.spec)
        self._saver = None
        if setup.way_back in ("own", "copy"):
            self._saver = StateSaver(game, setup.way_back, with_global_dice=setup.uses_global_dice)
        self._saved: OrderedDict[int, dict[int, _Checkpoint]] = OrderedDict()  # by segment and step
        self._bytes = 0
        self._rules: RuleMonitor | None = None
        self.step, self.tracker = Step({}), Tracker(setup.grid, game.spec)
        self.steps = 0  # since the reset
        self.spent = 0  # in all
        self.clicks: Counter[object] = Counter()  # in all, by what they were aimed at
        self._looks_from: float = 0  # the step of this match before which pictures tell no places
        self._wants_pictures = False
        self.has_changed = False  # in the latest step, as the tracker sees it
        self.seconds = self.seconds_playing = 0.0  # that the game took over that step, and in all

    @property
    def is_over(self) -> bool:
        return self.step.is_last or self.steps >= self.setup.limit

    @property
    def digest(self) -> int:
        is_exact = self.setup.repeats_exactly
        return digest_of(self.game.spec, self.tracker, self.step, is_exact=is_exact)

    @property
    def cost(self) -> float:
        """Of the latest step, to the game alone."""
        return self.seconds if self.step.busy_seconds is None else self.step.busy_seconds

    @property
    def is_cost_known(self) -> bool:
        """A step that draws is not like the others."""
        return self.step.busy_seconds is not None or not self.game.was_asked_to_draw

    def want_pictures(self, wanted: bool) -> None:
        """Beside those that places are told by."""
        are_read = self._rules is not None and self._rules.needs_pictures
        self._wants_pictures = wanted or are_read
        self.game.want_pictures(self._wants_pictures or self.setup.grid.basis == "picture")

    def pass_through(self, until: float) -> None:
        """The places before that step do not matter, so their pictures are saved."""
        self._looks_from = until - 2 * self.setup.grid.stride

    def reset(self, route: Route) -> None:
        self.steps, self.tracker = 0, Tracker(self.setup.grid, self.game.spec)
        if self.setup.rules:
            self._rules = RuleMonitor(self.setup.rules, self.game.spec, route.seed)
        self._looks_from = 0
        self.want_pictures(False)
        # A reset may take far longer than any step.
        patience, self._heartbeat.patience = self._heartbeat.patience, math.inf
        self._heartbeat.beat(Phase.GAME)
        self._heartbeat.marks[STEP] = 0
        try:
            self.step = checked_step(self.game.reset(route.seed, route.level), 0)
        except WontStartError:
            raise
        except (Exception, SystemExit) as error:
            raise GameFailedError(error) from None
        finally:
            self._heartbeat.patience = patience
        self.has_changed = self.tracker.update(self.step)

    def play(self, row: Row) -> None:
        self.steps, self.spent = self.steps + 1, self.spent + 1
        action, marks = self.actions.action(row), self._heartbeat.marks
        marks[PLACE], marks[STEP], marks[SPENT] = self.tracker.place, self.steps, marks[SPENT] + 1
        if (grid := self.setup.grid).basis == "picture":
            is_a_look = self.steps >= self._looks_from and self.steps % grid.stride == 0
            self.game.want_pictures(self._wants_pictures or is_a_look)
        self._heartbeat.beat(Phase.GAME)
        began = time.perf_counter()
        try:
            step = self.game.step(action)
            self.seconds = time.perf_counter() - began
            self.step = checked_step(step, self.steps)
        except (Exception, SystemExit) as error:
            raise GameFailedError(error) from None
        self.seconds_playing += self.seconds
        self.has_changed = self.tracker.update(step)
        if self._rules:
            self._heartbeat.beat(Phase.PLAYER)
            self._rules.note(self.steps, step, self.actions.values(row))

    def steps_to(self, tree: RouteTree, node: Node) -> int:
        """That going back would take."""
        return node.step - self._nearest(tree, node)[0]

    def go_to(self, tree: RouteTree, node: Node, barred: Container[int] = ()) -> bool:
        """From the nearest saved state on its route. False at an ending or a barred place."""
        since, checkpoint, lineage = self._nearest(tree, node)
        if checkpoint:
            self.restore(checkpoint, since)
        else:
            self.reset(tree[node.segment].route)
            self.keep(Node(lineage[-1].segment, 0), self.checkpoint())
        if not self._saver:
            self.pass_through(node.step)
        for each in reversed(lineage):
            for row in tree.stretch(each, since).rows:
                if self.is_over or self.tracker.place in barred:
                    return False
                self.play(row)
                is_fork = self.steps == (each if self.setup.saves_eagerly else node).step
                if is_fork or self.steps % _STEPS_BETWEEN_SAVES == 0:
                    self.keep(Node(each.segment, self.steps), self.checkpoint())
        return not self.is_over

    def checkpoint(self) -> _Checkpoint | None:
        if not self._saver or self.is_over:
            return None
        self._heartbeat.beat(Phase.SETTING_UP)
        if not (state := self._saver.save()):
            return None
        values = self.step.values
        if not (self.setup.bot or self.setup.grid.basis == "picture"):
            values = {
                c.name: values[c.name] for c in self.game.spec.observation if not c.is_picture
            }
        size = state.size + sum(each.nbytes for each in values.values()) + _BYTES_BESIDE_A_STATE
        size += _BYTES_OF_RULES * bool(self._rules)
        step = replace(self.step, values=values, observation=None, info={})
        return _Checkpoint(state, step, self.tracker.fork(), copy(self._rules), size)

    def restore(self, checkpoint: _Checkpoint, steps: int) -> None:
        assert self._saver
        self._heartbeat.beat(Phase.SETTING_UP)
        self._saver.restore(checkpoint.state)
        self.step, self.steps = checkpoint.step, steps
        self.tracker, self._rules = checkpoint.tracker.fork(), copy(checkpoint.rules)
        self.want_pictures(False)

    def keep(self, node: Node, checkpoint: _Checkpoint | None) -> None:
        """Those that were used longest ago make room."""
        if not checkpoint or node.step in self._saved.setdefault(node.segment, {}):
            return
        self._saved[node.segment][node.step] = checkpoint
        self._bytes += checkpoint.size
        while self._bytes > MAX_SAVED_BYTES:
            self._bytes -= sum(one.size for one in self._saved.popitem(last=False)[1].values())

    def observation(self) -> object:
        return join(self.game.spec.observation, self.step.values)

    def _nearest(self, tree: RouteTree, node: Node) -> tuple[int, _Checkpoint | None, list[Node]]:
        """The step of the last state that is saved on the way, that state, and the way from it."""
        lineage = []
        for each in tree.lineage(node):
            lineage.append(each)
            saved = self._saved.get(each.segment, {})
            if (step := max((one for one in saved if one <= each.step), default=None)) is not None:
                self._saved.move_to_end(each.segment)
                return step, saved[step], lineage
        return 0, None, lineage


cursor_for = lru_cache(maxsize=1)(Cursor)
