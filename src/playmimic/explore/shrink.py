"""The shortest and plainest input that still brings something about."""

import math
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, combinations, islice, pairwise
from typing import NamedTuple, TypeAlias

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.explore.cursor import STEP, GameFailedError, Setup, cursor_for
from playmimic.explore.routes import Actions, Route, Row, holds_of
from playmimic.explore.screens import Screen
from playmimic.explore.suspects import suspect_of
from playmimic.runner.executor import Executor
from playmimic.runner.worker import WorkerLostError

_SECONDS, _MAX_STEPS = 15, 500_000  # for each route
_MIN_TRIES, _MAX_SECONDS = 150, 45  # where a try is slow, as when it loads a page
_MAX_LOOPS, _MAX_PAIRS, _MAX_PARTS = 40, 6, 32


class Outcome(NamedTuple):
    steps: int | None  # after which the goal was met
    marks: list[int]  # of the state after each step; equal ones may close a loop


Oracle: TypeAlias = Callable[[Sequence[Row]], Outcome]


@dataclass(frozen=True)
class Shrink:
    """A task. Its goal is a suspect of this kind and cause, or else the route's last spot."""

    setup: Setup
    route: Route
    cause: tuple[str, str] | None = None
    is_fatal: bool = False  # to the worker
    patience: float = math.inf

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Route:
        spot = self.attempt(self.route.rows, None, game, heartbeat).marks[-1:] * (not self.cause)
        oracle = partial(self.attempt, goal=spot, game=game, heartbeat=heartbeat)
        rows = shrunk(self.route.rows, oracle, Actions(game.spec), min_tries=_MIN_TRIES)
        return self.route.with_rows(rows)

    def attempt(
        self, rows: Sequence[Row], goal: Sequence[int] | None, game: Game, heartbeat: Heartbeat
    ) -> Outcome:
        cursor, marks = cursor_for(self.setup, game, heartbeat), list[int]()
        heartbeat.patience = self.patience
        screen = Screen(cursor, lambda *key: False)
        try:
            cursor.reset(self.route)
            cursor.pass_through(math.inf if self.cause else 0)
            screen = Screen(cursor, lambda *key: False)
            for row in rows:
                cursor.play(row)
                screen.look(row)
                events = len(cursor.tracker.events) if self.cause else 0
                marks.append(hash((cursor.tracker.spot, events)))
                if self.is_fatal:
                    heartbeat.record(marks[-1])
                if goal and marks[-1] in goal:
                    return Outcome(len(marks), marks)
                if cursor.is_over or self.cause in screen.sightings:
                    break
        except GameFailedError as failure:
            screen.note_failure(failure.error)
        finally:
            heartbeat.beat(Phase.SETTING_UP)
        is_back = any(sighting[:2] == self.cause for sighting in screen.finish())
        return Outcome(cursor.steps if is_back else None, marks)


def shrink_all(
    tasks: Sequence[Shrink], executor: Executor, actions: Actions
) -> Iterator[tuple[Shrink, Route]]:
    """In the workers, unless a try may end one. Then each try is a task of its own."""
    from_outside = [task for task in tasks if task.is_fatal]
    for task, answer in executor.ask_each(task for task in tasks if not task.is_fatal):
        if isinstance(answer, WorkerLostError):
            from_outside.append(task)
        else:
            yield task, answer
    for task in from_outside:
        oracle = partial(_attempt_in_a_worker, task, executor)
        yield task, task.route.with_rows(shrunk(task.route.rows, oracle, actions))


def _attempt_in_a_worker(task: Shrink, executor: Executor, rows: Sequence[Row]) -> Outcome:
    ((_, answer),) = executor.ask_each([partial(task.attempt, rows, None)])
    if not isinstance(answer, WorkerLostError):
        return Outcome(*answer)
    is_back = suspect_of(answer, task.route)[:2] == task.cause
    return Outcome(answer.marks[STEP] if is_back else None, [*answer.records])


