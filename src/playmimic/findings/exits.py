"""Places where a player leaves the map."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import ndimage

from playmimic.compare.yardstick import Yardstick, distances_from, strides_of
from playmimic.core.arrays import Bools, Floats
from playmimic.core.words import count
from playmimic.findings.findings import Lead
from playmimic.findings.outings import Case, Incident, Outing, as_point, matches_of
from playmimic.findings.places import chains

_ROUNDING = 1e-4  # of the map's size
_LINK = 0.2  # of the map's size: a missing wall lets players out all along it
_THROWN = "thrown out"


def usual_overshoot(
    bounds: Floats | None,
    recorded: Sequence[Floats],
    others: Sequence[Floats],
    yardstick: Yardstick,
) -> float:
    """How far past the bounds the recordings brush, or other matches that come back in."""

    def until_last_inside(path: Floats) -> Floats:
        excess = _excess(path, bounds)
        return excess[: np.flatnonzero(excess <= 0).max(initial=-1) + 1]

    excesses = chain((_excess(path, bounds) for path in recorded), map(until_last_inside, others))
    furthest = (float(excess.max(initial=0)) for excess in excesses)
    brush = max((each for each in furthest if each < yardstick.radius / 2), default=0)
    return 2 * brush + _ROUNDING * yardstick.size


def is_inside(path: Floats, bounds: Floats | None, overshoot: float = 0) -> Bools:
    """A trip past the bounds counts from its first step, if it ever goes beyond the overshoot."""
    excess = _excess(path, bounds)
    trips, _ = ndimage.label(excess > 0)
    return np.asarray(~np.isin(trips, trips[excess > overshoot]))


def _excess(path: Floats, bounds: Floats | None) -> Floats:
    if bounds is None:
        return np.zeros(len(path))
    return np.asarray(np.maximum(*np.maximum(bounds[0] - path, path - bounds[1]).T))


def exits(case: Case) -> list[Lead]:
    if not (yardstick := case.yardstick):
        return []
    walked, thrown = _exits_of(case.now, yardstick)
    people_walked, people_thrown = _exits_of(case.people, yardstick)
    leads = []
    link = _LINK * yardstick.size
    theirs = np.reshape([one.place for one in people_walked], (-1, 2))
    for linked in chains([one.place for one in walked if one.place], link):
        incidents = [walked[number] for number in linked]
        is_near = np.zeros(len(theirs), bool)
        for incident in incidents:
            is_near |= distances_from(incident.place or (), theirs) < link
        also = [one for one, near in zip(people_walked, is_near, strict=True) if near]
        leads.append(_judge(case, incidents, also))
    if thrown:
        leads.append(_judge(case, thrown, people_thrown, _THROWN))
    return leads


def _exits_of(
    outings: Sequence[Outing], yardstick: Yardstick
) -> tuple[list[Incident], list[Incident]]:
    """Those made under way, and those made in one leap from wherever the player was."""
    walked: list[Incident] = []
    thrown: list[Incident] = []
    for outing in outings:
        for step in outing.exits:
            leapt = strides_of(outing.path[step : step + 2])[0] > yardstick.leap
            incident = Incident(outing, step, step + 1, as_point(outing.path[step]))
            (thrown if leapt else walked).append(incident)
    return walked, thrown


def _judge(
    case: Case, incidents: list[Incident], recorded: list[Incident], signature: str | None = None
) -> Lead:
    how = "was moved out of" if signature else "crossed"
    what = f"The {case.player} {how} the bounds that the game declares"
    # One recording may have met the same fault. Most of them doing so is how the game is played.
    if (also := matches_of(recorded)) and also >= max(2, len(case.people) / 4):
        evidence = (
            f"{what}, but so did {count(also, 'recorded match')}, "
            'so metadata["bounds"] may be too tight.'
        )
        return Lead("out-of-bounds", incidents, "unclear", evidence, signature)
    others = f"; {also or 'none'} of {count(len(case.people), 'recorded match')} did"
    evidence = f"{what}, which nothing should allow{others if case.people else ''}."
    return Lead("out-of-bounds", incidents, "game", evidence, signature)
