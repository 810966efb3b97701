"""The report as JUnit XML, which build servers show as tests."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from playmimic.findings.analysis import WINS
from playmimic.findings.causes import template
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding, id_of_cause
from playmimic.report.report import Report
from playmimic.report.tickets import label_of, ticket, title_of

Outcome: TypeAlias = Literal["failure", "error", "skipped"]
_CHECKS = {kind: one.check for kind, one in DETECTORS.items()} | {WINS: "The game says who won"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


class Case(NamedTuple):
    group: str
    name: str
    outcome: Outcome | None = None
    message: str = ""
    text: str = ""

    @classmethod
    def of(cls, finding: Finding, title: str, text: str) -> "Case":
        tolerated: Outcome | None = None if finding.status == "fixed" else "skipped"
        outcome = "failure" if finding.fails_the_run else tolerated
        return cls("findings", finding.id, outcome, title, text)


def junit_xml(report: Report) -> str:
    """It holds a failure exactly where the exit status is 1."""
    data, player = report.data, report.analysis.context.player
    findings = (
        Case.of(
            one,
            f"{title_of(one, player)} ({label_of(one, player)})",
            ticket(one, report.analysis),
        )
        for one in data.findings
    )
    cases = [*checks_of(report), *findings, *outcomes_of(report)]
    return xml_of({PureWindowsPath(data.game).name: cases}, data.build)


def checks_of(report: Report) -> Iterator[Case]:
    """A kind that has a finding is left to that."""
    analysis, lost = report.analysis, report.analysis.lost_checks
    for check, need in lost.items():
        why = f"The earlier run could check this, and this one cannot. It needs {need}."
        yield Case("checks", _CHECKS[check], "failure", why)
    for kind in (kind for kind in analysis.kinds if kind not in lost):
        if lack := analysis.unchecked.get(kind):
            yield Case("checks", _CHECKS[kind], "skipped", f"It needs {lack}.")
        elif not any(one.kind == kind and one.status != "fixed" for one in report.data.findings):
            yield Case("checks", _CHECKS[kind])


def outcomes_of(report: Report) -> Iterator[Case]:
    """The player's failures, and the verdict."""
    alike: dict[str, list[str]] = {}
    for failure in report.data.bot_failures:
        text = f"{failure.cause}\n{failure.log or ''}"
        alike.setdefault(template(failure.cause), []).append(text)
    for cause, texts in alike.items():
        name = f"The {report.analysis.context.player} plays ({id_of_cause('bot-error', cause)})"
        yield Case("player", name, "error", texts[0].partition("\n")[0], "\n".join(texts))
    if report.against:
        outcomes: dict[str, Outcome] = {"worse": "failure", "undecided": "skipped"}
        yield Case(
            "verdict",
            "The build is no worse than the earlier one",
            outcomes.get(report.against.verdict),
            " ".join([report.headline, *report.lead]),
        )


def xml_of(suites: Mapping[str, Iterable[Case]], build: str | None) -> str:
    """Build servers know a test by its suite's name too, so that holds nothing of this build."""
    root = Element("testsuites")
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=f"playmimic {name}")
        if build:
            SubElement(SubElement(suite, "properties"), "property", name="build", value=build)
        for group, title, outcome, message, text in cases:
            test = SubElement(suite, "testcase", classname=f"playmimic.{group}", name=title)
            if outcome:
                SubElement(test, outcome, message=message).text = text or message
            elif message:
                SubElement(test, "system-out").text = message
    for part in root, *root:
        part.attrib |= {name: str(len([*part.iter(tag)])) for name, tag in _TOTALS.items()}
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
