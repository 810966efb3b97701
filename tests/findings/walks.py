"""Made-up matches on a map of 100 x 100, at 10 steps a second and 1 a step."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playmimic.compare.paths import DistanceScale
from playmimic.core.spec import Spec
from playmimic.findings.candidates import find_candidates
from playmimic.findings.detector import Context
from playmimic.findings.history import with_history
from playmimic.findings.motion import StuckInterval
from playmimic.findings.trajectory import Rows, Trajectory
from playmimic.findings.triage_log import Escape, TriageLog
from playmimic.recordings.schema import Outcome

SCALE = DistanceScale(pace=1, rate=10, size=141, radius=5)


@dataclass
class _Match:
    """It has no actions, so nothing can be told of its controls."""

    path: Path
    seed: int
    outcome: Outcome
    spec = Spec(observation=(), action=(), rate=10)

    def __len__(self):
        return 0


def through(*corners):
    legs = (
        np.linspace(start, end, max(2, round(np.hypot(*np.subtract(end, start)))), endpoint=False)
        for start, end in zip(corners, corners[1:])  # noqa: B905, RUF007
    )
    return np.vstack([*legs, corners[-1]])


def trajectory(seed, path, intervals=(), ending="finished", cause=None, log=None):
    path = np.reshape(path, (-1, 2)).astype(float)
    outcome = Outcome(ending=ending, steps=max(len(path) - 1, 0), cause=cause, log=log)
    inside = ((path >= 0) & (path <= 100)).all(axis=1)
    match = _Match(Path(f"{seed}.match"), seed, outcome)
    rows = Rows(path, inside, np.ones(len(path), bool))
    return Trajectory(match, lambda: rows, bool(len(path)), intervals)


def passing(seed, y=50):
    return trajectory(seed, through((5, y), (95, y)))


def stuck(seed, x=40, y=50, release="never"):
    way = through((5, y), (x, y))
    interval = StuckInterval(len(way) - 1, len(way) + 99, (x, y), release)
    onward = [] if release == "never" else through((x, y), (x, 5))
    return trajectory(seed, [*way, *[(x, y)] * 100, *onward], [interval])


def roaming(seed, right=95, stops=8):
    corners = np.random.default_rng(seed).uniform(5, (right, 95), (stops, 2))
    return trajectory(seed, through((10, 50), *corners))


def attempts(trajectories, result, seconds=20, times=1):
    escapes = (
        Escape(file=one.file, step=interval.start, result=result, seconds=seconds)
        for one in trajectories
        for interval in one.stuck
    )
    return TriageLog(escapes=tuple(escapes) * times)


def findings_of(now, before=(), accepted=(), **rest):
    """`before` holds the earlier build's findings."""
    earlier = {"any_earlier": rest.get("earlier", ()), "earlier_findings": before}
    context = Context(now, scale=SCALE, **earlier, **rest)
    return with_history(find_candidates(context, accepted), context, accepted)
