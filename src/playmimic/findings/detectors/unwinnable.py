"""`unwinnable`: a level that was won before, and that a search which has run out cannot win."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from playmimic.core.capabilities import Capability
from playmimic.core.words import count, level_in_words
from playmimic.explore.exploration import Probe
from playmimic.explore.routes import Route
from playmimic.explore.wins import goals_of, search_for_win
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.detectors.trap import Trap
from playmimic.findings.detectors.unreached import Unreached
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment
from playmimic.findings.places import is_near
from playmimic.findings.replays import ReplaySession, first_difference
from playmimic.findings.searches import AS_REPLAY_RESULT, explorer_in, limit_of_a_replay, probed
from playmimic.findings.trajectory import Incident, Trajectory
from playmimic.findings.triage_log import ReplayResult
from playmimic.recordings.match import Match


class Unwinnable(Detector):
    """An incident's signature is its level, and its detail the search."""

    kind = "unwinnable"
    title = "The game cannot be won: progress stops"
    noun = "the game cannot be won, and progress stops"
    check = "Every level that was won can still be won"
    needs = Capability.REPEAT
    needs_search, is_shrunk, keeps_to_its_place = True, False, False

    def lacks(self, sources: Sources) -> str | None:
        older = "a win or a change of level, in --reference or --against"
        return super().lacks(sources) or (None if sources.has_older_progress else older)

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """No one match shows it."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """Where a crash or a hang bars the way, that is the finding."""
        failures = [place for one in others if one.cause for place in one.places]
        reach = 2 * context.scale.near if context.scale else 0
        incidents = [
            replace(one, signature=f"in {probe.level}", detail=probe)
            for probe, one in probed("win", context)
            if not (one.place and is_near([one.place], failures, reach))
        ]
        return [*others, *self.group(incidents, context)]

    def blame(self, incidents: Sequence[Incident], context: Context) -> Evidence:
        probe: Probe = incidents[0].detail
        goal = f"got to {level_in_words(probe.wanted)}" if probe.wanted else "won"
        facts = (
            f"the {context.reference} or the earlier build {goal}, and their input no longer does",
            f"a search of {count(probe.steps, 'step')} ran out of new situations",
        )
        seeds = ", ".join(str(one.trajectory.seed) for one in incidents)
        is_by_seed = bool(context.exploration and context.exploration.won)
        where = f" with the seed{'s' * (len(incidents) > 1)} {seeds}" * is_by_seed
        return Evidence("game", f"No way leads on from here{where}", facts)

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        return not first_difference(original, replay, moment.until, with_pictures=False)

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str]:
        known, seed = context(), (finding.moment and finding.moment.seed) or 0
        older = [m.match for m in (*known.recorded, *known.any_earlier) if game.can_replay(m.match)]
        goals = goals_of([(match, Route.of(match, game.spec, seed)) for match in older])
        goal = next((goal for goal in goals if goal.route.seed == seed), None)
        if not (goal and (explorer := explorer_in(game, known))):
            return "unknown", "that needs the match that won before, and a game that repeats"
        probe = search_for_win(explorer, goal, limit_of_a_replay(), ())
        why = {
            "found": f"a search got through with the seed {seed}",
            "ran out": f"a search of {count(probe.steps, 'step')} ran out of new situations",
            "unsettled": "the search for a win ran out of time",
        }
        return AS_REPLAY_RESULT.get(probe.result, "unknown"), why[probe.result]

    def review(self, old: Finding, context: Context) -> tuple[int, str] | None:
        if {*old.seeds} <= {match.seed for match in context.now if match.outcome.won}:
            return 0, "This build was won, with the seeds that the earlier one could not be."
        return 1, "It was in the earlier build, and this search found no win there either."

    def explains(self, own: Finding, other: Finding) -> bool:
        """What lies behind the stop is unreached, and what lies before it may be a dead end."""
        if not (own.moment and own.position):
            return False
        is_around = other.kind == Trap.kind and other.is_at([own.position], own.level)
        return other.kind == Unreached.kind or is_around
