"""The report as one HTML file, which needs no network."""

from collections.abc import Container
from itertools import groupby, islice

from playmimic.compare.verdict import FALSE_ALARMS
from playmimic.core.constants import ACCEPTED_FILE
from playmimic.core.words import count
from playmimic.findings.accepted import line_for
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding
from playmimic.report import charts, tickets, words
from playmimic.report.clips import MAX_CLIPS, Clip, clip_of
from playmimic.report.html import render
from playmimic.report.maps import FINENESS, RAMP, Level, map_pictures
from playmimic.report.measures import Measure
from playmimic.report.model import KILL
from playmimic.report.report import Report

_MAX_EVENT_CHARTS = 12
_MAX_CHARTS_OF_A_KIND = 8
_MAX_FINDINGS = 100
_MAX_ROWS = 300


def render_page(report: Report) -> str:
    analysis, context = report.analysis, report.analysis.context
    event_keys = [measure.key for measure in report.measures if measure.event is not None]
    left_out = set(event_keys[_MAX_EVENT_CHARTS:])
    charted = [one for one in report.measures if one.key not in left_out and not _is_dull(one)]
    likeness = report.data.likeness
    level = Level(analysis, report.maps) if report.maps else None
    findings = report.data.findings[:_MAX_FINDINGS]
    clips = _clips(report, findings, level)
    routes = level.routes if level else {}
    return render(
        "report",
        title=_title(report),
        report=report,
        analysis=analysis,
        data=report.data,
        player=context.player,
        reference=context.reference,
        recorded_by=sorted(
            {who for m in analysis.matches.reference.matches if (who := m.header.who)}
        ),
        tickets=tickets,
        checks=[one.check for kind, one in DETECTORS.items() if kind not in analysis.unchecked],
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
        comparisons=[charts.strip_chart(one) for one in charted],
        events_left_out=len(left_out),
        controls=[charts.strip_chart(one) for one in _some_of_each_kind(report.controls)],
        like_controls=words.LIKE_CONTROLS,
        gauges=charts.gauges(likeness) if likeness else [],
        panels=_panels(report),
        ramp=RAMP,
        kill=KILL,
        for_script={
            "rate": context.scale and context.scale.rate,
            "fineness": FINENESS,
            "routes": routes,
            "clips": {name: clip.for_script for name, clip in clips.items()},
        },
    )


def _title(report: Report) -> str:
    """What tells one run from another comes first, since a tab shows little."""
    data, folder = report.data, report.analysis.run.resolve().name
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
    return sorted(rows[:_MAX_ROWS])


def _clips(report: Report, findings: list[Finding], level: Level | None) -> dict[str, Clip]:
    return {
        finding.id: clip_of(
            report.analysis, finding.moment, level, with_pictures=number < MAX_CLIPS
        )
        for number, finding in enumerate(findings)
        if finding.moment
    }


def _some_of_each_kind(measures: list[Measure]) -> list[Measure]:
    kinds = groupby(measures, key=lambda measure: measure.key)
    return [one for _, alike in kinds for one in islice(alike, _MAX_CHARTS_OF_A_KIND)]


def _is_dull(measure: Measure) -> bool:
    """Steps say nothing where every match has as many."""
    samples = (sample for sample in (measure.tested, measure.reference) if sample)
    return measure.key == "steps" and len({value for one in samples for value in one.values}) == 1


def _panels(report: Report) -> dict[str, str]:
    """Each side's map, as a picture."""
    if not (report.maps and report.maps.reference):
        return {}
    pictures = map_pictures([report.maps.reference, report.maps.tested])
    return dict(zip(("reference", "tested"), pictures, strict=True))
