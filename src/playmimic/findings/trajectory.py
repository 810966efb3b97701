"""A match as the detectors see it, and the incidents that they find in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.paths import as_point
from playmimic.core.arrays import Bools, Floats
from playmimic.core.cache import LazyMap
from playmimic.core.game import HEIGHT
from playmimic.core.spec import Point
from playmimic.findings.motion import StillInterval, StuckInterval
from playmimic.findings.places import spots, within
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Outcome
from playmimic.recordings.signals import Signals

FAILURES = "crash", "hang"
"""The endings of a match whose last step the game never finished."""

ELSEWHERE = 1e9
"""Both coordinates of a player who is in another level, and so near nothing in this one."""


class Stay(NamedTuple):
    """The steps from entering a level to leaving it."""

    level: str
    steps: range


class Outcomes(NamedTuple):
    """What came with each step's observation."""

    rewards: Floats
    events: Sequence[tuple[int, str]]  # step and name


class Rows(NamedTuple):
    """One for each step up to the last known position, and none without positions."""

    path: Floats  # with its gaps filled in
    inside: Bools  # the bounds
    is_given: Bools  # The game gave this position.
    ood_scores: Floats | None = None  # over 1 where no recording is like it


@dataclass(frozen=True, eq=False, slots=True)
class Trajectory:
    match: Match
    rows: Callable[[], Rows]  # Those of a long run do not fit in memory.
    share_placed: float  # of its steps, that have a position
    stuck: Sequence[StuckInterval] = ()
    still: Sequence[StillInterval] = ()
    stays: Sequence[Stay] = ()  # none where the game names no level
    signals: Callable[[], Signals] = lambda: Signals({}, range(0))
    outcomes: Callable[[], Outcomes] = lambda: Outcomes(np.empty(0), ())
    incidents: dict[str, list["Incident"]] = field(default_factory=dict)  # by kind, once scanned

    @property
    def file(self) -> str:
        return self.match.path.name

    @property
    def seed(self) -> int | None:
        return self.match.seed

    @property
    def outcome(self) -> Outcome:
        return self.match.outcome

    @property
    def path(self) -> Floats:
        return self.rows().path

    @property
    def inside(self) -> Bools:
        return self.rows().inside

    @property
    def ran_its_course(self) -> bool:
        """No fault ended it, so it had its chance to meet any."""
        is_trapped = any(interval.release == "never" for interval in self.stuck)
        return self.outcome.ending == "finished" and not is_trapped

    @property
    def exits(self) -> list[int]:
        """The last step inside the bounds, for each time that the player left them."""
        path, inside, *_ = self.rows()
        return list(np.flatnonzero(inside[:-1] & ~inside[1:] & (path[1:, 0] != ELSEWHERE)).tolist())

    def level_at(self, step: int) -> str | None:
        """A step that the game never finished is in the level of the one before."""
        return next((stay.level for stay in reversed(self.stays) if stay.steps.start <= step), None)

    def is_in(self, level: str | None, steps: int) -> Bools:
        """For so many steps from the first. All are in the level None."""
        flags = np.full(steps, level is None)
        for stay in (stay for stay in self.stays if stay.level == level):
            flags[stay.steps.start : stay.steps.stop] = True
        return flags

    def in_level(self, level: str) -> "Trajectory":
        """With the same steps, of which those in other levels are spent `ELSEWHERE`."""

        def rows() -> Rows:
            path, inside, is_given, scores = self.rows()
            is_here = self.is_in(level, len(path))
            path = np.where(is_here[:, None], path, ELSEWHERE)
            return Rows(path, inside & is_here, is_given & is_here, scores)

        return replace(
            self,
            rows=rows,
            stuck=[one for one in self.stuck if self.level_at(one.start) == level],
            still=[one for one in self.still if self.level_at(one.start) == level],
            incidents={},
        )

    def height_at(self, step: int) -> float | None:
        heights = self.signals().numbers(HEIGHT)
        return next((heights[row] for row in range(step, -1, -1) if row in heights), None)

    def place_at(self, step: int) -> Point | None:
        """The player's last position inside the map, up to that step."""
        path, inside = self.path[: step + 1], self.inside[: step + 1]
        if self.stays and (is_here := inside & self.is_in(self.level_at(step), len(path))).any():
            inside = is_here
        rows = path[inside] if inside.any() else path
        return as_point(rows[-1]) if len(rows) else None


@dataclass(frozen=True)
class Incident:
    """One time that something went wrong."""

    trajectory: Trajectory
    step: int
    until: int  # the step by which it was plain
    place: Point | None
    signature: str | None = None  # what names its cause, where its place does not
    detail: Any = field(default=None, compare=False)  # for its own detector

    @property
    def level(self) -> str | None:
        return self.trajectory.level_at(self.step)


class Visits(NamedTuple):
    passed: int  # times that a player came by and went on
    stuck: int


def visits_to(points: Sequence[Point], radius: float, matches: Sequence[Trajectory]) -> Visits:
    passed = stuck = 0
    tree = KDTree(points)
    for match in placed(matches):
        stays = within(match.path, tree, radius)
        held = [one for one in match.stuck if any(map(one.overlaps, stays))]
        stuck += len(held)
        passed += sum(
            stay.stop < len(match.path) and not any(one.overlaps(stay) for one in held)
            for stay in stays
        )
    return Visits(passed, stuck)


def went_alike(
    now: Sequence[Trajectory], before: Sequence[Trajectory], seeds: Sequence[int] | None = None
) -> bool:
    """Whether the matches of these seeds, or all, are step for step those of the earlier run."""
    earlier = {one.seed: one for one in before if seeds is None or one.seed in seeds}
    pairs = [(one, earlier[one.seed]) for one in now if one.seed in earlier]
    return bool(pairs) and all(
        ours.share_placed
        and ours.outcome.ending == theirs.outcome.ending == "finished"
        and np.array_equal(ours.path, theirs.path)
        and np.array_equal(ours.inside, theirs.inside)
        for ours, theirs in pairs
    )


def matches_of(incidents: Iterable[Incident]) -> int:
    return len({incident.trajectory for incident in incidents})


def places_of(incidents: Iterable[Incident]) -> list[Point]:
    return [incident.place for incident in incidents if incident.place]


def spots_of(incidents: Iterable[Incident], radius: float) -> Iterator[list[Incident]]:
    """Those that have a place, in groups that each lie round one point of one level."""
    by_level: dict[str | None, list[Incident]] = {}
    for incident in (one for one in incidents if one.place):
        by_level.setdefault(incident.level, []).append(incident)
    for located in by_level.values():
        yield from ([located[at] for at in spot] for spot in spots(places_of(located), radius))


def placed(matches: Sequence[Trajectory]) -> list[Trajectory]:
    return [match for match in matches if match.share_placed]


def visiting(level: str | None, matches: Sequence[Trajectory]) -> list[Trajectory]:
    return [one for one in matches if level is None or any(s.level == level for s in one.stays)]


def paths_of(matches: Sequence[Trajectory]) -> Sequence[Floats]:
    return LazyMap(lambda match: match.path, placed(matches))
