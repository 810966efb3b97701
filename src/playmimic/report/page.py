"""The report as one HTML file, which needs no network and runs no script."""

import json
from dataclasses import dataclass
from itertools import groupby, islice

from jinja2 import Environment, PackageLoader, StrictUndefined

from playmimic.core.words import count
from playmimic.report import charts, pictures, words
from playmimic.report.build import Report
from playmimic.report.measures import Measure
from playmimic.report.model import KILL

_MOST_EVENT_CHARTS = 12
_MOST_CHARTS_OF_A_KIND = 8


@dataclass(frozen=True)
class _Panel:
    side: str
    name: str
    picture: str


def render_page(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("playmimic.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=words.number, amount=words.amount, count=count)
    event_keys = [measure.key for measure in report.measures if measure.event is not None]
    left_out = set(event_keys[_MOST_EVENT_CHARTS:])
    charted = [one for one in report.measures if one.key not in left_out and not _is_dull(one)]
    likeness = report.data.likeness
    return templates.get_template("report.html").render(
        report=report,
        data=report.data,
        names=report.names,
        options=[
            f"{key}={json.dumps(value, ensure_ascii=False)}"
            for key, value in report.plan.options.items()
        ],
        measured={measure.key for measure in report.measures if measure.tested},
        comparisons=[charts.comparison(one) for one in charted],
        events_left_out=len(left_out),
        hands=[charts.comparison(one) for one in _some_of_each_kind(report.hands)],
        like_hands=words.LIKE_HANDS,
        gauges=charts.gauges(likeness) if likeness else [],
        panels=_panels(report),
        place_on_map=charts.place_on_map,
        ramp=pictures.RAMP,
        kill=KILL,
    )


def _some_of_each_kind(hands: list[Measure]) -> list[Measure]:
    kinds = groupby(hands, key=lambda measure: measure.key)
    return [one for _, alike in kinds for one in islice(alike, _MOST_CHARTS_OF_A_KIND)]


def _is_dull(measure: Measure) -> bool:
    """Steps say nothing where every match has as many."""
    samples = (sample for sample in (measure.tested, measure.reference) if sample)
    return measure.key == "steps" and len({value for one in samples for value in one.values}) == 1


def _panels(report: Report) -> list[_Panel]:
    if (maps := report.maps) is None:
        return []
    sides = [("tested", report.names.tested, maps.tested)]
    if maps.reference:
        sides.insert(0, ("reference", report.names.reference, maps.reference))
    addresses = pictures.map_pictures([density for _, _, density in sides])
    return [
        _Panel(side, name, address)
        for (side, name, _), address in zip(sides, addresses, strict=True)
    ]
