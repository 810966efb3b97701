"""Before a search: whether the game repeats, what tells its situations apart, how to go back."""

import math
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from playmimic.core.arrays import Floats
from playmimic.core.errors import WontStartError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.spec import Spec
from playmimic.explore.cursor import SPENT, Cursor, GameFailedError, Setup, digest_of
from playmimic.explore.routes import Actions, Route, Row
from playmimic.explore.situations import Grid, Tracker
from playmimic.explore.states import WayBack, global_dice, ways_to_save
from playmimic.recordings.match import Match
from playmimic.runner.executor import Executor
from playmimic.runner.worker import WorkerLostError

_STEPS_OF_A_COPY = 400  # One that takes longer than so many steps saves nothing.
_STEPS_OF_A_SAVE, _LEAST_OF_A_STEP = 3, 2e-4  # The second has a search's own work in it.
_STEPS_ELSEWHERE = 20
_DEAR_RESET_SECONDS = 0.03
_SECONDS_BETWEEN_PICTURES = 0.5  # where the game can leave the others out


class _Trial(NamedTuple):
    setup: Setup | None  # None where the game does not repeat
    spent: int
    ways: Sequence[WayBack] = ()
    digests: Sequence[Sequence[int]] = ()  # of each step of each route


class _Proof(NamedTuple):
    is_faithful: bool
    spent: int
    seconds_to_restore: float = 0
    seconds_a_step: float = 0

    def costs_more_than(self, steps: int) -> bool:
        return self.seconds_to_restore > steps * max(self.seconds_a_step, _LEAST_OF_A_STEP)


def sound_part(match: Match, spec: Spec, longest: int | None = None) -> Route:
    """Its route, without a step that the game never finished."""
    steps = len(match) - (match.outcome.ending in ("crash", "hang"))
    return Route.of(match, spec).cut(0, min(steps, longest or steps))


def survey(
    executor: Executor,
    routes: Sequence[Route],
    paths: Sequence[Floats],
    limit: int,
    older: Grid | None = None,
) -> tuple[Setup | None, int]:
    """With the steps that it took. None where the game does not repeat.

    `routes` are known not to fail. An `older` grid's cells are kept, so that maps can be compared.
    """
    ((_, trial),) = executor.ask_each([partial(_play_twice, routes, paths, limit, older)])
    if isinstance(trial, WorkerLostError):
        return None, trial.marks[SPENT]
    spent = trial.spent
    for way in trial.ways:
        setup = replace(trial.setup, way_back=way)
        ((_, proof),) = executor.ask_each([partial(_prove, setup, routes, trial.digests)])
        is_lost = isinstance(proof, WorkerLostError)
        proof = _Proof(False, proof.marks[SPENT]) if is_lost else proof
        spent += proof.spent
        if proof.is_faithful and not proof.costs_more_than(_STEPS_OF_A_COPY):
            return replace(setup, saves_eagerly=not proof.costs_more_than(_STEPS_OF_A_SAVE)), spent
    return trial.setup, spent


