"""Between the detectors and the explorer: what its searches showed, and searching again."""

import math
import time
from collections.abc import Iterator

from playmimic.explore.exploration import Probe
from playmimic.explore.explorer import Explorer, Limit
from playmimic.explore.people import RecordedInput
from playmimic.explore.survey import sound_part, survey
from playmimic.findings.detector import Context
from playmimic.findings.replays import ReplaySession
from playmimic.findings.trajectory import Incident
from playmimic.findings.triage_log import ReplayResult
from playmimic.runner.match import step_limit

AS_REPLAY_RESULT: dict[str, ReplayResult] = {"found": "gone", "ran out": "back"}
_SURVEYED_MATCHES, _SURVEYED_STEPS, _MAX_RECORDINGS = 3, 150, 20
_SECONDS_OF_A_REPLAY = 300


def probed(goal: str, context: Context) -> Iterator[tuple[Probe, Incident]]:
    """Each search that ran out of situations, with the end of the match that leads there."""
    if not (exploration := context.exploration):
        return
    matches = {match.file: match for match in context.now}
    for probe in exploration.probes:
        is_it = (probe.goal, probe.result) == (goal, "ran out")
        match = matches.get(exploration.file_of(probe.route) or "")
        if is_it and match and context.level in (None, probe.level):
            last = match.outcome.steps
            yield probe, Incident(match, last, last, probe.position or match.place_at(last))


def explorer_in(game: ReplaySession, context: Context) -> Explorer | None:
    """None where the game does not repeat."""
    matches = [one.match for one in context.now if len(one.match) > 1][:_SURVEYED_MATCHES]
    if game.is_real_time or not (matches and game.can_replay(matches[0])):
        return None
    routes = [sound_part(match, game.spec, _SURVEYED_STEPS) for match in matches]
    paths = [path for match in matches if (path := match.read_coordinates()) is not None]
    grid = context.exploration.grid if context.exploration else None
    setup, _ = survey(game.executor, routes, paths, step_limit(game.spec, game.max_steps), grid)
    recordings = [one.match for one in context.recorded if game.can_replay(one.match)]
    people = RecordedInput(recordings[:_MAX_RECORDINGS], game.spec)
    return Explorer(game.executor, game.spec, setup, people, seed=0) if setup else None


def limit_of_a_replay() -> Limit:
    return Limit(math.inf, time.monotonic() + _SECONDS_OF_A_REPLAY)
