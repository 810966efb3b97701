"""Finding the way past a title screen, and the keys that do something, by playing with and without.

The page repeats, so any difference from a match in which nothing is pressed is the key's doing.
"""

import re
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.browser.handlers import handled_keys
from playmimic.connectors.browser.keys import ARROWS, control_of
from playmimic.connectors.browser.tab import FAILURES, Reading, Tab
from playmimic.core.capabilities import ControlHints
from playmimic.core.heartbeat import keep_alive
from playmimic.core.pointer import CLICK, POINTER, Target
from playmimic.core.spec import Point

_HOLD_SECONDS, _SETTLE_SECONDS, _PATIENCE_SECONDS = 0.3, 1.0, 2.0
_SECONDS_FOR_TITLES, _SECONDS_FOR_KEYS = 20, 15  # on the real clock
_TRIES_IN_A_MATCH, _MAX_SCREENS, _MAX_CLICKS = 15, 3, 5
_WASD, _NEUTRAL = ("w", "a", "s", "d"), "F8"
_USUAL = *ARROWS, "space", "Return", "right click"
_USUAL_WEIGHT, _OTHERS_WEIGHT = 0.3, 0.6  # each, and all of those together
_STARTS = re.compile(r"start|play|begin|new.?game|continue|\b(?:go|ok|easy)\b", re.IGNORECASE)
_NO_KEY_WORKS = (
    "No key changed what the page shows. If it has a title screen, set menus to pass it."
)


class _Hold(NamedTuple):
    key: str | None
    seconds: float
    place: Point | None = None

    def __str__(self) -> str:
        return "click {:g} {:g}".format(*self.place) if self.place else str(self.key)


