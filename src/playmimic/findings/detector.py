"""What a kind of finding must say of itself. docs/guides/extending.md shows how to add one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from pydantic import JsonValue, TypeAdapter

from playmimic.compare.paths import DistanceScale
from playmimic.core.capabilities import Capability
from playmimic.core.spec import Point
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment, is_id_of
from playmimic.findings.matches import trajectory_of
from playmimic.findings.places import spots
from playmimic.findings.replays import ReplaySession
from playmimic.findings.trajectory import Incident, Trajectory, places_of
from playmimic.findings.triage_log import TriageLog
from playmimic.recordings.clips import stored_scans
from playmimic.recordings.match import Match

NEEDS = {
    Capability.POSITION: 'the player\'s place in info["position"]',
    Capability.BOUNDS: 'the map\'s corners in metadata["bounds"]',
    Capability.RENDER: 'pictures in the observation\'s "rgb"',
    Capability.REPEAT: "a game that waits for each action, and plays the same from the same seed",
}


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
    player: str = "bot"  # what to call the two sides after "the"
    reference: str = "recordings"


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
    is_of_path: ClassVar = False  # A match that keeps to its old path still has it.
    without_place: ClassVar = ""  # follows the title where there is no place
    max_replays: ClassVar = 3
    min_to_split: ClassVar[int | None] = 1  # incidents beside a known finding, to be a new one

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
        located = [one for one in incidents if one.place and not one.signature]
        for spot in spots(places_of(located), context.scale.near if context.scale else 0):
            alike = [located[number] for number in spot]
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
            for new in now
        )

    def distance(self, old: Finding, candidate: Candidate, context: Context) -> float | None:
        """From a finding that was reported before. None unless they have one cause."""
        if candidate.signature:
            return 0 if is_id_of(old.id, self.kind, candidate.signature) else None
        if candidate.place and old.position and old.is_at(candidate.places):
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
