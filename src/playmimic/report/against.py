"""This run beside that of an earlier build."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playmimic.compare.changes import Samples, map_shift, pairs_of
from playmimic.compare.verdict import Verdict, judge
from playmimic.core.words import count
from playmimic.findings.outings import Outing
from playmimic.report.measures import Measure, Sample, Scale, take_measures
from playmimic.report.model import Comparison, MatchResult
from playmimic.report.sides import Side
from playmimic.report.study import Earlier, Study

_FAILURES = "failures"
_UNTESTED = ("steps", "share_with_kill")  # They would repeat the test of another measure.


@dataclass(frozen=True)
class Against:
    verdict: Verdict
    comparison: Comparison
    titles: dict[str, tuple[str, Scale]]  # of each change's measure


def compare_builds(study: Study, earlier: Earlier) -> Against:
    now, before = study.sides.tested, study.sides.earlier
    measures = [one for one in take_measures(now, before) if one.key not in _UNTESTED]
    samples = {one.key: both for one in measures if (both := _samples(one))}
    titles = {one.key: (one.title, one.scale) for one in measures}
    failures = Samples.of(_failures(now), _failures(before), is_share=True)
    if failures and (failures.now.any() or failures.before.any()):
        samples[_FAILURES], titles[_FAILURES] = failures, ("Crashes and hangs", "yes or no")
    bounds = now.played[0].match.spec.bounds if now.played else None
    judgement = judge(
        samples,
        map_shift(_outings(now), _outings(before), bounds),
        has_failed=any(one.fails_the_run for one in study.findings) or bool(study.lost_checks),
        played_alike=len(_results(now)) >= study.plan.matches and _played_alike(now, before),
        failing_rise=None if _has_newly_accepted_failure(study) else _FAILURES,
    )
    comparison = Comparison(
        build=earlier.label,
        matches=len(before.results),
        paired=len(pairs_of(_results(now), _results(before)) or ()),
        changes=judgement.changes,
        map=judgement.map,
        more_matches=judgement.more_matches,
        lost_checks=study.lost_checks,
    )
    return Against(judgement.verdict, comparison, titles)


def cautions(study: Study, against: Against | None) -> Iterator[str]:
    plan, earlier = study.plan, study.earlier
    if not (earlier and against):
        if plan.against:
            yield f"The earlier run {plan.against} is no longer there, so there is no verdict."
        return
    if not earlier.plan.has_player_of(plan):
        yield (
            f"The earlier run was played by {earlier.plan.player}, which is not this player, "
            "so a difference may not be the build's."
        )
    if earlier.plan.max_steps != plan.max_steps:
        yield "The two runs had another --max-steps, so scores and counts are not like for like."
    played = len(_results(study.sides.tested))
    if not against.comparison.paired and played:
        yield "The two runs played other seeds, so it takes a larger difference to show."
    elif unpaired := played - against.comparison.paired:
        yield (
            f"The verdict's tests leave out {count(unpaired, 'match')} whose seed the earlier "
            "run did not play."
        )


def _samples(measure: Measure) -> Samples | None:
    if not (measure.tested and measure.reference):
        return None
    is_share = measure.scale in ("fraction", "yes or no")
    return Samples.of(_by_seed(measure.tested), _by_seed(measure.reference), is_share=is_share)


def _has_newly_accepted_failure(study: Study) -> bool:
    return any(
        one.kind in ("crash", "hang") and one.accepted is not None and one.matches_before is None
        for one in study.findings
        if one.matches
    )


def _by_seed(sample: Sample) -> dict[int, float]:
    pairs = zip(sample.seeds, sample.values, strict=True)
    return {seed: value for seed, value in pairs if seed is not None}


def _results(side: Side) -> dict[int, MatchResult]:
    """A match that was interrupted and played again counts once."""
    whole = (result for result in side.results if result.ending != "interrupted")
    return {result.seed: result for result in whole if result.seed is not None}


def _failures(side: Side) -> dict[int, float]:
    return {seed: float(one.ending in ("crash", "hang")) for seed, one in _results(side).items()}


def _outings(side: Side) -> dict[int, Outing]:
    return {
        outing.seed: outing
        for outing in side.outings
        if outing.seed is not None and outing.has_path and outing.outcome.was_played_out
    }


def _played_alike(now: Side, before: Side) -> bool:
    ours, theirs = _results(now), _results(before)
    outings = _outings(now), _outings(before)
    seeds = pairs_of(ours, theirs) or []

    def went_alike(seed: int) -> bool:
        our_path, their_path = (side[seed].path if seed in side else () for side in outings)
        return np.array_equal(our_path, their_path)

    return len(seeds) > 1 and all(
        ours[seed].model_dump(exclude={"file"}) == theirs[seed].model_dump(exclude={"file"})
        and went_alike(seed)
        for seed in seeds
    )
