"""An exploration as it stands: shown while it runs, and saved so that a kill loses little."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from playmimic.core.progress import Advance
from playmimic.core.words import count
from playmimic.explore.exploration import CurvePoint, Exploration, Probe
from playmimic.explore.explorer import Explorer, Limit

_FIRST_SECONDS, _SECONDS_APART, _TIMES_THE_WRITING = 2, 10, 20
_MAX_POINTS = 400
_RETRACED = 0.9  # of the situations


class Checkpoints:
    def __init__(self, run: Path, resumed: Exploration, limit: Limit, advance: Advance) -> None:
        self._run, self._limit, self._advance = run, limit, advance
        self._began = time.monotonic() - resumed.seconds
        self._due = time.monotonic() + _FIRST_SECONDS
        self._curve, self._stride, self._calls = [*resumed.curve], 1, 0
        self._stored, self.played = resumed, [*resumed.played]

    def note(self, explorer: Explorer, probes: Sequence[Probe]) -> None:
        """After each batch or match."""
        now, steps, situations = time.monotonic(), explorer.steps, len(explorer.coverage.finds)
        seconds, self._calls = now - self._began, self._calls + 1
        share = max(steps / self._limit.steps, seconds / (self._limit.deadline - self._began))
        self._advance(min(share, 1), f"{count(situations, 'situation')}, {count(steps, 'step')}")
        # A run that carries on first retraces what it had, and must not store less than that.
        if situations < _RETRACED * len(self._stored.situations):
            return
        if self._calls % self._stride == 0:
            self._curve.append(CurvePoint(seconds, steps, situations))
        if len(self._curve) > _MAX_POINTS:
            self._curve, self._stride = self._curve[::2], 2 * self._stride
        if now >= self._due:
            self.save(explorer, probes)
            self._due = now + max(_SECONDS_APART, _TIMES_THE_WRITING * (time.monotonic() - now))

    def save(
        self, explorer: Explorer, probes: Sequence[Probe], *, has_run_out: bool = False
    ) -> Exploration:
        coverage, seconds = explorer.coverage, time.monotonic() - self._began
        situations = coverage.stored_situations()
        self._stored = Exploration.model_construct(
            grid=explorer.setup.grid,
            way_back=explorer.setup.way_back,
            action_names=self._stored.action_names,
            steps=explorer.steps,
            seconds=seconds,
            share_in_game=explorer.seconds_in_game / (explorer.seconds or math.inf) or None,
            has_run_out=has_run_out,
            won=bool(coverage.wins),
            events=tuple(sorted(coverage.events)),
            seeds=tuple(sorted(coverage.levels)),
            found_by={str(source): found for source, found in explorer.bandit.found.items()},
            curve=(*self._curve, CurvePoint(seconds, explorer.steps, len(situations))),
            probes=tuple(probes),
            suspects=tuple(explorer.suspects),
            played=tuple(self.played),
            situations=situations,
            ground=coverage.stored_ground(),
            tree=dict(explorer.tree.part(one.node for one in situations)),
        )
        self._stored.save(self._run)
        return self._stored
