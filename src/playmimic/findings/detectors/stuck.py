"""`stuck`: a player kept trying to move, and stayed put."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.estimates import p_of_rise
from playmimic.compare.paths import DistanceScale
from playmimic.core.cache import evenly_spaced
from playmimic.core.capabilities import Capability
from playmimic.core.game import VIEW_STUCK
from playmimic.core.spec import Point
from playmimic.core.words import count, duration
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.escapes import Attempts, search_for_escapes, try_to_escape
from playmimic.findings.finding import (
    SAME_PLACE,
    Blame,
    Candidate,
    Evidence,
    Finding,
    Moment,
    digest_of,
    id_of_cause,
)
from playmimic.findings.places import chains, is_near, spots, trips_through, within
from playmimic.findings.replays import ReplaySession, stays_on_path
from playmimic.findings.trajectory import (
    Incident,
    Trajectory,
    Visits,
    matches_of,
    paths_of,
    placed,
    places_of,
    visits_to,
)
from playmimic.findings.triage_log import Passage, TriageLog
from playmimic.recordings.match import Match

_ANYWHERE, _STILL_VIEW = "anywhere", "a still view"  # signatures
_OBSTACLE = "obstacle"  # the variant of a spot that has a way out
_MIN_SECONDS_IN_VAIN = 8
# Strict, because the spot is tested only after it has stood out from all others.
_SIGNIFICANT = 0.001
_LINK = 2.5  # times a spot's radius: the rim of one large trap is one finding
_MIN_SCATTERED, _MIN_LOST_TRIPS = 3, 10
_SECONDS_BEFORE = 2
_EXPLORERS_SECONDS = 12  # Random controls often push at a wall for less.


@dataclass(frozen=True, eq=False)
class _Spot:
    """The incidents at one place, and all that is known of it."""

    incidents: Sequence[Incident]
    context: Context
    scale: DistanceScale

    @cached_property
    def places(self) -> list[Point]:
        return places_of(self.incidents)

    @cached_property
    def matches(self) -> int:
        return matches_of(self.incidents)

    @cached_property
    def now(self) -> Visits:
        return visits_to(self.places, self.scale.very_near, self.context.now)

    @cached_property
    def recorded(self) -> Visits:
        return visits_to(self.places, self.scale.very_near, self.context.recorded)

    @cached_property
    def earlier(self) -> Visits:
        return visits_to(self.places, self.scale.very_near, self.context.earlier)

    @cached_property
    def passage(self) -> Passage:
        return self.context.triage.passage_at(self.places, self.context.level, self.scale.near)

    @cached_property
    def attempts(self) -> Attempts:
        return Attempts.at(self.incidents, self.context.triage)

    @property
    def freed_itself(self) -> int:
        return sum(one.detail.release == "by itself" for one in self.incidents)

    @property
    def mostly_frees_itself(self) -> bool:
        return 2 * self.freed_itself >= len(self.incidents)

    @property
    def has_way_out(self) -> bool:
        return self.attempts.got_free or self.mostly_frees_itself

    @property
    def is_trap(self) -> bool:
        return not self.has_way_out and self.attempts.seconds_in_vain >= _MIN_SECONDS_IN_VAIN

    @property
    def is_bound_to_place(self) -> bool:
        return self.matches > 1 and 2 * self.now.stuck >= self.now.passed

    @property
    def may_be_a_rule(self) -> bool:
        """Whether the game may stop players on purpose: at a finish, dead, or out of fuel."""
        context, recorded = self.context, placed(self.context.recorded)
        ends_here = sum(
            bool(within(one.path[-1:], self.places, self.scale.near)) for one in recorded
        )
        if 2 * ends_here > len(recorded) > 1:
            return True
        if self.is_bound_to_place:
            return False
        waits = [
            (interval.end - interval.start) / self.scale.rate
            for match in (*context.now, *context.earlier)
            for interval in match.stuck
            if interval.release == "by a respawn"
        ]
        is_short = self.attempts.longest < max([_MIN_SECONDS_IN_VAIN, *waits])
        is_for_good = any(one.detail.release == "never" for one in self.incidents)
        froze_before = any(
            old.matches == 1 or old.may_be_luck
            for old in context.earlier_findings
            if old.kind == Stuck.kind and old.blame != "bot"
        )
        return is_short or not is_for_good or froze_before or bool(_frozen(recorded))

    @cached_property
    def is_regression(self) -> bool:
        now, before = self.now, self.earlier
        p_value = p_of_rise(now.stuck, sum(now), before.stuck, sum(before))
        return self.matches > 2 and (p_value < _SIGNIFICANT or self.cuts_trips)

    @cached_property
    def cuts_trips(self) -> bool:
        """Whether most trips that went through here in the earlier build are made no more."""
        before, now = evenly_spaced(paths_of(self.context.earlier)), paths_of(self.context.now)
        tree, reach = KDTree(self.places), self.scale.very_near
        made, lost = trips_through(
            lambda path: np.asarray(tree.query(path)[0] <= reach), before, now, self.scale
        )
        return not self.earlier.stuck and lost >= max(_MIN_LOST_TRIPS, made / 2)

    @cached_property
    def is_out_of_distribution(self) -> bool | None:
        """Whether the player mostly came here through states unlike those of the recordings."""
        before = self.scale.steps(_SECONDS_BEFORE)
        medians = [
            np.median(scores[max(0, one.step - before) : one.step + 1])
            for one in self.incidents
            if (scores := one.trajectory.rows().ood_scores) is not None
        ]
        return bool(np.median(medians) > 1) if medians else None

    @cached_property
    def candidate(self) -> Candidate:
        # Whether or not they were gathered into one finding then.
        before = ([one.place for one in match.stuck] for match in self.context.any_earlier)
        return Candidate(
            Stuck.kind,
            self.incidents,
            Evidence(*self._blame(), tuple(self._facts())),
            variant=_OBSTACLE * self.has_way_out,
            matches_before=sum(is_near(each, self.places, self.scale.near) for each in before),
            is_regression=self.is_regression,
            is_fatal=not self.has_way_out,
            is_trap=self.is_trap,
            was_disproved=self.has_way_out and self.matches < 2,
            needs_regression_replay=bool(self.context.earlier) or self.matches > 1,
        )

    def _blame(self) -> tuple[Blame, str]:
        player = self.context.player
        if self.is_trap and not self.may_be_a_rule:
            return "game", "There is no way out of this spot"
        if self.is_regression or self.passage.is_blocked:
            return "game", "Something that was not here before holds players up"
        if self.is_trap:
            return "unclear", "It may be a rule of the game, such as the wait for a respawn"
        if not self.has_way_out:
            if self.recorded.stuck > max(1, self.recorded.passed) and not self.may_be_a_rule:
                return "game", "Every kind of player gets stuck here"
            if self.is_out_of_distribution:
                return "bot", f"The {player} was in a situation that it has not learned"
            return "unclear", "It is not known whether there is a way out"
        never_passes = self.now.stuck > 2 and not self.now.passed
        is_as_before = self.passage.got_there or self.earlier.stuck
        if never_passes and self.recorded.passed and not is_as_before:
            return "unclear", f"There is a way out, but the {player} never gets past"
        return "bot", f"There is a way out, which the {player} was slow to find or never did"

    def _facts(self) -> Iterator[str]:
        context = self.context
        if self.attempts.got_free:
            yield "other controls got free"
        elif in_vain := self.attempts.seconds_in_vain:
            yield f"{duration(in_vain)} of other controls got nowhere"
        if freed := self.freed_itself:
            yield f"the {context.player} got free in {freed} of {len(self.incidents)} cases"
        yield _visits_in_words(f"in this build the {context.player}", self.now)
        if context.earlier:
            yield _visits_in_words("in the earlier build it", self.earlier)
        if self.is_regression and self.cuts_trips:
            yield "it no longer gets through as it did"
        if placed(context.recorded):
            yield _visits_in_words(f"the {context.reference}", self.recorded)
        yield from self.passage.facts
        if (is_unlike := self.is_out_of_distribution) is not None:
            yield f"it came in states {'unlike' if is_unlike else 'like'} those recorded"


class Stuck(Detector):
    kind = "stuck"
    title = "The {player} gets stuck"
    noun = "players get stuck"
    check = "Nothing traps the player"
    needs = Capability.POSITION
    is_by_level = is_of_path = True
    without_place = ", to judge by its picture"

    def lacks(self, sources: Sources) -> str | None:
        return None if sources.watches_view else super().lacks(sources)

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        for interval in match.stuck:
            # Whatever happens to a player outside the bounds is part of that finding.
            if match.inside[interval.start]:
                yield Incident(match, interval.start, interval.end, interval.place, detail=interval)
        for still in match.still:
            yield Incident(match, still.start, still.end, None, _STILL_VIEW, still)

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """An explorer pushes at every wall, so only a spot with no way out says anything."""
        own = self.group(self.incidents_in(context.now), context)
        if context.exploration:
            own = (one for one in own if one.blame == "game" and (one.is_trap or one.signature))
        return [*others, *own]

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterator[Candidate]:
        found = self._spots(context)
        loners = [spot for spot in found if spot.is_trap and not spot.is_bound_to_place]
        anywhere = id_of_cause(self.kind, _ANYWHERE)
        was_anywhere = any(old.id == anywhere for old in context.earlier_findings)
        if len(loners) >= _MIN_SCATTERED or (loners and was_anywhere):
            yield _scattered(loners, context)
            found = [spot for spot in found if spot not in loners]
        faults = [spot for spot in found if spot.candidate.blame == "game"]
        faults += [spot for spot in found if spot not in faults and _is_by_a_wall(spot, faults)]
        yield from _joined(faults)
        for spot in (spot for spot in found if spot not in faults):
            # A bump that the player got out of is worth a word only if it keeps happening.
            is_habit = spot.matches >= max(2, len(context.now) / 4)
            if is_habit or spot.freed_itself < len(spot.incidents):
                yield spot.candidate
        if still := [one for one in incidents if not one.place]:
            yield _still_view(still, context)

    def triage(self, context: Context, game: ReplaySession) -> Iterator[TriageLog]:
        """Rounds of random attempts to get free, and then a search wherever they all failed."""
        while open_spots := [
            spot.incidents
            for level in context.by_level()
            for spot in self._spots(level)
            if _is_worth_trying(spot) and spot.attempts.is_worth_another(is_rare=spot.matches == 1)
        ]:
            context = replace(context, triage=try_to_escape(open_spots, context.triage, game))
            yield context.triage
        closed = [
            spot.incidents
            for level in context.by_level()
            for spot in self._spots(level)
            if _is_worth_trying(spot) and spot.attempts.is_worth_a_search
        ]
        yield from search_for_escapes(closed, context, game)

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        if replay.spec.watches_view:
            return any(name == VIEW_STUCK for _, name in replay.read_track().events)
        return stays_on_path(original, replay, moment, radius)

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        is_trap = candidate.blame == "game" and candidate.is_trap
        was_obstacle = old.signature == digest_of(_OBSTACLE)
        return (is_trap and was_obstacle) or super().is_new_beside(old, candidate)

    def review(self, old: Finding, context: Context) -> tuple[int, str] | None:
        held = _held_at(old, context.now)
        return (held, "Players are still held up here.") if held else None

    def was_false_alarm(self, old: Finding, context: Context) -> bool:
        is_a_spot = old.radius and old.moment and context.earlier
        return bool(is_a_spot) and not _held_at(old, context.earlier)

    def _spots(self, context: Context) -> list[_Spot]:
        if not (scale := context.scale):
            return []
        located = [one for one in self.incidents_in(context.now) if one.place]
        groups = spots(places_of(located), scale.near)
        return [_Spot([located[number] for number in group], context, scale) for group in groups]


def _is_worth_trying(spot: _Spot) -> bool:
    longest = max(one.until - one.step for one in spot.incidents)
    limit = spot.incidents[0].trajectory.match.spec.max_steps or math.inf
    is_brief = longest < min(spot.scale.steps(_EXPLORERS_SECONDS), limit / 4)
    return not (spot.mostly_frees_itself or (spot.context.exploration and is_brief))


def _is_by_a_wall(spot: _Spot, faults: Sequence[_Spot]) -> bool:
    """A new wall stops players all along it, though that can be shown only at some places."""
    walls = [place for wall in faults if wall.has_way_out for place in wall.places]
    is_new = spot.earlier.passed and not spot.earlier.stuck
    return bool(is_new) and is_near(spot.places, walls, _LINK * spot.scale.near)


def _joined(faults: Sequence[_Spot]) -> Iterator[Candidate]:
    owners = [number for number, spot in enumerate(faults) for _ in spot.places]
    link = _LINK * faults[0].scale.near if faults else 0
    for chain in chains([place for spot in faults for place in spot.places], link):
        parts = [faults[number] for number in sorted({owners[point] for point in chain})]
        whole = replace(parts[0], incidents=[one for spot in parts for one in spot.incidents])
        judged = whole if whole.candidate.blame == "game" else parts[0]
        yield replace(judged.candidate, incidents=whole.incidents)


def _scattered(loners: Sequence[_Spot], context: Context) -> Candidate:
    in_vain = duration(sum(spot.attempts.seconds_in_vain for spot in loners))
    what = f"The {context.player} stopped moving at {count(len(loners), 'different place')}"
    facts = (f"{in_vain} of other controls got nowhere",)
    evidence = Evidence("game", what, facts)
    if recorded := _frozen(context.recorded):
        evidence = Evidence("unclear", f"{what}, as in {count(recorded, 'recorded match')}", facts)
    elif all(spot.may_be_a_rule for spot in loners):
        doubt = "That may be a rule of the game, such as the wait for a respawn"
        evidence = Evidence("unclear", what, facts, (doubt,))
    incidents = [incident for spot in loners for incident in spot.incidents]
    return Candidate(Stuck.kind, incidents, evidence, _ANYWHERE, is_fatal=True)


def _still_view(incidents: Sequence[Incident], context: Context) -> Candidate:
    freed = sum(one.detail.was_freed for one in incidents)
    facts = [
        f"the picture hardly changed while the {context.player} worked the controls, in "
        + count(matches_of(incidents), "match"),
        f"it got going again {freed} of {count(len(incidents), 'time')}",
    ]
    for name, side in ("earlier build", context.earlier), (context.reference, context.recorded):
        if side:
            met = sum(bool(match.still) for match in side)
            facts.append(f"in the {name} that happened in {met} of {count(len(side), 'match')}")
    conclusion = "Without a position, it cannot be told whose fault that is"
    evidence = Evidence("unclear", conclusion, tuple(facts))
    return Candidate(Stuck.kind, incidents, evidence, _STILL_VIEW, is_fatal=True)


def _frozen(matches: Sequence[Trajectory]) -> int:
    return sum(any(one.release != "by itself" for one in match.stuck) for match in matches)


def _held_at(old: Finding, matches: Sequence[Trajectory]) -> int:
    held = ([one.place for one in match.stuck if one.release != "by itself"] for match in matches)
    return sum(is_near(places, old.places, SAME_PLACE * (old.radius or 0)) for places in held)


def _visits_in_words(who: str, visits: Visits) -> str:
    if not any(visits):
        return f"{who} never came here"
    if not visits.stuck:
        return f"{who} passed here {count(visits.passed, 'time')} and never got stuck"
    return f"{who} got stuck on {visits.stuck} of {count(sum(visits), 'visit')}"
