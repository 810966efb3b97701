"""The report's numbers and conclusions, in a reader's words."""

import math
from collections.abc import Mapping, Sequence

from playmimic.compare.verdict import Change
from playmimic.core.words import count
from playmimic.findings.detector import Context
from playmimic.findings.finding import Finding
from playmimic.report.measures import Measure, Scale
from playmimic.report.model import ControlStats, EventChange, FirstDifference, Likeness, ReportData
from playmimic.report.tickets import where_in
from playmimic.report.verdict import BuildComparison

FEW_MATCHES = 5
_MAX_NAMED, _MAX_REASONS = 4, 3
# Among a game's many events some always differ by chance, so they do not decide the headline.
_MAIN_RESULTS = ("score", "win_rate", "time_alive", "kills")
_MUCH_ALIKE = 0.9  # of the SIM that can be expected
_PARTLY_ALIKE = 0.6
_SAME_SPOTS = 0.8  # of the ceiling's CC
LIKE_CONTROLS = 1.5  # at most this many times as much, or as little
_MIN_ROOM = 0.05  # in SIM, between the floor and the ceiling


def number(value: float) -> str:
    """About three digits, and no exponent at everyday sizes."""
    if 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{round(value, 2) if abs(value) >= 0.1 else value + 0.0:.3g}"


def amount(value: float, scale: Scale) -> str:
    if scale in ("number", "count"):
        return number(value)
    # Rounding must not hide the one match in hundreds that differs.
    is_near_an_end = 0 < value < 0.005 or 0.995 <= value < 1 - 1e-9
    return f"{min(max(value, 0.001), 0.999):.1%}" if is_near_an_end else f"{value:.0%}"


def headline(context: Context, data: ReportData, measures: list[Measure]) -> str:
    we, they = f"The {context.player}", f"the {context.reference}"
    if not any(match.steps for match in data.matches):
        return "No match got under way."
    gaps = {measure.gap for measure in measures if measure.key in _MAIN_RESULTS} - {None}
    differs = bool(gaps - {"unclear"})
    if data.likeness and (ceiling := data.likeness.between_references):
        sim, floor = data.likeness.sim, data.likeness.floor.sim
        expected = max(ceiling.sim, floor)
        only_wanders = ceiling.sim - floor >= _MIN_ROOM and sim < (floor + ceiling.sim) / 2
        # A few matches spent in one spot hardly lower SIM, but CC shows them.
        same_spots = data.likeness.cc >= _SAME_SPOTS * ceiling.cc
        if sim >= _MUCH_ALIKE * expected and same_spots and not only_wanders:
            but = ", but its results differ" if differs else ""
            return f"{we} uses the map much like {they}{but}."
        if sim >= _PARTLY_ALIKE * expected:
            return f"{we} uses the map only partly like {they}."
        return f"{we} uses the map very differently from {they}."
    if differs:
        return f"{we}'s results differ from those of {they}."
    if data.reference and min(data.bots.averaged, data.reference.averaged) < FEW_MATCHES:
        return f"There are too few matches to say how close the {context.player} is to {they}."
    if gaps:
        return f"{we}'s results do not clearly differ from those of {they}."
    return f"{we} played {count(len(data.matches), 'match')}."


def on_likeness(likeness: Likeness) -> str:
    overlap = f"The two maps overlap by {likeness.sim:.0%}."
    ceiling, floor = likeness.between_references, likeness.floor
    if ceiling is None:
        return f"{overlap} Roaming evenly would give {floor.sim:.0%}."
    scale = f"{overlap} Two halves of the recordings overlap by {ceiling.sim:.0%}"
    if ceiling.sim - floor.sim < _MIN_ROOM:
        return (
            f"{scale}, but roaming evenly would give {floor.sim:.0%}, so here the map shows "
            "whether a player gets around, not whether it has the same habits."
        )
    return f"{scale}, and roaming evenly would give {floor.sim:.0%}."


def on_controls(context: Context, controls: ControlStats) -> str | None:
    """Of the axis that is least like the reference's."""
    ratios = {
        row.control: row.ratio
        for row in controls.rows
        if row.kind == "movement" and row.ratio is not None
    }
    if not ratios:
        return None
    control, ratio = max(ratios.items(), key=lambda each: max(each[1], 1 / (each[1] + 1e-9)))
    if 1 / LIKE_CONTROLS <= ratio <= LIKE_CONTROLS:
        return (
            f"The {context.player}'s sticks move about as much as those of the {context.reference}."
        )
    times = number(round(ratio, 1 if ratio > 1 else 2))
    return (
        f'The {context.player} moves "{control}" {times} times as much as the {context.reference}.'
    )


