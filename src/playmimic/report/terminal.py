"""The report in a few plain lines."""

from collections.abc import Iterator

from playmimic.core.words import count, printable
from playmimic.findings.findings import Finding
from playmimic.report import telling, words
from playmimic.report.build import Report

_MOST_MEASURES = 8
_MOST_LESSER_FINDINGS = 5


def in_words(report: Report) -> str:
    data, lines = report.data, []
    if report.headline != report.likeness_headline:
        reasons = report.lead if report.against else []
        lines += [report.headline, *(f"  {reason}" for reason in reasons)]
    lines += _likeness(report)
    lesser = [one for one in data.findings if one.blame != "game"][_MOST_LESSER_FINDINGS:]
    for finding in (one for one in data.findings if one not in lesser):
        lines += _finding(finding, report)
    if lesser:
        lines.append(f"The page has {count(len(lesser), 'more finding')}, none the game's fault.")
    lines += [
        f"The {report.names.tested} failed in {count(one.matches, 'match')}: {one.cause}"
        for one in data.bot_failures
    ]
    for lack, kinds in telling.by_need(report.unchecked.items()).items():
        lines.append(f"Not checked: {kinds}. That needs {lack}.")
    return "\n".join(map(printable, [*lines, *data.cautions]))


def _likeness(report: Report) -> Iterator[str]:
    yield report.likeness_headline
    for measure in [measure for measure in report.measures if measure.tested][:_MOST_MEASURES]:
        ours, theirs = (
            sample and words.amount(sample.estimate.mean, measure.scale)
            for sample in (measure.tested, measure.reference)
        )
        beside = f" ({report.names.reference}: {theirs})" if theirs else ""
        yield f"  {measure.title}: {ours}{beside}"
    if likeness := report.data.likeness:
        for name in ("kl", "cc", "sim"):
            ends = {"floor": likeness.floor, "ceiling": likeness.between_references}
            scale = ", ".join(f"{end} {getattr(at, name):.2f}" for end, at in ends.items() if at)
            yield f"  {name.upper()}: {getattr(likeness, name):.2f} ({scale})"
    if on_hands := words.on_hands(report.names, report.data.hands):
        yield f"  {on_hands}"


def _finding(finding: Finding, report: Report) -> Iterator[str]:
    names = report.names
    often = f", in {count(finding.matches, 'match')}" if finding.matches else ""
    label, title = telling.label_of(finding, names), telling.title_of(finding, names)
    yield f"{finding.id} ({label}): {title}{often}."
    if finding.fails_the_run:
        yield f"  {finding.cause or finding.evidence}"
        yield f"  {telling.on_replays(finding)}"
        yield f"  To see it: {telling.replay_command(finding, report.study.run)}"
