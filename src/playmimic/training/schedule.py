"""How long training goes on, by the plan and by the clock."""

import time

from playmimic.training.examples import Examples
from playmimic.training.settings import Settings

_PASSES = 250  # over the recordings
_FADING_PASSES = 20
_MOST_DECAY = 0.7
_FEWEST_PLANNED = 3000
_FEWEST_UPDATES = 20  # so that even a budget spent on starting up leaves a bot
_UNTIMED_UPDATES = 5  # The first ones also load libraries and fill caches.


def planned_updates(examples: Examples, settings: Settings, batch: int) -> int:
    passes = round(_PASSES * examples.weights.sum() / batch)
    return settings.updates or max(_FEWEST_PLANNED, passes)


def weight_decay(examples: Examples, settings: Settings, batch: int) -> float:
    """Weights fade over a fixed number of passes, so that little data is not learned by rote."""
    updates = _FADING_PASSES * examples.weights.sum() / batch
    return min(1 / (settings.learning_rate * updates), _MOST_DECAY) * settings.weight_decay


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
