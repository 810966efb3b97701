"""`picture`: what the game draws is blank, frozen, magenta, noisy or covered in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from playmimic.compare.estimates import p_of_rise
from playmimic.compare.paths import runs_of, strides_of
from playmimic.core.arrays import Array
from playmimic.core.cache import evenly_spaced
from playmimic.core.capabilities import Capability
from playmimic.findings import stretches
from playmimic.findings.detector import Context, Sources
from playmimic.findings.detectors.slow import Slow
from playmimic.findings.finding import Blame, Candidate, Evidence, Finding, Moment, digest_of
from playmimic.findings.stretches import StretchDetector
from playmimic.findings.trajectory import Incident, Trajectory, matches_of
from playmimic.recordings.match import Match
from playmimic.runner.monitors.pictures import PICTURE, PictureStats
from playmimic.runner.monitors.symptoms import SYMPTOMS, flickers

_SAMPLED = 40
_FADE_SECONDS, _MIN_SECONDS, _MIN_FROZEN_SECONDS = 3, 0.25, 0.5
_HEAVY_NOISE = 0.12  # of the pixels
_THROUGHOUT = 0.8  # of a stay in a level
_SECONDS_OF_A_CUT = 1  # that may be black while the player moves
_SECONDS_OF_A_FADE_OUT = 0.5
_LASTING_SECONDS = 3
_SIGNIFICANT = 0.02
_NO_FAULT = PictureStats(*np.zeros(len(PictureStats._fields)))._replace(
    content=0.5, contrast=40, change=1
)


class Picture(StretchDetector):
    kind = "picture"
    title = "The picture {shows}"
    noun = "the picture {shows}"
    check = "The picture is never broken"
    needs = Capability.RENDER

    def lacks(self, sources: Sources) -> str | None:
        return None if PICTURE in sources.signals else 'pictures, in "rgb" or from render()'

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """By the match's own standard. The run's and the earlier build's come in `detect`."""
        usual = _usual([match]) or _NO_FAULT
        return _incidents(match, usual._replace(magenta=0))

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        if not (own := _usual(context.now)):
            return list(others)
        earlier = _usual(context.any_earlier)
        usual = _without_known_faults(earlier, context) if earlier else own._replace(magenta=0)
        now, before = (
            [one for match in side for one in _incidents(match, usual) if _is_in_play(one, context)]
            for side in (context.now, context.any_earlier if earlier else ())
        )
        found: list[Candidate] = []
        for symptom in SYMPTOMS:
            ours, theirs = (
                [i for i in side if i.detail.symptom == symptom] for side in (now, before)
            )
            tries = len(context.now), len(context.any_earlier)
            rise = p_of_rise(matches_of(ours), tries[0], matches_of(theirs), tries[1])
            judged = (
                self._judged(alike, theirs if earlier else None, context, rise < _SIGNIFICANT)
                for alike in stretches.by_place(ours, context)
            )
            found += self.gathered([*filter(None, judged)])
        found.sort(key=lambda one: -sum(each.until - each.step + 1 for each in one.incidents))
        return [*others, *(one for at, one in enumerate(found) if not _is_part_of(one, found[:at]))]

    def is_back(self, original: Match, replay: Match, moment: Moment, radius: float) -> bool:
        """Whatever stood out most at that moment must do so again."""
        then, now = (PictureStats.read(match.read_signals()) for match in (original, replay))
        old, new = (_between(moment.step, moment.until, *each) for each in (then, now))
        for usual in _usual_of(then[1])._replace(magenta=0), _NO_FAULT:
            for symptom in SYMPTOMS.values():
                if len(old.content) and symptom.shows(old, usual).mean() > 0.5:
                    return len(new.content) > 0 and bool(symptom.shows(new, usual).mean() > 0.25)
        return False

    def explains(self, own: Finding, other: Finding) -> bool:
        """Whatever breaks the picture may also take a little longer to draw."""
        is_slight = other.kind == Slow.kind and not other.details.get("is_over_the_frame")
        return is_slight and own.fails_the_run and own.is_at(other.places, other.level)

    def _judged(
        self,
        incidents: Sequence[Incident],
        before: Sequence[Incident] | None,
        context: Context,
        is_widespread: bool,
    ) -> Candidate | None:
        """`before` has the earlier build's incidents of this symptom, if it has pictures."""
        name = incidents[0].detail.symptom
        strength = float(np.median([one.detail.strength for one in incidents]))
        facts, is_plain = [], SYMPTOMS[name].is_plain(strength)
        is_passing = not is_widespread and _may_be_passing(incidents, context, is_plain=is_plain)
        is_new = before is not None and _is_new(incidents, before, strength, context)
        known = self.known(incidents, context)
        blame: Blame = "game"
        if is_new and not is_passing:
            facts.append("the earlier build did not show it there")
        elif known:
            blame = known.blame
        elif (
            before is not None
            or is_passing
            or not is_plain
            or (name == "frozen" and _is_featureless(incidents[0]))
        ):
            return None
        elif name == "blank" and not _is_blank_in_play(incidents, context):
            blame = "unclear"
            facts.append("with no earlier build to compare, it may be meant")
        candidate = self.candidate(
            incidents, Evidence(blame, f"The picture {SYMPTOMS[name].words}", tuple(facts))
        )
        return replace(
            candidate,
            details={"symptom": name, "shows": SYMPTOMS[name].words},
            is_regression=is_new,
        )


