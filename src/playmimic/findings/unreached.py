"""Places that people went to, and the player of this build does not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from playmimic.compare.yardstick import Yardstick, distances_from
from playmimic.core.arrays import Bools, Floats
from playmimic.core.cache import LazyMap, evenly_spaced
from playmimic.core.spec import Point
from playmimic.core.words import count
from playmimic.findings.coverage import Raster, lost_ground, widened
from playmimic.findings.findings import Blame, Lead
from playmimic.findings.outings import Case, Incident, Outing, as_point, matches_of, placed
from playmimic.findings.places import gaps_between, most_central, spots, within
from playmimic.findings.retrials import retried_at
from playmimic.findings.trips import trips_through

_MOST_WITHOUT_PROOF = 3
_SECONDS_APART = 3
_ENOUGH_TRIPS = 20
_WIDE = 1.5  # times a spot's radius


@dataclass(frozen=True, eq=False)
class _Area:
    cells: Bools
    raster: Raster
    visitors: Sequence[Floats]  # paths, of which some go there
    now: Sequence[Floats]

    def holds(self, path: Floats) -> Bools:
        return np.asarray(self.cells[self.raster.cells_of(path)])

    def count_in(self, outings: Sequence[Outing]) -> int:
        return sum(bool((self.raster.covered_by(o.path) & self.cells).any()) for o in outings)

    @cached_property
    def points(self) -> list[Point]:
        """Where in it the visitors were."""
        been = np.any([self.raster.covered_by(path) for path in self.visitors], axis=0)
        return list(map(as_point, self.raster.points_of(self.cells & been)))

    def is_wide(self, yardstick: Yardstick) -> bool:
        """Whether some of it is well away from wherever the player goes now."""
        return bool(
            gaps_between(self.points, evenly_spaced(self.now)).max() > _WIDE * yardstick.near
        )

    def is_bypassed(self, yardstick: Yardstick) -> bool:
        """A player that only keeps to another lane has not been shut out."""
        if self.is_wide(yardstick):
            return False
        made, lost = trips_through(self.holds, self.visitors, self.now, yardstick)
        # One who turns back in it was not on the way to somewhere else.
        visiting = sum(bool(self.holds(path).any()) for path in self.visitors)
        return 2 * lost < made and 2 * made >= min(visiting, _ENOUGH_TRIPS)

    def overlaps(self, others: Sequence["_Area"]) -> bool:
        return any((self.cells & other.cells).any() for other in others)

    def leads_to(self, other: "_Area", yardstick: Yardstick) -> bool:
        """Whether it is next to the other, or most who go there come by here on their way."""
        if (widened(self.cells, round(yardstick.near / self.raster.cell)) & other.cells).any():
            return True
        steps = 2 * yardstick.steps(_SECONDS_APART) + 1
        via = [maximum_filter1d(self.holds(p), steps)[other.holds(p)] for p in self.visitors]
        return 2 * sum(bool(each.any()) for each in via) > sum(len(each) > 0 for each in via)

    def way_in(self, yardstick: Yardstick) -> Point:
        """Just inside, where most came in."""
        entries = []
        for path in self.visitors:
            inside = self.holds(path)
            entries += list(map(as_point, path[1:][inside[1:] & ~inside[:-1]][:20]))
        entries = entries or self.points
        busiest = [entries[number] for number in spots(entries, yardstick.near)[0]]
        return busiest[most_central(busiest)]


def with_unreached(case: Case, others: Sequence[Lead]) -> list[Lead]:
    """A closed way both stops a player and hides an area, and is one finding."""
    yardstick = case.yardstick
    now = LazyMap(lambda outing: outing.path[outing.inside], placed(case.now))
    if "unreached" in case.unchecked:
        return list(others)
    if not (yardstick and now and (placed(case.people) or placed(case.earlier))):
        return list(others)
    people, earlier = (
        _as_far(evenly_spaced(placed(side)), case, others) for side in (case.people, case.earlier)
    )
    raster = Raster.around([*people, *earlier, *evenly_spaced(now)], yardstick)

    def areas(visitors: list[Floats], wider: Sequence[_Area] = ()) -> list[_Area]:
        found = lost_ground(visitors, now, raster) if visitors else []
        pieces = (_Area(cells, raster, visitors, now) for cells in found)
        lost = [one for one in pieces if one.overlaps(wider) or not one.is_bypassed(yardstick)]
        return _joined(lost, yardstick)

    # Ground that is lost since the earlier build must not vanish in an area that was missed then.
    missed = areas(people)
    closed = areas(earlier, missed)
    missed = [area for area in missed if not area.overlaps(closed)]
    leads = list(others)
    for area in (*closed, *missed[:_MOST_WITHOUT_PROOF]):
        leads = _merged(_judge(area, case, yardstick, area in closed), area, leads, yardstick)
    return leads


def _joined(pieces: Sequence[_Area], yardstick: Yardstick) -> list[_Area]:
    """One closed door empties several stretches of the ways through it."""
    areas: list[_Area] = []
    for piece in pieces:
        linked = [a for a in areas if a.leads_to(piece, yardstick) or piece.leads_to(a, yardstick)]
        cells = np.logical_or.reduce([piece.cells, *(area.cells for area in linked)])
        areas = [*(area for area in areas if area not in linked), replace(piece, cells=cells)]
    return sorted(areas, key=lambda area: -len(area.points))


def _as_far(outings: Sequence[Outing], case: Case, others: Sequence[Lead]) -> list[Floats]:
    """Their paths, cut where a fault would have ended them in this build."""
    fatal = [lead for lead in others if lead.blame == "game" and not lead.has_way_out]
    ends = {incident.outing: incident.step for lead in fatal for incident in lead.incidents}
    ends |= {
        o: o.outcome.steps for o in case.now if o.outcome.ending in ("interrupted", "bot-error")
    }
    by_seed = {outing.seed: outing for outing in case.now}
    common = [
        p for lead in fatal if 3 * matches_of(lead.incidents) >= len(case.now) for p in lead.places
    ]
    paths = []
    for number, outing in enumerate(outings):
        twin = by_seed.get(outing.seed) or case.now[number % len(case.now)]
        path = outing.path[: ends.get(twin, len(outing.path)) + 1]
        if common and case.yardstick and (met := within(path, common, case.yardstick.near)):
            path = path[: met[0].start + 1]
        paths.append(path[outing.inside[: len(path)]])
    return [path for path in paths if len(path)]


def _judge(area: _Area, case: Case, yardstick: Yardstick, was_open: bool) -> Lead:
    place = area.way_in(yardstick)
    retried = retried_at([place], yardstick.near, case.inquiry)
    people, earlier = area.count_in(case.people), area.count_in(case.earlier)
    facts = [f"the {case.player} never went there in {count(len(case.now), 'match')}"]
    if case.earlier:
        facts.append(f"in the earlier build it did in {earlier} of {len(case.earlier)}")
    if placed(case.people):
        facts.append(f"the {case.reference} do in {people} of {len(case.people)}")
    if said := retried.in_words():
        facts.append(said)
    blame: Blame
    if was_open or retried.is_blocked:
        blame, conclusion = "game", "Something now keeps players from this place"
    elif retried.got_there:
        blame, conclusion = "bot", "The way here is open"
    elif case.earlier and not earlier:
        blame, conclusion = "bot", f"The {case.player} does not know the way here"
    else:
        blame, conclusion = "unclear", f"The way may be closed, or unknown to the {case.player}"
    return Lead(
        "unreached",
        [_nearest_approach(place, case.now)],
        blame,
        f"{conclusion}: {'; '.join(facts)}.",
        position=place,
        outline=area.points,
        is_worse_here=was_open,
        was_disproved=bool(retried.got_there),
    )


def _nearest_approach(place: Point, outings: Sequence[Outing]) -> Incident:
    outing = min(placed(outings), key=lambda outing: distances_from(place, outing.path).min())
    step = int(distances_from(place, outing.path).argmin())
    return Incident(outing, step, step, as_point(outing.path[step]))


def _merged(lead: Lead, area: _Area, others: list[Lead], yardstick: Yardstick) -> list[Lead]:
    rim = replace(area, cells=widened(area.cells, round(2 * yardstick.near / area.raster.cell)))
    at_rim = [
        other
        for other in others
        if other.kind == "stuck" and other.has_way_out and rim.holds(np.array([other.place]))[0]
    ]
    is_wide = area.is_wide(yardstick)
    if any(other.blame == "game" for other in at_rim) and not (is_wide and lead.blame == "game"):
        return others
    if lead.blame != "game" or not at_rim:
        return [*others, lead]
    incidents = [incident for other in at_rim for incident in other.incidents]
    stopped = f" It was stuck at the edge in {count(matches_of(incidents), 'match')}."
    lead = replace(lead, incidents=incidents, evidence=lead.evidence + stopped)
    # Where the player is stopped says best where the way is closed.
    nearest = distances_from(lead.typical.place or (), np.array(area.points)).argmin()
    lead = replace(lead, position=area.points[int(nearest)])
    return [*(other for other in others if all(other is not one for one in at_rim)), lead]
