"""After a playtest's matches: going back into the game to learn whose fault each finding is."""

from collections.abc import Iterator
from dataclasses import replace

from playmimic.agents.players import PlayerFactory
from playmimic.compare.paths import distances_from, strides_of
from playmimic.core.spec import Spec
from playmimic.findings.analysis import Analysis
from playmimic.findings.detector import Detector
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Moment
from playmimic.findings.replays import ReplaySession, first_difference, path_of, replay_session
from playmimic.findings.trajectory import FAILURES
from playmimic.findings.triage_log import Divergence, Recheck, Replay, ReplayResult, TriageLog
from playmimic.recordings.match import Match
from playmimic.runner.executor import Executor

_MAX_REPLAYED = 12
_LEEWAY = 1e-3  # of a stride: any more, and a replay may pass beside the fault


def triage(analysis: Analysis, executor: Executor, spec: Spec, player: PlayerFactory) -> Analysis:
    """Each result is saved as it comes, and nothing that is saved is tried again."""
    with replay_session(executor, spec) as game:
        game = replace(
            game,
            player=player,
            max_steps=analysis.plan.max_steps,
            stuck_rule=analysis.matches.rule,
            is_real_time=any(one.outcome.late_steps is not None for one in analysis.context.now),
        )
        for stage in _detectors_own, _regression_replays, _replays, _rechecks:
            for log in stage(analysis, game):
                log.save(analysis.run)
                analysis = analysis.knowing(log)
    return analysis


def check_replay(
    detector: Detector, original: Match, replay: Match | None, moment: Moment, radius: float
) -> tuple[ReplayResult, Divergence | None]:
    """What became of the incident at that moment, and where the two matches first differ."""
    divergence = first_difference(original, replay, moment.until)
    if replay is None:
        return "unknown", divergence
    if detector.is_back(original, replay, moment, radius):
        return "back", divergence
    # The step that failed left no row, and one that another failure takes proves nothing.
    last = moment.step - detector.ends_match
    got_past = len(replay) > moment.until or replay.outcome.ending not in (*FAILURES, "bot-error")
    old, new = (path_of(match)[: last + 1] for match in (original, replay))
    if len(old):
        leeway = _LEEWAY * strides_of(old).max(initial=0)
        got_there = len(old) == len(new) and distances_from((0, 0), old - new).max() <= leeway
    else:
        got_there = not divergence or divergence.step > last
    is_gone = got_there and got_past and len(replay) >= moment.step
    return "gone" if is_gone else "unknown", divergence


def _detectors_own(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    context = analysis.context
    for detector in DETECTORS.values():
        for log in detector.triage(context, game):
            context = replace(context, triage=log)
            yield log


def _regression_replays(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    context, log = analysis.context, analysis.triage
    if context.scale and not (log.regression_replays or game.is_real_time):
        doubts = (one for one in analysis.candidates if one.blame != "game")
        places = [one.place for one in doubts if one.needs_regression_replay and one.place]
        # The recordings may be older than a change that the earlier build already had.
        older = context.any_earlier or context.recorded
        if replays := list(game.regression_replays(older, places, context.scale)):
            yield log.adding("regression_replays", *replays)


def _replays(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    log, scale, plans = analysis.triage, analysis.context.scale, []
    done = {(one.file, one.step) for one in log.replays}
    for candidate in analysis.candidates[:_MAX_REPLAYED]:
        detector, typical = DETECTORS[candidate.kind], candidate.typical
        others = (one for one in candidate.incidents if one.trajectory is not typical.trajectory)
        chosen = [typical, *sorted(others, key=lambda one: one.until)]
        for incident in chosen[: detector.max_replays if candidate.blame == "game" else 1]:
            match, moment = incident.trajectory.match, Moment.of(incident)
            if (moment.file, moment.step) not in done:
                job = game.replay_job(match, moment.until, needs_pictures=detector.reads_pictures)
                plans.append((job, (detector, match, moment)))
    for (detector, match, moment), again in game.play("Replaying the findings", plans):
        result, parted = check_replay(detector, match, again, moment, scale.radius if scale else 0)
        is_back = result == "back"
        replay = Replay(file=moment.file, step=moment.step, reproduced=is_back, divergence=parted)
        yield (log := log.adding("replays", replay))


def _rechecks(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    """A fault of the earlier build that no match met may be gone, or only missed."""
    context, log, plans = analysis.context, analysis.triage, []
    matches = {one.file: one.match for one in context.any_earlier}
    settled = {one.id for one in analysis.findings if one.matches} | {
        one.id for one in log.rechecks
    }
    for old in () if game.is_real_time else context.earlier_findings:
        detector, moment = DETECTORS[old.kind], old.moment
        is_open = old.id not in settled and old.blame == "game" and detector.is_per_match
        match = matches.get(moment.file) if moment and is_open else None
        if moment and match is not None and game.can_replay(match):
            job = game.replay_job(match, moment.until, needs_pictures=detector.reads_pictures)
            plans.append((job, (old, match, moment)))
    for (old, match, moment), again in game.play("Replaying the earlier findings", plans):
        result, _ = check_replay(DETECTORS[old.kind], match, again, moment, (old.radius or 0) / 2)
        yield (log := log.adding("rechecks", Recheck(id=old.id, result=result)))
