"""In a game with no position: whether it has stopped heeding its controls, and which press did it.

The game repeats, so if it shows the same with every control as with none, it heeds none.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.explore.cursor import Cursor, GameFailedError, Setup, cursor_for
from playmimic.explore.exploration import Probe
from playmimic.explore.explorer import Explorer
from playmimic.explore.routes import Actions, Hold, Route, Row
from playmimic.explore.screens import STILL_SECONDS
from playmimic.explore.sweep import sweep
from playmimic.runner.worker import WorkerLostError

_SECONDS_TO_WAIT, _MAX_PRESSES = 20, 8


def probe_lock_up(explorer: Explorer, route: Route, *, seeks_its_cause: bool = True) -> Probe:
    """At the end of the route."""
    task = _Probing(explorer.setup, route, seeks_its_cause)
    ((_, answer),) = explorer.executor.ask_each([task])
    is_lost = isinstance(answer, WorkerLostError)  # A control had that effect, at least.
    probe = Probe(goal="respond", result="found", route=route) if is_lost else answer
    explorer.steps += probe.steps
    return probe


@dataclass(frozen=True)
class _Probing:
    setup: Setup
    route: Route
    seeks_its_cause: bool

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Probe:
        cursor = cursor_for(self.setup, game, heartbeat)
        probe, spent = Probe(goal="respond", result="found", route=self.route), cursor.spent
        with suppress(GameFailedError):
            if (is_locked := _is_locked(cursor, self.route)) is None:
                probe = probe.model_copy(update={"result": "unsettled"})
            elif is_locked:
                found = {"result": "ran out", "level": cursor.tracker.level}
                probe = probe.model_copy(update=found | self._cause(cursor))
        heartbeat.beat(Phase.SETTING_UP)
        return probe.model_copy(update={"steps": cursor.spent - spent})

    def _cause(self, cursor: Cursor) -> dict[str, object]:
        """Whether a match that shows movement is locked from its start, or by one press there."""
        start = self.route._replace(holds=self.setup.opening)
        if self.seeks_its_cause and _goes_on(cursor, start):
            if _is_locked(cursor, start):
                return {"route": start, "is_from_the_start": True}
            lately = round(STILL_SECONDS * cursor.game.spec.nominal_rate)
            presses = _presses_in(self.route.rows[-lately:][::-1], cursor.actions)
            for press in [*dict.fromkeys(presses)][:_MAX_PRESSES]:
                if _is_locked(cursor, short := start.then(Hold(press, 1))):
                    return {"route": short, "press": press}
        return {}


def _presses_in(rows: Sequence[Row], actions: Actions) -> Iterator[Row]:
    """Each button by itself. Only a click keeps its place."""
    rest, controls = actions.rest, actions.controls
    for row in rows:
        for at in (at for at in range(actions.axes, len(rest)) if row[at] != rest[at]):
            kept = {at, *(controls.pointer if at - actions.axes == controls.click else ())}
            yield tuple((row if column in kept else rest)[column] for column in range(len(rest)))


def _is_locked(cursor: Cursor, route: Route) -> bool | None:
    """None where the match's time is up too soon to tell."""
    rest, rate = cursor.actions.rest, cursor.game.spec.nominal_rate
    _go_to(cursor, route)
    rows = [*sweep(cursor, random.Random(0))]
    tried = _states_along(cursor, rows)
    _go_to(cursor, route)
    if any(_states_along(cursor, [rest]) != [state] for state in tried):
        return False
    # It may only be showing a scene that cannot be skipped, or counting down.
    later = _states_along(cursor, [rest] * round(_SECONDS_TO_WAIT * rate))
    if cursor.step.terminated or {*later[len(later) // 2 :]} - {*tried, *later[: len(later) // 2]}:
        return False
    again = _states_along(cursor, rows)
    if {*again} - {*tried, *later}:
        return False
    return None if cursor.is_over else True


def _goes_on(cursor: Cursor, route: Route) -> bool:
    """By itself."""
    _go_to(cursor, route)
    steps = round(STILL_SECONDS * cursor.game.spec.nominal_rate)
    return len({*_states_along(cursor, [cursor.actions.rest] * steps)}) > 1


def _go_to(cursor: Cursor, route: Route) -> None:
    cursor.reset(route)
    cursor.pass_through(route.steps)
    _states_along(cursor, route.rows)


def _states_along(cursor: Cursor, rows: list[Row]) -> list[object]:
    states: list[object] = []
    for row in rows:
        if cursor.is_over:
            break
        cursor.play(row)
        states.append((cursor.tracker.picture, cursor.digest))
    return states
