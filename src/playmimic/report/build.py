"""From a study of a run to everything that its report says."""

from dataclasses import dataclass

from playmimic.compare.grid import Grid
from playmimic.compare.likeness import Density, ReferenceMap, similarity
from playmimic.core.cache import evenly_spaced
from playmimic.core.words import count
from playmimic.findings.findings import Finding, Kind
from playmimic.findings.strangeness import Blank, blanks_in_recordings
from playmimic.report import against, caveats, telling, words
from playmimic.report.against import Against
from playmimic.report.hands import compare_hands
from playmimic.report.measures import Measure, summarise, take_measures
from playmimic.report.model import BotFailure, Difference, Likeness, ReportData
from playmimic.report.names import Names
from playmimic.report.sides import Played, Side, Sides
from playmimic.report.study import Study


@dataclass(frozen=True)
class Maps:
    grid: Grid
    tested: Density
    reference: Density | None
    earlier: Density | None


@dataclass(frozen=True)
class Report:
    study: Study
    data: ReportData
    measures: list[Measure]
    hands: list[Measure]
    maps: Maps | None
    against: Against | None
    unchecked: dict[Kind, str]  # what each check that was not possible needs

    @property
    def names(self) -> Names:
        return self.study.names

    @property
    def fails(self) -> bool:
        return self.data.verdict == "worse" or any(f.fails_the_run for f in self.data.findings)

    @property
    def bot_errors(self) -> list[str]:
        return [failure.cause for failure in self.data.bot_failures]

    @property
    def headline(self) -> str:
        if self.against:
            return telling.on_verdict(self.against, self.data.findings)
        return telling.on_findings(self.data.findings) or self.likeness_headline

    @property
    def lead(self) -> list[str]:
        faults = telling.on_faults(self.data.findings, self.data.bots.matches)
        if self.against:
            return [*faults, *telling.reasons_for(self.against)]
        return [*faults, *([self.likeness_headline] if self.fails else self.likeness_lead)]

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
        return words.headline(self.names, self.data, self.measures)

    @property
    def likeness_lead(self) -> list[str]:
        likeness, bots = self.data.likeness, self.data.bots
        stuck, matches = bots.endings.get("stuck"), count(bots.matches, "match")
        sentences = (
            likeness and words.on_likeness(likeness),
            words.on_results(self.names, self.measures),
            words.on_hands(self.names, self.data.hands),
            stuck and f"The {self.names.tested} got stuck for good in {stuck} of {matches}.",
        )
        return [sentence for sentence in sentences if isinstance(sentence, str)]

    def ticket(self, finding: Finding) -> str:
        study = self.study
        return telling.ticket(finding, self.names, study.plan, study.run, self.data.bots.matches)


def build_report(study: Study) -> Report:
    plan, tested, reference = study.plan, study.sides.tested, study.sides.reference
    measures = take_measures(tested, reference)
    maps, likeness = _compare_maps(study.sides)
    hand_measures, hands = compare_hands(tested, reference)
    compared = against.compare_builds(study, study.earlier) if study.earlier else None
    data = ReportData(
        game=plan.game,
        player=plan.player,
        build=plan.build,
        matches=tested.results,
        bots=summarise(tested, measures, is_reference=False),
        reference=summarise(reference, measures, is_reference=True) if reference.results else None,
        differences=[Difference(measure=one.key, gap=gap) for one in measures if (gap := one.gap)],
        likeness=likeness,
        hands=hands,
        findings=study.findings,
        accepted=[line.id for line in study.accepted],
        bot_failures=_bot_failures(tested),
        cautions=[
            *caveats.cautions(plan, tested, reference, likeness),
            *against.cautions(study, compared),
            *caveats.on_old_ids(study.findings),
        ],
        not_measured=list(caveats.not_measured(tested, reference, likeness)),
        record_next=_record_next(study.sides),
        against=compared.comparison if compared else None,
        verdict=compared.verdict if compared else None,
    )
    return Report(study, data, measures, hand_measures, maps, compared, study.unchecked)


def _compare_maps(sides: Sides) -> tuple[Maps | None, Likeness | None]:
    ours, theirs, before = sides.tested.paths, sides.reference.paths, sides.earlier.paths
    if not ours:
        return None, None
    bounds = sides.tested.played[0].match.spec.bounds
    reference_map = ReferenceMap(
        evenly_spaced(theirs) or [*evenly_spaced(ours), *evenly_spaced(before)], bounds
    )
    density = reference_map.density_of(ours)
    earlier = reference_map.density_of(before) if before else None
    if not theirs:
        return Maps(reference_map.grid, density, None, earlier), None
    found = similarity(density, reference_map.density)
    likeness = Likeness(
        kl=found.kl,
        cc=found.cc,
        sim=found.sim,
        between_references=reference_map.ceiling,
        floor=reference_map.floor,
        outside=density.outside,
        bandwidth=reference_map.grid.bandwidth,
    )
    return Maps(reference_map.grid, density, reference_map.density, earlier), likeness


def _record_next(sides: Sides) -> list[Blank]:
    if not (sides.familiarity and sides.rule):
        return []
    tested = sides.tested
    pairs = evenly_spaced(list(zip(tested.outings, tested.played, strict=True)))
    states = {outing: one.states() for outing, one in pairs}
    return blanks_in_recordings(states, sides.familiarity, sides.rule.yardstick)


def _bot_failures(tested: Side) -> list[BotFailure]:
    by_cause: dict[str, list[Played]] = {}
    for one in tested.played:
        if one.match.outcome.ending == "bot-error":
            by_cause.setdefault(one.match.outcome.cause or "no cause is known", []).append(one)
    return [
        BotFailure(
            cause=cause,
            log=alike[0].match.outcome.log,
            matches=len(alike),
            seeds=[one.match.seed for one in alike if one.match.seed is not None],
        )
        for cause, alike in by_cause.items()
    ]
