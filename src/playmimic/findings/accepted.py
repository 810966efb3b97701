"""The file in which users accept known findings, one a line."""

import re
from dataclasses import dataclass
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.spec import Point
from playmimic.core.text import read_text
from playmimic.core.words import shortened
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Finding

_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_WITH_COMMA = r"[-+]?\d+,(?:\d{1,2}|\d{4,})"  # With three digits it may mark thousands.
_ID = re.compile(rf"(?P<kind>{'|'.join(DETECTORS)})-[0-9a-f]{{4,}}\b", re.IGNORECASE)
_X, _Y = (rf"(?:{axis}\s*[=:]?\s*)?" for axis in "xy")
_AT = re.compile(rf"[\s:,]*(?:(?P<at>at\b|@)\s*)?[(\[]?\s*(?={_X}[-+]?\d)", re.IGNORECASE)
_END = r"\s*[)\]]?(?![\d.]*\d|[\s,;]*(?:[yz]\s*[=:]?\s*)?[-+]?\d)"
_PLACES = [
    re.compile(rf"{_X}({x}){between}{_Y}({y}){_END}", re.IGNORECASE)
    for x, between, y in (
        (_NUMBER, r"\s*[,;\s]\s*", _NUMBER),
        (_WITH_COMMA, r"\s*[;\s]\s*", _WITH_COMMA),
        (f"{_WITH_COMMA}|{_NUMBER}", r"\s*(?:;|,?\s(?=y))\s*", f"{_WITH_COMMA}|{_NUMBER}"),
    )
]
_JOB = re.compile(r"\[(.+?)\]\s+(?=\w)")
_REPORTED = re.compile(r"[^#]*?(?= at x [-\d])")
_BETWEEN = re.compile(r"(?:[\s,;&]|and\b)*", re.IGNORECASE)
# A word processor or a ticket system may have made these of a hyphen.
_HYPHENS = str.maketrans(dict.fromkeys("\u2010\u2011\u2013\u2212", "-"))


@dataclass(frozen=True)
class Acceptance:
    id: str
    kind: str
    position: Point | None
    reason: str


def line_for(finding: Finding, job: str | None = None) -> str:
    """Another job may play another map, which has the same places."""
    if finding.position and finding.radius:
        scope = f"[{job}] " if job else ""
        return f"{scope}{finding.id} at {finding.position[0]:.6g}, {finding.position[1]:.6g}"
    return finding.id


def read_accepted(path: Path, job: str | None = None) -> list[Acceptance]:
    """A line that begins with [a job's name] is for that job alone."""
    accepted = []
    for number, typed in enumerate(read_text(path).split("\n"), start=1):
        line = typed.translate(_HYPHENS).strip("\ufeff\x1a").strip()
        if line and not line.startswith("#"):
            scope = _JOB.match(line)
            found = _read_line(line[scope.end() :] if scope else line, f"{path}, line {number}")
            accepted += found if not scope or scope[1].strip() == job else []
    return accepted


def _read_line(line: str, where: str) -> list[Acceptance]:
    if not _ID.match(line):
        raise InputError(
            f'{where}: "{shortened(line, 40)}" does not begin with a finding\'s id, such as '
            "crash-3fa2. A comment begins with #."
        )
    found, rest = [], line
    while name := _ID.match(rest):
        position, rest = _read_place(rest[name.end() :], where)
        found.append((name[0].lower(), name["kind"].lower(), position))
        if _ID.match(following := _BETWEEN.sub("", rest, count=1)):
            rest = following
    # A line of the report gives the place further on.
    if len(found) == 1 and not found[0][2] and (at := _REPORTED.match(rest)):
        found = [(*found[0][:2], _read_place(rest[at.end() :], where)[0])]
    if stray := _ID.search(rest.partition("#")[0]):
        raise InputError(f"{where}: put {stray[0]} on a line of its own, or behind a #.")
    return [Acceptance(*each, rest.lstrip(" \t\xa0#:,;.-")) for each in found]


def _read_place(text: str, where: str) -> tuple[Point | None, str]:
    """The place with which the text begins, if it does, and the rest."""
    if not (at := _AT.match(text)):
        return None, text
    if place := next(filter(None, (form.match(text, at.end()) for form in _PLACES)), None):
        x, y = (float(number.replace(",", ".")) for number in place.groups())
        return (x, y), text[place.end() :]
    if at["at"]:
        raise InputError(f'{where}: write the place as two numbers, such as "at 41.5, 17".')
    return None, text