class Trials:
    def __init__(
        self,
        tab: Tab,
        config: BrowserConfig,
        names: Sequence[str],
        begin: Callable[[int], object],
        targets: Callable[[], Sequence[Target]],
    ) -> None:
        self._tab, self._config, self._begin, self._targets = tab, config, begin, targets
        self._names = {control_of(name): name for name in names}
        self._opening: list[_Hold] = []
        self._idle: list[object] = []  # outcomes, with nothing pressed
        self._deadline = time.monotonic() + _SECONDS_FOR_TITLES

    def hints(self, *, tries_keys: bool) -> ControlHints:
        config, names = self._config, [*self._names.values()]
        keys = [name for name in names if tries_keys and not name.endswith("click")]
        untried = deque(sorted(keys, key=lambda key: key not in (*_USUAL, *_WASD)))
        live, handled = list[str](), list[str]()
        self._tab.watchdog.patience = _PATIENCE_SECONDS
        with suppress(*FAILURES):  # The matches will meet the same, and make a finding of it.
            if (keys or not config.menus) and self._repeats():
                self._pass_title_screens()
                self._deadline = time.monotonic() + _SECONDS_FOR_KEYS
                live += self._live(untried)
            if config.keys is None:
                until = time.monotonic() + _SECONDS_FOR_KEYS
                others = takewhile(lambda _: time.monotonic() < until, keys)
                handled = handled_keys(self._tab, others, self._restart)
        self._tab.watchdog.patience = None
        is_deaf = bool(keys) and not (live or handled or untried or config.has_pointer)
        return ControlHints(
            (1.0,) * len(names) if config.keys is not None else _weights(names, live + handled),
            (*_actions(self._opening, names, config),),
            (*self._facts(live, handled, untried),),
            (_NO_KEY_WORKS,) * is_deaf,
        )

    @property
    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _facts(
        self, live: Sequence[str], handled: Sequence[str], untried: Collection[str]
    ) -> Iterator[str]:
        if live:
            rest = f" (no time to try {len(untried)} more)" * bool(untried)
            yield f"Keys that change what it shows: {', '.join(live)}{rest}"
        if others := [key for key in handled if key not in live]:
            yield f"Other keys that its code looks for: {', '.join(others)}"
        if openers := [f'"{hold}"' for hold in self._opening if hold.key]:
            yield f"Title screen: {', then '.join(openers)} changed it, so random play begins so"

    def _repeats(self) -> bool:
        outcomes, until = self._idle_outcomes(), time.monotonic() + _SECONDS_FOR_TITLES / 5
        self._idle = [
            *islice(outcomes, 3),
            *takewhile(lambda _: time.monotonic() < until, outcomes),
        ]
        return self._idle[:3] == [*islice(self._idle_outcomes(), 3)]

    def _idle_outcomes(self) -> Iterator[object]:
        self._restart()
        for number in range(_TRIES_IN_A_MATCH):
            reading = self._play(_Hold(None, _HOLD_SECONDS))
            yield self._outcome(reading)
            if number and reading.values.get("over"):
                return

    def _live(self, untried: deque[str]) -> Iterator[str]:
        """One key after another in one match, until that has left the idle one."""
        while untried and self._has_time:
            self._restart()
            for expected in self._idle[: len(untried)]:
                key, outcome = untried.popleft(), None
                with suppress(*FAILURES):
                    outcome = self._outcome(self._play(_Hold(key, _HOLD_SECONDS)))
                if outcome != expected:
                    yield key
                    break

    def _pass_title_screens(self) -> None:
        for _ in range(0 if self._config.menus else _MAX_SCREENS):
            # Where any key will do, Left does something too.
            first_live = next(self._live(deque([_NEUTRAL, "Left", "Right", "a", "d"])), _NEUTRAL)
            if first_live != _NEUTRAL or not (opener := self._has_time and self._opener()):
                return
            wait = _Hold(None, _SETTLE_SECONDS, opener.place)
            self._opening += [*([] if self._opening else [wait._replace(place=None)]), opener, wait]
            self._idle = [*islice(self._idle_outcomes(), len(self._idle))]

    def _opener(self) -> _Hold | None:
        still = self._after(_Hold(None, 0.1))
        for opener in takewhile(lambda _: self._has_time, self._openers()):
            with suppress(*FAILURES):
                first, then = self._after(opener)
                is_a_pause = first == then and still[0] != still[1]
                if first != still[0] and then != still[1] and not is_a_pause:
                    return opener
        return None

    def _openers(self) -> list[_Hold]:
        keys = (self._names.get(control_of(name)) for name in ("Return", "space"))
        presses = [_Hold(key, 0.1) for key in keys if key]
        if not (click := self._names.get(control_of(CLICK))):
            return presses
        if not self._config.has_pointer:
            return [*presses, _Hold(click, 0.1)]
        targets = self._targets()
        labelled = [each.place() for each in targets if _STARTS.search(each.label or "")]
        # On a first screen, the things nearest the middle. Later ones may be the game's own pieces.
        others = sorted((each.place() for each in targets), key=lambda place: abs(place[0] - 0.5))
        others = [] if self._opening else [(0.5, 0.5), *others]
        first, last = (
            [_Hold(click, 0.1, at) for at in each[:_MAX_CLICKS]] for each in (labelled, others)
        )
        return [*first, *presses, *last]

    def _after(self, hold: _Hold) -> tuple[object, object]:
        """Twice, a moment apart. The pointer leaves again, so that hovering counts for nothing."""
        self._restart()
        if not self._opening:
            self._play(_Hold(None, _SETTLE_SECONDS))
        self._play(hold)
        self._play(hold._replace(key=None))
        away = _Hold(None, _SETTLE_SECONDS, (0, 0) if self._config.has_pointer else None)
        return self._outcome(self._play(away)), self._outcome(self._play(away))

    def _restart(self) -> None:
        self._begin(0)
        for hold in self._opening:
            self._play(hold)

    def _play(self, hold: _Hold) -> Reading:
        held, rate = [control_of(hold.key)] if hold.key else [], self._config.rate
        keep_alive.beat()
        return [self._tab.step(held, hold.place, 1 / rate) for _ in range(_steps(hold, rate))][-1]

    def _outcome(self, reading: Reading) -> object:
        return reading.values, self._tab.look().tobytes()


def _steps(hold: _Hold, rate: float) -> int:
    return max(round(hold.seconds * rate), 1)


def _actions(holds: Sequence[_Hold], names: Sequence[str], config: BrowserConfig) -> Iterator[Any]:
    place: Point = 0, 0
    for hold in holds:
        action = {"keys": np.array([name == hold.key for name in names], np.int8)}
        if config.has_pointer:
            action[POINTER] = np.array(place := hold.place or place, np.float32)
        yield from [action] * _steps(hold, config.rate)


def _weights(names: Sequence[str], found: Sequence[str]) -> tuple[float, ...]:
    """A key that did nothing at the start may do something later, so none is left out."""
    live = {*found, CLICK}
    for directions in (each for each in (ARROWS, _WASD) if live.intersection(each)):
        live.update(directions)
    others = _OTHERS_WEIGHT / max(len({*names} - live - {*_USUAL}), 1)
    return tuple(
        1 if name in live else _USUAL_WEIGHT if name in _USUAL else others for name in names
    )
