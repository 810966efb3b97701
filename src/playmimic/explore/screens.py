"""Quick checks of every step of a search. What they suspect is replayed for the detectors."""

import math
import re
import statistics
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playmimic.core.errors import InputError
from playmimic.core.logs import errors_in, may_hold_errors
from playmimic.core.privacy import scrub
from playmimic.explore.cursor import Cursor
from playmimic.explore.routes import Route, Row
from playmimic.runner.match import cause_and_log
from playmimic.runner.monitors.log import worker_output
from playmimic.runner.monitors.pictures import PictureMonitor, PictureStats
from playmimic.runner.monitors.rules import BROKEN, MET
from playmimic.runner.monitors.symptoms import SYMPTOMS

WIN, RULE_MET = "win", "rule met"  # no faults, though their matches are wanted too
LOCK_UP = "lock-up"  # not replayed as it is, but probed
STILL_SECONDS = 4
_SPOTS_ACROSS_AN_AREA = 8
_STUCK_SECONDS, _OUTSIDE_SECONDS, _SLOW_SECONDS, _PICTURE_SECONDS = 15, 0.5, 1, 3.5
_MIN_SLOW_STEPS, _MAX_SLOW_STEPS, _FAR_MORE, _MIN_EXCESS = 3, 16, 2, 0.003
_STEPS_BETWEEN_PICTURES, _USUAL_OF = 3, 40
_MAX_GIST = 200  # letters
_CHANGING = re.compile(r"""\d+|'[^']*'|"[^"]*\"""")


class Suspect(NamedTuple):
    kind: str
    what: str  # tells it from others of its kind
    where: str  # the area, where that does too
    route: Route
    message: str | None = None
    trace: str | None = None
    ends_the_worker: bool = False

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.what, self.where


class Sighting(NamedTuple):
    """A suspect whose route is still being played."""

    kind: str
    what: str
    where: str
    step: int
    message: str | None = None
    trace: str | None = None
    wait: int = 0  # steps to stand still afterwards


def _gist(message: str, origins: list[str]) -> str:
    return " ".join([_CHANGING.sub("#", message)[:_MAX_GIST], *origins])


def _script_line(trace: str) -> list[str]:
    return re.findall(r"[^\s(]+:\d+:\d+(?=\)?$)", trace, re.MULTILINE)[:1]


class _Usual:
    """What a worker has seen of its game."""

    def __init__(self, cursor: Cursor) -> None:
        self.seconds: deque[float] = deque(maxlen=_USUAL_OF)
        self.pictures: list[PictureStats] = []


_usual = lru_cache(maxsize=1)(_Usual)


