"""The report's numbers and conclusions, in a reader's words."""

from dataclasses import dataclass

from playmimic.core.words import count
from playmimic.recordings.run import RunPlan
from playmimic.report.measures import Measure, Scale
from playmimic.report.model import Likeness
from playmimic.report.sides import Side

_MOST_NAMED = 4


@dataclass(frozen=True)
class Names:
    """What to call the two sides after "the"."""

    tested: str
    reference: str

    @classmethod
    def of(cls, plan: RunPlan, reference: Side) -> "Names":
        is_bot = plan.player_digest is not None or plan.player.endswith(".bot")
        # A recording that names no player may be of anyone, or of a script.
        players = {one.match.header.player for one in reference.played}
        return cls(
            tested="bot" if is_bot else "player" if plan.player == "person" else "scripted player",
            reference="people" if players == {"person"} else "recordings",
        )


def number(value: float) -> str:
    """About three digits, and no exponent at everyday sizes."""
    if 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.3g}"


def amount(value: float, scale: Scale) -> str:
    if scale in ("number", "count"):
        return number(value)
    # Rounding must not hide the one match in hundreds that differs.
    return f"{value:.1%}" if 0 < value < 0.005 or 0.995 <= value < 1 else f"{value:.0%}"


def headline(names: Names, likeness: Likeness | None, measures: list[Measure], matches: int) -> str:
    we, they = f"The {names.tested}", f"the {names.reference}"
    gaps = {measure.gap for measure in measures} - {None}
    differs = bool(gaps - {"unclear"})
    if likeness is None or likeness.closeness is None:
        if differs:
            return f"{we}'s results differ from those of {they}."
        if gaps:
            return f"It is too early to say how close the {names.tested} is to {they}."
        return f"{we} played {count(matches, 'match')}."
    if likeness.closeness >= 0.8:
        return f"{we} moves much like {they}" + (", but its results differ." if differs else ".")
    if likeness.closeness >= 0.3:
        return f"{we} moves partly like {they}."
    return f"{we} does not move like {they}."


def on_likeness(names: Names, likeness: Likeness) -> str:
    overlap = f"Its map overlaps that of the {names.reference} by {likeness.sim:.0%}."
    ceiling, floor = likeness.between_references, likeness.floor
    if ceiling is None:
        return f"{overlap} Roaming evenly would give {floor.sim:.0%}."
    scale = (
        f"{overlap} Two halves of the recordings overlap by {ceiling.sim:.0%}, "
        f"and roaming evenly would give {floor.sim:.0%}."
    )
    if likeness.closeness is None:
        return f"{scale} That leaves no room to tell a good mimic from a wanderer."
    return scale


def on_results(names: Names, measures: list[Measure]) -> str | None:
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
        return f"These matches show no clear difference from the {names.reference} in results."
    more = f", and {len(clear) - _MOST_NAMED} more" if len(clear) > _MOST_NAMED else ""
    return f"Clear differences in results: {', '.join(clear[:_MOST_NAMED])}{more}."
