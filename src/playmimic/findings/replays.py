"""Playing a recorded match again, and telling where it first differs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.agents.replay import Replayer
from playmimic.compare.paths import DistanceScale, distances_from, without_gaps
from playmimic.core.arrays import Array, Floats
from playmimic.core.differences import channel_difference
from playmimic.core.progress import progress
from playmimic.core.spec import Point, Spec
from playmimic.findings.finding import Moment
from playmimic.findings.motion import StuckRule
from playmimic.findings.places import within
from playmimic.findings.trajectory import Trajectory
from playmimic.findings.triage_log import Divergence, RegressionReplay, RegressionResult
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job
from playmimic.runner.monitors.match import Monitoring
from playmimic.runner.monitors.pictures import PictureStats

_T = TypeVar("_T")
_REGRESSION_REPLAYS = 3  # to each place
_SECONDS_AROUND = 3.0  # from the place, within which whatever stops an older match must lie
_SECONDS_TO_FALL_BEHIND = 1.5


@dataclass(frozen=True)
class ReplaySession:
    """A game that is open for playing matches again. They go to a scratch folder."""

    executor: Executor
    spec: Spec
    scratch: Path
    # Of the playtest that is being triaged:
    player: PlayerFactory | None = None
    max_steps: int | None = None
    stuck_rule: StuckRule | None = None
    is_real_time: bool = False  # Then no match keeps to its old path.
    monitoring: Monitoring | None = None

    def can_replay(self, match: Match) -> bool:
        theirs, ours = match.spec.action, self.spec.action
        return not channel_difference(theirs, ours, noun="control", we="it", they="the game")

    def job(self, match: Match, player: PlayerFactory, max_steps: int | None) -> Job:
        """Starts as that match did."""
        header = Header(
            spec=self.spec, batch=new_batch(), seed=match.seed, level=match.header.level
        )
        return Job(
            header,
            player,
            self.scratch,
            keep_pictures=False,
            max_steps=max_steps,
            monitoring=self.monitoring,
        )

    def replay_job(self, match: Match, until: int, *, needs_pictures: bool = False) -> Job:
        # Drawing is slow, so pictures are compared only where nothing else shows a difference.
        has_numbers = any(channel.role == "numbers" for channel in match.spec.observation)
        keeps = needs_pictures or (not has_numbers and bool(match.picture_checksums()))
        return replace(self.job(match, Replayer(match), until), keep_pictures=keeps)

    def play(
        self, title: str, plans: Sequence[tuple[Job, _T]]
    ) -> Iterator[tuple[_T, Match | None]]:
        """Gives each job's purpose back with its match, which lasts until the next is asked for."""
        if not plans:
            return
        purposes = {job.header.batch: purpose for job, purpose in plans}
        with progress(title) as advance:
            for done, result in enumerate(self.executor.play(job for job, _ in plans), start=1):
                yield purposes[result.job.header.batch], result.match
                result.path.unlink(missing_ok=True)
                advance(done / len(plans))

    def regression_replays(
        self,
        older: Sequence[Trajectory],
        places: Sequence[Point],
        level: str | None,
        scale: DistanceScale,
    ) -> Iterator[RegressionReplay]:
        """An older match that is now stopped at a place shows that the game has changed."""
        plans, beyond = [], scale.steps(_SECONDS_AROUND + _SECONDS_TO_FALL_BEHIND)
        for place in places:
            for step, one in self._first_arrivals(older, place, scale.radius / 2):
                job = self.job(one.match, Replayer(one.match), min(step + beyond, len(one.match)))
                plans.append((job, (one, step, place)))
        for (one, step, place), again in self.play("Playing older matches in this build", plans):
            result = _regression_result(path_of(one.match), path_of(again), step, scale)
            yield RegressionReplay(
                file=one.file, step=step, place=place, level=level, result=result
            )

    def _first_arrivals(
        self, matches: Sequence[Trajectory], place: Point, radius: float
    ) -> list[tuple[int, Trajectory]]:
        """The sooner one got there, the less can have turned it aside before."""
        arrivals = []
        for one in matches:
            stays = within(one.path, [place], radius)
            if stays and one.seed is not None and self.can_replay(one.match):
                nearest = distances_from(place, one.path[stays[0]]).argmin()
                arrivals.append((stays[0].start + int(nearest), one))
        return sorted(arrivals, key=lambda arrival: arrival[0])[:_REGRESSION_REPLAYS]


