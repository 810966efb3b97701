"""The report as JUnit XML, which build servers show as tests."""

import re
from pathlib import PureWindowsPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from playmimic.findings.analysis import WINS
from playmimic.findings.causes import template
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding, id_of_cause
from playmimic.report.report import Report
from playmimic.report.tickets import label_of, ticket, title_of

_CHECKS = {kind: one.check for kind, one in DETECTORS.items()} | {WINS: "The game says who won"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(report: Report) -> str:
    """It holds a failure exactly where the exit status is 1."""
    data, analysis, player = report.data, report.analysis, report.analysis.context.player
    # Build servers know a test by its suite's name too, so that holds nothing of this build.
    suite = Element("testsuite", name=f"playmimic {PureWindowsPath(data.game).name}")
    if data.build:
        SubElement(SubElement(suite, "properties"), "property", name="build", value=data.build)

    def case(
        group: str, name: str, outcome: str | None = None, message: str = "", text: str = ""
    ) -> None:
        test = SubElement(suite, "testcase", classname=f"playmimic.{group}", name=name)
        if outcome:
            SubElement(test, outcome, message=message).text = text or message
        elif message:
            SubElement(test, "system-out").text = message

    lost = analysis.lost_checks
    for check, need in lost.items():
        why = f"The earlier run could check this, and this one cannot. It needs {need}."
        case("checks", _CHECKS[check], "failure", why)
    for kind in (kind for kind in analysis.kinds if kind not in lost):
        if lack := analysis.unchecked.get(kind):
            case("checks", _CHECKS[kind], "skipped", f"It needs {lack}.")
        elif not any(one.kind == kind and one.status != "fixed" for one in data.findings):
            case("checks", _CHECKS[kind])
    for finding in data.findings:
        title = f"{title_of(finding, player)} ({label_of(finding, player)})"
        case("findings", finding.id, _outcome(finding), title, ticket(finding, analysis))
    alike: dict[str, list[str]] = {}
    for failure in data.bot_failures:
        text = f"{failure.cause}\n{failure.log or ''}"
        alike.setdefault(template(failure.cause), []).append(text)
    for cause, texts in alike.items():
        name = f"The {player} plays ({id_of_cause('bot-error', cause)})"
        case("player", name, "error", texts[0].partition("\n")[0], "\n".join(texts))
    if report.against:
        outcome = {"worse": "failure", "undecided": "skipped"}.get(report.against.verdict)
        words = " ".join([report.headline, *report.lead])
        case("verdict", "The build is no worse than the earlier one", outcome, words)

    totals = {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }
    counts = {name: str(len(suite.findall(path))) for name, path in totals.items()}
    suite.attrib |= counts
    root = Element("testsuites", counts)
    root.append(suite)
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _outcome(finding: Finding) -> str | None:
    if finding.fails_the_run:
        return "failure"
    return None if finding.status == "fixed" else "skipped"
