"""From the analysis of a run to everything that its report says."""

from dataclasses import asdict, dataclass
from functools import partial

from playmimic.compare.likeness import ReferenceMap, similarity
from playmimic.core.cache import LazyMap, evenly_spaced
from playmimic.core.words import count
from playmimic.findings.analysis import Analysis
from playmimic.findings.matches import MatchSet, MatchSets
from playmimic.findings.ood import DataGap, data_gaps
from playmimic.findings.trajectory import placed
from playmimic.recordings.match import Match
from playmimic.report import words
from playmimic.report.cautions import cautions, not_measured
from playmimic.report.levels import step_cost, summarise_levels
from playmimic.report.maps import Maps, drawn_levels, layered_path, layers_for
from playmimic.report.measures import Measure, control_measures, summarise, take_measures
from playmimic.report.model import BotFailure, Difference, Likeness, ReportData
from playmimic.report.tickets import on_faults
from playmimic.report.verdict import BuildComparison, compare_builds


@dataclass(frozen=True)
class Report:
    analysis: Analysis
    data: ReportData
    measures: list[Measure]
    controls: list[Measure]
    maps: Maps | None
    against: BuildComparison | None

    @property
    def fails(self) -> bool:
        return self.data.verdict == "worse" or any(f.fails_the_run for f in self.data.findings)

    @property
    def headline(self) -> str:
        if self.against:
            return words.on_verdict(self.against, self.data.findings)
        new = sum(finding.fails_the_run for finding in self.data.findings)
        return f"The game has {count(new, 'new fault')}." if new else self.likeness_headline

    @property
    def lead(self) -> list[str]:
        faults = on_faults(self.data.findings, self.analysis.context)
        if self.against:
            return [*faults, *words.reasons_for(self.against)]
        return [*faults, *([self.likeness_headline] if self.fails else self.likeness_lead)]

    @property
    def lead_without_faults(self) -> list[str]:
        """For where the findings are listed anyway."""
        faults = on_faults(self.data.findings, self.analysis.context)
        return [sentence for sentence in self.lead if sentence not in faults]

    @property
    def tone(self) -> str:
        """Of the verdict. Only a build with no fault left is shown as all clear."""
        faults = [one for one in self.data.findings if one.blame == "game"]
        if self.fails:
            return "fails"
        if self.data.verdict == "undecided" or any(one.status != "fixed" for one in faults):
            return "lesser"
        return "fixed" if faults or self.data.verdict == "same" else "lesser"

    @property
    def likeness_headline(self) -> str:
        return words.headline(self.analysis.context, self.data, self.measures)

    @property
    def likeness_lead(self) -> list[str]:
        likeness, bots, context = self.data.likeness, self.data.bots, self.analysis.context
        stuck, matches = bots.endings.get("stuck"), count(bots.matches, "match")
        sentences = (
            likeness and words.on_likeness(likeness),
            words.on_results(context, self.measures),
            words.on_controls(context, self.data.hands),
            stuck and f"The {context.player} got stuck for good in {stuck} of {matches}.",
        )
        return [sentence for sentence in sentences if isinstance(sentence, str)]


def build_report(analysis: Analysis) -> Report:
    plan, (tested, reference, *_) = analysis.plan, analysis.matches
    measures = take_measures(tested, reference)
    maps, likeness = _compare_maps(analysis.matches)
    controls, control_stats = control_measures(tested, reference)
    compared = compare_builds(analysis, analysis.earlier) if analysis.earlier else None
    data = ReportData(
        game=plan.game,
        player=plan.player,
        build=plan.build,
        matches=tested.results,
        bots=summarise(tested, measures, is_reference=False),
        reference=summarise(reference, measures, is_reference=True) if reference.results else None,
        differences=[Difference(measure=one.key, gap=gap) for one in measures if (gap := one.gap)],
        likeness=likeness,
        hands=control_stats,
        levels=summarise_levels(analysis.matches),
        step_cost=step_cost(tested),
        findings=analysis.findings,
        accepted=[line.id for line in analysis.accepted],
        bot_failures=bot_failures(tested),
        cautions=list(cautions(analysis, likeness, compared)),
        not_measured=not_measured(analysis, likeness),
        record_next=_record_next(analysis.matches),
        against=compared.comparison if compared else None,
        verdict=compared.verdict if compared else None,
    )
    return Report(analysis, data, measures, controls, maps, compared)


def _compare_maps(sides: MatchSets) -> tuple[Maps | None, Likeness | None]:
    path_of = partial(layered_path, levels=drawn_levels(sides), only_given=True)
    ours, theirs, before = (
        LazyMap(path_of, placed(side.trajectories))
        for side in (sides.tested, sides.reference, sides.earlier)
    )
    if not ours:
        return None, None
    bounds = sides.tested.matches[0].spec.bounds
    reference_map = ReferenceMap(
        evenly_spaced(theirs) or [*evenly_spaced(ours), *evenly_spaced(before)],
        bounds,
        layers_for(sides),
    )
    density = reference_map.density_of(ours)
    earlier = reference_map.density_of(before) if before else None
    if not theirs:
        return Maps(reference_map.grid, density, None, earlier), None
    found = similarity(density, reference_map.density)
    likeness = Likeness(
        **asdict(found),
        between_references=reference_map.ceiling,
        floor=reference_map.floor,
        outside=density.outside,
        bandwidth=reference_map.grid.bandwidth,
    )
    return Maps(reference_map.grid, density, reference_map.density, earlier), likeness


def _record_next(sides: MatchSets) -> list[DataGap]:
    if not (sides.ood and sides.rule):
        return []
    pairs = evenly_spaced(list(zip(sides.tested.trajectories, sides.tested.extracts, strict=True)))
    return data_gaps({match: one.states() for match, one in pairs}, sides.ood, sides.rule.scale)


def bot_failures(tested: MatchSet) -> list[BotFailure]:
    by_cause: dict[str, list[Match]] = {}
    for match in (match for match in tested.matches if match.outcome.ending == "bot-error"):
        by_cause.setdefault(match.outcome.cause or "no cause is known", []).append(match)
    return [
        BotFailure(
            cause=cause,
            log=alike[0].outcome.log,
            matches=len(alike),
            seeds=[match.seed for match in alike if match.seed is not None],
        )
        for cause, alike in by_cause.items()
    ]
