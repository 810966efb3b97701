"""`slow`: at some place, or after some event, steps cost too much in match after match."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from playmimic.compare.paths import runs_of, strides_of
from playmimic.core.arrays import Floats, Ints
from playmimic.core.cache import evenly_spaced
from playmimic.core.words import milliseconds, printable
from playmimic.findings import stretches
from playmimic.findings.detector import Context, Sources
from playmimic.findings.finding import Candidate, Evidence, Finding, Moment
from playmimic.findings.places import within
from playmimic.findings.stretches import StretchDetector
from playmimic.findings.trajectory import Incident, Trajectory, matches_of, spots_of
from playmimic.recordings.match import Match
from playmimic.runner.monitors.cost import Costs

_AT_A_PLACE = "at a place"  # the symptom, unless it follows an event
_USUAL = 0.1  # the quantile that shows the machine's speed, even if most steps are slow
_STANDS_OUT, _FAR_MORE, _MORE = 2, 3, 1.5  # times the usual cost, and times that before
_MIN_EXCESS = 0.003  # seconds. Less is no player's concern, and is within a timer's noise.
_MIN_STEPS, _MIN_SECONDS = 3, 0.15  # of a stretch. Less is a hitch.
_LOADING_STEPS, _LOADING_SECONDS, _BLIND_LOADING_SECONDS = 12, 0.5, 2
_SECONDS_AFTER_EVENT = 0.3
_MIN_MATCHES, _SAMPLED = 2, 40


@dataclass(frozen=True)
class _Series:
    """One kind of cost, in both builds."""

    name: str
    context: Context

    def of(self, match: Trajectory) -> Floats:
        return np.asarray(getattr(Costs.read(match.signals()), self.name))

    @cached_property
    def usual(self) -> float:
        return usual_cost([self.of(match) for match in evenly_spaced(self.context.now, _SAMPLED)])

    @cached_property
    def earlier(self) -> dict[Trajectory, Floats]:
        """As they would be on this machine, if it is slower."""
        costs = {one: self.of(one) for one in evenly_spaced(self.context.any_earlier, _SAMPLED)}
        slower = self.usual / usual_cost([*costs.values()])
        return {match: each * max(slower, 1) for match, each in costs.items() if slower > 0}

    def incidents(self) -> Iterator[Incident]:
        limit = max(_STANDS_OUT * self.usual, self.usual + _MIN_EXCESS)
        for match in self.context.now if self.usual > 0 else ():
            for incident in _stretches_over(limit, match, self.of(match)):
                if not _is_loading(incident, self.context):
                    yield incident

    def before(self, incidents: Sequence[Incident], event: str | None) -> float | None:
        """What most such steps cost in the earlier build, or else what its dearest steps did."""
        there, length = [], round(np.median([one.until - one.step for one in incidents])) + 1
        level, outline = incidents[0].level, stretches.outline_of(incidents)
        for match, costs in self.earlier.items():
            if event:
                there += [costs[t : t + length] for t in _times_of(event, match)]
            elif outline and self.context.scale:
                is_here = match.is_in(level if match.stays else None, len(costs))
                stays = within(match.path, outline, self.context.scale.very_near)
                there += [costs[stay][is_here[stay]] for stay in stays]
        known = _known(np.concatenate([[], *there]))
        if len(known) >= _MIN_STEPS:
            return float(np.quantile(known, 0.75))
        everywhere = _known(np.concatenate([[], *self.earlier.values()]))
        return float(np.quantile(everywhere, 0.99)) if len(everywhere) else None


class Slow(StretchDetector):
    kind = "slow"
    title = "The game slows down"
    noun = "a slowdown"
    check = "The game does not slow down"

    def lacks(self, sources: Sources) -> str | None:
        if any(name in sources.signals for name in Costs._fields):
            return None
        return "the time that each step or frame takes, which this run could not measure"

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """By the match's own standard. The run's and the earlier build's come in `detect`."""
        for costs in Costs.read(match.signals()):
            usual = usual_cost([costs])
            yield from _stretches_over(max(_FAR_MORE * usual, usual + _MIN_EXCESS), match, costs)

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        after_events: dict[str, Candidate] = {}
        at_places: list[Candidate] = []
        for series in (_Series(name, context) for name in Costs._fields):
            incidents = list(series.incidents())
            while event := _common_event(incidents, context):
                alike = [one for one in incidents if event in _events_before(one)]
                incidents = [one for one in incidents if one not in alike]
                if candidate := self._judged(alike, series, event):
                    after_events.setdefault(event, candidate)
            for alike in stretches.by_place(_recurring(incidents, context), context):
                is_found = any(stretches.beside(alike, one.incidents, context) for one in at_places)
                is_once = matches_of(alike) < min(_MIN_MATCHES, len(context.now))
                if not (is_found or is_once) and (candidate := self._judged(alike, series, None)):
                    at_places.append(candidate)
        return [*others, *after_events.values(), *self.gathered(at_places)]

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        steps = slice(moment.step, moment.until + 1)
        then, now = (Costs.read(match.read_signals()) for match in (original, replay))
        old, new = max(zip(then, now, strict=True), key=lambda pair: _median(pair[0][steps]))
        usual = usual_cost([old])
        return _median(new[steps]) - usual > (_median(old[steps]) - usual) / 2

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        return candidate.is_split_off or super().is_new_beside(old, candidate)

    def _judged(
        self, incidents: Sequence[Incident], series: _Series, event: str | None
    ) -> Candidate | None:
        context, spec = series.context, incidents[0].trajectory.match.spec
        if event:
            symptom = f'after "{printable(event)}"'
            incidents = [replace(i, detail=i.detail._replace(symptom=symptom)) for i in incidents]
        cost = float(np.median([one.detail.strength for one in incidents]))
        frame = 1 / spec.rate if spec.rate and not spec.turn_based else math.inf
        before = series.before(incidents, event)
        # New scenery takes longer to draw, and that matters only beside the frame.
        excess = max(_MIN_EXCESS, min(frame, 0.1) / 4 * (series.name == "drawing_cost"))
        is_far_more = before is not None and cost > max(_FAR_MORE * before, before + excess)
        is_over = cost > frame and (before is None or cost > _MORE * before)
        if not (is_far_more or is_over or self.known(incidents, context)):
            return None
        what = "Drawing a picture" if series.name == "drawing_cost" else "A step"
        what = "A frame" if incidents[0].trajectory.outcome.late_steps is not None else what
        where = incidents[0].detail.symptom if event else "here"
        facts = [f"it usually takes {milliseconds(series.usual)}"]
        facts += [f"in the earlier build it took about {milliseconds(before)}"] if before else []
        facts += [f"the game's rate allows {milliseconds(frame)}"] if cost > frame else []
        evidence = Evidence("game", f"{what} takes {milliseconds(cost)} {where}", tuple(facts))
        figures = {"seconds": cost, "usual_seconds": series.usual, "seconds_before": before}
        candidate = replace(
            self.candidate(incidents, evidence),
            details={**figures, "is_over_the_frame": cost > frame, "event": event},
            is_split_off=is_far_more,
        )
        if not event:
            return candidate
        starts = [replace(one, place=one.trajectory.place_at(one.step)) for one in incidents]
        return replace(candidate, incidents=starts, signature=candidate.variant, outline=())


