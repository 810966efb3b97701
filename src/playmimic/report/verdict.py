"""This run beside that of an earlier build."""

from functools import partial
from typing import NamedTuple

import numpy as np

from playmimic.compare.verdict import Samples, Verdict, judge, map_change, pairs_of
from playmimic.findings.analysis import Analysis, EarlierRun
from playmimic.findings.builds import PictureChange, first_divergence, picture_changes
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.matches import MatchResult, MatchSet
from playmimic.findings.trajectory import FAILURES, Trajectory
from playmimic.findings.triage_log import BuildReplay
from playmimic.report.events import event_changes
from playmimic.report.levels import level_samples, step_cost
from playmimic.report.maps import drawn_levels, layered_path, layers_for
from playmimic.report.measures import Measure, Sample, Scale, take_measures
from playmimic.report.model import Comparison, FirstDifference, PictureDifference

_FAILURE_RATE = "failures"
_UNTESTED = ("steps", "share_with_kill")  # They would repeat the test of another measure.


class BuildComparison(NamedTuple):
    verdict: Verdict
    comparison: Comparison
    titles: dict[str, tuple[str, Scale]]  # of each change's measure
    pictures: list[PictureChange]


def compare_builds(analysis: Analysis, earlier: EarlierRun) -> BuildComparison:
    now, before = analysis.matches.tested, analysis.matches.earlier
    measures = [one for one in take_measures(now, before) if one.key not in _UNTESTED]
    samples = {one.key: both for one in measures if (both := _samples(one))}
    titles = {one.key: (one.title, one.scale) for one in measures}
    failures = Samples.of(_failures(now), _failures(before), is_share=True)
    if failures and (failures.now.any() or failures.before.any()):
        samples[_FAILURE_RATE], titles[_FAILURE_RATE] = failures, ("Crashes and hangs", "yes or no")
    for key, title, scale, both in level_samples(analysis.matches):
        if both:
            samples[key], titles[key] = both, (title, scale)
    levels = drawn_levels(analysis.matches)
    bounds = now.matches[0].spec.bounds if now.matches else None
    paths = (
        {seed: partial(layered_path, one, levels) for seed, one in _trajectories(side).items()}
        for side in (now, before)
    )
    judgement = judge(
        samples,
        map_change(next(paths), next(paths), bounds, layers_for(analysis.matches)),
        has_failed=any(one.fails_the_run for one in analysis.findings)
        or bool(analysis.lost_checks),
        played_alike=len(results_by_seed(now)) >= analysis.plan.matches
        and _played_alike(now, before),
        failing_rise=None if _has_newly_accepted_failure(analysis) else _FAILURE_RATE,
    )
    first, pictures = first_divergence(analysis.context), picture_changes(analysis.context)
    comparison = Comparison(
        build=earlier.plan.build or earlier.folder.resolve().name,
        matches=len(before.results),
        paired=len(pairs_of(results_by_seed(now), results_by_seed(before)) or ()),
        changes=judgement.changes,
        map=judgement.map,
        more_matches=judgement.more_matches,
        lost_checks=analysis.lost_checks,
        events=event_changes(analysis.context),
        first_difference=_first_difference(first),
        pictures=[
            PictureDifference(
                seed=one.match.seed,
                step=one.step,
                level=one.match.level_at(one.step),
                position=one.match.place_at(one.step),
                share=one.share,
            )
            for one in pictures
        ],
        step_cost=step_cost(before),
    )
    return BuildComparison(judgement.verdict, comparison, titles, pictures)


def _first_difference(replay: BuildReplay | None) -> FirstDifference | None:
    if not (replay and replay.divergence):
        return None
    return FirstDifference(
        seed=replay.seed,
        step=replay.divergence.step,
        what=replay.divergence.what,
        level=replay.level,
        position=replay.position,
    )


def _samples(measure: Measure) -> Samples | None:
    if not (measure.tested and measure.reference):
        return None
    is_share = measure.scale in ("fraction", "yes or no")
    return Samples.of(_by_seed(measure.tested), _by_seed(measure.reference), is_share=is_share)


def _has_newly_accepted_failure(analysis: Analysis) -> bool:
    return any(
        DETECTORS[one.kind].ends_match and one.accepted is not None and one.matches_before is None
        for one in analysis.findings
        if one.matches
    )


def _by_seed(sample: Sample) -> dict[int, float]:
    pairs = zip(sample.seeds, sample.values, strict=True)
    return {seed: value for seed, value in pairs if seed is not None}


def results_by_seed(side: MatchSet) -> dict[int, MatchResult]:
    """A match that was interrupted and played again counts once."""
    whole = (result for result in side.results if result.ending != "interrupted")
    return {result.seed: result for result in whole if result.seed is not None}


def _failures(side: MatchSet) -> dict[int, float]:
    return {seed: float(one.ending in FAILURES) for seed, one in results_by_seed(side).items()}


def _trajectories(side: MatchSet) -> dict[int, Trajectory]:
    return {
        match.seed: match
        for match in side.trajectories
        if match.seed is not None and match.share_placed and match.outcome.was_played_out
    }


def _played_alike(now: MatchSet, before: MatchSet) -> bool:
    ours, theirs = results_by_seed(now), results_by_seed(before)
    trajectories = _trajectories(now), _trajectories(before)
    seeds = pairs_of(ours, theirs) or []

    def went_alike(seed: int) -> bool:
        our_path, their_path = (side[seed].path if seed in side else () for side in trajectories)
        return np.array_equal(our_path, their_path)

    return len(seeds) > 1 and all(
        ours[seed].model_dump(exclude={"file"}) == theirs[seed].model_dump(exclude={"file"})
        and went_alike(seed)
        for seed in seeds
    )
