"""Spots where the player got stuck, and whose fault each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.estimates import chance_of_rise
from playmimic.compare.yardstick import Yardstick
from playmimic.core.cache import evenly_spaced
from playmimic.core.spec import Point
from playmimic.core.words import count, duration
from playmimic.findings.findings import OBSTACLE, Blame, Lead
from playmimic.findings.outings import Case, Incident, Outing, matches_of, paths_of, placed
from playmimic.findings.places import Visits, chains, is_near, spots, visits_to, within
from playmimic.findings.retrials import Retried, retried_at
from playmimic.findings.stuck import Spell
from playmimic.findings.trials import Escape
from playmimic.findings.trips import trips_through

ANYWHERE = "anywhere"
SECONDS_TO_GIVE_UP = 60  # of attempts to get free
_FEWEST_SECONDS_IN_VAIN = 8
# Strict, because the spot is tested only after it has stood out from all others.
_BEYOND_CHANCE = 0.001
_LINK = 2.5  # times a spot's radius: the rim of one large trap is one finding
_FEWEST_SCATTERED, _FEWEST_LOST_TRIPS = 3, 10
_SECONDS_BEFORE = 2


class Attempts(NamedTuple):
    """To get free from one spot."""

    made: int
    got_free: int
    seconds_in_vain: float


@dataclass(frozen=True, eq=False)
class Spot:
    """The spells at one place, and all that is known of it."""

    spells: Sequence[tuple[Outing, Spell]]
    case: Case
    yardstick: Yardstick

    @cached_property
    def incidents(self) -> list[Incident]:
        return [Incident(outing, one.start, one.end, one.place) for outing, one in self.spells]

    @cached_property
    def places(self) -> list[Point]:
        return [spell.place for _, spell in self.spells]

    @cached_property
    def now(self) -> Visits:
        return self._visits(self.case.now)

    @cached_property
    def people(self) -> Visits:
        return self._visits(self.case.people)

    @cached_property
    def earlier(self) -> Visits:
        return self._visits(self.case.earlier)

    @property
    def matches_before(self) -> int:
        """Whether or not they were gathered into one finding then."""
        places = ([spell.place for spell in outing.spells] for outing in self.case.any_earlier)
        return sum(is_near(each, self.places, self.yardstick.near) for each in places)

    @cached_property
    def retried(self) -> Retried:
        return retried_at(self.places, self.yardstick.near, self.case.inquiry)

    @cached_property
    def attempts(self) -> Attempts:
        made = self._escapes
        in_vain = sum(one.seconds for one in made if one.result == "held")
        return Attempts(len(made), sum(one.result == "got free" for one in made), in_vain)

    @property
    def misses(self) -> int:
        return sum(one.result == "missed" for one in self._escapes)

    @property
    def freed_itself(self) -> int:
        return sum(spell.release == "by itself" for _, spell in self.spells)

    @property
    def has_way_out(self) -> bool:
        return bool(self.attempts.got_free) or 2 * self.freed_itself >= len(self.spells)

    @property
    def is_trap(self) -> bool:
        return not self.has_way_out and self.attempts.seconds_in_vain >= _FEWEST_SECONDS_IN_VAIN

    @property
    def is_bound_to_place(self) -> bool:
        return matches_of(self.incidents) > 1 and 2 * self.now.stuck >= self.now.passed

    @property
    def may_be_a_rule(self) -> bool:
        """Whether the game may stop players on purpose: at a finish, dead, or out of fuel."""
        near, people = self.yardstick.near, placed(self.case.people)
        ends_here = sum(bool(within(one.path[-1:], self.places, near)) for one in people)
        if 2 * ends_here > len(people) > 1:
            return True
        if self.is_bound_to_place:
            return False
        longest = max((one.seconds for one in self._escapes), default=0)
        waits = [
            (spell.end - spell.start) / self.yardstick.rate
            for outing in (*self.case.now, *self.case.earlier)
            for spell in outing.spells
            if spell.release == "by a respawn"
        ]
        is_short = longest < max([_FEWEST_SECONDS_IN_VAIN, *waits])
        is_for_good = any(spell.release == "never" for _, spell in self.spells)
        return is_short or not is_for_good or self.case.froze_before or bool(_frozen(people))

    @cached_property
    def is_worse(self) -> bool:
        now, before = self.now, self.earlier
        chance = chance_of_rise(now.stuck, sum(now), before.stuck, sum(before))
        return matches_of(self.incidents) > 2 and bool(chance < _BEYOND_CHANCE or self.is_cut)

    @cached_property
    def is_cut(self) -> bool:
        """Whether most trips that went through here in the earlier build are made no more."""
        before, now = evenly_spaced(paths_of(self.case.earlier)), paths_of(self.case.now)
        tree, reach = KDTree(self.places), self.yardstick.very_near
        made, lost = trips_through(
            lambda path: np.asarray(tree.query(path)[0] <= reach), before, now, self.yardstick
        )
        return not self.earlier.stuck and lost >= max(_FEWEST_LOST_TRIPS, made / 2)

    @property
    def was_lost(self) -> bool | None:
        """Whether the player mostly came here through states unlike those of the recordings."""
        before = self.yardstick.steps(_SECONDS_BEFORE)
        worst = [
            np.median(outing.strangeness[max(0, spell.start - before) : spell.start + 1])
            for outing, spell in self.spells
            if outing.strangeness is not None
        ]
        return bool(np.median(worst) > 1) if worst else None

    @cached_property
    def _escapes(self) -> list[Escape]:
        ours = {(outing.file, spell.start) for outing, spell in self.spells}
        return [one for one in self.case.inquiry.escapes if (one.file, one.step) in ours]

    def _visits(self, outings: Sequence[Outing]) -> Visits:
        return visits_to(self.places, self.yardstick.very_near, outings)


def stuck_spots(case: Case) -> list[Spot]:
    if not (yardstick := case.yardstick):
        return []
    # Whatever happens to a player outside the bounds is part of that finding.
    spells = [(o, spell) for o in case.now for spell in o.spells if o.inside[spell.start]]
    groups = spots([spell.place for _, spell in spells], yardstick.near)
    return [Spot([spells[number] for number in group], case, yardstick) for group in groups]


def traps(case: Case, found: Sequence[Spot], *, was_anywhere: bool) -> list[Lead]:
    """`was_anywhere` says that the earlier build could stop a player at any place."""
    loners = [spot for spot in found if spot.is_trap and not spot.is_bound_to_place]
    leads = []
    if len(loners) >= _FEWEST_SCATTERED or (loners and was_anywhere):
        leads.append(_judge_scattered(case, loners))
        found = [spot for spot in found if all(spot is not loner for loner in loners)]
    judged = [(spot, _judge(spot)) for spot in found]
    faults = [pair for pair in judged if pair[1].blame == "game"]
    beside = [pair for pair in judged if pair not in faults and _is_by_a_wall(pair[0], faults)]
    leads += _joined([*faults, *beside])
    for spot, lead in (pair for pair in judged if pair not in beside):
        # A bump that the player got out of is worth a word only if it keeps happening.
        is_habit = matches_of(spot.incidents) >= max(2, len(case.now) / 4)
        if lead.blame != "game" and (is_habit or spot.freed_itself < len(spot.spells)):
            leads.append(lead)
    return leads


def _is_by_a_wall(spot: Spot, faults: Sequence[tuple[Spot, Lead]]) -> bool:
    """A new wall stops players all along it, though that can be shown only at some places."""
    walls = [place for wall, _ in faults if wall.has_way_out for place in wall.places]
    link = _LINK * spot.yardstick.near
    is_new = bool(spot.earlier.passed) and not spot.earlier.stuck
    return bool(walls and is_new and within(np.array(spot.places), walls, link))


def _joined(judged: Sequence[tuple[Spot, Lead]]) -> Iterator[Lead]:
    if not judged:
        return
    link = _LINK * judged[0][0].yardstick.near
    owners = [number for number, (spot, _) in enumerate(judged) for _ in spot.places]
    for chain in chains([place for spot, _ in judged for place in spot.places], link):
        parts = [judged[number] for number in sorted({owners[point] for point in chain})]
        whole = replace(parts[0][0], spells=[each for spot, _ in parts for each in spot.spells])
        lead = _judge(whole)
        yield lead if lead.blame == "game" else replace(parts[0][1], incidents=whole.incidents)


def _judge(spot: Spot) -> Lead:
    blame, conclusion = _blame(spot)
    facts = "; ".join(_facts(spot))
    evidence = f"{conclusion}: {facts}."
    return Lead(
        "stuck",
        spot.incidents,
        blame,
        evidence,
        is_worse_here=spot.is_worse,
        has_way_out=spot.has_way_out,
        is_trap=spot.is_trap,
        struck_before=spot.matches_before,
        variant=OBSTACLE * spot.has_way_out,
        was_disproved=spot.has_way_out and matches_of(spot.incidents) < 2,
    )


def _blame(spot: Spot) -> tuple[Blame, str]:
    player = spot.case.player
    if spot.is_trap and not spot.may_be_a_rule:
        return "game", "There is no way out of this spot"
    if spot.is_worse or spot.retried.is_blocked:
        return "game", "Something that was not here before holds players up"
    if not spot.has_way_out:
        if spot.is_trap:
            return "unclear", "It may be a rule of the game, such as the wait for a respawn"
        if spot.people.stuck > max(1, spot.people.passed) and not spot.may_be_a_rule:
            return "game", "Every kind of player gets stuck here"
        if spot.was_lost:
            return "bot", f"The {player} was out of its depth"
        return "unclear", "It is not known whether there is a way out"
    never_passes = spot.now.stuck > 2 and not spot.now.passed
    if never_passes and spot.people.passed and not (spot.retried.got_there or spot.earlier.stuck):
        return "unclear", f"There is a way out, but the {player} never gets past"
    return "bot", f"There is a way out, which the {player} was slow to find or never did"


def _facts(spot: Spot) -> Iterator[str]:
    case = spot.case
    _, got_free, in_vain = spot.attempts
    if got_free:
        yield "other controls got free"
    elif in_vain:
        yield f"{duration(in_vain)} of other controls got nowhere"
    if spot.freed_itself:
        yield f"the {case.player} got free in {spot.freed_itself} of {len(spot.spells)} cases"
    yield _account(f"in this build the {case.player}", spot.now)
    if case.earlier:
        yield _account("in the earlier build it", spot.earlier)
    if spot.is_worse and spot.is_cut:
        yield "it no longer gets through as it did"
    if placed(case.people):
        yield _account(f"the {case.reference}", spot.people)
    if said := spot.retried.in_words():
        yield said
    if (was_lost := spot.was_lost) is not None:
        yield f"it came in {'states unlike' if was_lost else 'states like'} those recorded"


def _frozen(outings: Sequence[Outing]) -> int:
    return sum(any(spell.release != "by itself" for spell in one.spells) for one in outings)


def _account(who: str, visits: Visits) -> str:
    if not any(visits):
        return f"{who} never came here"
    if not visits.stuck:
        return f"{who} passed here {count(visits.passed, 'time')} and never got stuck"
    return f"{who} got stuck on {visits.stuck} of {count(sum(visits), 'visit')}"


def _judge_scattered(case: Case, loners: Sequence[Spot]) -> Lead:
    incidents = [incident for spot in loners for incident in spot.incidents]
    in_vain = duration(sum(spot.attempts.seconds_in_vain for spot in loners))
    what = (
        f"The {case.player} stopped moving at {count(len(loners), 'different place')}, "
        f"and {in_vain} of other controls got nowhere"
    )
    if recorded := _frozen(case.people):
        evidence = f"{what}, but {count(recorded, 'recorded match')} show the same."
        return Lead("stuck", incidents, "unclear", evidence, ANYWHERE)
    if all(spot.may_be_a_rule for spot in loners):
        evidence = f"{what}, but that may be a rule of the game, such as the wait for a respawn."
        return Lead("stuck", incidents, "unclear", evidence, ANYWHERE)
    return Lead("stuck", incidents, "game", f"{what}.", ANYWHERE)
