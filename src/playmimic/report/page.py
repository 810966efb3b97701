"""The report as one HTML file, which needs no network."""

from collections.abc import Container
from functools import partial
from itertools import groupby, islice

import numpy as np
from PIL import Image

from playmimic.compare.verdict import FALSE_ALARMS, OF_A_LEVEL
from playmimic.core.constants import ACCEPTED_FILE
from playmimic.core.words import count
from playmimic.findings.accepted import line_for
from playmimic.findings.builds import PictureChange
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding
from playmimic.recordings.run import LOGS_FOLDER
from playmimic.report import charts, coverage, tickets, words
from playmimic.report.clips import MAX_CLIPS, Clip, clip_of
from playmimic.report.html import render
from playmimic.report.level_map import LevelMap, level_maps
from playmimic.report.maps import FINENESS, RAMP, as_address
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
    levels = level_maps(analysis, report.maps) if report.maps else []
    findings = report.data.findings[:_MAX_FINDINGS]
    clips = _clips(report, findings, levels)
    routes = {row for level in levels for row in level.routes}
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
        line_for=partial(line_for, job=analysis.plan.job),
        accepted_file=ACCEPTED_FILE,
        false_alarms=FALSE_ALARMS,
        shift=charts.shift,
        levels=levels,
        map_of=partial(_map_of, levels),
        routes=routes,
        rows=_rows(report, routes),
        measured={measure.key for measure in report.measures if measure.tested},
        comparisons=[charts.strip_chart(one) for one in charted],
        events_left_out=len(left_out),
        controls=[charts.strip_chart(one) for one in _some_of_each_kind(report.controls)],
        like_controls=words.LIKE_CONTROLS,
        gauges=charts.gauges(likeness) if likeness else [],
        words=words,
        of_a_level=OF_A_LEVEL,
        logs_folder=LOGS_FOLDER,
        picture_changes=[_side_by_side(one) for one in report.against.pictures]
        if report.against
        else [],
        on_searching_longer=coverage.on_searching_longer,
        curve_points=coverage.curve_points,
        facts_of=coverage.facts_of,
        ramp=RAMP,
        kill=KILL,
        for_script={
            "rate": context.scale and context.scale.rate,
            "fineness": FINENESS,
            "routes": [level.routes for level in levels],
            "clips": {name: clip.for_script for name, clip in clips.items()},
        },
    )


def _title(report: Report) -> str:
    """What tells one run from another comes first, since a tab shows little."""
    data, folder = report.data, report.analysis.run.resolve().name
    new = sum(finding.fails_the_run for finding in data.findings)
    outcome = data.verdict or (count(new, "new fault") if new else "no new fault")
    kind = "Exploration" if data.coverage else "Playtest"
    where = f" in {folder}" if data.build not in (None, folder) else ""
    return f"{data.build or folder}: {outcome}. {kind} of {data.game}{where}"


def _rows(report: Report, routes: Container[int]) -> list[int]:
    """The matches of the table. Of very many, those that did not finish come first."""
    results = report.data.matches
    rows = sorted(
        range(len(results)), key=lambda row: (results[row].ending == "finished", row not in routes)
    )
    return sorted(rows[:_MAX_ROWS])


def _clips(report: Report, findings: list[Finding], levels: list[LevelMap]) -> dict[str, Clip]:
    return {
        finding.id: clip_of(
            report.analysis,
            finding.moment,
            _map_of(levels, finding),
            with_pictures=number < MAX_CLIPS,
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


def _map_of(levels: list[LevelMap], finding: Finding) -> LevelMap | None:
    return next((level for level in levels if level.holds(finding.level)), None)


def _side_by_side(change: PictureChange) -> dict[str, str]:
    marked = np.minimum(4 * change.differences, 255).astype(np.uint8)
    pictures = {"Before": change.before, "Now": change.now, "Difference": marked}
    return {name: as_address(Image.fromarray(pixels), "webp") for name, pixels in pictures.items()}
