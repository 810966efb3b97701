"""What a kind of finding must say of itself. docs/guides/extending.md shows how to add one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from pydantic import JsonValue, TypeAdapter

from playmimic.compare.paths import DistanceScale
from playmimic.core.capabilities import Capability
from playmimic.core.spec import Point
from playmimic.explore.exploration import Exploration
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment, digest_of, is_id_of
from playmimic.findings.matches import trajectory_of
from playmimic.findings.replays import ReplaySession
from playmimic.findings.trajectory import Incident, Trajectory, spots_of, visiting
from playmimic.findings.triage_log import ReplayResult, TriageLog
from playmimic.recordings.clips import stored_scans
from playmimic.recordings.match import Match

NEEDS = {
    Capability.POSITION: 'the player\'s place, in info["position"] or by the TOML file',
    Capability.BOUNDS: 'the map\'s corners in metadata["bounds"]',
    Capability.RENDER: 'pictures in the observation\'s "rgb"',
    Capability.REPEAT: "a game that waits for each action, and plays the same from the same seed",
}
NEEDS_A_NEW_RUN = "a run that was played by this version of playmimic"


class StoredIncident(NamedTuple):
    step: int
    until: int
    place: Point | None
    signature: str | None
    detail: JsonValue


STORED_SCANS = TypeAdapter(dict[str, list[StoredIncident]])


class Sources(NamedTuple):
    """What a run gives its detectors to work on."""

    capabilities: Capability
    watches_view: bool  # The game tells from its own picture when the player is stuck.
    has_baseline: bool  # There are other matches' positions to compare with.
    has_older: bool  # There are other matches at all.
    signals: Collection[str]  # by name
    is_exploration: bool = False
    is_by_pictures: bool = False  # That tells its places apart by them.
    has_recorded_win: bool = False
    has_older_progress: bool = False  # The recordings or the earlier run won, or changed level.


@dataclass(frozen=True)
class Context:
    """All that there is to judge a build by."""

    now: Sequence[Trajectory]
    recorded: Sequence[Trajectory] = ()  # the reference
    earlier: Sequence[Trajectory] = ()  # the same player in the earlier build
    any_earlier: Sequence[Trajectory] = ()  # whoever played it
    earlier_findings: Sequence[Finding] = ()
    unchecked: Collection[str] = ()  # the kinds that cannot be looked for
    scale: DistanceScale | None = None  # None where the game gives no position
    triage: TriageLog = field(default_factory=TriageLog)
    exploration: Exploration | None = None  # None in a playtest
    earlier_exploration: Exploration | None = None
    player: str = "bot"  # what to call the two sides after "the"
    reference: str = "recordings"
    levels: Sequence[str] = ()  # to look at one by one
    level: str | None = None  # of a context that holds only that
    _views: dict[tuple[Trajectory, str], Trajectory] = field(default_factory=dict)

    def in_level(self, level: str | None) -> "Context":
        """With only the matches that went there, and only their steps there."""
        if level is None or level not in self.levels:
            return self

        def there(side: Sequence[Trajectory]) -> list[Trajectory]:
            for match in (visitors := visiting(level, side)):
                if (match, level) not in self._views:
                    self._views[match, level] = match.in_level(level)
            return [self._views[match, level] for match in visitors]

        return replace(
            self,
            now=there(self.now),
            recorded=there(self.recorded),
            earlier=there(self.earlier),
            any_earlier=there(self.any_earlier),
            earlier_findings=[old for old in self.earlier_findings if old.may_be_in(level)],
            levels=(),
            level=level,
        )

    def by_level(self) -> Iterator["Context"]:
        """For each level that this run went to, or once for a game that has none."""
        return (part for part in [*map(self.in_level, self.levels)] or [self] if part.now)

    def open_findings(self, kind: str) -> list[Finding]:
        """Those that the earlier build had."""
        return [old for old in self.earlier_findings if old.kind == kind and old.status != "fixed"]


class Detector(ABC):
    """A kind needs its words and a `scan`. The defaults of the rest suit most faults."""

    kind: ClassVar[str]
    title: ClassVar[str]  # as "The {player} gets stuck"; its place follows
    noun: ClassVar[str]  # as in "New: a crash"
    check: ClassVar[str]  # what holds where there is none, as "The game does not crash"
    needs: ClassVar = Capability(0)  # any of `NEEDS`, which a run's files show
    reads_pictures: ClassVar = False  # The worker's scan is then stored, with `detail` as JSON.
    ends_match: ClassVar = False  # The game never finishes the step.
    is_per_match: ClassVar = True  # Else it is true of a whole run.
    is_by_level: ClassVar = False  # It is known by its place, and so looked for in each level.
    is_optional: ClassVar = False  # Where it was not asked for, it is not missed.
    needs_search: ClassVar = False  # Only an exploration looks for it.
    screen: ClassVar[str | None] = None  # the kind of suspect that tells a shrinker it is back
    is_shrunk: ClassVar = True  # without that, to the shortest way to its place
    is_of_path: ClassVar = False  # A match that keeps to its old path still has it.
    keeps_to_its_place: ClassVar = True  # So at another place the same signature is a new fault.
    without_place: ClassVar = ""  # follows the title where there is no place
    max_replays: ClassVar = 3
    min_to_split: ClassVar[int | None] = 1  # incidents beside a known finding, to be a new one

    def title_of(self, finding: Finding, player: str) -> str:
        """Both `title` and `noun` may name any of the finding's `details`."""
        return self.title.format_map({**finding.details, "player": player})

    def noun_of(self, finding: Finding) -> str:
        return self.noun.format_map(finding.details)

    def lacks(self, sources: Sources) -> str | None:
        """What it needs and a run does not give, in words."""
        return next((NEEDS[need] for need in self.needs & ~sources.capabilities), None)

    @abstractmethod
    def scan(self, match: Trajectory) -> Iterable[Incident]:
        """Runs in the worker, while the match still has its pictures."""

    def incidents_in(self, matches: Iterable[Trajectory]) -> list[Incident]:
        found = []
        for match in matches:
            if self.reads_pictures and self.kind not in match.incidents:
                for kind, stored in stored_scans(match.match, STORED_SCANS).items():
                    match.incidents[kind] = [Incident(match, *one) for one in stored]
            if self.kind not in match.incidents:
                match.incidents[self.kind] = list(self.scan(match))
            found += match.incidents[self.kind]
        return found

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """Its own candidates, beside those of the kinds before it, which it may take over."""
        return [*others, *self.group(self.incidents_in(context.now), context)]

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterable[Candidate]:
        """One for each cause: the incidents of one signature, and else those at one spot."""
        unnamed = (one for one in incidents if not one.signature)
        for alike in spots_of(unnamed, context.scale.near if context.scale else 0):
            yield Candidate(self.kind, alike, self.blame(alike, context))
        named: dict[str, list[Incident]] = {}
        for incident in (one for one in incidents if one.signature or not one.place):
            named.setdefault(incident.signature or self.kind, []).append(incident)
        for signature, alike in named.items():
            yield Candidate(self.kind, alike, self.blame(alike, context), signature)

    def blame(self, incidents: Sequence[Incident], context: Context) -> Evidence:
        return Evidence("game", "No player should be able to cause this")

    def triage(self, context: Context, game: ReplaySession) -> Iterator[TriageLog]:
        """May go back into the game to settle blame. Each log that it yields is saved."""
        return iter(())

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        """Whether a scan of the replay gives the cause that struck at that moment."""
        then, now = (self.incidents_in([trajectory_of(match)]) for match in (original, replay))
        return any(
            old.signature == new.signature
            and (old.signature or math.dist(old.place or (0, 0), new.place or (0, 0)) <= radius)
            for old in then
            if old.step == moment.step
            and moment.signature in (None, digest_of(old.signature or ""))
            for new in now
        )

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str] | None:
        """For `replay`, where playing its one match again cannot tell: the result, and why."""
        return None

    def distance(self, old: Finding, candidate: Candidate, context: Context) -> float | None:
        """From a finding that was reported before. None unless they have one cause."""
        if candidate.signature:
            return 0 if is_id_of(old.id, self.kind, candidate.signature) else None
        if candidate.place and old.position and old.is_at(candidate.places, candidate.level):
            return math.dist(candidate.place, old.position)
        return None

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        """Whether the game has a fault at an old finding's place that it did not have before."""
        if candidate.signature or candidate.blame != "game":
            return False
        is_graver = old.blame == "bot" or (old.blame == "unclear" and candidate.is_regression)
        return candidate.is_split_off or is_graver

    def review(self, old: Finding, context: Context) -> tuple[int, str] | None:
        """Of an earlier finding with no candidate: the matches that still show it, and why."""
        return None

    def was_false_alarm(self, old: Finding, context: Context) -> bool:
        """Whether, by what this run knows, it was no fault in the earlier build either."""
        return False

    def explains(self, own: Finding, other: Finding) -> bool:
        """Whether another finding is only a consequence of one of this kind."""
        return False
