"""Where two builds of a game that repeats first behave differently, and how their pictures do."""

import base64
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playmimic.core.arrays import Array, Floats
from playmimic.core.differences import channel_difference
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.findings.analysis import Analysis
from playmimic.findings.detector import Context
from playmimic.findings.effects import as_table
from playmimic.findings.replays import ReplaySession, first_difference
from playmimic.findings.trajectory import FAILURES, Trajectory
from playmimic.findings.triage_log import BuildReplay, Divergence, TriageLog
from playmimic.recordings.match import Match
from playmimic.runner.match import Job
from playmimic.runner.monitors.pictures import read_keyframes

KEYFRAMED_MATCHES = 4  # the first of a run
MAX_PICTURE_CHANGES = 6
_MAX_COMPARED, _MAX_REPLAYED = 8, 2
_VISIBLE, _MIN_SHARE = 12, 0.001  # shades of 255, and pixels


class PictureChange(NamedTuple):
    match: Trajectory  # of the earlier run
    step: int
    share: float  # of the pixels, that differ
    size: float  # the mean difference
    before: Array
    now: Array

    @property
    def differences(self) -> Floats:
        return _differences(self.before, self.now)


def replay_earlier_run(analysis: Analysis, game: ReplaySession) -> Iterator[TriageLog]:
    """Where this run's match took the same actions as the earlier one, it is that replay."""
    log, context = analysis.triage, analysis.context
    if log.build_replays or game.is_real_time or context.exploration or not game.monitoring:
        return
    found, plans = [], list[tuple[Job, Trajectory]]()
    for then, now in _twins(context)[:_MAX_COMPARED]:
        if not game.can_replay(then.match):
            return
        if then.match.step_checksums() == now.match.step_checksums():
            continue
        steps = _steps_alike(then, now)
        divergence = first_difference(then.match, now.match, steps, with_pictures=False)
        if divergence:
            found.append(_replay_of(then, divergence))
        elif steps < len(then.match) and len(plans) < _MAX_REPLAYED:
            job = game.replay_job(then.match, len(then.match) - (then.outcome.ending in FAILURES))
            plans.append((replace(job, monitoring=replace(game.monitoring, keyframes=True)), then))
    for then, again in game.play(
        "Giving the earlier run's actions to this build", [] if found else plans
    ):
        until = len(then.match) - (then.outcome.ending in FAILURES)
        divergence = first_difference(then.match, again, until, with_pictures=False)
        drawn = read_keyframes(again.read_signals()) if again is not None else {}
        changes = _changes(then, drawn, divergence.step if divergence else until + 1)
        kept = {one.step: base64.b64encode(drawn[one.step]).decode() for one in changes}
        found.append(_replay_of(then, divergence).model_copy(update={"keyframes": kept}))
    if found:
        repeats = _repeats(found, context, game)
        yield log.adding(
            "build_replays", *(r.model_copy(update={"repeats": repeats}) for r in found)
        )


def first_divergence(context: Context) -> BuildReplay | None:
    """The soonest, where the game repeats."""
    files = {match.file for match in context.any_earlier}
    replays = (one for one in context.triage.build_replays if one.file in files and one.repeats)
    steps = {one.divergence.step: one for one in reversed([*replays]) if one.divergence}
    return steps[min(steps)] if steps else None


def picture_changes(context: Context) -> list[PictureChange]:
    """At the same seed and step, while both builds were in the same state. The largest first."""
    replays = {one.file: one for one in context.triage.build_replays if one.repeats}
    changes: list[PictureChange] = []
    for then, now in _twins(context)[:KEYFRAMED_MATCHES]:
        drawn = read_keyframes(now.signals())
        if then.outcome.late_steps is not None or not drawn:
            continue
        if then.file in replays and (kept := replays[then.file].keyframes):
            drawn = {step: base64.b64decode(text) for step, text in kept.items()}
            changes += _changes(then, drawn, max(drawn) + 1)
        elif _changes(then, drawn, len(then.match) + 1):
            steps = _steps_alike(then, now)
            divergence = first_difference(then.match, now.match, steps, with_pictures=False)
            changes += _changes(then, drawn, divergence.step if divergence else steps + 1)
    return sorted(changes, key=lambda one: -one.size)[:MAX_PICTURE_CHANGES]


def _twins(context: Context) -> list[tuple[Trajectory, Trajectory]]:
    """The earlier run's match and this one's, for each seed that both played."""
    now = {match.seed: match for match in context.now if match.outcome.was_played_out}
    earlier = (match for match in context.any_earlier if match.outcome.was_played_out)
    return [(then, now[then.seed]) for then in earlier if then.seed in now and len(then.match)]


def _steps_alike(then: Trajectory, now: Trajectory) -> int:
    """For which both players took the same actions."""
    spec = now.match.spec
    differ = channel_difference(then.match.spec.action, spec.action, noun="", we="", they="")
    if differ or not len(now.match):
        return 0
    old, new = (as_table(spec, match.match.read_track().actions) for match in (then, now))
    rows = min(len(old), len(new))
    return int(np.flatnonzero(np.append((old[:rows] != new[:rows]).any(axis=1), True))[0])


def _replay_of(then: Trajectory, divergence: Divergence | None) -> BuildReplay:
    replay = BuildReplay(file=then.file, seed=then.seed, divergence=divergence)
    if not divergence:
        return replay
    last = max(divergence.step - 1, 0)  # that both builds share
    return replay.model_copy(update={"position": then.place_at(last), "level": then.level_at(last)})


def _repeats(found: list[BuildReplay], context: Context, game: ReplaySession) -> bool:
    """A game that differs from its own replay would differ from any other build."""
    steps = {one.seed: one.divergence.step for one in found if one.divergence}
    if not steps:
        return True
    own: Match = next(
        one.match for one in context.now if one.seed == min(steps, key=steps.__getitem__)
    )
    until = min(
        min(steps.values()) + round(game.spec.nominal_rate),
        len(own) - (own.outcome.ending in FAILURES),
    )
    if until < 1:
        return True
    plans = [(game.replay_job(own, until), own)]
    replays = game.play("Making sure that the game repeats", plans)
    differences = [first_difference(own, again, until, with_pictures=False) for _, again in replays]
    return not any(differences)


def _changes(then: Trajectory, drawn: Mapping[int, bytes], until: int) -> list[PictureChange]:
    changes = []
    for step, old in read_keyframes(then.signals()).items():
        if step < until and drawn.get(step, old) != old:
            with suppress(OSError, LimitError, ValueError):
                before, now = (
                    np.array(open_picture(io.BytesIO(d), ("JPEG",))) for d in (old, drawn[step])
                )
                differences = _differences(before, now)
                if (share := float((differences > _VISIBLE).mean())) >= _MIN_SHARE:
                    changes.append(
                        PictureChange(then, step, share, differences.mean(), before, now)
                    )
    return sorted(changes, key=lambda one: -one.size)[:MAX_PICTURE_CHANGES]


def _differences(before: Array, now: Array) -> Floats:
    return np.asarray(np.abs(before.astype(float) - now).max(axis=2))
