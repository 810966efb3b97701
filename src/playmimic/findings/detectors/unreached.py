"""`unreached`: people, or the player in the earlier build, went there and no match does now."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from playmimic.compare.paths import DistanceScale, as_point, distances_from
from playmimic.core.arrays import Bools, Floats
from playmimic.core.cache import LazyMap, evenly_spaced
from playmimic.core.capabilities import Capability
from playmimic.core.spec import Point
from playmimic.core.words import count
from playmimic.explore.exploration import Exploration
from playmimic.findings.coverage import Raster, dilated, lost_ground
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.detectors.stuck import Stuck
from playmimic.findings.finding import Blame, Candidate, Evidence, Finding, Moment
from playmimic.findings.places import (
    gaps_between,
    is_near,
    most_central,
    spots,
    trips_through,
    within,
)
from playmimic.findings.replays import ReplaySession, stays_on_path
from playmimic.findings.searches import probed
from playmimic.findings.trajectory import (
    Incident,
    Trajectory,
    matches_of,
    paths_of,
    placed,
    places_of,
    went_alike,
)
from playmimic.findings.triage_log import Passage, ReplayResult
from playmimic.recordings.match import Match

_MAX_WITHOUT_PROOF = 3
_SECONDS_APART = 3
_ENOUGH_TRIPS = 20
_WIDE = 1.5  # times a spot's radius
_ON_THE_SPOT = 0.25  # of a finding's radius
_MIN_REACHED = 0.2  # of an area, for it to count as open again


@dataclass(frozen=True, eq=False)
class _Area:
    cells: Bools
    raster: Raster
    visitors: Sequence[Floats]  # paths, of which some go there
    now: Sequence[Floats]
    scale: DistanceScale

    def holds(self, path: Floats) -> Bools:
        return np.asarray(self.cells[self.raster.cells_of(path)])

    def count_in(self, matches: Sequence[Trajectory]) -> int:
        return sum(bool((self.raster.covered_by(m.path) & self.cells).any()) for m in matches)

    @cached_property
    def points(self) -> list[Point]:
        """Where in it the visitors were."""
        been = np.any([self.raster.covered_by(path) for path in self.visitors], axis=0)
        return list(map(as_point, self.raster.points_of(self.cells & been)))

    @cached_property
    def is_wide(self) -> bool:
        """Whether some of it is well away from wherever the player goes now."""
        return bool(
            gaps_between(self.points, evenly_spaced(self.now)).max() > _WIDE * self.scale.near
        )

    @property
    def is_bypassed(self) -> bool:
        """A player that only keeps to another lane has not been shut out."""
        if self.is_wide:
            return False
        made, lost = trips_through(self.holds, self.visitors, self.now, self.scale)
        # One who turns back in it was not on the way to somewhere else.
        visiting = sum(bool(self.holds(path).any()) for path in self.visitors)
        return 2 * lost < made and 2 * made >= min(visiting, _ENOUGH_TRIPS)

    def overlaps(self, others: Sequence["_Area"]) -> bool:
        return any((self.cells & other.cells).any() for other in others)

    def leads_to(self, other: "_Area") -> bool:
        """Whether it is next to the other, or most who go there come by here on their way."""
        if (dilated(self.cells, round(self.scale.near / self.raster.cell)) & other.cells).any():
            return True
        steps = 2 * self.scale.steps(_SECONDS_APART) + 1
        via = [maximum_filter1d(self.holds(p), steps)[other.holds(p)] for p in self.visitors]
        return 2 * sum(bool(each.any()) for each in via) > sum(len(each) > 0 for each in via)

    @property
    def way_in(self) -> Point:
        """Just inside, where most came in."""
        entries = []
        for path in self.visitors:
            inside = self.holds(path)
            entries += list(map(as_point, path[1:][inside[1:] & ~inside[:-1]][:20]))
        entries = entries or self.points
        busiest = [entries[number] for number in spots(entries, self.scale.near)[0]]
        return busiest[most_central(busiest)]


class Unreached(Detector):
    kind = "unreached"
    title = "The {player} never reaches the area"
    noun = "an unreached area"
    check = "The player reaches every place"
    needs = Capability.POSITION
    is_per_match, is_by_level = False, True
    is_shrunk, min_to_split = False, None

    def lacks(self, sources: Sources) -> str | None:
        baseline = "positions to compare with, from --reference or --against"
        baseline = "an earlier exploration, as --against" if sources.is_exploration else baseline
        return super().lacks(sources) or (None if sources.has_baseline else baseline)

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """No one match shows it."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """A closed way both stops a player and hides an area, and is one finding."""
        if context.exploration:
            return [*others, *_lost_to_a_search(context, context.exploration, others)]
        scale, found = context.scale, list(others)
        now = LazyMap(lambda match: match.path[match.inside], placed(context.now))
        sides = placed(context.recorded), placed(context.earlier)
        if self.kind in context.unchecked or not (scale and now and any(sides)):
            return found
        recorded, earlier = (
            _cut_at_faults(evenly_spaced(side), context, scale, others) for side in sides
        )
        raster = Raster.around([*recorded, *earlier, *evenly_spaced(now)], scale)

        def areas(visitors: list[Floats], wider: Sequence[_Area] = ()) -> list[_Area]:
            lost = lost_ground(visitors, now, raster) if visitors else []
            pieces = (_Area(cells, raster, visitors, now, scale) for cells in lost)
            return _joined([one for one in pieces if one.overlaps(wider) or not one.is_bypassed])

        # Ground that is lost since the earlier build must not vanish in an area missed before.
        missed = areas(recorded)
        closed = areas(earlier, missed)
        missed = [area for area in missed if not area.overlaps(closed)]
        for area in (*closed, *missed[:_MAX_WITHOUT_PROOF]):
            found = _merged(
                _judged(area, context, was_open=area in closed), area, found, context.level
            )
        return found

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        return stays_on_path(original, replay, moment, radius)

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str]:
        """No match of the run went to the place, so only older ones can try the way there."""
        there = context().in_level(finding.level)
        assert there.scale and finding.position
        where = [finding.position], there.level, there.scale
        replays = [*game.regression_replays(there.any_earlier, *where)]
        replays = replays or [*game.regression_replays(there.recorded, *where)]
        passage = Passage.of([one.result for one in replays])
        (why,) = passage.facts or ["no older match that went there could be played up to the place"]
        return "gone" if passage.got_there else "back" if passage.stopped else "unknown", why

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        return candidate.is_regression or super().is_new_beside(old, candidate)

    def review(self, old: Finding, context: Context) -> tuple[int, str]:
        reached, paths = 1.0, paths_of(context.now)
        if context.exploration:
            paths = [context.exploration.points_in(old.level)]
        if old.radius and old.places and paths:
            reached = (gaps_between(old.places, paths) < _ON_THE_SPOT * old.radius).mean()
        if reached >= _MIN_REACHED and not went_alike(context.now, context.earlier):
            return 0, "No match of the earlier build went there, and matches of this one do."
        matches = len(context.now)
        return matches, f"As in the earlier build, no match of these {matches} went there."

    def explains(self, own: Finding, other: Finding) -> bool:
        """A player who pushes at a wall that is known to be new has found nothing more."""
        is_bump = other.kind == Stuck.kind and other.blame != "game"
        return (
            is_bump
            and own.blame == "game"
            and own.matches > 0
            and own.is_at(other.places, other.level)
        )


def _lost_to_a_search(
    context: Context, exploration: Exploration, others: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Areas that the earlier exploration covered, and that a search of their own cannot enter."""
    earlier, scale = context.earlier_exploration, context.scale
    fatal = [place for one in others if one.is_fatal for place in one.places]
    for probe, incident in probed("enter", context):
        if not (earlier and scale) or is_near(probe.outline, fatal, scale.near):
            continue
        change, reached = exploration.ground_since(earlier), exploration.points_in(probe.level)
        is_wide = gaps_between(probe.outline, [reached]).max() > scale.near
        facts = [f"{count(probe.steps, 'step')} of search at its rim found no way in"]
        facts += [f"{count(probe.witnesses, 'recorded match')} went there"] * bool(probe.witnesses)
        blame: Blame = "unclear"
        if 2 * len(change.gained) > len(change.lost) or (exploration.won and not is_wide):
            conclusion = "The level has changed here, perhaps on purpose"
        elif probe.witnesses < 2 and not (probe.was_replayed and probe.situations):
            conclusion = "The way may be closed, or only hard"
        else:
            blame, conclusion = "game", "Something now keeps players from this place"
        yield Candidate(
            Unreached.kind,
            [incident],
            Evidence(blame, conclusion, tuple(facts)),
            position=probe.position,
            outline=probe.outline,
            is_regression=True,
        )


