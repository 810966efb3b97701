"""From a run's folder to everything that its report says."""

from dataclasses import dataclass
from pathlib import Path

from playmimic.analysis.findings import Fault, Finding, gather
from playmimic.analysis.grid import Grid
from playmimic.analysis.likeness import Density, ReferenceMap, similarity
from playmimic.core.words import count
from playmimic.recordings.folder import load
from playmimic.recordings.match import Match
from playmimic.recordings.run import MATCHES_FOLDER, RunPlan, read_plan
from playmimic.report import caveats, words
from playmimic.report.hands import compare_hands
from playmimic.report.measures import Measure, summarise, take_measures
from playmimic.report.model import BotFailure, Difference, Likeness, ReportData
from playmimic.report.sides import Played, Side, printable, read_sides

_MOST_LINES = 8


@dataclass(frozen=True)
class Maps:
    grid: Grid
    tested: Density
    reference: Density | None


@dataclass(frozen=True)
class Report:
    plan: RunPlan
    data: ReportData
    names: words.Names
    measures: list[Measure]
    hands: list[Measure]
    maps: Maps | None

    @property
    def has_new_game_fault(self) -> bool:
        return any(one.blame == "game" and one.status == "new" for one in self.data.findings)

    @property
    def bot_errors(self) -> list[str]:
        return [failure.cause for failure in self.data.bot_failures]

    @property
    def headline(self) -> str:
        return words.headline(self.names, self.data, self.measures)

    @property
    def lead(self) -> list[str]:
        likeness, bots = self.data.likeness, self.data.bots
        matches = count(bots.matches, "match")
        stuck = bots.endings.get("stuck")
        faults = sum(finding.matches for finding in self.data.findings)
        sentences = (
            likeness and words.on_likeness(likeness),
            words.on_results(self.names, self.measures),
            words.on_hands(self.names, self.data.hands),
            stuck and f"The {self.names.tested} got stuck for good in {stuck} of {matches}.",
            faults and f"The game crashed or hung in {faults} of {matches}.",
        )
        return [sentence for sentence in sentences if isinstance(sentence, str)]

    def in_words(self) -> str:
        """A few plain lines for a terminal."""
        lines = [self.headline]
        for measure in [measure for measure in self.measures if measure.tested][:_MOST_LINES]:
            ours, theirs = (
                sample and words.amount(sample.estimate.mean, measure.scale)
                for sample in (measure.tested, measure.reference)
            )
            beside = f" ({self.names.reference}: {theirs})" if theirs else ""
            lines.append(f"  {measure.title}: {ours}{beside}")
        if likeness := self.data.likeness:
            for name in ("kl", "cc", "sim"):
                ends = {"floor": likeness.floor, "ceiling": likeness.between_references}
                scale = ", ".join(
                    f"{end} {getattr(at, name):.2f}" for end, at in ends.items() if at
                )
                lines.append(f"  {name.upper()}: {getattr(likeness, name):.2f} ({scale})")
        if on_hands := words.on_hands(self.names, self.data.hands):
            lines.append(f"  {on_hands}")
        lines += [
            f"{one.id} in {count(one.matches, 'match')}: {one.cause or 'no cause is known'}"
            for one in self.data.findings
        ]
        lines += [
            f"The {self.names.tested} failed in {count(one.matches, 'match')}: {one.cause}"
            for one in self.data.bot_failures
        ]
        return "\n".join(map(printable, [*lines, *self.data.cautions]))


def build_report(run: Path) -> Report:
    plan = read_plan(run)
    tested, reference = read_sides(
        _load_if_there(run / MATCHES_FOLDER), _load_if_there(plan.reference), plan.max_steps
    )
    measures = take_measures(tested, reference)
    maps, likeness = _compare_maps(tested, reference)
    hand_measures, hands = compare_hands(tested, reference)
    data = ReportData(
        game=plan.game,
        player=plan.player,
        matches=tested.results,
        bots=summarise(tested, measures, is_reference=False),
        reference=summarise(reference, measures, is_reference=True) if reference.results else None,
        differences=[Difference(measure=one.key, gap=gap) for one in measures if (gap := one.gap)],
        likeness=likeness,
        hands=hands,
        findings=_findings(tested),
        bot_failures=_bot_failures(tested),
        cautions=list(caveats.cautions(plan, tested, reference, likeness)),
        not_measured=list(caveats.not_measured(tested, reference, likeness)),
    )
    return Report(plan, data, words.Names.of(plan, reference), measures, hand_measures, maps)


def _load_if_there(folder: Path | None) -> list[Match]:
    # A run is often read on a machine that lacks its reference. A caution says so.
    return load(folder) if folder and folder.exists() else []


def _compare_maps(tested: Side, reference: Side) -> tuple[Maps | None, Likeness | None]:
    ours, theirs = tested.paths, reference.paths
    if not ours:
        return None, None
    reference_map = ReferenceMap(theirs or ours, tested.played[0].match.spec.bounds)
    density = reference_map.density_of(ours)
    if not theirs:
        return Maps(reference_map.grid, density, None), None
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
    return Maps(reference_map.grid, density, reference_map.density), likeness


def _findings(tested: Side) -> list[Finding]:
    faults = []
    for one in tested.played:
        outcome = one.match.outcome
        if outcome.ending in ("crash", "hang"):
            faults.append(
                Fault(outcome.ending, outcome.cause, outcome.log, one.match.seed, one.last_position)
            )
    return gather(faults)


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