def _usual(matches: Sequence[Trajectory]) -> PictureStats | None:
    tables = [
        np.array(PictureStats.read(one.signals())[1]) for one in evenly_spaced(matches, _SAMPLED)
    ]
    table = np.hstack([np.empty((len(PictureStats._fields), 0)), *tables])
    return _usual_of(PictureStats(*table)) if table.size else None


def _usual_of(seen: PictureStats) -> PictureStats:
    """Its `change` is 1 if the picture follows the player's every move, and else 0."""
    is_drawn = seen.content > 0
    is_still = (seen.change == 0)[is_drawn & (seen.moved > 0) & ~np.isnan(seen.change)]
    # However long a freeze lasts, it counts once.
    pauses, changes = len([*runs_of(is_still)]), np.count_nonzero(~is_still)
    drawn = (column[is_drawn] if is_drawn.any() else column for column in seen)
    medians = PictureStats(*(np.median(np.nan_to_num(column)) for column in drawn))
    return medians._replace(change=float(changes >= max(5 * pauses, 3)))


def _without_known_faults(usual: PictureStats, context: Context) -> PictureStats:
    """A fault that filled most of the earlier build must not become the standard."""
    known = {old.signature for old in context.open_findings(Picture.kind)}
    if digest_of("blocks") in known:
        usual = usual._replace(colours=min(usual.colours, 6), new_colours=0, seams=0)
    return usual._replace(**{n: 0 for n in ("magenta", "noise") if digest_of(n) in known})


def _between(first: int, last: int, steps: Array, seen: PictureStats) -> PictureStats:
    return PictureStats(*(column[(steps >= first) & (steps <= last)] for column in seen))


def _incidents(match: Trajectory, usual: PictureStats) -> Iterator[Incident]:
    steps, seen = PictureStats.read(match.signals())
    rate, inside = match.match.spec.nominal_rate, match.inside
    # Off the map there may be nothing to draw.
    is_taken = ~inside[np.minimum(steps, len(inside) - 1)] if len(inside) else steps < 0
    for name, symptom in SYMPTOMS.items():
        shows = symptom.shows(seen, usual) & ~is_taken
        is_taken = is_taken | shows
        for run in runs_of(shows):
            first, last = int(steps[run.start]), int(steps[run.stop - 1])
            if name == "blank" and _is_a_fade(run, steps, seen, rate):
                continue
            if name == "frozen" and not _is_a_freeze(run, steps, seen, match):
                continue
            during = _between(first, last, steps, seen)
            if name in ("noise", "blocks") and _is_scenery(match, first, last, during, usual):
                continue
            strength = float(np.median(symptom.strength(seen)[run]))
            yield stretches.incident_of(match, first, last, name, strength)


def _is_a_fade(run: range, steps: Array, seen: PictureStats, rate: float) -> bool:
    """Or a flash. A fade is short, and the picture returns, or goes, by degrees."""
    first, last = steps[run.start], steps[run.stop - 1]
    if last - first + 1 < _MIN_SECONDS * rate:
        return True
    after = seen.contrast[run.stop - 1 :][steps[run.stop - 1 :] <= last + rate]
    before = seen.contrast[: run.start + 1][steps[: run.start + 1] >= first - rate]
    floor = seen.contrast[run].min()
    shares = [(side - floor) / max(side.max() - floor, 1e-9) for side in (before, after)]
    by_degrees = any(((each > 0.03) & (each < 0.6)).any() for each in shares)
    return bool(by_degrees and last - first <= _FADE_SECONDS * rate)


def _is_a_freeze(run: range, steps: Array, seen: PictureStats, match: Trajectory) -> bool:
    """The game must have moved on throughout, and a player must not only have crept."""
    is_moving, length = seen.moved > 0, _MIN_FROZEN_SECONDS * match.match.spec.nominal_rate
    if np.count_nonzero(is_moving[run]) < 2:
        return False
    if not match.share_placed:
        return bool(np.ptp(steps[run][is_moving[run]]) >= length)
    pace = np.median(seen.moved[is_moving] / np.diff(steps, prepend=-1)[is_moving])
    return bool(seen.moved[run].sum() >= pace * length)