class Screen:
    """For one rollout. `look` comes after each step."""

    def __init__(self, cursor: Cursor, is_known: Callable[[str, str, str], bool]) -> None:
        self._cursor, self._is_known, self._usual = cursor, is_known, _usual(cursor)
        self._rate = cursor.game.spec.nominal_rate
        usual = statistics.median_low(self._usual.seconds or [np.inf])
        self._slow = max(_FAR_MORE * usual, usual + _MIN_EXCESS)
        self._stuck_steps = min(round(_STUCK_SECONDS * self._rate), cursor.setup.limit // 3)
        self._anchor, self._anchored_at = cursor.tracker.cell, cursor.steps
        self._position, self._tried = cursor.tracker.position, set[Row]()  # since the anchor
        self._slow_steps = self._steps_outside = 0
        self._monitor: PictureMonitor | None = None
        self._pictures_due: list[int] = []
        # With a mask, the game itself says which moves there are.
        is_masked = cursor.actions.controls.is_masked
        self._may_lock_up = cursor.setup.grid.basis == "picture" and not is_masked
        self._shown, self._new_at = {cursor.tracker.picture}, cursor.steps
        self.sightings: dict[tuple[str, str], Sighting] = {}
        self.is_outside = self.must_stop = self.is_barred = False
        self.was_slow = self.is_too_slow = False  # too slow to play on at random
        worker_output.skip()

    @property
    def may_be_stuck(self) -> bool:
        """Then it is worth playing on, to see."""
        is_new = self.stays_put and not self._is_known("stuck", "", self._area())
        return is_new or self.may_be_locked_up

    @property
    def may_be_locked_up(self) -> bool:
        return self.seconds_still >= STILL_SECONDS / 3 and not self._is_known(LOCK_UP, "", "")

    @property
    def stays_put(self) -> bool:
        """For a while, but not yet for long enough to be a suspect."""
        stay = self._cursor.steps - self._anchored_at
        return bool(self._cursor.tracker.position) and 2 * self._rate <= stay < self._stuck_steps

    @property
    def seconds_still(self) -> float:
        """Since the last new picture, where places are told by pictures."""
        return (self._cursor.steps - self._new_at) / self._rate if self._may_lock_up else 0

    def look(self, row: Row) -> None:
        cursor, signals = self._cursor, self._cursor.step.signals
        self._tried.add(row)
        if cursor.tracker.picture not in self._shown or cursor.step.reward:
            self._shown.add(cursor.tracker.picture)
            self._new_at = cursor.steps
        if cursor.tracker.position:
            self._check_position(cursor.tracker.position)
        if cursor.cost > self._slow or self._slow_steps:
            self._check_cost()
        if self._pictures_due:
            self._check_picture()
        for kind, signal in (("rule", BROKEN), (RULE_MET, MET)) if cursor.setup.rules else ():
            for name in str(signals.get(signal, "")).split():
                self._note(kind, name, message=f"{name} returned {kind == RULE_MET}.")

    def sample_pictures(self) -> None:
        """Two, a few steps apart, since some symptoms show only in a change."""
        if self._cursor.setup.has_pictures and not self._monitor:
            self._monitor = PictureMonitor(self._cursor.game, 0, keeps_keyframes=False)
            first = self._cursor.steps + 1
            self._pictures_due = [first + _STEPS_BETWEEN_PICTURES, first]
            self._cursor.want_pictures(True)

    def note_lock_up(self) -> None:
        self.sightings[LOCK_UP, ""] = Sighting(LOCK_UP, "", "", self._new_at)

    def note_failure(self, error: BaseException) -> None:
        cause, log = cause_and_log(error)
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        lines = [f"{frame.name}:{frame.lineno}" for frame in frames]
        self._note("crash", _gist(cause or "", lines + _script_line(log or "")), "", cause, log)

    def finish(self) -> list[Sighting]:
        cursor = self._cursor
        if cursor.is_cost_known:
            self._usual.seconds.append(cursor.cost)
        if cursor.step.won and cursor.step.is_last:
            self._note(WIN, ", ".join(sorted(cursor.setup.required - {*cursor.tracker.events})))
        if (text := worker_output.read(to_the_end=True)) and may_hold_errors(text):
            for error in errors_in([(0, text)]):
                message, origin = error.message or "", re.findall(r"line \d+", error.text)[-1:]
                what = _gist(scrub(message), origin + _script_line(error.text))
                self._note("error", what, "", scrub(message), scrub(error.text))
        return [*self.sightings.values()]

    def _note(
        self,
        kind: str,
        what: str,
        where: str = "",
        message: str | None = None,
        trace: str | None = None,
        wait: int = 0,
    ) -> None:
        sighting = Sighting(kind, what, where, self._cursor.steps, message, trace, wait)
        self.sightings.setdefault((kind, what), sighting)

    def _area(self) -> str:
        tracker = self._cursor.tracker
        cell = tracker.cell if tracker.position else ()
        return repr((tracker.level, *(along // _SPOTS_ACROSS_AN_AREA for along in cell)))

    def _check_position(self, position: tuple[float, ...]) -> None:
        cursor, cell = self._cursor, self._cursor.tracker.cell
        if cursor.has_changed and cell != self._anchor:
            gaps = (abs(now - then) for now, then in zip(cell, self._anchor, strict=False))
            if max(gaps, default=2) > 1:
                self._anchor, self._anchored_at = cell, cursor.steps
                self._tried.clear()
        if cursor.steps - self._anchored_at == self._stuck_steps and len(self._tried) > 1:
            self._note("stuck", "", self._area())
        last, self._position, longest = self._position, position, cursor.setup.teleport
        if longest and last and math.dist(last[:2], position[:2]) > longest:
            self.is_outside = self.must_stop = True
        elif bounds := cursor.setup.bounds:
            (left, bottom), (right, top) = bounds
            was_outside = self.is_outside
            self.is_outside = not (left <= position[0] <= right and bottom <= position[1] <= top)
            if self.is_outside and not was_outside:
                self._note("out-of-bounds", "", self._area())
            self._steps_outside = (self._steps_outside + 1) * self.is_outside
            if self.is_outside and self._steps_outside <= _OUTSIDE_SECONDS * self._rate:
                first = self.sightings["out-of-bounds", ""]  # Its route goes well out.
                self.sightings["out-of-bounds", ""] = first._replace(step=cursor.steps)
            # Beyond the map there is no end of new places. A jump may come back.
            self.must_stop |= self._steps_outside > 4 * _OUTSIDE_SECONDS * self._rate

    def _check_cost(self) -> None:
        is_slow = self._cursor.cost > self._slow and self._cursor.is_cost_known
        self._slow_steps += is_slow
        is_long = self._slow_steps >= max(_SLOW_SECONDS * self._rate, _MAX_SLOW_STEPS)
        if self._slow_steps >= _MIN_SLOW_STEPS:
            self.was_slow = True
            is_known = self._is_known("slow", "", self._area())
            # Where a reset is slow too, a few slow steps are cheaper than giving up.
            self.is_too_slow = is_long or (is_known and not self._cursor.setup.reset_steps)
            if is_long or not is_slow:
                self._note("slow", "", self._area())
        self._slow_steps *= is_slow

    def _check_picture(self) -> None:
        cursor, seen = self._cursor, self._usual.pictures
        if cursor.steps != self._pictures_due[-1] or not self._monitor:
            return
        self._pictures_due.pop()
        with suppress(InputError):  # A match that is replayed tells of a render() that fails.
            picture = cursor.game.observed_picture(cursor.step)
            picture = cursor.game.picture(cursor.step) if picture is None else picture
            stats = self._monitor.measure(cursor.step, picture)
            if self._pictures_due or self.is_outside:
                return
            seen += [stats] * (len(seen) < _USUAL_OF)
            usual = PictureStats(*np.median(np.nan_to_num(seen), axis=0))._replace(magenta=0)
            name = next((name for name in SYMPTOMS if SYMPTOMS[name].shows(stats, usual)), None)
            if name and (name != "frozen" or stats.moved):
                self._note("picture", name, self._area(), wait=round(_PICTURE_SECONDS * self._rate))
        cursor.want_pictures(bool(self._pictures_due))
