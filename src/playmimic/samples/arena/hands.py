"""A scripted driver's hands, which lag behind what it wants and never hold quite still."""

import math
import random

from playmimic.samples.arena.terrain import clamp

_DEAD_ZONE = 0.12  # As on a gamepad, the stick's middle reads 0 and its rim reads 1.
_RIM = 0.95
_LAG_SECONDS = 0.06


class Wobble:
    """Smooth noise from -1 to 1, the same however often it is read."""

    def __init__(self, dice: random.Random, seconds: float) -> None:
        self._dice = random.Random(dice.random())
        self._seconds = seconds
        self._start = self._end = self._from = self._to = 0.0

    def at(self, now: float) -> float:
        while now >= self._end:
            self._start = self._end
            self._end += self._seconds * self._dice.uniform(0.6, 1.4)
            self._from, self._to = self._to, self._dice.uniform(-1, 1)
        share = (now - self._start) / (self._end - self._start)
        return self._from + (self._to - self._from) * share * share * (3 - 2 * share)


class Thumb:
    def __init__(self, dice: random.Random, speed: float, tremor: float) -> None:
        self._wobble = Wobble(dice, 0.16)
        self._speed = speed
        self._tremor = tremor
        self._position = 0.0

    def move(self, wanted: float, now: float, seconds: float) -> float:
        """What the stick reads, after moving for some seconds towards the wanted reading."""
        if abs(wanted) < 0.06:  # not worth a push
            goal = 0.0
        elif abs(wanted) >= 1:
            goal = math.copysign(1.0, wanted)
        else:
            goal = math.copysign(_DEAD_ZONE, wanted) + wanted * (_RIM - _DEAD_ZONE)
            goal = clamp(goal + self._tremor * self._wobble.at(now), -1.0, 1.0)
        move = (goal - self._position) * -math.expm1(-seconds / _LAG_SECONDS)
        self._position += clamp(move, -self._speed * seconds, self._speed * seconds)
        reading = (abs(self._position) - _DEAD_ZONE) / (_RIM - _DEAD_ZONE)
        return math.copysign(min(reading, 1.0), self._position) if reading > 0 else 0.0


class Finger:
    """Keeps a button down for about `hold_seconds` or more, and cannot press again at once."""

    def __init__(self, dice: random.Random, hold_seconds: float) -> None:
        self._dice = random.Random(dice.random())
        self._hold_seconds = hold_seconds
        self._is_down = False
        self._busy_until = 0.0

    def press(self, wanted: bool, now: float) -> bool:
        if wanted != self._is_down and now >= self._busy_until:
            self._is_down = wanted
            span = self._hold_seconds if wanted else 0.2
            self._busy_until = now + span * self._dice.uniform(0.7, 1.5)
        return self._is_down