def usual_cost(costs: Sequence[Floats]) -> float:
    """NaN where nothing was measured."""
    known = _known(np.concatenate([[], *costs]))
    return float(np.quantile(known, _USUAL)) if len(known) else math.nan


def _known(costs: Floats) -> Floats:
    return costs[~np.isnan(costs)]


def _median(costs: Floats) -> float:
    return float(np.median(known)) if len(known := _known(costs)) else 0


def _stretches_over(limit: float, match: Trajectory, costs: Floats) -> Iterator[Incident]:
    steps: Ints = np.flatnonzero(~np.isnan(costs))
    if not (costs[steps] > limit).any():
        return
    # The filter drops a hitch, and bridges one quick step among slow ones.
    is_slow = ndimage.median_filter(costs[steps], 3, mode="mirror") > limit
    shortest = max(_MIN_STEPS, _MIN_SECONDS * match.match.spec.nominal_rate)
    for run in runs_of(is_slow):
        own = steps[run]
        if len(own) > 1 and own[-1] - own[0] + 1 >= shortest:
            cost = float(np.median(costs[own]))
            yield stretches.incident_of(match, int(own[0]), int(own[-1]), _AT_A_PLACE, cost)


def _is_loading(incident: Incident, context: Context) -> bool:
    match = incident.trajectory
    way = match.path[incident.step : incident.until + 1]
    stands_still = len(way) > 1 and not strides_of(way).any()
    if stands_still and match.outcome.late_steps is not None:
        return True  # A window need not be drawn again while nothing moves.
    # Without a position, nothing shows that play goes on meanwhile.
    seconds = _LOADING_SECONDS if len(way) else _BLIND_LOADING_SECONDS
    longest = max(seconds * match.match.spec.nominal_rate, _LOADING_STEPS)
    may_be_loading = stands_still or incident.until - incident.step < longest
    return may_be_loading and stretches.begins_at_a_cut(incident, context, _MIN_SECONDS)


def _times_of(event: str, match: Trajectory) -> list[int]:
    return [step for step, name in match.outcomes().events if name == event]


def _events_before(incident: Incident) -> set[str]:
    match = incident.trajectory
    reach = max(_SECONDS_AFTER_EVENT * match.match.spec.nominal_rate, 2)
    return {name for t, name in match.outcomes().events if -1 <= incident.step - t <= reach}


def _common_event(incidents: Sequence[Incident], context: Context) -> str | None:
    """One that most of its times is followed by a slow stretch, in several matches."""
    before = [_events_before(incident) for incident in incidents]
    for event, times in Counter(name for names in before for name in sorted(names)).most_common():
        alike = [one for one, names in zip(incidents, before, strict=True) if event in names]
        if matches_of(alike) < _MIN_MATCHES:
            continue
        # An event in a slow room is followed by slowness too, but does not begin it each time.
        if times < 0.8 * len(stretches.beside(alike, incidents, context)):
            continue
        spans: dict[Trajectory, list[range]] = {}
        for one in incidents:
            lead = round(one.trajectory.match.spec.nominal_rate * _SECONDS_AFTER_EVENT) + 2
            spans.setdefault(one.trajectory, []).append(range(one.step - lead, one.until + 1))
        is_followed = [
            any(t in span for span in spans.get(match, ()))
            for match in context.now
            for t in _times_of(event, match)
        ]
        if np.mean(is_followed) >= 0.6:
            return event
    return None


def _recurring(incidents: Sequence[Incident], context: Context) -> list[Incident]:
    """Those at a place where at least half of the matches that come by are slow."""
    kept, scale, fewest = [], context.scale, min(_MIN_MATCHES, len(context.now))
    spots = spots_of(incidents, scale.near) if scale else stretches.by_place(incidents, context)
    for spot in spots:
        slow = {one.trajectory for one in stretches.beside(spot, incidents, context)}
        came = stretches.visitors(spot, context.now, context)
        if len(slow) >= fewest and 2 * len(slow & {*came}) >= len(came):
            kept += spot
    return kept