def _joined(pieces: Sequence[_Area]) -> list[_Area]:
    """One closed door empties several stretches of the ways through it."""
    areas: list[_Area] = []
    for piece in pieces:
        linked = [a for a in areas if a.leads_to(piece) or piece.leads_to(a)]
        cells = np.logical_or.reduce([piece.cells, *(area.cells for area in linked)])
        areas = [*(area for area in areas if area not in linked), replace(piece, cells=cells)]
    return sorted(areas, key=lambda area: -len(area.points))


def _cut_at_faults(
    matches: Sequence[Trajectory],
    context: Context,
    scale: DistanceScale,
    faults: Sequence[Candidate],
) -> list[Floats]:
    """Their paths, up to where a fault would have ended them in this build."""
    now, paths = context.now, []
    fatal = [
        [incident for incident in one.incidents if context.level in (None, incident.level)]
        for one in faults
        if one.blame == "game" and one.is_fatal
    ]
    ends = {incident.trajectory.file: incident.step for each in fatal for incident in each}
    stopped = (match for match in now if match.outcome.ending in ("interrupted", "bot-error"))
    ends |= {match.file: match.outcome.steps for match in stopped}
    common = [p for each in fatal if 3 * matches_of(each) >= len(now) for p in places_of(each)]
    by_seed = {match.seed: match for match in now}
    for number, match in enumerate(matches):
        twin = by_seed.get(match.seed) or now[number % len(now)]
        path = match.path[: ends.get(twin.file, len(match.path)) + 1]
        if common and (met := within(path, common, scale.near)):
            path = path[: met[0].start + 1]
        paths.append(path[match.inside[: len(path)]])
    return [path for path in paths if len(path)]


