"""Writing a run's report: its files, and a few plain lines for the terminal."""

from collections.abc import Iterator
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import has_signature, make_folder, write_text
from playmimic.core.privacy import without_home
from playmimic.core.words import count, printable, shortened
from playmimic.findings.analysis import Analysis, analyse
from playmimic.findings.finding import Finding
from playmimic.recordings.run import JSON_FILE, JUNIT_FILE, LOGS_FOLDER, PAGE_FILE, SUMMARY_FILE
from playmimic.report import markdown, tickets, words
from playmimic.report.exploration import build_exploration_report
from playmimic.report.junit import junit_xml
from playmimic.report.page import render_page
from playmimic.report.report import Report, build_report
from playmimic.runner.monitors.log import LOG, log_text

_MAX_MEASURES = 8
_MAX_LESSER_FINDINGS = 5
_MAX_INPUTS = 400  # letters


def write_report(run: Path, against: Path | None = None, accepted: Path | None = None) -> Report:
    """Needs the run's folder and what it is compared with, but not the game."""
    return publish_report(analyse(run, against, accepted))


def publish_report(analysis: Analysis) -> Report:
    explored = analysis.exploration
    report = build_exploration_report(analysis, explored) if explored else build_report(analysis)
    texts = {
        JSON_FILE: without_home(report.data.model_dump_json(indent=2)) + "\n",
        JUNIT_FILE: without_home(junit_xml(report)),
        PAGE_FILE: render_page(report),
    }
    if not has_foreign_summary(analysis.run):
        texts[SUMMARY_FILE] = without_home(_markdown(report))
    try:
        for name, text in texts.items():
            write_text(analysis.run / name, text)
        _write_logs(analysis)
    except OSError as error:
        raise InputError(f"Cannot write the report in {analysis.run}: {error.strerror}.") from error
    return report


def has_foreign_summary(run: Path) -> bool:
    """The first release wrote none, so a user may have put their own into its runs."""
    return (file := run / SUMMARY_FILE).exists() and not has_signature(file, markdown.MARK.encode())


def _markdown(report: Report) -> str:
    data, analysis, player = report.data, report.analysis, report.analysis.context.player
    entries = [
        markdown.Entry(
            one,
            tickets.title_of(one, player),
            tickets.label_of(one, player),
            tickets.replay_command(one, analysis.run) if one.moment else "",
        )
        for one in data.findings
    ]
    work = "exploration" if data.coverage else "playtest"
    subject = f"{work} of {data.game}" + (f", build {data.build}" if data.build else "")
    notes = [*warnings_on(report), *markdown.on_unchecked(analysis.missed_checks)]
    return markdown.summary(subject, report.headline, report.lead_without_faults, entries, notes)


def warnings_on(report: Report) -> Iterator[str]:
    """What a reader must know before they trust a pass."""
    for one in report.data.bot_failures:
        player = report.analysis.context.player
        yield f"The {player} failed in {count(one.matches, 'match')}: {one.cause}"
    yield from report.data.cautions


def _write_logs(analysis: Analysis) -> None:
    """As text files too, to attach to a ticket."""
    for one in (one for one in analysis.matches.tested.extracts if LOG in one.signal_names):
        if not (file := analysis.run / LOGS_FOLDER / f"{one.match.path.stem}.log").exists():
            make_folder(file.parent)
            write_text(file, log_text(one.signals()))


def summary_of(report: Report) -> str:
    data, lines = report.data, []
    if data.coverage or report.headline != report.likeness_headline:
        reasons = report.lead if report.against or data.coverage else []
        lines += [report.headline, *(f"  {reason}" for reason in reasons)]
    if not data.coverage:
        lines += _likeness(report)
    lesser = [one for one in data.findings if one.blame != "game"][_MAX_LESSER_FINDINGS:]
    for finding in (one for one in data.findings if one not in lesser):
        lines += _finding(finding, report)
    if lesser:
        lines.append(f"The page has {count(len(lesser), 'more finding')}, none the game's fault.")
    lines += words.on_missed_checks(report.analysis.missed_checks)
    return "\n".join(map(printable, [*lines, *warnings_on(report)]))


def _likeness(report: Report) -> Iterator[str]:
    context = report.analysis.context
    yield report.likeness_headline
    for measure in [measure for measure in report.measures if measure.tested][:_MAX_MEASURES]:
        ours, theirs = (
            sample and words.amount(sample.estimate.mean, measure.scale)
            for sample in (measure.tested, measure.reference)
        )
        beside = f" ({context.reference}: {theirs})" if theirs else ""
        yield f"  {measure.title}: {ours}{beside}"
    if likeness := report.data.likeness:
        for name in ("kl", "cc", "sim"):
            ends = {"floor": likeness.floor, "ceiling": likeness.between_references}
            scale = ", ".join(f"{end} {getattr(at, name):.2f}" for end, at in ends.items() if at)
            yield f"  {name.upper()}: {getattr(likeness, name):.2f} ({scale})"
    if on_controls := words.on_controls(context, report.data.hands):
        yield f"  {on_controls}"


def _finding(finding: Finding, report: Report) -> Iterator[str]:
    player = report.analysis.context.player
    is_counted = finding.matches and not report.data.coverage
    often = f", in {count(finding.matches, 'match')}" if is_counted else ""
    label, title = tickets.label_of(finding, player), tickets.title_of(finding, player)
    yield f"{finding.id} ({label}): {title}{often}."
    if finding.fails_the_run:
        yield f"  {finding.cause or finding.evidence}"
        if finding.inputs and finding.moment:
            steps = shortened("; ".join(finding.inputs), _MAX_INPUTS)
            yield f"  From the start with seed {finding.moment.seed}: {steps}"
        if replays := tickets.on_replays(finding):
            yield f"  {replays}"
        yield f"  To see it: {tickets.replay_command(finding, report.analysis.run)}"
