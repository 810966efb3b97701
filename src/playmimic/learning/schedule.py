"""How many updates are left, by the plan and by the clock."""

import time

from playmimic.learning.examples import Examples
from playmimic.learning.settings import Settings

_PASSES = 400  # over the recordings; more taught the benchmarks' bots nothing
_FEWEST_PLANNED = 3000
_FEWEST_UPDATES = 20  # so that even a budget spent on starting up leaves a bot
_UNTIMED_UPDATES = 5  # The first ones also load libraries and fill caches.


def planned_updates(examples: Examples, settings: Settings, batch: int) -> int:
    passes = round(_PASSES * examples.weights.sum() / batch)
    return settings.updates or max(_FEWEST_PLANNED, passes)


class Schedule:
    def __init__(self, planned: int, done: int, deadline: float) -> None:
        self._planned, self._deadline = planned, deadline
        self._timed_from = done + _UNTIMED_UPDATES
        self._since = 0.0

    def updates_left(self, done: int) -> float:
        now, by_plan = time.monotonic(), self._planned - done
        if done <= self._timed_from:
            self._since = now
            return by_plan
        by_clock = (self._deadline - now) * (done - self._timed_from) / (now - self._since + 1e-9)
        return min(by_plan, max(by_clock, _FEWEST_UPDATES - done))
