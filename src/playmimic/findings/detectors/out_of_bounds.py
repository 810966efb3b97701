"""`out-of-bounds`: a player left the map."""

from collections.abc import Iterator, Sequence

from playmimic.compare.paths import as_point, distances_from, strides_of, usable_bounds
from playmimic.core.capabilities import Capability
from playmimic.core.words import count
from playmimic.findings.detector import Context, Detector
from playmimic.findings.finding import Candidate, Evidence, Moment
from playmimic.findings.motion import is_inside
from playmimic.findings.places import chains, is_near
from playmimic.findings.replays import path_of
from playmimic.findings.trajectory import Incident, Trajectory, matches_of, places_of
from playmimic.recordings.match import Match

_LINK = 0.2  # of the map's size: a missing wall lets players out all along it
_THROWN = "thrown out"


class OutOfBounds(Detector):
    kind = "out-of-bounds"
    title = "The {player} leaves the map"
    noun = "players leave the map"
    check = "The player stays on the map"
    needs = Capability.POSITION | Capability.BOUNDS
    is_by_level = is_of_path = True
    min_to_split = 3

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        for step in match.exits:
            stride = strides_of(match.path[step : step + 2])[0]
            yield Incident(match, step, step + 1, as_point(match.path[step]), detail=stride)

    def group(self, incidents: Sequence[Incident], context: Context) -> Iterator[Candidate]:
        """One for each stretch of the edge, and one for all who were moved out in one step."""
        if not (scale := context.scale):
            return
        link = _LINK * scale.size
        (walked, thrown), (recorded_walked, recorded_thrown) = (
            [[one for one in side if (one.detail > scale.teleport) == how] for how in (False, True)]
            for side in (incidents, self.incidents_in(context.recorded))
        )
        for linked in chains(places_of(walked), link):
            here = [walked[number] for number in linked]
            places = places_of(here)
            also = [one for one in recorded_walked if is_near(places_of([one]), places, link)]
            yield self._judged(here, also, context)
        if thrown:
            yield self._judged(thrown, recorded_thrown, context, _THROWN)

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        old, new = (path_of(match)[moment.step : moment.until + 1] for match in (original, replay))
        if len(old) != len(new) or not len(new):
            return False
        has_left = not is_inside(new, usable_bounds(replay.spec.bounds)).all()
        return has_left and distances_from(old[0], new)[0] <= radius

    def _judged(
        self,
        incidents: list[Incident],
        recorded: list[Incident],
        context: Context,
        signature: str | None = None,
    ) -> Candidate:
        how = "was moved out of" if signature else "crossed"
        what = f"The {context.player} {how} the bounds that the game declares"
        also, everyone = matches_of(recorded), len(context.recorded)
        facts = (f"{also or 'none'} of {count(everyone, 'recorded match')} did",) * bool(everyone)
        evidence = Evidence("game", f"{what}, which nothing should allow", facts)
        # One recording may have met the same fault. If many do, it is how the game is played.
        if also >= max(2, everyone / 4):
            doubt = f'{what}, but metadata["bounds"] may be too tight'
            evidence = Evidence("unclear", doubt, facts)
        return Candidate(self.kind, incidents, evidence, signature, is_fatal=True)