@contextmanager
def replay_session(
    executor: Executor, spec: Spec, monitoring: Monitoring | None = None
) -> Iterator[ReplaySession]:
    with TemporaryDirectory(prefix="playmimic-replay-") as scratch:
        try:
            yield ReplaySession(executor, spec, Path(scratch), monitoring=monitoring)
        except BaseException:
            executor.close()  # Its workers may still be writing into the folder.
            raise


def path_of(match: Match | None) -> Floats:
    positions = None if match is None else match.read_track().positions
    return np.empty((0, 2)) if positions is None else without_gaps(positions)


def stays_on_path(original: Match, replay: Match, moment: Moment, radius: float) -> bool:
    old, new = (path_of(match)[moment.step : moment.until + 1] for match in (original, replay))
    return len(old) == len(new) > 0 and bool(distances_from((0, 0), old - new).max() <= radius)


def first_difference(
    original: Match, replay: Match | None, until: int, *, with_pictures: bool = True
) -> Divergence | None:
    """Within the first `until` actions, and what followed from them."""
    if replay is None:
        return Divergence(step=0, what="whether the match starts")
    differences = _differences(original, replay, until, with_pictures)
    found = (Divergence(step=step, what=what) for step, what in differences)
    return min(found, key=lambda one: one.step, default=None)


def _differences(
    original: Match, replay: Match, until: int, with_pictures: bool
) -> Iterator[tuple[int, str]]:
    then, now = original.read_track(), replay.read_track()
    lengths = {min(len(track.rewards), until + 1) for track in (then, now)}
    rows = min(lengths)
    arrays: dict[str, tuple[Array | None, Array | None]] = {
        f'the channel "{name}"': (values, now.observations.get(name))
        for name, values in then.observations.items()
    }
    arrays["the position"] = original.read_coordinates(), replay.read_coordinates()
    arrays["the reward"] = then.rewards, now.rewards
    for what, (old, new) in arrays.items():
        if old is not None and new is not None and old.shape[1:] == new.shape[1:] and rows:
            is_same = np.isclose(old[:rows], new[:rows], rtol=0, atol=0, equal_nan=True)
            if len(steps := np.flatnonzero(~is_same.reshape(rows, -1).all(axis=1))):
                yield int(steps[0]), what
    odd_events = set(then.events) ^ set(now.events)
    yield from ((step, "the events") for step, _ in odd_events if step < rows)
    again = replay.picture_checksums()
    for (step, name), checksum in original.picture_checksums().items() if with_pictures else ():
        if step < rows and again.get((step, name), checksum) != checksum:
            yield step, f'the picture "{name}"'
    if with_pictures and not then.observations:  # Most pictures are gone, and these are left.
        (steps, old_stats), (new_steps, new_stats) = (
            PictureStats.read(m.read_signals()) for m in (original, replay)
        )
        both, ours, theirs = np.intersect1d(steps, new_steps, return_indices=True)
        is_same = (old_stats.x[ours] == new_stats.x[theirs]) & (
            old_stats.y[ours] == new_stats.y[theirs]
        )
        yield from ((int(step), "the picture") for step in both[~is_same][:1] if step < rows)
    for name in {*original.spec.text_names} & {*replay.spec.text_names}:
        texts = enumerate(zip(original.texts(name)[:rows], replay.texts(name), strict=False))
        yield from ((step, f'the channel "{name}"') for step, (old, new) in texts if old != new)
    # The last row is missing where the game failed inside that step.
    if len(lengths) > 1:
        yield rows, "whether the match goes on"


def _regression_result(
    then: Floats, now: Floats, step: int, scale: DistanceScale
) -> RegressionResult:
    """From both paths, where the older match had got to the place at `step`."""
    rows = min(len(then), len(now))
    parted = np.flatnonzero((then[:rows] != now[:rows]).any(axis=1))
    if not len(parted) or parted[0] > step + scale.steps(_SECONDS_AROUND):
        return "got there" if rows > step else "parted"
    if parted[0] <= max(step - scale.steps(_SECONDS_AROUND), 1):
        return "parted"
    after = slice(parted[0] - 1, min(rows, parted[0] + scale.steps(_SECONDS_TO_FALL_BEHIND)))
    was, got = (distances_from(path[after][0], path[after])[-1] for path in (then, now))
    return "stopped" if got < was / 2 else "parted"
