"""Playing a recorded match again, and telling whether the same came of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from playmimic.analysis.divergence import divergence_of
from playmimic.analysis.exits import is_inside
from playmimic.analysis.failures import signature_of
from playmimic.analysis.findings import Kind
from playmimic.analysis.grid import usable_bounds
from playmimic.analysis.yardstick import distances_from, without_gaps
from playmimic.core.game import VIEW_STUCK
from playmimic.core.spec import Spec
from playmimic.players.choice import PlayerChoice
from playmimic.players.replaying import Replayer
from playmimic.recordings.inquiry import Divergence
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.running.match import Job


def job_like(match: Match, spec: Spec, player: PlayerChoice, folder: Path) -> Job:
    header = Header(spec=spec, batch=new_batch(), seed=match.seed, level=match.header.level)
    return Job(header, player, folder, keep_pictures=False)


def replay_job(match: Match, spec: Spec, until: int, folder: Path) -> Job:
    job = job_like(match, spec, Replayer(match), folder)
    # Drawing is slow, so pictures are compared only where nothing else shows a difference.
    has_numbers = any(channel.role == "numbers" for channel in match.spec.observation)
    compares_pictures = not has_numbers and bool(match.picture_checksums())
    return replace(job, max_steps=until, keep_pictures=compares_pictures)


def first_difference(original: Match, again: Match | None, until: int) -> Divergence | None:
    if again is None:
        return Divergence(step=0, what="whether the match starts")
    return divergence_of(original, again, until)


def check_replay(
    original: Match, again: Match | None, kind: Kind, steps: tuple[int, int], radius: float
) -> tuple[bool, Divergence | None]:
    """Whether the incident in these steps came back, and where the two matches first differ."""
    first, until = steps
    divergence = first_difference(original, again, until)
    if again is None:
        return False, divergence
    if kind in ("crash", "hang"):
        then, now = original.outcome, again.outcome
        return now.ending == kind and signature_of(now) == signature_of(then), divergence
    if kind == "stuck" and again.spec.watches_view:
        return any(name == VIEW_STUCK for _, name in again.read_track().events), divergence
    old, new = (
        np.empty((0, 2)) if rows is None else without_gaps(rows)[first : until + 1]
        for rows in (match.read_track().positions for match in (original, again))
    )
    if len(old) != len(new) or not len(new):
        return False, divergence
    has_left = not is_inside(new, usable_bounds(again.spec.bounds)).all()
    is_there = bool((distances_from((0, 0), old - new) <= radius).all())
    return is_there and (has_left or kind != "out-of-bounds"), divergence
