"""In a game with no position: whether it has stopped heeding its controls, and which press did it.

The game repeats, so if it shows the same with every control as with none, it heeds none.
"""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.explore.cursor import Cursor, GameFailedError, Setup, cursor_for
from playmimic.explore.exploration import Probe
from playmimic.explore.explorer import Explorer
from playmimic.explore.routes import Actions, Hold, Route, Row
from playmimic.explore.screens import STILL_SECONDS
from playmimic.explore.situations import digest_of_picture
from playmimic.explore.sweep import sweep
from playmimic.runner.worker import WorkerLostError

_SECONDS_TO_SETTLE, _SECONDS_TO_WAIT, _SECONDS_SHOWN = 0.5, 20, 2
_MAX_PRESSES, _MAX_PICTURES = 8, 120


def probe_lock_up(explorer: Explorer, route: Route, *, seeks_its_cause: bool = True) -> Probe:
    """At the end of the route. It confirms a suspect, so its steps are not the search's."""
    task = _Probing(explorer.setup, route, seeks_its_cause)
    ((_, answer),) = explorer.executor.ask_each([task])
    is_lost = isinstance(answer, WorkerLostError)  # A control had that effect, at least.
    probe: Probe = Probe(goal="respond", result="found", route=route) if is_lost else answer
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
                cause = self._cause(cursor) if self.seeks_its_cause else {}
                probe = probe.model_copy(update=found | cause)
        heartbeat.beat(Phase.SETTING_UP)
        return probe.model_copy(update={"steps": cursor.spent - spent})

    def _cause(self, cursor: Cursor) -> dict[str, object]:
        """Whether a match that shows movement is locked from its start, or by one press there."""
        start = self.route._replace(holds=self.setup.opening)
        shown = Hold(cursor.actions.rest, _steps(cursor, _SECONDS_SHOWN))  # for its clip
        _go_to(cursor, start)
        if len({*_states_along(cursor, [shown.row] * shown.steps)}) < 2:
            return {}
        if _is_locked(cursor, start):
            return {"route": start.then(shown), "is_from_the_start": True}
        lately = self.route.rows[-_steps(cursor, STILL_SECONDS) :]
        for press in [*dict.fromkeys(_presses_in(lately[::-1], cursor.actions))][:_MAX_PRESSES]:
            if _is_locked(cursor, short := start.then(Hold(press, 1))):
                return {"route": short.then(shown), "press": press}
        return {}


def _presses_in(rows: Sequence[Row], actions: Actions) -> Iterator[Row]:
    """Each button by itself. Only a click keeps its place."""
    rest, controls = actions.rest, actions.controls
    for row in rows:
        for at in (at for at in range(actions.axes, len(rest)) if row[at] != rest[at]):
            kept = {at, *(controls.pointer if at == actions.click else ())}
            yield tuple((row if column in kept else rest)[column] for column in range(len(rest)))


def _is_locked(cursor: Cursor, route: Route) -> bool | None:
    """None where the match's time is up too soon to tell."""
    rest, idle = cursor.actions.rest, list[object]()
    _go_to(cursor, route := route.then(Hold(rest, _steps(cursor, _SECONDS_TO_SETTLE))))
    swept = [*sweep(cursor, random.Random(0))]
    # The controls come last, since it may be showing a scene that cannot be skipped.
    rows = [*[rest] * (_steps(cursor, _SECONDS_TO_WAIT) - len(swept)), *swept]
    for state in _states_along(cursor, [rest] * len(rows)):
        idle.append(state)
        if len(idle) % _MAX_PICTURES == 0 and len({*idle}) >= _MAX_PICTURES:
            return False
    if len(idle) < len(rows):
        return False if cursor.step.terminated else None
    # What it shows must go round and round. A match that plays on to its end does not.
    if {*idle[: len(idle) // 2]} != {*idle[len(idle) // 2 :]}:
        return False
    _go_to(cursor, route)
    return all(then == now for then, now in zip_longest(idle, _states_along(cursor, rows)))


def _steps(cursor: Cursor, seconds: float) -> int:
    return max(round(seconds * cursor.game.spec.nominal_rate), 1)


def _go_to(cursor: Cursor, route: Route) -> None:
    cursor.reset(route)
    cursor.pass_through(math.inf)
    for row in takewhile(lambda _: not cursor.is_over, route.rows):
        cursor.play(row)


def _states_along(cursor: Cursor, rows: Sequence[Row]) -> Iterator[object]:
    """With every picture, or two presses that undo each other could fall between two looks."""
    cursor.want_pictures(True)
    for row in takewhile(lambda _: not cursor.is_over, rows):
        cursor.play(row)
        step, tracker = cursor.step, cursor.tracker
        yield digest_of_picture(cursor.game.spec, step), tracker.score, tracker.level, step.events