def _play_twice(
    routes: Sequence[Route],
    paths: Sequence[Floats],
    limit: int,
    older: Grid | None,
    game: Game,
    heartbeat: Heartbeat,
) -> _Trial:
    first, uses_dice = [], False
    for route in routes:
        steps = _steps_along(route, game, heartbeat)
        reset, dice = [*islice(steps, 1)], pickle.dumps(global_dice())
        first.append([*reset, *steps])
        uses_dice |= pickle.dumps(global_dice()) != dice
    second, resets, began = [], 0.0, time.perf_counter()
    for route in routes:
        steps, before = _steps_along(route, game, heartbeat), time.perf_counter()
        reset, resets = [*islice(steps, 1)], resets + time.perf_counter() - before
        second.append([*reset, *steps])
    a_step = (time.perf_counter() - began - resets) / max(sum(map(len, second)), 1)
    spent = heartbeat.marks[SPENT]
    if not any(first):
        return _Trial(None, spent)
    grid = Grid.fit(game.spec, first, paths)
    if grid.basis == "picture" and game.can_skip_pictures and not game.spec.turn_based:
        stride = math.ceil(_SECONDS_BETWEEN_PICTURES * game.spec.nominal_rate)
        grid = grid.model_copy(update={"stride": stride})
    if older and (older.basis, older.columns, len(older.cell)) == (
        grid.basis,
        grid.columns,
        len(grid.cell),
    ):
        grid = grid.model_copy(update=older.model_dump(include={"cell", "refinements"}))

    def digests(steps: Sequence[Step], is_exact: bool) -> list[int]:
        tracker, found = Tracker(grid, game.spec), []
        for step in steps:
            tracker.update(step)
            found.append(digest_of(game.spec, tracker, step, is_exact=is_exact))
        return found

    # What only shows, such as a spark or the time of day, need not repeat.
    for is_exact in True, False:
        then, now = ([digests(steps, is_exact) for steps in side] for side in (first, second))
        if then == now:
            setup = Setup(grid, "replay", limit, is_exact, uses_dice)
            if (a_reset := resets / len(routes)) > _DEAR_RESET_SECONDS:
                setup = replace(setup, reset_steps=min(round(a_reset / a_step), limit // 2))
            return _Trial(setup, spent, [*ways_to_save(game)], now)
    return _Trial(None, spent)


def _steps_along(route: Route, game: Game, heartbeat: Heartbeat) -> Iterator[Step]:
    actions = Actions(game.spec)
    game.want_pictures(True)
    heartbeat.beat(Phase.GAME)
    try:
        step = game.reset(route.seed, route.level)
        game.want_pictures(step.position is None)
        for row in (*route.rows, None):
            # A game may go on changing the lists that it gave, and pictures take room.
            lists = {key: [*part] for key, part in step.info.items() if type(part) in (list, set)}
            values = step.values
            if step.position:
                values = {c.name: values[c.name] for c in game.spec.observation if not c.is_picture}
            yield replace(step, values=values, info=step.info | lists, observation=None)
            if row is None or step.is_last:
                return
            heartbeat.marks[SPENT] += 1
            heartbeat.beat(Phase.GAME)
            step = game.step(actions.action(row))
    except WontStartError:
        raise
    except (Exception, SystemExit):
        return  # It did not fail here before, so the two times will differ, or both be short.
    finally:
        heartbeat.beat(Phase.SETTING_UP)


def _prove(
    setup: Setup,
    routes: Sequence[Route],
    digests: Sequence[Sequence[int]],
    game: Game,
    heartbeat: Heartbeat,
) -> _Proof:
    """A state is restored after its own match has gone on, and again after another match."""
    cursor, seconds = Cursor(setup, game, heartbeat), []

    def plays_alike(rows: Sequence[Row], expected: Sequence[int]) -> bool:
        for row, digest in zip(rows, expected, strict=False):
            cursor.play(row)
            if cursor.digest != digest:
                return False
        return True

    def is_faithful(route: Route, expected: Sequence[int], other: Route) -> bool:
        rows, early = route.rows, (len(expected) - 1) // 4
        cursor.reset(route)
        if not (plays_alike(rows[:early], expected[1:]) and (saved := cursor.checkpoint())):
            return cursor.is_over
        with suppress(GameFailedError):
            for row in takewhile(lambda _: not cursor.is_over, other.rows[-_STEPS_ELSEWHERE:]):
                cursor.play(row)
        began = time.perf_counter()
        cursor.restore(saved, early)
        seconds.append(time.perf_counter() - began)
        if not plays_alike(rows[early:], expected[early + 1 :]):
            return False
        cursor.reset(other._replace(seed=other.seed + 1))
        cursor.restore(saved, early)
        return plays_alike(rows[early : early + _STEPS_ELSEWHERE], expected[early + 1 :])

    is_proved = False
    with suppress(Exception):  # A game's own methods, and its objects' copies, fail in any way.
        is_proved = all(map(is_faithful, routes, digests, [*routes[1:], routes[0]]))
    a_step = cursor.seconds_playing / max(cursor.spent, 1)
    return _Proof(is_proved and bool(seconds), cursor.spent, min(seconds, default=0), a_step)