def shrunk(
    rows: Sequence[Row], oracle: Oracle, actions: Actions, *, min_tries: int = 0
) -> list[Row]:
    """Each kind of change is tried all along the input, over and over while any of them helps."""
    shrinker = _Shrinker(rows, oracle, actions, min_tries)
    passes = (
        shrinker.tap_everywhere,
        shrinker.cut_loops,
        partial(shrinker.cut_stretches, parts=4),
        shrinker.point_only_to_click,
        shrinker.release_everywhere,
        shrinker.cut_stretches,
        shrinker.release_pairs,
        shrinker.hold_on,
        shrinker.cut_holds,
        shrinker.release_each,
        shrinker.leave_the_pointer,
    )
    before = None
    while shrinker.is_met and shrinker.rows != before and shrinker.has_time:
        before = shrinker.rows
        for improve in passes:
            improve()
    return shrinker.rows


class _Shrinker:
    def __init__(
        self, rows: Sequence[Row], oracle: Oracle, actions: Actions, min_tries: int
    ) -> None:
        self._oracle, self._rest = oracle, actions.rest
        self._ends = [*zip(*(end.tolist() for end in actions.controls.finite_ranges), strict=True)]
        self._pointer, self._click = actions.controls.pointer, actions.click
        self._began, self._spent, self._tries_owed = time.monotonic(), 0, min_tries
        steps, self._marks = oracle(rows)
        self.rows, self.is_met = list(rows[:steps]), steps is not None

    @property
    def has_time(self) -> bool:
        seconds = _MAX_SECONDS if self._tries_owed > 0 else _SECONDS
        return self._spent < _MAX_STEPS and time.monotonic() < self._began + seconds

    def tap_everywhere(self) -> None:
        """In menus and on boards, it seldom matters how long anything is held."""
        self._try(0, len(self.rows), [hold.row for hold in holds_of(self.rows)])

    def cut_loops(self) -> None:
        """From one time at a spot to the last, the longest first."""
        tried: set[int] = set()
        while len(tried) < _MAX_LOOPS:
            last = {mark: step for step, mark in enumerate(self._marks[: len(self.rows)])}
            loops = [
                (last[mark] - step, step, mark)
                for step, mark in enumerate(self._marks[: len(self.rows)])
                if mark not in tried and last[mark] > step + 1
            ]
            if not loops:
                return
            length, step, mark = max(loops)
            tried.add(mark)
            self._try(step + 1, step + 1 + length, [])

    def release_everywhere(self) -> None:
        # By halves, since of a whole keyboard few keys matter, and each try may load a page.
        waiting = [
            [at for at, rest in enumerate(self._rest) if any(r[at] != rest for r in self.rows)]
        ]
        while waiting:
            columns = waiting.pop()
            released = [self._released(row, columns) for row in self.rows]
            if not self._try(0, len(self.rows), released) and (half := len(columns) // 2):
                waiting += [columns[:half], columns[half:]]
        for column in range(len(self._ends)):
            for change in self._changes_to(column):
                self._try(0, len(self.rows), [*map(change, self.rows)])

    def release_pairs(self) -> None:
        """Two controls may undo each other, as left and right do."""
        for old, _ in Counter(self.rows).most_common():
            pressed = [column for column, rest in enumerate(self._rest) if old[column] != rest]
            pressed = [column for column in pressed if column not in self._pointer]
            for pair in islice(combinations(pressed, 2), _MAX_PAIRS):
                new = self._released(old, pair)
                self._try(0, len(self.rows), [new if row == old else row for row in self.rows])

    def hold_on(self) -> None:
        """One row through a whole stretch, and through a hold that of its neighbour."""
        for start, stop in self._stretches(least=4):
            ((row, _),) = Counter(self.rows[start:stop]).most_common(1)
            self._try(start, stop, [row] * (stop - start))
        for start, stop in self._holds():
            neighbours = {*self.rows[max(start - 1, 0) : start], *self.rows[stop : stop + 1]}
            any(self._try(start, stop, [row] * (stop - start)) for row in sorted(neighbours))

    def cut_stretches(self, parts: int = _MAX_PARTS) -> None:
        for start, stop in self._stretches(least=2, parts=parts):
            self._try(start, stop, [])

    def cut_holds(self) -> None:
        for start, stop in self._holds():
            self._try(start, stop, [])
        for start, _ in self._holds():
            while self._try(start, start + 1, []):
                pass

    def release_each(self) -> None:
        for start, stop in self._holds():
            for column in range(len(self._rest)):
                for change in self._changes_to(column):
                    self._try(start, stop, [*map(change, self.rows[start:stop])])

    def point_only_to_click(self) -> None:
        """A button is let go at the place of the row after it."""
        if self._click is None:
            return
        rows = [self._rest]
        for row in self.rows:
            is_needed = row[self._click] or rows[-1][self._click]
            rows.append(row if is_needed else self._released(row, self._pointer, rows[-1]))
        self._try(0, len(self.rows), rows[1:])

    def leave_the_pointer(self) -> None:
        """Where it was in the hold before."""
        for start, stop in self._holds() if self._pointer else ():
            before = self.rows[start - 1] if start else self._rest
            rows = [self._released(row, self._pointer, before) for row in self.rows[start:stop]]
            self._try(start, stop, rows)

    def _released(self, row: Row, columns: Container[int], to: Row | None = None) -> Row:
        return tuple((to or self._rest)[at] if at in columns else old for at, old in enumerate(row))

    def _changes_to(self, column: int) -> Iterator[Callable[[Row], Row]]:
        """To its rest, and for an axis to the nearest of its rest and its ends."""
        if column in self._pointer:
            return
        rest = self._rest[column]
        yield lambda row: (*row[:column], rest, *row[column + 1 :])
        if column < len(self._ends):
            stops = rest, *self._ends[column]
            yield lambda row: (
                *row[:column],
                min(stops, key=lambda stop: abs(stop - row[column])),
                *row[column + 1 :],
            )

    def _holds(self) -> Iterator[tuple[int, int]]:
        """From the last, so that a cut moves none that is still to come."""
        edges = [0, *accumulate(hold.steps for hold in holds_of(self.rows))]
        return (
            (a, min(b, len(self.rows))) for a, b in [*pairwise(edges)][::-1] if a < len(self.rows)
        )

    def _stretches(self, least: int, parts: int = _MAX_PARTS) -> Iterator[tuple[int, int]]:
        size = len(self.rows)
        while size >= max(least, len(self.rows) // parts):
            starts = (
                start for start in range(0, len(self.rows), size)[::-1] if start < len(self.rows)
            )
            yield from ((start, min(start + size, len(self.rows))) for start in starts)
            size //= 2

    def _try(self, start: int, stop: int, rows: list[Row]) -> bool:
        candidate = [*self.rows[:start], *rows, *self.rows[stop:]]
        if not (candidate and self.has_time) or candidate == self.rows:
            return False
        self._spent += len(candidate)
        self._tries_owed -= 1
        steps, marks = self._oracle(candidate)
        if steps is None or self._cost(candidate[:steps]) >= self._cost(self.rows):
            return False
        self.rows, self._marks = candidate[:steps], marks
        return True

    def _cost(self, rows: Sequence[Row]) -> tuple[int, ...]:
        holds = [hold.row for hold in holds_of(rows)]
        places = [[row[column] for column in self._pointer] for row in (self._rest, *holds)]
        holds = [self._released(row, self._pointer) for row in holds]
        pressed = sum(a != b for row in holds for a, b in zip(row, self._rest, strict=True))
        between = sum(
            value not in (*ends, rest)
            for row in holds
            for value, ends, rest in zip(row, self._ends, self._rest, strict=False)
        )
        return len(rows), len(holds), pressed, between, sum(a != b for a, b in pairwise(places))
