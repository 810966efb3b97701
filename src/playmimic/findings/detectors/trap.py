"""`trap`: a region that players can enter, and where the match goes on with no way out."""

from collections.abc import Callable, Iterator, Sequence

from playmimic.core.capabilities import Capability
from playmimic.core.words import count
from playmimic.explore.exploration import Probe
from playmimic.explore.lock_ups import probe_lock_up
from playmimic.explore.traps import retry_trap
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.detectors import lock_up
from playmimic.findings.detectors.stuck import Stuck
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment
from playmimic.findings.places import is_near, within
from playmimic.findings.replays import ReplaySession, stays_on_path
from playmimic.findings.searches import AS_REPLAY_RESULT, explorer_in, limit_of_a_replay, probed
from playmimic.findings.trajectory import Incident, Trajectory, placed
from playmimic.findings.triage_log import ReplayResult
from playmimic.recordings.match import Match

_SMALL = 0.25  # of all places
_LINK = 2.5  # times a spot's radius: the rim of one large snag is one finding


class Trap(Detector):
    kind = "trap"
    title = "Players are trapped"
    noun = "a trap"
    check = "No trap or lock-up holds the player"
    needs = Capability.POSITION | Capability.REPEAT
    needs_search = is_by_level = True
    is_shrunk, min_to_split = False, None

    def title_of(self, finding: Finding, player: str) -> str:
        return lock_up.TITLE if lock_up.is_one(finding) else self.title

    def noun_of(self, finding: Finding) -> str:
        return lock_up.NOUN if lock_up.is_one(finding) else self.noun

    def lacks(self, sources: Sources) -> str | None:
        """Without a position, it looks for lock-ups."""
        can_see = sources.is_by_pictures and Capability.REPEAT in sources.capabilities
        return None if can_see else super().lacks(sources)

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """No one match shows it."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """One who is stuck in a trap has found the trap, unless it is known as a stuck spot."""
        found, near = [*others], context.scale.near if context.scale else 0
        for probe, incident in sorted(probed("escape", context), key=lambda each: each[1].step):
            reach = near * (_LINK if len(probe.outline) == 1 else 0.5)
            there = [
                one
                for one in found
                if one.kind in (Stuck.kind, self.kind) and one.level == probe.level
                if is_near(one.places, probe.outline, reach)
            ]
            known = context.open_findings(Stuck.kind)
            was_known = any(old.is_at(probe.outline, probe.level) for old in known)
            if not (any(one.kind == self.kind for one in there) or (there and was_known)):
                trap = Candidate(
                    self.kind,
                    [incident],
                    _evidence(probe, context),
                    outline=probe.outline,
                    details={"situations": probe.situations, "steps_searched": probe.steps},
                    is_fatal=True,
                )
                found = [*(one for one in found if one not in there), trap]
        return [*found, *lock_up.candidates(self.kind, context)]

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        if moment.signature:  # A lock-up, whose probe has played it twice already.
            return len(replay) >= len(original)
        return stays_on_path(original, replay, moment, radius)

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str]:
        known, file = context(), finding.moment and finding.moment.file
        goal = "respond" if lock_up.is_one(finding) else "escape"
        trap = next(probe for probe, one in probed(goal, known) if one.trajectory.file == file)
        if not (explorer := explorer_in(game, known)):
            return "unknown", "the game no longer repeats by its seed"
        if lock_up.is_one(finding):
            probe = probe_lock_up(explorer, trap.route, seeks_its_cause=False)
            return AS_REPLAY_RESULT.get(probe.result, "unknown"), lock_up.RESULTS[probe.result]
        probe = retry_trap(explorer, trap, limit_of_a_replay())
        why = {
            "found": "from where the input now leads, a search found a way on",
            "ran out": f"a search of {count(probe.steps, 'step')} found no way out",
            "unsettled": "the search for a way out ran out of time",
        }
        return AS_REPLAY_RESULT.get(probe.result, "unknown"), why[probe.result]

    def review(self, old: Finding, context: Context) -> tuple[int, str] | None:
        if lock_up.is_one(old) and lock_up.is_gone(old, context):
            return 0, "After the input that locked it up, the game now responds."
        exploration = context.exploration
        for probe in exploration.probes if exploration else ():
            is_it = probe.goal == "escape" and old.is_at(probe.outline, probe.level)
            is_sure = probe.was_replayed or (exploration and exploration.has_run_out)
            if is_it and probe.result == "found" and is_sure:
                return 0, "The input that led into it now leaves a way on."
        return 1, "It was in the earlier build, and this search did not settle whether it still is."


def _evidence(probe: Probe, context: Context) -> Evidence:
    assert context.exploration and context.scale
    facts = (
        f"a search of {count(probe.steps, 'step')} from there found no way back, no win and no "
        f"ending, in {count(probe.situations, 'situation')}",
    )
    recorded = placed(context.recorded)
    ends = (one.path[-1:] for one in recorded)
    ends_here = sum(bool(within(end, probe.outline, context.scale.very_near)) for end in ends)
    if 2 * ends_here > len(recorded):
        doubt = f"The {context.reference} mostly end here, so the game may mean it"
        return Evidence("unclear", doubt, facts)
    if probe.share > _SMALL and not context.exploration.won:
        doubt = "No win is known, so this may be a part of the game that the search cannot solve"
        return Evidence("unclear", doubt, facts)
    return Evidence("game", "Players can get in here, and not out", facts)
