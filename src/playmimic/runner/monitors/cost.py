"""What each step costs the game: its own time, without the player's or that of other programs."""

import math
import time
from typing import NamedTuple

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.game import Step
from playmimic.recordings.signals import Signals
from playmimic.runner.monitors.processes import GameProcesses

_STEPS_IN_A_SIGNAL = 100
_CODES_TO_DOUBLE, _UNIT = 10, 1e-6  # A cost is stored in a byte: from a microsecond, by 7%.
_LONG = 1e-3  # seconds. A shorter step is seldom interrupted, and not worth asking about.
_STEPS_TO_STAY_ALERT = 10
_MIN_OWN_SHARE = 0.05  # Several processes may have been waiting at once.


class Costs(NamedTuple):
    """Seconds for each step, or NaN. The fields are also the names of signals.

    Only some steps are drawn, so the two are apart: together they would swing from step to step.
    """

    step_cost: Floats
    drawing_cost: Floats  # of `render()`, or of a step in which the game was asked for pictures

    @classmethod
    def read(cls, signals: Signals) -> "Costs":
        series = []
        for name in cls._fields:
            codes = np.zeros(len(signals.rows))
            for last, text in signals.texts(name).items():
                chunk = np.frombuffer(bytes.fromhex(text), np.uint8)[-(last + 1) :]
                codes[last + 1 - len(chunk) : last + 1] = chunk
            series.append(np.where(codes, _UNIT * 2 ** (codes / _CODES_TO_DOUBLE), np.nan))
        return cls(*series)

    @property
    def of_each_step(self) -> Floats:
        """Without `render()`, which is called for only a few."""
        return np.where(np.isnan(self.step_cost), self.drawing_cost, self.step_cost)


class Stopwatch:
    def __init__(self, processes: GameProcesses) -> None:
        self._processes = processes
        self._began = self._queued = 0.0
        self._alert = 0

    def start(self) -> None:
        if self._alert:
            self._queued = self._processes.seconds_queued()
        self._began = time.perf_counter()

    def stop(self) -> tuple[float, float]:
        """The seconds that have passed, and those of them that the game waited for a core."""
        taken, queued = time.perf_counter() - self._began, 0.0
        if self._alert:
            self._alert -= 1
            queued = self._processes.seconds_queued() - self._queued
        if taken > _LONG:
            self._alert = _STEPS_TO_STAY_ALERT
        return taken, queued


def own_seconds(taken: float, queued: float) -> float:
    return max(taken - queued, taken * _MIN_OWN_SHARE)


class CostMonitor:
    def __init__(self, processes: GameProcesses) -> None:
        self._stopwatch = Stopwatch(processes)
        self.start = self._stopwatch.start
        self._seconds: list[tuple[float, float]] = []
        self._since_frame = np.zeros(2)

    def stop(self, step: Step) -> float:
        times = self._stopwatch.stop()
        if step.busy_seconds is not None:
            return step.busy_seconds * own_seconds(*times) / (times[0] or 1)
        if step.clock is None:
            return own_seconds(*times)
        # A game that does not wait takes the whole of every step, and a frame may take several.
        self._since_frame += times
        if not step.frame_seconds:
            return math.nan
        (taken, queued), self._since_frame = self._since_frame.tolist(), np.zeros(2)
        return float(step.frame_seconds * own_seconds(taken, queued) / (taken or 1))

    def note(self, step: Step, step_cost: float, drawing_cost: float) -> None:
        """A signal for each step would cost more than a quick game's step does."""
        self._seconds.append((step_cost, drawing_cost))
        if len(self._seconds) == _STEPS_IN_A_SIGNAL or step.is_last:
            codes = _CODES_TO_DOUBLE * np.log2(np.maximum(self._seconds, _UNIT) / _UNIT)
            columns = np.nan_to_num(codes.round().clip(1, 255)).astype(np.uint8).T
            for name, column in zip(Costs._fields, columns, strict=True):
                if column.any():
                    step.signals[name] = column.tobytes().hex()
            self._seconds.clear()
