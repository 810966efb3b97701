"""An exploration's report. Its matches were picked for what they show, so it has no statistics."""

import numpy as np

from playmimic.compare.likeness import ReferenceMap
from playmimic.compare.verdict import Verdict
from playmimic.explore.exploration import Exploration
from playmimic.findings.analysis import Analysis, EarlierRun
from playmimic.report import words
from playmimic.report.cautions import on_the_page, on_what_is_gone, unchecked_kinds
from playmimic.report.coverage import coverage_of, doubts, on_coverage
from playmimic.report.levels import step_cost, summarise_levels
from playmimic.report.maps import Maps, layers_for
from playmimic.report.measures import summarise, take_measures
from playmimic.report.model import Comparison, ControlStats, ReportData
from playmimic.report.report import Report, bot_failures
from playmimic.report.tickets import on_faults
from playmimic.report.verdict import BuildComparison

_MUCH = 0.05  # of the ground


class ExplorationReport(Report):
    @property
    def headline(self) -> str:
        if self.against:
            return words.on_verdict(self.against, self.data.findings, same="is no worse than")
        return super().headline if self.fails else "The explorer found no new fault of the game."

    @property
    def lead(self) -> list[str]:
        context = self.analysis.context
        assert self.data.coverage
        return [
            *on_faults(self.data.findings, context),
            *words.on_lost_checks(self.analysis.lost_checks),
            *on_coverage(self.data.coverage, context.reference),
        ]


def build_exploration_report(analysis: Analysis, exploration: Exploration) -> Report:
    plan, (tested, reference, *_) = analysis.plan, analysis.matches
    measures = take_measures(tested, reference)
    compared = _compare(analysis, exploration, analysis.earlier) if analysis.earlier else None
    data = ReportData(
        game=plan.game,
        player=plan.player,
        build=plan.build,
        matches=tested.results,
        bots=summarise(tested, measures, is_reference=False),
        reference=summarise(reference, measures, is_reference=True) if reference.results else None,
        differences=[],
        likeness=None,
        hands=ControlStats(unit="step", rows=[]),
        levels=summarise_levels(analysis.matches),
        step_cost=step_cost(tested),
        coverage=coverage_of(analysis, exploration),
        findings=analysis.findings,
        accepted=[line.id for line in analysis.accepted],
        bot_failures=bot_failures(tested),
        cautions=[*doubts(exploration), *on_what_is_gone(analysis), *on_the_page(tested)],
        not_measured=unchecked_kinds(analysis),
        record_next=[],
        against=compared.comparison if compared else None,
        verdict=compared.verdict if compared else None,
    )
    maps = None
    if exploration.ground and tested.paths:
        points = exploration.points_in(None)
        paths = [np.column_stack([points, np.zeros(len(points))])]
        whole = ReferenceMap(paths, tested.matches[0].spec.bounds, layers_for(analysis.matches))
        maps = Maps(whole.grid, whole.density, None, None)
    return ExplorationReport(analysis, data, measures, [], maps, compared)


def _compare(analysis: Analysis, exploration: Exploration, earlier: EarlierRun) -> BuildComparison:
    """By the findings. It is undecided while a win, or much of the earlier ground, is in doubt."""
    verdict: Verdict = "same"
    in_doubt = [probe for probe in exploration.probes if probe.result == "unsettled"]
    ground = sum(probe.share for probe in in_doubt if probe.goal == "enter")
    if analysis.lost_checks or any(one.fails_the_run for one in analysis.findings):
        verdict = "worse"
    elif ground > _MUCH or (any(p.goal == "win" for p in in_doubt) and not exploration.won):
        verdict = "undecided"
    comparison = Comparison(
        build=earlier.plan.build or earlier.folder.resolve().name,
        matches=len(analysis.matches.earlier.results),
        paired=0,
        changes=[],
        map=None,
        more_matches=None,
        lost_checks=analysis.lost_checks,
        events=[],
        first_difference=None,
        pictures=[],
        step_cost=step_cost(analysis.matches.earlier),
    )
    return BuildComparison(verdict, comparison, {}, [])