def on_results(context: Context, measures: list[Measure]) -> str | None:
    gaps = [(measure, gap) for measure in measures if (gap := measure.gap)]
    if not gaps:
        return None
    clear = [
        f"{measure.title[0].lower()}{measure.title[1:]} {gap} "
        f"({amount(measure.tested.estimate.mean, measure.scale)} against "
        f"{amount(measure.reference.estimate.mean, measure.scale)})"
        for measure, gap in gaps
        if gap != "unclear" and measure.tested and measure.reference
    ]
    if not clear:
        return f"These matches show no clear difference from the {context.reference} in results."
    more = f", and {len(clear) - _MAX_NAMED} more" if len(clear) > _MAX_NAMED else ""
    return f"Clear differences in results: {', '.join(clear[:_MAX_NAMED])}{more}."


def on_verdict(
    against: BuildComparison, findings: Sequence[Finding], same: str = "plays the same as"
) -> str:
    earlier = against.comparison.build
    if against.verdict == "worse":
        return f"This build is worse than {earlier}."
    faults = [one for one in findings if one.blame == "game"]
    fixed = sum(one.status == "fixed" for one in faults)
    standing = sum(one.status == "known" and one.matches > 0 for one in faults)
    also = [f"fixes {count(fixed, 'fault')}"] * bool(fixed)
    also += [f"still has {count(standing, 'known fault')}"] * bool(standing)
    verdict = {
        "changed": f"This build plays differently from {earlier}, and no worse.",
        "same": f"This build {same} {earlier}.",
        "undecided": f"It is undecided whether this build differs from {earlier}.",
    }[against.verdict]
    return f"{verdict} It {' and '.join(also)}." if also else verdict


def reasons_for(against: BuildComparison) -> list[str]:
    comparison = against.comparison
    if (more := comparison.more_matches) is not None:
        total = max((change.matches for change in comparison.changes), default=0) + more
        return [
            "It has no new fault and no clear change, but a real one could hide in so few matches.",
            f"About {count(more, 'more match')} of each build would settle it (--matches {total}).",
        ]
    if against.verdict == "same":
        return ["It has no new fault, and no measure moved beyond chance."]
    reasons = on_lost_checks(comparison.lost_checks)
    told = [f"events.{one.event}" for one in comparison.events]  # below, with their places
    clear = [c for c in comparison.changes if c.direction and not c.measure.endswith(tuple(told))]
    clear.sort(key=lambda change: not change.is_worse)
    reasons += [on_change(change, against) for change in clear[:_MAX_REASONS]]
    reasons += map(on_event, comparison.events)
    if comparison.map and comparison.map.is_significant:
        reasons.append(f"{comparison.map.moved:.0%} of the time is spent in other places.")
    if comparison.first_difference:
        reasons.append(on_first_difference(comparison.first_difference))
    return reasons


def on_lost_checks(lost: Mapping[str, str]) -> list[str]:
    return [
        f"The earlier run could check {checks}, and this one cannot. That needs {need}."
        for need, checks in by_need(lost).items()
    ]


def on_missed_checks(missed: Mapping[str, str]) -> list[str]:
    return [f"Not checked: {kinds}. That needs {need}." for need, kinds in by_need(missed).items()]


def on_event(change: EventChange) -> str:
    verb = "rose" if change.now > change.before else "fell"
    level = f" {where_in(change.level, None)}".rstrip()
    if change.event is None:
        before, now = (amount(share, "fraction") for share in (change.before, change.now))
        told = f"Matches lost{level} {verb} from {before} to {now}"
    else:
        before, now = number(change.before), number(change.now)
        told = f'Event "{change.event}"{level} {verb} from {before} to {now} a match'
    if not change.position:
        return f"{told}."
    share = change.share_there
    how_much = "all" if share > 0.95 else "mostly" if share > 0.5 else "most of all"
    return f"{told}, {how_much} {where_in(None, change.position)}."


def on_first_difference(first: FirstDifference) -> str:
    where = f", {where_in(first.level, first.position)}".rstrip(", ")
    return (
        f"Given the earlier run's actions, this build first differs at step {first.step} of seed "
        f"{first.seed}{where}, in {first.what}."
    )


def by_need(checks: Mapping[str, str]) -> dict[str, str]:
    """The checks that lack the same thing, as one list for each."""
    alike: dict[str, list[str]] = {}
    for check, need in checks.items():
        alike.setdefault(need, []).append(check)
    return {need: ", ".join(names) for need, names in alike.items()}


def on_change(change: Change, against: BuildComparison) -> str:
    title, scale = against.titles[change.measure]
    verb = {"lower": "fell", "higher": "rose", None: "went"}[change.direction]
    if not math.isclose(change.difference, change.now - change.before):
        by, seeds = amount(abs(change.difference), scale), count(change.matches, "seed")
        return f"{title} {verb} by {by}, on the {seeds} that both builds played to the end."
    return f"{title} {verb} from {amount(change.before, scale)} to {amount(change.now, scale)}."