def _is_scenery(
    match: Trajectory, first: int, last: int, during: PictureStats, usual: PictureStats
) -> bool:
    """Stars and flowers are light and steady, and fill a whole level."""
    stays = (stay.steps for stay in match.stays if first in stay.steps)
    is_throughout = last - first >= _THROUGHOUT * len(next(stays, range(match.outcome.steps)))
    is_light = np.median(during.noise) < _HEAVY_NOISE and flickers(during, usual).mean() < 0.5
    return bool(is_throughout and is_light)


def _is_featureless(incident: Incident) -> bool:
    """A camera that follows the player over bare ground shows the same picture too."""
    steps, seen = PictureStats.read(incident.trajectory.signals())
    frozen, moving = _between(incident.step, incident.until, steps, seen), seen.change > 0
    return bool(moving.any() and frozen.edges.max() < 0.9 * np.quantile(seen.edges[moving], 0.25))


def _is_in_play(incident: Incident, context: Context) -> bool:
    """Games show black or a still picture while they load, and once a match is decided."""
    if incident.detail.symptom not in ("blank", "frozen"):
        return True
    match = incident.trajectory
    seconds = (incident.until - incident.step) / match.match.spec.nominal_rate
    way = strides_of(match.path[incident.step : incident.until + 1]).sum()
    is_creeping = context.scale and match.share_placed and way < context.scale.very_near
    if incident.detail.symptom == "frozen" and is_creeping:
        return False  # A car that rolls to a halt moves for long by less than a pixel.
    stands_still = not way
    if seconds > (_FADE_SECONDS if stands_still else _SECONDS_OF_A_CUT):
        return True
    is_over = stands_still and not (incident.detail.is_bounded or match.outcome.out_of_time)
    return not (is_over or stretches.begins_at_a_cut(incident, context, _SECONDS_OF_A_FADE_OUT))


def _is_part_of(candidate: Candidate, larger: Sequence[Candidate]) -> bool:
    """One fault may show as several symptoms in turn, as where a stray block is magenta."""
    stretches_of: dict[Trajectory, list[range]] = {}
    for one in (incident for each in larger for incident in each.incidents):
        second = round(one.trajectory.match.spec.nominal_rate)
        stretches_of.setdefault(one.trajectory, []).append(
            range(one.step - second, one.until + second)
        )
    is_within = [
        any(
            one.step in steps and one.until in steps
            for steps in stretches_of.get(one.trajectory, ())
        )
        for one in candidate.incidents
    ]
    return bool(np.mean(is_within) > 0.5)


def _is_blank_in_play(incidents: Sequence[Incident], context: Context) -> bool:
    """Whether the game draws something at other times, and the player moves on meanwhile."""
    steps, seen = PictureStats.read(incidents[0].trajectory.signals())
    during = _between(incidents[0].step + 1, incidents[0].until, steps, seen)
    return bool(seen.content.any() and during.moved.any())


def _may_be_passing(incidents: Sequence[Incident], context: Context, *, is_plain: bool) -> bool:
    """Brief, and not seen by most who came by: as of an opponent or a blast close to the camera."""
    rate = incidents[0].trajectory.match.spec.nominal_rate
    seconds = max(one.until - one.step + 1 for one in incidents) / rate
    struck, came = matches_of(incidents), len(stretches.visitors(incidents, context.now, context))
    is_bound = 3 * struck >= came and (struck > 1 or (is_plain and came <= 1))
    is_bound &= is_plain or seconds >= _MIN_SECONDS
    return not (is_bound or seconds >= _LASTING_SECONDS or (is_plain and seconds >= 1))


def _is_new(
    incidents: Sequence[Incident], before: Sequence[Incident], strength: float, context: Context
) -> bool:
    alike = [one for one in before if 2 * one.detail.strength > strength]
    if not alike:
        return True
    # An effect that the earlier build showed elsewhere, such as a blast, may be here by chance.
    came, came_before = (
        len(stretches.visitors(incidents, side, context))
        for side in (context.now, context.any_earlier)
    )
    struck, struck_before = (
        matches_of(incidents),
        matches_of(stretches.beside(incidents, alike, context)),
    )
    tries = max(came, struck), max(came_before, struck_before)
    return (
        2 * struck_before < struck
        and p_of_rise(struck, tries[0], struck_before, tries[1]) < _SIGNIFICANT
    )