def _judged(area: _Area, context: Context, *, was_open: bool) -> Candidate:
    place, player = area.way_in, context.player
    passage = context.triage.passage_at([place], context.level, area.scale.near)
    recorded, earlier = area.count_in(context.recorded), area.count_in(context.earlier)
    facts = [f"the {player} never went there in {count(len(context.now), 'match')}"]
    if context.earlier:
        facts.append(f"in the earlier build it did in {earlier} of {len(context.earlier)}")
    if placed(context.recorded):
        facts.append(f"the {context.reference} do in {recorded} of {len(context.recorded)}")
    blame: Blame
    if was_open or passage.is_blocked:
        blame, conclusion = "game", "Something now keeps players from this place"
    elif passage.got_there:
        blame, conclusion = "bot", "The way here is open"
    elif context.earlier and not earlier:
        blame, conclusion = "bot", f"The {player} does not know the way here"
    else:
        blame, conclusion = "unclear", f"The way may be closed, or unknown to the {player}"
    nearest = min(placed(context.now), key=lambda match: distances_from(place, match.path).min())
    step = int(distances_from(place, nearest.path).argmin())
    return Candidate(
        Unreached.kind,
        [Incident(nearest, step, step, as_point(nearest.path[step]))],
        Evidence(blame, conclusion, (*facts, *passage.facts)),
        position=place,
        outline=area.points,
        is_regression=was_open,
        was_disproved=bool(passage.got_there),
        needs_regression_replay=not context.earlier,  # That run shows which areas were open.
    )


def _merged(
    candidate: Candidate, area: _Area, others: list[Candidate], level: str | None
) -> list[Candidate]:
    """With the obstacles at the area's rim."""
    rim = replace(area, cells=dilated(area.cells, round(2 * area.scale.near / area.raster.cell)))
    obstacles = (one for one in others if one.kind == Stuck.kind and not one.is_fatal)
    obstacles = (one for one in obstacles if level in (None, one.level))
    at_rim = [one for one in obstacles if rim.holds(np.array([one.place]))[0]]
    is_proved = candidate.blame == "game"
    if any(one.blame == "game" for one in at_rim) and not (is_proved and area.is_wide):
        return others
    if not (is_proved and at_rim):
        return [*others, candidate]
    incidents = [incident for one in at_rim for incident in one.incidents]
    stopped = f"It was stuck at the edge in {count(matches_of(incidents), 'match')}"
    candidate = replace(candidate, incidents=incidents, evidence=candidate.evidence.noting(stopped))
    # Where the player is stopped says best where the way is closed.
    nearest = distances_from(candidate.typical.place or (), np.array(area.points)).argmin()
    candidate = replace(candidate, position=area.points[int(nearest)])
    return [*(one for one in others if one not in at_rim), candidate]
