"""A soak test: match after match in one process, to see whether the game's memory levels off."""

import time
from collections.abc import Sequence
from itertools import cycle, pairwise

import numpy as np

from playmimic.core.arrays import Floats, Values
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.findings.triage_log import Growth, Soak
from playmimic.recordings.writer import Observer
from playmimic.runner.match import Job, observe_match
from playmimic.runner.monitors.match import Monitors
from playmimic.runner.monitors.processes import processes_of

_PARTS = 6
_MIN_GROWTH, _FLAT, _MAX_GROWTH = 4, 0.25, 1000  # megabytes
_MIN_MATCHES, _MAX_MATCHES, _SECONDS = _PARTS, 500, 8
_SAMPLES_IN_A_MATCH = 24


def growth_in(matches: Sequence[Floats]) -> Growth | None:
    """Each has a row for each sample: the steps that its process has played, and its `Memory`."""
    steps = float(np.mean([np.ptp(rows[:, 0]) + 1 for rows in matches]))
    is_one_process = all(then[-1, 0] < now[0, 0] for then, now in pairwise(matches))
    for column in 1, 2:
        series = [rows[:, [0, column]] for rows in matches]
        across = is_one_process and len(series) >= _PARTS and _rate(np.vstack(series))
        # Where one process played all, a cache may have been filling in the first few.
        within = [_rate(rows) for rows in (series[-2:] if is_one_process else series)]
        rate = across or (np.median(within) if np.mean(np.array(within) > 0) >= 0.75 else 0)
        if rate:
            return Growth(
                a_step=rate,
                a_match=rate * steps,
                total=float(np.ptp(np.vstack(series)[:, 1])),
                matches=len(matches),
                is_freed=not across,
                is_untouched=column == 2,
            )
    return None


def _rate(samples: Floats) -> float:
    """Megabytes a step, if they still rise at the end much as they did, and else 0."""
    if len(samples) < _PARTS:
        return 0
    # The lowest of each part, since garbage comes and goes.
    lows = np.array([(p[0, 0], p[:, 1].min()) for p in np.array_split(samples, _PARTS)])[1:]
    steps, megabytes = (lows[-1] - lows[0]).tolist()
    rates = np.diff(lows[:, 1]) / np.diff(lows[:, 0])
    last = (samples[-1, 1] - lows[-1, 1]) / max(samples[-1, 0] - lows[-1, 0], 1)
    is_steady = min(rates[-2:]) > 0.4 * megabytes / steps and np.median(rates) > 0 and last >= 0
    return megabytes / steps if is_steady and megabytes >= _MIN_GROWTH else 0


def soak(jobs: Sequence[Job], game: Game, heartbeat: Heartbeat) -> Soak:
    """A task. Nothing is recorded and no bot plays, so what grows is the game's."""
    began, matches = time.monotonic(), list[Floats]()
    for job in cycle(jobs):
        sampler = _Sampler(game, max((job.max_steps or 0) // _SAMPLES_IN_A_MATCH, 1))
        observe_match(job, game, Observer(), heartbeat, sampler)
        if not sampler.rows:
            return Soak(growth=None)
        matches.append(np.array(sampler.rows))
        grown = (matches[-1][-1, 1:] - matches[0][0, 1:]).max()
        late = np.vstack(matches[len(matches) // 2 - 1 :])[:, 1:]
        is_flat = len(matches) >= 4 and np.ptp(late, axis=0).max() < _FLAT
        is_long = time.monotonic() - began > _SECONDS or len(matches) >= _MAX_MATCHES
        is_enough = len(matches) >= _MIN_MATCHES and (is_long or grown > _MAX_GROWTH)
        is_restarted = len(matches) > 1 and matches[-1][0, 0] <= matches[-2][-1, 0]
        if is_flat or is_enough or is_restarted or grown > 2 * _MAX_GROWTH:
            break
    return Soak(growth=growth_in(matches))


class _Sampler(Monitors):
    def __init__(self, game: Game, stride: int) -> None:
        self._processes, self._stride = processes_of(game), stride
        self.rows: list[tuple[float, ...]] = []

    def after_step(self, number: int, step: Step, action: Values | None) -> None:
        self._processes.uptime += 1
        if number % self._stride == 0 or step.is_last:
            self._processes.refresh(is_new_match=not number)
            self.rows.append((self._processes.uptime, *self._processes.memory()))
