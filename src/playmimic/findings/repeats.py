"""Playing a recorded match again, and telling whether the same came of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.agents.replaying import Replayer
from playmimic.compare.grid import usable_bounds
from playmimic.compare.yardstick import Yardstick, distances_from, strides_of, without_gaps
from playmimic.core.arrays import Floats
from playmimic.core.differences import channel_difference
from playmimic.core.game import VIEW_STUCK
from playmimic.core.spec import Point, Spec
from playmimic.findings.causes import cause_of
from playmimic.findings.divergence import divergence_of
from playmimic.findings.exits import is_inside
from playmimic.findings.findings import Kind
from playmimic.findings.outings import Outing
from playmimic.findings.places import within
from playmimic.findings.released import may_be_the_same
from playmimic.findings.retrials import SECONDS_PAST
from playmimic.findings.trials import Divergence, ReplayResult
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.report.sides import Side
from playmimic.runner.match import Job

_RETRIALS = 3
_LEEWAY = 1e-3  # of a stride: any more, and a replay may pass beside the fault


def job_like(match: Match, spec: Spec, player: PlayerFactory, folder: Path) -> Job:
    header = Header(spec=spec, batch=new_batch(), seed=match.seed, level=match.header.level)
    return Job(header, player, folder, keep_pictures=False)


def replay_job(match: Match, spec: Spec, until: int, folder: Path) -> Job:
    job = job_like(match, spec, Replayer(match), folder)
    # Drawing is slow, so pictures are compared only where nothing else shows a difference.
    has_numbers = any(channel.role == "numbers" for channel in match.spec.observation)
    compares_pictures = not has_numbers and bool(match.picture_checksums())
    return replace(job, max_steps=until, keep_pictures=compares_pictures)


def retrial_job(match: Match, spec: Spec, step: int, yardstick: Yardstick, folder: Path) -> Job:
    until = min(step + yardstick.steps(SECONDS_PAST), len(match))
    return replace(job_like(match, spec, Replayer(match), folder), max_steps=until)


def first_difference(original: Match, again: Match | None, until: int) -> Divergence | None:
    if again is None:
        return Divergence(step=0, what="whether the match starts")
    return divergence_of(original, again, until)


def check_replay(
    original: Match, again: Match | None, kind: Kind, steps: tuple[int, int], radius: float
) -> tuple[ReplayResult, Divergence | None]:
    """What became of the incident in these steps, and where the two matches first differ."""
    first, until = steps
    divergence = first_difference(original, again, until)
    if again is None:
        return "unknown", divergence
    if _is_back(original, again, kind, steps, radius):
        return "back", divergence
    is_failure = kind in ("crash", "hang")
    # The step that failed left no row, and one that another failure takes proves nothing.
    last = first - 1 if is_failure else first
    got_past = len(again) > until or again.outcome.ending not in ("crash", "hang", "bot-error")
    old, new = (path_of(match)[: last + 1] for match in (original, again))
    if len(old):
        leeway = _LEEWAY * strides_of(old).max(initial=0)
        got_there = len(old) == len(new) and distances_from((0, 0), old - new).max() <= leeway
    else:
        got_there = not divergence or divergence.step > last
    return "gone" if got_there and got_past and len(again) >= first else "unknown", divergence


def path_of(match: Match | None) -> Floats:
    positions = None if match is None else match.read_track().positions
    return np.empty((0, 2)) if positions is None else without_gaps(positions)


def first_arrivals(
    witnesses: Side, place: Point, radius: float, spec: Spec
) -> list[tuple[int, Outing, Match]]:
    """Older matches that got there. The sooner, the less can have turned one aside before."""
    arrivals = []
    for outing, one in zip(witnesses.outings, witnesses.played, strict=True):
        stays = within(outing.path, [place], radius)
        if stays and outing.seed is not None and can_replay(one.match, spec):
            step = stays[0].start + int(distances_from(place, outing.path[stays[0]]).argmin())
            arrivals.append((step, outing, one.match))
    return sorted(arrivals, key=lambda arrival: arrival[0])[:_RETRIALS]


def can_replay(match: Match, spec: Spec) -> bool:
    theirs, ours = match.spec.action, spec.action
    return not channel_difference(theirs, ours, noun="control", we="it", they="the game")


def _is_back(
    original: Match, again: Match, kind: Kind, steps: tuple[int, int], radius: float
) -> bool:
    if kind in ("crash", "hang"):
        then, now = original.outcome, again.outcome
        if now.ending != kind:
            return False
        cause = cause_of(now)
        return cause_of(then) in (cause, *cause.shifted) or may_be_the_same(then, now)
    if kind == "stuck" and again.spec.watches_view:
        return any(name == VIEW_STUCK for _, name in again.read_track().events)
    old, new = (path_of(match)[steps[0] : steps[1] + 1] for match in (original, again))
    if len(old) != len(new) or not len(new):
        return False
    has_left = not is_inside(new, usable_bounds(again.spec.bounds)).all()
    is_there = bool((distances_from((0, 0), old - new) <= radius).all())
    if kind == "out-of-bounds":
        return has_left and distances_from(old[0], new)[0] <= radius
    return is_there
