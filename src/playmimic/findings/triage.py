"""After a playtest's matches: going back into the game to learn whose fault each finding is."""

from collections.abc import Iterator
from dataclasses import replace

from playmimic.compare.paths import distances_from, strides_of
from playmimic.findings.analysis import Analysis
from playmimic.findings.builds import replay_earlier_run
from playmimic.findings.detector import Detector
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Moment
from playmimic.findings.replays import ReplaySession, first_difference, path_of
from playmimic.findings.trajectory import FAILURES
from playmimic.findings.triage_log import (
    Divergence,
    Recheck,
    RegressionReplay,
    Replay,
    ReplayResult,
    TriageLog,
)
from playmimic.recordings.match import Match

_MAX_REPLAYED = 12
_LEEWAY = 1e-3  # of a stride: any more, and a replay may pass beside the fault


def triage(analysis: Analysis, game: ReplaySession) -> Analysis:
    """Each result is saved as it comes, and nothing that is saved is tried again."""
    game = replace(
        game,
        max_steps=analysis.plan.max_steps,
        stuck_rule=analysis.matches.rule,
        is_real_time=any(one.outcome.late_steps is not None for one in analysis.context.now),
    )
    for stage in _detectors_own, _regression_replays, _replays, _rechecks, replay_earlier_run:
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
    if context.scale and not (log.regression_replays or game.is_real_time or context.exploration):
        doubts = [c for c in analysis.candidates if c.blame != "game" and c.needs_regression_replay]
        replays: list[RegressionReplay] = []
        for there in context.by_level():
            places = [one.place for one in doubts if one.place and there.level in (None, one.level)]
            # The recordings may be older than a change that the earlier build already had.
            older = there.any_earlier or there.recorded
            replays += game.regression_replays(older, places, there.level, context.scale)
        if replays:
            yield log.adding("regression_replays", *replays)


def _replays(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    log, scale, plans = analysis.triage, analysis.context.scale, []
    is_searched = bool(analysis.exploration and analysis.exploration.way_back != "none")
    done = {(one.file, one.step, one.subject) for one in log.replays}
    for candidate in analysis.candidates[:_MAX_REPLAYED]:
        detector, typical = DETECTORS[candidate.kind], candidate.typical
        others = (one for one in candidate.incidents if one.trajectory is not typical.trajectory)
        chosen = [typical, *sorted(others, key=lambda one: one.until)]
        most = None if candidate.blame == "game" and not is_searched else 1
        for incident in chosen[: detector.max_replays][:most]:
            match, moment = incident.trajectory.match, Moment.of(incident)
            if (moment.file, moment.step, candidate.subject) not in done:
                job = game.replay_job(match, moment.until, needs_pictures=detector.reads_pictures)
                job = replace(job, needs_fresh_process=is_searched)
                plans.append((job, (candidate, match, moment)))
    for (candidate, match, moment), again in game.play("Replaying the findings", plans):
        detector = DETECTORS[candidate.kind]
        result, parted = check_replay(detector, match, again, moment, scale.radius if scale else 0)
        is_back = result == "back"
        replay = Replay(
            file=moment.file,
            step=moment.step,
            subject=candidate.subject,
            reproduced=is_back,
            divergence=parted,
        )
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
        is_open &= old.kind not in context.unchecked
        match = matches.get(moment.file) if moment and is_open else None
        if moment and match is not None and game.can_replay(match):
            job = game.replay_job(match, moment.until, needs_pictures=detector.reads_pictures)
            plans.append((job, (old, match, moment)))
    for (old, match, moment), again in game.play("Replaying the earlier findings", plans):
        result, _ = check_replay(DETECTORS[old.kind], match, again, moment, (old.radius or 0) / 2)
        yield (log := log.adding("rechecks", Recheck(id=old.id, result=result)))
