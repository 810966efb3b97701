"""Made-up matches on a map of 100 x 100, at 10 steps a second and 1 a step."""

import numpy as np

from playmimic.compare.yardstick import Yardstick
from playmimic.findings.history import with_history
from playmimic.findings.outings import Case, Outing, Trail
from playmimic.findings.search import leads_in
from playmimic.findings.stuck import Spell
from playmimic.findings.trials import Escape, Inquiry
from playmimic.recordings.schema import Outcome

YARDSTICK = Yardstick(pace=1, rate=10, size=141, radius=5)


def through(*corners):
    legs = (
        np.linspace(start, end, max(2, round(np.hypot(*np.subtract(end, start)))), endpoint=False)
        for start, end in zip(corners, corners[1:])  # noqa: B905, RUF007
    )
    return np.vstack([*legs, corners[-1]])


def outing(seed, path, spells=(), ending="finished", cause=None, log=None):
    path = np.reshape(path, (-1, 2)).astype(float)
    outcome = Outcome(ending=ending, steps=max(len(path) - 1, 0), cause=cause, log=log)
    inside = ((path >= 0) & (path <= 100)).all(axis=1)
    return Outing(
        f"{seed}.match", seed, outcome, lambda: Trail(path, inside), bool(len(path)), spells
    )


def passing(seed, y=50):
    return outing(seed, through((5, y), (95, y)))


def stuck(seed, x=40, y=50, release="never"):
    way = through((5, y), (x, y))
    spell = Spell(len(way) - 1, len(way) + 99, (x, y), release)
    onward = [] if release == "never" else through((x, y), (x, 5))
    return outing(seed, [*way, *[(x, y)] * 100, *onward], [spell])


def roaming(seed, right=95, stops=8):
    corners = np.random.default_rng(seed).uniform(5, (right, 95), (stops, 2))
    return outing(seed, through((10, 50), *corners))


def attempts(outings, result, seconds=20, times=1):
    escapes = (
        Escape(file=one.file, step=spell.start, result=result, seconds=seconds)
        for one in outings
        for spell in one.spells
    )
    return Inquiry(escapes=tuple(escapes) * times)


def findings_of(now, before=(), accepted=(), **rest):
    """`before` holds the earlier build's findings."""
    case = Case(now, yardstick=YARDSTICK, any_earlier=rest.get("earlier", ()), **rest)
    return with_history(leads_in(case, before, accepted), case, before, accepted)
