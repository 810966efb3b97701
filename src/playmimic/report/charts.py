"""Where the marks of the page's charts go. Every place is a percentage of the chart's width."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from playmimic.compare.verdict import Change
from playmimic.report.measures import Measure, Sample, Scale
from playmimic.report.model import Likeness
from playmimic.report.words import amount

_COLUMNS = 50
_MINUS = "\N{MINUS SIGN}"

_MEANINGS = {
    "sim": ("Overlap", "The share of their time that both spend in the same places."),
    "cc": ("Same hot spots", "Whether busy and quiet places coincide. 1 is a perfect match."),
    "kl": ("Places missed", "Grows when places in the recordings go unvisited. Lower is better."),
}


class Dot(NamedTuple):
    """The matches that gave about one value. Its area shows how many they are."""

    place: float
    radius: float
    matches: int


class Strip(NamedTuple):
    mean: str
    interval: str | None
    mean_at: float
    interval_at: tuple[float, float] | None
    dots: list[Dot]


class StripChart(NamedTuple):
    measure: Measure
    tested: Strip | None
    reference: Strip | None
    ends: tuple[str, str]


def strip_chart(measure: Measure) -> StripChart:
    """Both sides of one measure on one axis."""
    samples = [sample for sample in (measure.tested, measure.reference) if sample]
    seen = [value for one in samples for value in (*one.values, *(one.estimate.interval or ()))]
    low, high = min(0, *seen), max(0, *seen)
    if measure.scale in ("fraction", "yes or no") or low == high:
        low, high = 0, 1
    low, high = round_outward(low, high)
    decimals = 3 - int(np.floor(np.log10(high - low)))

    def place(value: float) -> float:
        return round(100 * (value - low) / (high - low), 2)

    def strip(sample: Sample) -> Strip:
        mean, interval = sample.estimate.mean, sample.estimate.interval
        spread = [] if measure.scale == "yes or no" else [place(one) for one in sample.values]
        shown = [amount(round(end, decimals), measure.scale) for end in interval or ()]
        return Strip(
            mean=amount(mean, measure.scale),
            interval=" to ".join(shown) if len(set(shown)) == 2 else None,
            mean_at=place(mean),
            interval_at=interval and (place(interval[0]), place(interval[1])),
            dots=_dots(spread),
        )

    return StripChart(
        measure,
        tested=strip(measure.tested) if measure.tested else None,
        reference=strip(measure.reference) if measure.reference else None,
        ends=(amount(low, measure.scale), amount(high, measure.scale)),
    )


def round_outward(low: float, high: float) -> tuple[float, float]:
    unit = 10 ** np.floor(np.log10(max(high - low, 1e-300) / 2))
    return float(np.floor(low / unit) * unit), float(np.ceil(high / unit - 1e-9) * unit)


def _dots(places: list[float]) -> list[Dot]:
    columns = Counter(round(place * _COLUMNS / 100) for place in places)
    largest = max(columns.values(), default=1)
    unit = min(3.5, 10 / largest**0.5)
    return [
        Dot(100 * column / _COLUMNS, round(max(unit * matches**0.5, 2), 1), matches)
        for column, matches in sorted(columns.items())
    ]


class Mark(NamedTuple):
    value: float
    place: float


class Gauge(NamedTuple):
    """One of KL, CC and SIM. Further right is always more alike."""

    name: str
    title: str
    meaning: str
    tested: Mark
    floor: Mark
    ceiling: Mark | None


def gauges(likeness: Likeness) -> list[Gauge]:
    return [_gauge(likeness, name) for name in _MEANINGS]


def _gauge(likeness: Likeness, name: str) -> Gauge:
    sides = (likeness, likeness.floor, likeness.between_references)
    values: list[float] = [getattr(side, name) for side in sides if side]
    worst, best = (max(1, 1.15 * max(values)), 0) if name == "kl" else (min(0, *values), 1)
    tested, floor, *ceiling = (
        Mark(value, round(100 * (value - worst) / (best - worst), 2)) for value in values
    )
    return Gauge(name.upper(), *_MEANINGS[name], tested, floor, ceiling[0] if ceiling else None)


class Shift(NamedTuple):
    """A change from the earlier build and its interval, on an axis with no change in the middle."""

    difference: str
    interval: str | None
    place: float
    interval_at: tuple[float, float] | None


def shift(change: Change, scale: Scale) -> Shift:
    difference, interval = change.difference, change.interval
    reach = 1.1 * max(abs(change.before) / 2, abs(difference), *map(abs, interval or ()), 1e-300)

    def place(value: float) -> float:
        return round(50 + 50 * value / reach, 2)

    def signed(value: float) -> str:
        text = amount(abs(round(value, 2 - int(np.floor(np.log10(reach))))), scale)
        return text if text in ("0", "0%") else f"{'+' if value > 0 else _MINUS}{text}"

    return Shift(
        signed(difference),
        " to ".join(map(signed, interval)) if interval else None,
        place(difference),
        interval and (place(interval[0]), place(interval[1])),
    )
