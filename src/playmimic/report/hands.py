"""Stick movement, hold times and speed on both sides, in one unit of time."""

from collections.abc import Callable
from dataclasses import dataclass

from playmimic.compare.control_use import ControlUse
from playmimic.compare.estimates import mean_of
from playmimic.core.words import printable
from playmimic.report.measures import Measure, Sample
from playmimic.report.model import Hands, HandsKind, HandsRow, TimeUnit
from playmimic.report.sides import Played, Side


@dataclass(frozen=True)
class _Row:
    kind: HandsKind
    control: str | None
    title: str
    read: Callable[[ControlUse], float | None]
    is_time: bool = False  # else it is an amount in a time


def compare_hands(tested: Side, reference: Side) -> tuple[list[Measure], Hands]:
    everyone = [*tested.played, *reference.played]
    # An imported table may not give its rate, and is then taken to have the game's.
    rate = next((one.match.spec.rate for one in everyone if one.match.spec.rate), None)
    if any(one.match.spec.turn_based for one in everyone):
        rate = None
    unit: TimeUnit = "second" if rate else "step"

    def sample(side: Side, row: _Row) -> Sample | None:
        values = []
        for one in side.played:
            steps = (one.match.spec.rate or rate) if rate else 1.0
            if (value := row.read(one.control_use)) is not None:
                values.append(value / steps if row.is_time else value * steps)
        estimate = mean_of(values, low=0)
        return Sample(values, estimate) if estimate else None

    measures, rows = [], []
    for row in _rows(tested.played, everyone):
        ours, theirs = sample(tested, row), sample(reference, row)
        if ours or theirs:
            measures.append(Measure(row.kind, printable(row.title), "count", ours, theirs))
            rows.append(
                HandsRow(
                    kind=row.kind,
                    control=row.control and printable(row.control),
                    bots=ours.estimate if ours else None,
                    reference=theirs.estimate if theirs else None,
                    ratio=measures[-1].ratio,
                )
            )
    return measures, Hands(unit=unit, rows=rows)


def _rows(tested: list[Played], everyone: list[Played]) -> list[_Row]:
    axes = {label: None for one in tested for label in one.control_use.movement}
    # A button that only the recordings press is worth showing.
    switches = {label: None for one in everyone for label in one.control_use.holds}
    return [
        *(_movement(label) for label in axes),
        *(_hold(label) for label in switches),
        _Row("speed", None, "Speed", lambda use: use.speed),
    ]


def _movement(label: str) -> _Row:
    title = f'Movement of "{label}"'
    return _Row("movement", label, title, lambda use: use.movement.get(label))


def _hold(label: str) -> _Row:
    title = f'Hold of "{label}"'
    return _Row("hold", label, title, lambda use: use.holds.get(label), is_time=True)
