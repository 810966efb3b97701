"""The report as one HTML file, which needs no network."""

from collections.abc import Container
from dataclasses import asdict, dataclass
from itertools import groupby, islice

from playmimic.compare.verdict import FALSE_ALARMS
from playmimic.core.words import count
from playmimic.findings.accepted import ACCEPTED_FILE, line_for
from playmimic.findings.findings import Finding
from playmimic.report import charts, pictures, telling, words
from playmimic.report.build import Report
from playmimic.report.clips import MOST_CLIPS, Clip, clip_of
from playmimic.report.html import render
from playmimic.report.level import FINENESS, Level
from playmimic.report.measures import Measure
from playmimic.report.model import KILL

_MOST_EVENT_CHARTS = 12
_MOST_CHARTS_OF_A_KIND = 8
_MOST_FINDINGS = 100
_MOST_ROWS = 300


@dataclass(frozen=True)
class _Panel:
    side: str
    name: str
    picture: str


def render_page(report: Report) -> str:
    event_keys = [measure.key for measure in report.measures if measure.event is not None]
    left_out = set(event_keys[_MOST_EVENT_CHARTS:])
    charted = [one for one in report.measures if one.key not in left_out and not _is_dull(one)]
    likeness = report.data.likeness
    level = Level(report, report.maps) if report.maps else None
    findings = report.data.findings[:_MOST_FINDINGS]
    clips = _clips(report, findings, level)
    routes = level.routes if level else {}
    return render(
        "report",
        title=_title(report),
        report=report,
        plan=report.study.plan,
        data=report.data,
        names=report.names,
        telling=telling,
        findings=findings,
        clips=clips,
        line_for=line_for,
        accepted_file=ACCEPTED_FILE,
        false_alarms=FALSE_ALARMS,
        shift=charts.shift,
        level=level,
        routes=routes,
        rows=_rows(report, routes),
        measured={measure.key for measure in report.measures if measure.tested},
        comparisons=[charts.comparison(one) for one in charted],
        events_left_out=len(left_out),
        hands=[charts.comparison(one) for one in _some_of_each_kind(report.hands)],
        like_hands=words.LIKE_HANDS,
        gauges=charts.gauges(likeness) if likeness else [],
        panels=_panels(report),
        ramp=pictures.RAMP,
        kill=KILL,
        for_script={
            "rate": report.study.case.yardstick and report.study.case.yardstick.rate,
            "fineness": FINENESS,
            "routes": {row: asdict(route) for row, route in routes.items()},
            "clips": {name: clip.for_script for name, clip in clips.items()},
        },
    )


def _title(report: Report) -> str:
    """What tells one run from another comes first, since a tab shows little."""
    data, folder = report.data, report.study.run.resolve().name
    new = sum(finding.fails_the_run for finding in data.findings)
    outcome = data.verdict or (count(new, "new fault") if new else "no new fault")
    where = f" in {folder}" if data.build not in (None, folder) else ""
    return f"{data.build or folder}: {outcome}. Playtest of {data.game}{where}"


def _rows(report: Report, routes: Container[int]) -> list[int]:
    """The matches of the table. Of very many, those that did not finish come first."""
    results = report.data.matches
    rows = sorted(
        range(len(results)), key=lambda row: (results[row].ending == "finished", row not in routes)
    )
    return sorted(rows[:_MOST_ROWS])


def _clips(report: Report, findings: list[Finding], level: Level | None) -> dict[str, Clip]:
    return {
        finding.id: clip_of(report.study, finding.moment, level, with_pictures=number < MOST_CLIPS)
        for number, finding in enumerate(findings)
        if finding.moment
    }


def _some_of_each_kind(hands: list[Measure]) -> list[Measure]:
    kinds = groupby(hands, key=lambda measure: measure.key)
    return [one for _, alike in kinds for one in islice(alike, _MOST_CHARTS_OF_A_KIND)]


def _is_dull(measure: Measure) -> bool:
    """Steps say nothing where every match has as many."""
    samples = (sample for sample in (measure.tested, measure.reference) if sample)
    return measure.key == "steps" and len({value for one in samples for value in one.values}) == 1


def _panels(report: Report) -> list[_Panel]:
    if not (report.maps and report.maps.reference):
        return []
    theirs, ours = pictures.map_pictures([report.maps.reference, report.maps.tested])
    names = report.names
    return [_Panel("reference", names.reference, theirs), _Panel("tested", names.tested, ours)]
