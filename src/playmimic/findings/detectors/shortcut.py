"""`shortcut`: a win without an event that every recorded win had, such as the key."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias, cast

import numpy as np
from pydantic import JsonValue

from playmimic.core.words import count, printable, quoted
from playmimic.explore.exploration import Exploration
from playmimic.explore.screens import WIN
from playmimic.explore.wins import required_events
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment
from playmimic.findings.places import gaps_between
from playmimic.findings.trajectory import Incident, Trajectory
from playmimic.recordings.match import Match

_NEAR = 3  # cells
_WELL_TRIED = 60  # rollouts of the earlier search, at the place where this build lets players on

_Points: TypeAlias = dict[str | None, list[Sequence[float]]]  # by level


class Shortcut(Detector):
    kind = "shortcut"
    title = "A way to win without {without} opens"
    noun = "a win without {without}"
    check = "No win skips what every recorded win did"
    needs_search, screen, keeps_to_its_place = True, WIN, False

    def lacks(self, sources: Sources) -> str | None:
        return None if sources.has_recorded_win else "recordings with a win, in --reference"

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """Only the recordings say what a win should have."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        """One finding for the events that one way skips. Those that were barred come first."""
        if not (context.exploration and (grid := context.exploration.grid)):
            return [*others]
        required = required_events([one.match for one in context.recorded])
        skipped = {
            match: [e for e in required if e not in grid.routine and e not in _events_of(match)]
            for match in context.now
            if match.outcome.won
        }
        barred = {
            match: [event for event in events if _was_barred(event, match, context)]
            for match, events in skipped.items()
        }
        found, told = [*others], set[str]()
        for lacks in barred, skipped:
            for events in sorted(lacks.values(), key=len, reverse=True):
                if events := [event for event in events if event not in told]:
                    wins = [match for match in lacks if {*events} <= {*lacks[match]}]
                    found.append(_candidate(events, wins, context, was_barred=lacks is barred))
                    told.update(events)
        return found

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        then, now = ({name for _, name in one.read_track().events} for one in (original, replay))
        return bool(replay.outcome.won) and now <= then

    def distance(self, old: Finding, candidate: Candidate, context: Context) -> float | None:
        then, now = ({*cast(list[str], one["events"])} for one in (old.details, candidate.details))
        return len(then ^ now) if then & now else None

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        return candidate.blame == "game" and old.blame != "game"


def _candidate(
    events: Sequence[str], wins: Sequence[Trajectory], context: Context, *, was_barred: bool
) -> Candidate:
    recorded = sum(bool(one.outcome.won) for one in context.recorded)
    without = printable(quoted(events))
    facts = (f"each of {count(recorded, 'recorded win')} had {without}",)
    evidence = Evidence("unclear", "The game may mean to allow it", facts)
    if was_barred:
        tried = "its search came to the same place often, and never got on"
        evidence = Evidence("game", "The earlier build did not allow it", (tried, *facts))
    incidents = []
    for match in wins:
        step = _departure(events[0], match, context)
        incidents.append(Incident(match, step, match.outcome.steps, match.place_at(step)))
    details: dict[str, JsonValue] = {"without": without, "events": [*events]}
    return Candidate(Shortcut.kind, incidents, evidence, events[0], details=details)


def _events_of(match: Trajectory) -> Counter[str]:
    return Counter(name for _, name in match.outcomes().events)


def _was_barred(event: str, win: Trajectory, context: Context) -> bool:
    """Whether the earlier search had every chance to win without it, and never did."""
    earlier = context.earlier_exploration
    if not (earlier and earlier.grid and earlier.won and win.seed in earlier.seeds):
        return False
    # What players collect more or less of, such as coins, is seldom meant to be needed.
    times = {_events_of(one)[event] for one in context.recorded if one.outcome.won}
    skipped = {name for s in earlier.suspects if s.kind == WIN for name in s.what.split(", ")}
    wins = (match for match in context.any_earlier if match.outcome.won)
    was_allowed = event in skipped or any(event not in _events_of(match) for match in wins)
    if len(times) > 1 or was_allowed or event in earlier.grid.routine:
        return False
    without = [one for one in earlier.situations if event not in one.events]
    step = _departure(event, win, context) - 1
    if not (place := win.place_at(step)):
        return earlier.has_run_out
    level, reach = win.level_at(step), _NEAR * earlier.grid.side
    there = (s for s in without if s.position and math.dist(s.position[:2], place) <= reach)
    return sum(one.visits for one in there if one.level == level) >= _WELL_TRIED


def _departure(event: str, win: Trajectory, context: Context) -> int:
    """The step at which it leaves for good the ground that was known without the event."""
    earlier, scale = context.earlier_exploration, context.scale
    if not (scale and len(win.path)):
        return win.outcome.steps
    if earlier and earlier.grid and earlier.grid.basis == "position":
        known, reach = _searched_without(event, earlier), earlier.grid.side
    else:
        known, reach = _recorded_before(event, context), scale.near
    is_known = np.zeros(len(win.path), bool)
    for level, points in known.items():
        gaps = gaps_between(win.path.tolist(), [np.array(points)])
        is_known |= win.is_in(level, len(win.path)) & (gaps <= reach)
    return min(int(np.flatnonzero(is_known).max(initial=0)) + 1, win.outcome.steps)


def _searched_without(event: str, earlier: Exploration) -> _Points:
    known: _Points = {}
    for one in earlier.situations:
        if one.position and event not in one.events:
            known.setdefault(one.level, []).append(one.position[:2])
    return known


def _recorded_before(event: str, context: Context) -> _Points:
    known: _Points = {}
    for match in context.recorded:
        first = next((t for t, name in match.outcomes().events if name == event), len(match.path))
        for step, place in enumerate(match.path[:first].tolist()):
            known.setdefault(match.level_at(step), []).append(place)
    return known
