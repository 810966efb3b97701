"""Going back to where a player was stuck, to try other controls than it used."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from playmimic.agents.players import Person, PlayerFactory
from playmimic.agents.replay import EscapePlayer, Replayer, TakeoverTrigger
from playmimic.compare.paths import DistanceScale
from playmimic.core.arrays import Floats
from playmimic.core.progress import progress
from playmimic.explore.archive import Archive
from playmimic.explore.explorer import Explorer, Limit, SetupError
from playmimic.explore.routes import Route
from playmimic.explore.traps import begin_at
from playmimic.findings.detector import Context
from playmimic.findings.motion import StuckRule, release_of
from playmimic.findings.replays import ReplaySession, path_of
from playmimic.findings.searches import explorer_in
from playmimic.findings.trajectory import Incident
from playmimic.findings.triage_log import Escape, TriageLog
from playmimic.runner.match import Job

_SECONDS_TO_GIVE_UP, _SECONDS_OF_AN_ATTEMPT, _SECONDS_OF_A_SEARCH = 60, 20, 20
_MAX_ATTEMPTS, _MAX_MISSES = 8, 5


class Attempts(NamedTuple):
    """To get free of one spot."""

    made: int
    missed: int
    got_free: bool
    seconds_in_vain: float
    longest: float
    was_searched: bool

    @classmethod
    def at(cls, incidents: Sequence[Incident], log: TriageLog) -> Self:
        ours = {(incident.trajectory.file, incident.step) for incident in incidents}
        made = [one for one in log.escapes if (one.file, one.step) in ours]
        return cls(
            made=len(made),
            missed=sum(one.result == "missed" for one in made),
            got_free=any(one.result == "got free" for one in made),
            seconds_in_vain=sum(one.seconds for one in made if one.result == "held"),
            longest=max((one.seconds for one in made if not one.is_search), default=0),
            was_searched=any(one.is_search for one in made),
        )

    @property
    def is_worth_a_search(self) -> bool:
        """Only in a game that repeats was no attempt missed."""
        return self.seconds_in_vain > 0 and not (self.got_free or self.missed or self.was_searched)

    def is_worth_another(self, *, is_rare: bool) -> bool:
        if self.got_free or self.seconds_in_vain >= _SECONDS_TO_GIVE_UP:
            return False
        # A spot that the player met once is not met again by playing on and hoping.
        return self.made < _MAX_ATTEMPTS and self.missed < (1 if is_rare else _MAX_MISSES)


def try_to_escape(
    spots: Sequence[Sequence[Incident]], log: TriageLog, game: ReplaySession
) -> TriageLog:
    """One more attempt at each spot."""
    rule = game.stuck_rule
    assert rule
    attempts = [Attempts.at(incidents, log) for incidents in spots]
    plans = [_plan(*each, rule, game) for each in zip(spots, attempts, strict=True)]
    title = f"Trying to get free where it was stuck, round {max(attempts).made + 1}"
    escapes = [_result(*plan, path_of(match), rule) for plan, match in game.play(title, plans)]
    return log.adding("escapes", *escapes)


def search_for_escapes(
    spots: Sequence[Sequence[Incident]], context: Context, game: ReplaySession
) -> Iterator[TriageLog]:
    """A way out may need a sequence, which random controls would hardly come upon."""
    if not (spots and game.stuck_rule and (explorer := explorer_in(game, context))):
        return
    log, scale = context.triage, game.stuck_rule.scale
    explorer.setup = replace(explorer.setup, teleport=scale.teleport)
    with progress("Searching for a way out where it was stuck") as advance, suppress(SetupError):
        for done, incidents in enumerate(spots, start=1):
            incident = min(incidents, key=lambda one: one.step)
            yield (log := log.adding("escapes", _search(incident, explorer, scale)))
            advance(done / len(spots))


def _search(incident: Incident, explorer: Explorer, scale: DistanceScale) -> Escape:
    match, region, effort = incident.trajectory, Archive(is_fine=True), explorer.determined_effort
    settled = min(incident.step + scale.steps(1), incident.until)
    limit, origin = Limit(math.inf, time.monotonic() + _SECONDS_OF_A_SEARCH), match.path[settled]

    def is_free() -> bool:
        places = (entry.find.position for entry in region.entries.values())
        return any(math.dist(place[:2], origin) > scale.radius for place in places if place)

    begin_at(explorer, region, Route.of(match.match, explorer.spec).cut(0, settled), limit)
    explorer.search(region, limit, lambda: is_free() or region.has_run_out(effort))
    return Escape(
        file=match.file,
        step=incident.step,
        result="got free" if is_free() else "held",
        seconds=region.effort / scale.rate,
        is_search=True,
    )


def _plan(
    incidents: Sequence[Incident], attempts: Attempts, rule: StuckRule, game: ReplaySession
) -> tuple[Job, tuple[Incident, TakeoverTrigger]]:
    # A long interval leaves the most time for trying.
    longest = sorted(incidents, key=lambda one: one.step - one.until)[:3]
    incident, scale = longest[attempts.made % len(longest)], rule.scale
    assert incident.place
    match, settled = incident.trajectory.match, min(scale.steps(1), rule.limits.steps // 2)
    first: PlayerFactory = Replayer(match)
    trigger = TakeoverTrigger(
        incident.place, scale.radius, stay=0, earliest=incident.step + settled
    )
    if attempts.missed and game.player and not isinstance(game.player, Person):
        # The game does not repeat, so the player has to get itself stuck anew.
        first, trigger = (
            game.player,
            TakeoverTrigger(incident.place, scale.radius, rule.limits.steps),
        )
    escaper = EscapePlayer(first, trigger, scale.steps(_SECONDS_OF_AN_ATTEMPT), attempts.made)
    return game.job(match, escaper, game.max_steps), (incident, trigger)


def _result(incident: Incident, trigger: TakeoverTrigger, path: Floats, rule: StuckRule) -> Escape:
    file, step, then = incident.trajectory.file, incident.step, incident.trajectory.path
    taken_at = trigger.first_step(path)
    # Near the spot is not in it: a game that does not repeat may have brought it there free.
    if taken_at is None or (trigger.earliest and not _is_same(then, path, taken_at)):
        return Escape(file=file, step=step, result="missed")
    release, steps = release_of(path[taken_at:], rule.scale)
    if release == "by itself":
        return Escape(file=file, step=step, result="got free")
    return Escape(file=file, step=step, result="held", seconds=steps / rule.scale.rate)


def _is_same(then: Floats, now: Floats, step: int) -> bool:
    return step < len(then) and bool(np.allclose(then[step], now[step], rtol=1e-6, atol=0))
